"""Passed answers, kept as readable files in `my_answers/`. They are also the only record of progress."""

import hashlib
import os
import re
import sys
from pathlib import Path

from course.errors import CourseError
from course.setup.workspace import DEFAULT_FOLDER
from grader.classroom.files import write_atomically
from grader.engine import catalog
from grader.engine.exercise import Exercise
from grader.engine.migration.imports import migrated
from grader.engine.source.statements import describe, read_cell
from grader.learner import notebook

FORMAT = 2  # Format 1 imports from the modules of 0f71f33 and before.
FOLDER_NAME = "my_answers"
_STATED_FORMAT = re.compile(r"(?<=^# Kept answer, format )\d+", re.MULTILINE)
_HAS_A_LAST_LINE = "# You may edit it. Keep its last line, which shows that the file is whole."
_LAST_LINE = "# End of the kept answer."


class Damaged(CourseError):
    """A kept answer's file is there, but is not what a check wrote."""


def _learner_folder() -> Path:
    # nbgrader fetches each lesson into a folder of its own, and answers must carry from one to the next.
    here = Path.cwd()
    usual = here.parent if here.name in catalog.all_lessons() else here
    if notebook.shell():
        return usual
    # A script only reads answers, and may be run from anywhere.
    script = Path(sys.argv[0] if sys.argv else "").resolve()
    places = [usual, here / DEFAULT_FOLDER, *script.parents, *here.parents]
    return next((place for place in places if os.path.isdir(place / FOLDER_NAME)), usual)


# Fixed at import, so that a later `%cd` does not scatter the answers.
folder = _learner_folder() / FOLDER_NAME


def path_of(name: str) -> Path:
    return folder / f"{name}.py"


def keep(exercise: Exercise, code: str) -> Path:
    """Stores a passed answer. Whatever it replaces moves to `earlier/`."""
    path = path_of(exercise.name)
    _replace(path, _file_text(exercise, code))
    return path


def read(name: str) -> str | None:
    """The answer's file as this release would have written it, whichever did."""
    path = path_of(name)
    return _up_to_date(_whole_text(path)) if path.is_file() else None


def upgrade(path: Path) -> None:
    """Rewrites an answer whose imports have moved, for whoever opens the file or copies from it."""
    text = _whole_text(path)
    if migrated([text]) != (text,):
        _replace(path, _up_to_date(text))


def _up_to_date(text: str) -> str:
    return _STATED_FORMAT.sub(str(FORMAT), migrated([text])[0], count=1)


def _replace(path: Path, text: str) -> None:
    data = text.encode("utf-8")
    if path.exists() and (old := path.read_bytes()) != data:
        write_atomically(path.parent / "earlier" / f"{path.stem}-{hashlib.sha256(old).hexdigest()[:8]}.py", old)
    write_atomically(path, data)


def _whole_text(path: Path) -> str:
    name = path.stem
    try:
        text = path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise Damaged(f'{path} is not UTF-8 text. Save it as UTF-8, or pass check("{name}") again.') from None
    if (stated := _STATED_FORMAT.search(text)) and int(stated[0]) > FORMAT:
        raise CourseError(f"{path} was kept by a newer version of the course. Upgrade the course to use it.")
    if damage := _damage(name, text):
        raise Damaged(f'{path} is damaged: {damage}. Mend the file, or pass check("{name}") again.')
    return text


def _damage(name: str, text: str) -> str:
    statements = read_cell(text)
    if isinstance(statements, SyntaxError):
        return f"Python cannot read it ({describe(statements)})"
    if not any(re.search(rf"\b{name}\b", statement.text) and not statement.is_stub for statement in statements):
        return f"it holds no code for {name}"
    # What is left of a file that is cut off often parses all the same.
    if _HAS_A_LAST_LINE in text and _LAST_LINE not in text:
        return f"it is cut off before its last line, `{_LAST_LINE}`"
    return ""


def _file_text(exercise: Exercise, code: str) -> str:
    lesson = catalog.lesson_of(exercise.name)
    header = (
        f"# Kept answer, format {FORMAT}: {exercise.name} from {lesson}. Live cells run it as mine.{exercise.name}."
    )
    earlier = "".join(f"\n{name} = mine.{name}" for name in exercise.uses)
    future = "from __future__ import annotations\n" if code.startswith("from __future__ import annotations") else ""
    preamble = f"{future}from grader import mine\n{earlier}\n\n" if earlier else future
    return f"{header}\n{_HAS_A_LAST_LINE}\n{preamble}{code.removeprefix(future)}\n\n\n{_LAST_LINE}\n"
