"""Each zip is a learner's folder as that commit wrote it: every lesson solved, its kept answers, and a journal."""

import json
import zipfile
from functools import cache
from pathlib import Path

RELEASES = ["db94d38", "0f71f33"]


@cache
def archive(release):
    return zipfile.ZipFile(Path(__file__).with_name(f"{release}.zip"))


def lessons_of(release):
    return [name.removesuffix(".ipynb") for name in archive(release).namelist() if name.endswith(".ipynb")]


def solved(release, lesson):
    return json.loads(archive(release).read(f"{lesson}.ipynb"))


def code_of(cells):
    return ["".join(cell["source"]) for cell in cells if cell["cell_type"] == "code"]
