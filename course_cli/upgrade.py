"""What a learner stored with an earlier release is brought up to date as the course starts."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock

from course.errors import CourseError
from course.setup.exits import say
from course.setup.workspace import BEFORE_UPGRADE, Workspace, shipped_lessons
from grader.classroom.files import write_atomically
from grader.learner import kept
from grader.lessons.merge import source_of
from grader.lessons.upgrade import Notebook, read_outdated, upgrade_imports, upgrade_lesson


def upgrade(workspace: Workspace) -> None:
    folder, lessons = workspace.folder, {lesson.stem: lesson for lesson in shipped_lessons()}
    # nbgrader fetches each lesson into a folder of its own.
    notebooks = [path for place in ["", *lessons] for path in (folder / place).glob("[!.]*.ipynb")]
    with FileLock(folder / ".course.lock"):
        for path in sorted(notebooks):
            if path.is_file() and BEFORE_UPGRADE not in path.name:
                with _left_alone_on_failure(path):
                    _upgrade_notebook(path, workspace, lessons)
        for path in sorted((folder / kept.FOLDER_NAME).glob("*.py")):
            with _left_alone_on_failure(path):
                kept.upgrade(path)


def _upgrade_notebook(path: Path, workspace: Workspace, lessons: dict[str, Path]) -> None:
    if (notebook := read_outdated(path)) is None:
        return
    lesson = lessons.get(_lesson_of(notebook) or path.stem)
    if lesson is None or _is_from_a_class(notebook):
        if old := upgrade_imports(path, keep_in=path.parent):
            say(f"{path.name} has today's imports now. The old file is {old.name}.")
    elif workspace.is_untouched(path):
        write_atomically(path, lesson.read_bytes())
        workspace.record([lesson])
    else:
        workspace.record([lesson])
        old = upgrade_lesson(path, notebook, lesson)
        say(f"{path.name} is the new lesson now, with your work in it. The old file is {old.name}.")


def _lesson_of(notebook: Notebook) -> str | None:
    match notebook["metadata"]:
        case {"course": {"lesson": str(lesson)}}:
            return lesson
    return None


def _is_from_a_class(notebook: Notebook) -> bool:
    """Its instructor may have changed it, and marks what they gave out. A release has checksums, and ours have none."""
    cells = notebook["cells"]
    return any(
        "checksum" in cell["metadata"].get("nbgrader", {}) or "class_mode()" in source_of(cell) for cell in cells
    )


@contextmanager
def _left_alone_on_failure(path: Path) -> Iterator[None]:
    """One file must not keep a learner from the others."""
    try:
        yield
    except CourseError as error:
        say(str(error))
    except OSError as error:
        say(f"{path} could not be upgraded ({error.strerror}), and is as you left it. Mend that and start again.")
