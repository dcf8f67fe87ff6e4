"""A class folder: nbgrader's course directory, with our seed and results beside its own files."""

import errno
import os
import stat
import sys
import sysconfig
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from glob import escape, glob
from pathlib import Path
from typing import TYPE_CHECKING

from filelock import FileLock, Timeout

from course.errors import CourseError
from grader.classroom.grading.result import Result, load_result
from grader.engine.catalog import lesson_names, resolve_lesson

if TYPE_CHECKING:
    from nbgrader.api import Gradebook
    from nbgrader.coursedir import CourseDirectory
    from traitlets.config import Config

CONFIG_FILE = "nbgrader_config.py"
STATE_FOLDER = ".grader"
_THE_INSTRUCTORS = ("source", "release", "solution")


class NotInAClass(CourseError):
    pass


class ClassFolder:
    def __init__(self, root: Path) -> None:
        self.root = root.resolve()
        self.state = self.root / STATE_FOLDER
        self.seed_file = self.state / "seed"
        self._notebook_names: dict[str, str] = {}

    @classmethod
    def find(cls, start: Path | None = None) -> "ClassFolder":
        """The class folder that holds `start`, by default the current folder."""
        start = (start or Path.cwd()).resolve()
        found: ClassFolder | None = None
        for place in [*reversed(start.parents), start]:
            # A config file is code, and one that a student handed in must not be taken for the class's.
            if (place / CONFIG_FILE).is_file() and not (found and found._holds_students_files(place)):
                found = cls(place)
        if found is None:
            raise NotInAClass(f"{start} is not in a class folder. Change to yours, or make one with `grader init DIR`.")
        found.keep_private()
        return found

    def _holds_students_files(self, place: Path) -> bool:
        if not self.state.is_dir():
            return False
        steps = self.coursedir.submitted_directory, self.coursedir.autograded_directory
        return any(place.is_relative_to(self.root / step) for step in (*steps, self.coursedir.feedback_directory))

    def keep_private(self) -> None:
        """Closes the folder to other accounts, and so all that is in it, whichever program wrote that."""
        mode = stat.S_IMODE(self.root.stat().st_mode)
        if sys.platform == "win32" or mode & stat.S_ISVTX or not mode & 0o077:
            return
        closed = 0o007 if self.config.CourseDirectory.get("groupshared") else 0o077
        with suppress(OSError):  # It is another account's to close, or on a disk that is read-only or has no modes.
            self.root.chmod(mode & ~closed)

    @cached_property
    def config(self) -> "Config":
        """nbgrader's configuration: the user's and the system's, then this folder's."""
        from jupyter_core.paths import jupyter_config_path
        from traitlets.config.loader import Config, PyFileConfigLoader

        config = Config()
        for folder in [*reversed(jupyter_config_path()), str(self.root)]:
            if (path := Path(folder, CONFIG_FILE)).is_file():
                try:
                    config.merge(PyFileConfigLoader(CONFIG_FILE, folder).load_config())
                except Exception as error:
                    raise CourseError(f"{path} does not run ({type(error).__name__}: {error}). Mend it.") from error
        config.CourseDirectory.root = str(self.root)
        return config

    @cached_property
    def coursedir(self) -> "CourseDirectory":
        from nbgrader.coursedir import CourseDirectory

        return CourseDirectory(config=self.config)

    def assignments(self) -> list[str]:
        """The course's lessons, and then the notebooks that the instructor has added to source/."""
        lessons = lesson_names()
        names = _fillings(self._path(self.coursedir.source_directory, ".", "\0"))
        return lessons + [name for name in names if name not in lessons and self.source_notebooks(name)]

    def resolve(self, text: str) -> str:
        """The assignment that a command's argument means."""
        own = self.assignments()[len(lesson_names()) :]
        wanted = Path(text.strip()).name.removesuffix(".ipynb")
        if matches := [name for name in own if name == wanted] or [n for n in own if n.lower() == wanted.lower()]:
            return matches[0]
        try:
            return resolve_lesson(text)
        except CourseError as error:
            yours = f"Or one of yours: {', '.join(own)}." if own else "One of your own goes in source/NAME/NAME.ipynb."
            raise CourseError(f"{error} {yours}") from None

    def source_notebooks(self, lesson: str) -> list[Path]:
        return sorted(self._path(self.coursedir.source_directory, ".", lesson).glob("[!.]*.ipynb"))

    def notebook_name(self, lesson: str) -> str:
        """nbgrader lets an assignment's notebook have a name of its own, as in source/ps1/problem1.ipynb."""
        if lesson not in self._notebook_names:
            names = [path.stem for path in self.source_notebooks(lesson)]
            is_own = len(names) == 1 and lesson not in lesson_names()
            self._notebook_names[lesson] = names[0] if is_own else lesson
        return self._notebook_names[lesson]

    def source(self, lesson: str) -> Path:
        return self._file(self.coursedir.source_directory, ".", lesson)

    def release(self, lesson: str) -> Path:
        return self._file(self.coursedir.release_directory, ".", lesson)

    def submitted(self, student: str, lesson: str) -> Path:
        return self._path(self.coursedir.submitted_directory, student, lesson)

    def autograded(self, student: str, lesson: str) -> Path:
        return self._file(self.coursedir.autograded_directory, student, lesson)

    def feedback(self, student: str, lesson: str) -> Path:
        return self._file(self.coursedir.feedback_directory, student, lesson, ".html")

    def results_folder(self, lesson: str) -> Path:
        # Not in autograded/: nbgrader copies a student's own files there.
        return self.state / "results" / lesson

    def result_file(self, student: str, lesson: str) -> Path:
        return self.results_folder(lesson) / f"{student}.json"

    def _file(self, step: str, student: str, lesson: str, suffix: str = ".ipynb") -> Path:
        return self._path(step, student, lesson) / f"{self.notebook_name(lesson)}{suffix}"

    def _path(self, step: str, student: str, lesson: str) -> Path:
        return self.root / str(self.coursedir.format_path(step, student, lesson))

    def students(self, lesson: str) -> list[str]:
        """Those who have a folder for this lesson in submitted/."""
        students = _fillings(self.submitted("\0", lesson))
        for student in students:
            if student.encode("utf-8", "replace").decode("utf-8") != student:
                place = self.root / self.coursedir.submitted_directory
                raise CourseError(f"The folder {student!a} in {place} has a name that is not UTF-8. Rename it.")
        return students

    def results(self, lesson: str) -> Iterator[Result]:
        """The stored result of each student who has one."""
        return filter(None, (load_result(self.result_file(student, lesson)) for student in self.students(lesson)))

    def seed(self) -> str:
        seed = self.seed_file.read_text(encoding="utf-8").strip() if self.seed_file.is_file() else ""
        if not seed:
            raise CourseError(f"The class's seed, {self.seed_file}, is missing. Restore it, or run `grader init .`")
        return seed

    @contextmanager
    def gradebook(self) -> Iterator["Gradebook"]:
        from nbgrader.api import Gradebook

        put_scripts_on_path()
        course = self.coursedir.course_id or "default_course"
        with self.gradebook_errors(), Gradebook(self.coursedir.db_url, course) as gradebook:
            yield gradebook

    @contextmanager
    def gradebook_errors(self) -> Iterator[None]:
        from sqlalchemy.exc import DatabaseError

        try:
            yield
        except DatabaseError as error:
            raise CourseError(
                f"The gradebook cannot be used: {error.orig}. See that the disk of {self.root} has "
                "room and that no other program has it open, or restore it from a backup, and run this again."
            ) from error

    @contextmanager
    def lock(self) -> Iterator[None]:
        """Wait until no other command is changing this folder. The system frees the lock if its holder is killed."""
        lock = FileLock(self.state / "lock")
        try:
            self.state.mkdir(mode=0o700, exist_ok=True)
            lock.acquire(blocking=False)
        except Timeout:
            print("Waiting for another grader command in this folder to finish.", file=sys.stderr)
            lock.acquire()
        except OSError as error:
            # A read-only folder, such as a past term's, can still be exported. Any write will say what is wrong.
            if error.errno not in (errno.EACCES, errno.EROFS) or os.access(self.root, os.W_OK):
                raise
        try:
            yield
        finally:
            lock.release()


def class_that_received(path: Path) -> Path | None:
    """The class folder in which this file or folder may be a student's. No config is run to find that out."""
    for spelling in (path.resolve(), Path(os.path.abspath(path))):  # Either may lead through a link.
        for root in [*reversed(spelling.parents), spelling]:
            is_a_class = (root / CONFIG_FILE).is_file() and (root / STATE_FOLDER).is_dir()
            if is_a_class and not any(spelling.is_relative_to(root / step) for step in _THE_INSTRUCTORS):
                return root
    return None


def _fillings(pattern: Path) -> list[str]:
    """The names that make a folder of `pattern` when put in place of its null character."""
    before, after = str(pattern).split("\0")
    folders = filter(os.path.isdir, glob(f"{escape(before)}*{escape(after)}"))
    return sorted(folder.removeprefix(before).removesuffix(after) for folder in folders)


def put_scripts_on_path() -> None:
    """nbgrader starts `alembic` by name to make a gradebook, which fails unless the environment is activated."""
    scripts, path = sysconfig.get_path("scripts"), os.environ.get("PATH", os.defpath)
    if scripts not in path.split(os.pathsep):
        os.environ["PATH"] = scripts + os.pathsep + path
