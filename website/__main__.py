"""`python start.py site` builds the site, and fails if it has a broken link or an answer."""

import argparse
import os
import sys
from pathlib import Path

from course.setup.exits import exit_status, say
from grader.engine import catalog
from website.build import build
from website.outputs import run_for


def main(arguments: list[str]) -> int:
    parser = argparse.ArgumentParser(prog="python start.py site", description=__doc__)
    parser.add_argument("--out", type=Path, default=Path("_site"), metavar="DIR", help="default: _site")
    parser.add_argument(
        "--run",
        choices=["changed", "all", "none"],
        default="changed",
        help="which lessons to run on the model (default: those that have no kept run of today's code)",
    )
    options = parser.parse_args(arguments)
    for setting in ("COURSE_MODEL", "COURSE_BASE_URL"):  # The lessons' prose describes the default model.
        os.environ.pop(setting, None)
    build(options.out, lambda lesson: run_for(lesson, options.run), catalog.all_lessons())
    say(f"The site is built. Open {options.out.resolve() / 'index.html'}")
    return 0


if __name__ == "__main__":
    sys.exit(exit_status(lambda: main(sys.argv[1:])))
