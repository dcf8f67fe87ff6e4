"""`grader gradescope`: a zip that carries the check engine, one lesson's seed, points and tests, and no model."""

import hmac
import io
import json
import re
import secrets
import zipfile
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import asdict
from importlib.metadata import requires, version
from pathlib import Path
from typing import Any

from course.paths import solutions_dir
from course.setup.install import CPU_INDEX
from grader.classroom.files import write_output
from grader.classroom.folder import ClassFolder, NotInAClass
from grader.classroom.handout import Handout
from grader.classroom.lms.gradescope.autograder import FORMAT, SETTINGS, sources
from grader.classroom.own.draft import Draft, tried_draft
from grader.classroom.own.finding import scripts_beside
from grader.classroom.own.plan import files_cell
from grader.classroom.setup import require_source
from grader.engine.catalog import resolve_lesson
from grader.lessons.build import learner_notebook

# What marking itself needs.
REQUIREMENTS = ("anthropic", "ipython", "jsonschema", "jupytext", "lazy-loader", "numpy", "openai", "psutil")

_SETUP = """#!/usr/bin/env bash
set -euo pipefail
here="$(cd "$(dirname "$0")" && pwd)"
if [ -d "$here/source" ]; then root="$here"; else root="$(dirname "$here")"; fi

python=python3
"$python" -c 'import sys; sys.exit(sys.version_info < (3, 11))' || python=python3.11
if ! "$python" -c 'import ensurepip' || ! command -v git; then
    apt-get update
    DEBIAN_FRONTEND=noninteractive apt-get install -y git "$python" "$python-venv"
fi
command -v bwrap || { apt-get update && apt-get install -y bubblewrap; } || true
"$python" -m venv "$root/venv"
install=("$root/venv/bin/python" -m pip install --no-cache-dir)

# An answer may use any library that the course installs. PyPI's own torch brings CUDA, so it is the last resort.
"${install[@]}" --no-deps "SMALL_TORCH" || "${install[@]}" --no-deps --index-url CPU_INDEX "SMALL_TORCH" || true
"${install[@]}" -r "$root/source/requirements.txt" -r "$root/source/libraries.txt"
"""

_RUN = """#!/usr/bin/env bash
set -euo pipefail
here="$(cd "$(dirname "$0")" && pwd)"
if [ -d "$here/source" ]; then root="$here"; else root="$(dirname "$here")"; fi

python="$root/venv/bin/python"
[ -x "$python" ] || python=python3
cd "$root/source"
exec "$python" -m grader.classroom.lms.gradescope.autograder "$root"
"""


def write_autograder(name: str, output: Path | None) -> list[str]:
    """In a class folder, with the points and tests that source/ has now. Returns what to tell the instructor."""
    folder = None
    with suppress(NotInAClass):
        folder = ClassFolder.find()
    lesson = folder.resolve(name) if folder else resolve_lesson(name)
    settings: dict[str, Any] = {"format": FORMAT, "lesson": lesson, "seed": _seed(folder, lesson)}
    if folder and folder.source(lesson).is_file():
        require_source(folder, lesson)
        draft, source = tried_draft(folder, lesson), folder.source(lesson)
        settings |= {"beside": scripts_beside(source), "files": files_cell(source.parent) if draft.trusted else ""}
    else:
        draft = Draft(Handout(learner_notebook(lesson), lesson), trusted=())
        settings |= {"beside": [], "files": ""}
    settings |= {"handout": draft.handout.notebook, "trusted": [asdict(cell) for cell in draft.trusted]}
    output = output or Path(f"{lesson}-gradescope.zip")
    write_output(output, _zip(settings))
    if output.is_file():
        output.chmod(0o600)
    return [f"Wrote {output}. Keep it from students: it fixes the hidden cases.", *_steps(draft)]


def _steps(draft: Draft) -> Iterator[str]:
    handout = draft.handout
    automatic = {*(f"check_{name}" for name in handout.exercises), *(cell.name for cell in draft.trusted)}
    total = sum(points for cell, points in handout.worth.items() if cell in automatic)
    yield f"Upload it under Configure Autograder, and set the autograder's points to {total:g}."
    for cell, points in handout.worth.items():
        if cell not in automatic:
            yield f"Add a manually graded question: {handout.labels[cell]}, out of {points:g}."


def _seed(folder: ClassFolder | None, lesson: str) -> str:
    """Derived one way from the class's seed, which so never leaves this machine. Outside a class, a fresh one."""
    if folder is None:
        return secrets.token_hex(32)
    return hmac.new(folder.seed().encode(), f"gradescope:{lesson}".encode(), "sha256").hexdigest()


def _zip(settings: dict[str, Any]) -> bytes:
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, text in _contents(settings):
            info = zipfile.ZipInfo(name)
            info.create_system = 3  # Unix, or the mode is ignored.
            info.external_attr = (0o100755 if text.startswith(b"#!") else 0o100644) << 16
            archive.writestr(info, text, zipfile.ZIP_DEFLATED)
    return buffer.getvalue()


def _no_newer_than_here(names: Iterable[str]) -> bytes:
    """The versions here, or the nearest before them that the image's Python can take."""
    return "".join(f"{name}<={_version(name)}\n" for name in names).encode()


def _version(name: str) -> str:
    return version(name).partition("+")[0]


def _contents(settings: dict[str, Any]) -> Iterator[tuple[str, bytes]]:
    setup = _SETUP.replace("SMALL_TORCH", f"torch=={_version('torch')}+cpu").replace("CPU_INDEX", CPU_INDEX)
    yield "setup.sh", setup.encode()
    yield "run_autograder", _RUN.encode()
    yield "requirements.txt", _no_newer_than_here(REQUIREMENTS)
    needs = [need for need in requires("tokens-to-actions") or () if ";" not in need]  # Not those of an extra.
    yield "libraries.txt", _no_newer_than_here(re.split(r"[^\w.-]", need)[0] for need in needs)
    yield SETTINGS, json.dumps(settings).encode()
    packages = Path(__file__).resolve().parents[4]
    for path in sources(packages, "grader/classroom", "grader/exercises", "grader/lessons"):
        yield path.as_posix(), (packages / path).read_bytes()
    # Exercises use earlier lessons' references, and the other lessons' names tell a notebook handed in by mistake.
    for path in sorted(solutions_dir().glob("*.py")):
        yield f"solutions/{path.name}", path.read_bytes()
