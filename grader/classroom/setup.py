"""`grader init` and `grader release`."""

import glob
import logging
import os
import re
import secrets
import sys
from collections.abc import Iterable
from pathlib import Path

import nbformat
from nbgrader.api import MissingEntry
from nbgrader.converters import GenerateAssignment, NbGraderException
from nbgrader.coursedir import CourseDirectory

from course.errors import CourseError
from grader.classroom.files import write_atomically
from grader.classroom.folder import CONFIG_FILE, ClassFolder
from grader.engine.catalog import lesson_names
from grader.lessons.build import instructor_notebook
from grader.lessons.upgrade import upgrade_imports

MARKING_NOTEBOOK = "marking.ipynb"
_MARKING_CELL = """\
from grader.classroom.written import marking_page

marking_page()  # Press Shift+Enter to mark the written answers."""
_HOOK = "use_course_engine"
_HOOK_LINES = f"""\
from grader.classroom.config import {_HOOK}

{_HOOK}(c)  # `nbgrader autograde` and the formgrader's button give the same marks as `grader grade`.
"""
_CONFIG = """\
from pathlib import Path

c = get_config()
c.CourseDirectory.course_id = "{course_id}"
c.CourseDirectory.root = str(Path(__file__).resolve().parent)

{hook}
# Late work keeps its marks unless you choose a penalty:
# c.LateSubmissionPlugin.penalty_method = "zero"

# Where there is no sandbox, this lets `nbgrader autograde` run students' code with your own access:
# c.CourseAutograde.sandbox = False
"""


def init_class(root: Path, lessons: Iterable[str] | None = None) -> ClassFolder:
    """Adds whatever a class folder lacks, and changes nothing that is there."""
    root.mkdir(parents=True, exist_ok=True)
    folder = ClassFolder(root)
    with folder.lock():
        _write_config(folder)
        write_atomically(folder.state / ".gitignore", "*\n")
        if not (folder.seed_file.is_file() and folder.seed_file.read_bytes().strip()):
            write_atomically(folder.seed_file, secrets.token_hex(16) + "\n")
            folder.seed_file.chmod(0o600)
        for lesson in lesson_names() if lessons is None else lessons:
            if not folder.source(lesson).exists():
                write_atomically(folder.source(lesson), nbformat.writes(instructor_notebook(lesson)) + "\n")
        write_marking_notebook(folder)
        with folder.gradebook():
            pass
    if glob.escape(str(folder.root)) != str(folder.root):
        print(
            f"{folder.root} has a square bracket, * or ? in its path. `grader` works there, but nbgrader's own "
            "commands and the formgrader's lists will find no notebooks. Move the folder if you need those.",
            file=sys.stderr,
        )
    return folder


def write_marking_notebook(folder: ClassFolder) -> None:
    if not (path := folder.root / MARKING_NOTEBOOK).exists():
        cell = nbformat.v4.new_code_cell(_MARKING_CELL, id="marking")
        kernel = {"display_name": "Python 3 (ipykernel)", "language": "python", "name": "python3"}
        notebook = nbformat.v4.new_notebook(cells=[cell], metadata={"kernelspec": kernel})
        write_atomically(path, nbformat.writes(notebook) + "\n")


def _write_config(folder: ClassFolder) -> None:
    path = folder.root / CONFIG_FILE
    if not path.exists():
        course_id = re.sub(r"[^\w-]+", "_", folder.root.name) or "course"
        write_atomically(path, _CONFIG.format(course_id=course_id, hook=_HOOK_LINES))
    elif _HOOK.encode() not in path.read_bytes():
        print(f"{path} was left as it is. For nbgrader to use this course's checks, add:", file=sys.stderr)
        print(f"\n{_HOOK_LINES}", file=sys.stderr)


def release(folder: ClassFolder, lesson: str) -> Path:
    with folder.lock():
        _generate_assignment(folder, lesson)
    return folder.release(lesson)


def release_if_needed(folder: ClassFolder, lesson: str) -> None:
    """For a class that worked from the public notebooks. The caller holds the lock."""
    _require_one_notebook(folder, lesson)
    with folder.gradebook() as gradebook:
        try:
            is_known = bool(gradebook.find_notebook(folder.notebook_name(lesson), lesson).source_cells)
        except MissingEntry:
            is_known = False
    if not (is_known and folder.release(lesson).is_file()):
        _generate_assignment(folder, lesson)


def _require_one_notebook(folder: ClassFolder, lesson: str) -> None:
    if lesson not in lesson_names() and len(notebooks := folder.source_notebooks(lesson)) > 1:
        names = ", ".join(path.name for path in notebooks)
        raise CourseError(
            f"{notebooks[0].parent} holds several notebooks ({names}), and `grader` marks one an assignment. "
            "Give each a folder of its own in source/."
        )


def _generate_assignment(folder: ClassFolder, lesson: str) -> None:
    _require_one_notebook(folder, lesson)
    if not folder.source(lesson).is_file():
        raise CourseError(f"{folder.source(lesson)} is missing. `grader init {folder.root}` puts it back.")
    # Not beside it, where nbgrader would release it too.
    upgrade_imports(folder.source(lesson), keep_in=folder.state / "source")
    with folder.gradebook():  # Makes it if it is missing, which nbgrader alone may fail to do.
        pass
    errors = _Errors()
    log = logging.Logger("release", logging.ERROR)
    log.addHandler(errors)
    coursedir = CourseDirectory(config=folder.config, assignment_id=lesson)
    handout = folder.release(lesson)
    given = handout.read_bytes() if handout.is_file() else None
    try:
        _Release(coursedir, config=folder.config, force=True, log=log).start()
    except NbGraderException as error:
        if given is not None:  # nbgrader has removed it, and the work that was done on it must still be graded.
            write_atomically(handout, given)
        cause = errors.cause or str(error)
        raise CourseError(f"nbgrader cannot release {folder.source(lesson)}. {cause}. Mend it there.") from None


class _Release(GenerateAssignment):  # type: ignore[misc]
    def init_notebooks(self) -> None:
        """nbgrader takes the folder's own path for a pattern, and so finds nothing under `[2030] agents/`."""
        place = self._format_source(self.coursedir.assignment_id, self.coursedir.student_id)
        self.assignments = {place: [os.path.join(place, path.name) for path in Path(place).glob("[!.]*.ipynb")]}


class _Errors(logging.Handler):
    """nbgrader logs a failure's traceback and raises only "see the log"."""

    cause = ""

    def emit(self, record: logging.LogRecord) -> None:
        if record.getMessage().startswith("Traceback"):
            self.cause = record.getMessage().strip().splitlines()[-1].rstrip(".")
