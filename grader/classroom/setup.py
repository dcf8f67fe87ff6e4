"""`grader init` and `grader release`."""

import glob
import logging
import os
import re
import secrets
import stat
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
from grader.classroom.handout import Handout
from grader.classroom.own.draft import tried_draft
from grader.classroom.scope import Scope, set_scope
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

# Where there is no sandbox, this lets nbgrader run students' code with your own access:
# c.CourseAutograde.sandbox = False
"""


def init_class(root: Path, lessons: Iterable[str] | None = None) -> ClassFolder:
    """Adds whatever a class folder lacks, and replaces nothing that is there."""
    root.mkdir(parents=True, exist_ok=True)
    if root.stat().st_mode & stat.S_ISVTX:
        raise CourseError(f"{root} is shared by every account, and cannot be made private. Give a new folder in it.")
    folder = ClassFolder(root)
    with folder.lock():
        write_config(folder)
        folder.keep_private()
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


def write_config(folder: ClassFolder) -> None:
    """Without our lines in it, the formgrader's buttons would run students' code with no sandbox."""
    path = folder.root / CONFIG_FILE
    if not path.exists():
        course_id = re.sub(r"[^\w-]+", "_", folder.root.name) or "course"
        write_atomically(path, _CONFIG.format(course_id=course_id, hook=_HOOK_LINES))
    elif _HOOK.encode() not in path.read_bytes():
        _ = folder.config  # One that does not run, in another encoding perhaps, is not added to.
        with path.open("a", encoding="utf-8") as config:
            config.write(f"\n{_HOOK_LINES}")
        print(f"Added to {path} the two lines that make nbgrader use this course's sandbox.", file=sys.stderr)


def release(folder: ClassFolder, lesson: str, scope: Scope | None = None) -> Path:
    """With no `scope`, the lesson goes out as source/ has it."""
    with folder.lock():
        write_config(folder)
        require_source(folder, lesson)
        before = folder.source(lesson).read_bytes()
        try:
            if scope:
                set_scope(folder, lesson, scope)
            tried_draft(folder, lesson)
            _generate_assignment(folder, lesson)
        except CourseError:
            if scope:  # Work on the notebook that the class has is graded only while source/ agrees with it.
                write_atomically(folder.source(lesson), before)
            raise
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
        require_source(folder, lesson)
        _generate_assignment(folder, lesson)


def require_source(folder: ClassFolder, lesson: str) -> None:
    _require_one_notebook(folder, lesson)
    if not folder.source(lesson).is_file():
        raise CourseError(f"{folder.source(lesson)} is missing. `grader init {folder.root}` puts it back.")


def _require_one_notebook(folder: ClassFolder, lesson: str) -> None:
    """Beside a lesson there may be others, if they have no points that would go unmarked."""
    others = [path for path in folder.source_notebooks(lesson) if path != folder.source(lesson)]
    if lesson in lesson_names():
        others = [path for path in others if Handout(path, lesson).worth]
    if others:
        names = ", ".join(path.name for path in folder.source_notebooks(lesson))
        raise CourseError(
            f"{others[0].parent} holds several notebooks ({names}), and `grader` marks one an assignment. "
            "Give each a folder of its own in source/."
        )


def _generate_assignment(folder: ClassFolder, lesson: str) -> None:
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
