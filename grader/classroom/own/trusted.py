"""The cells that a student cannot change: the instructor's tests and read-only code, as the gradebook holds them."""

import hashlib
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from course.errors import CourseError
from grader.classroom.handout import Handout, grade_id, has_role, is_live, source_of, words
from grader.engine.migration.imports import migrated

if TYPE_CHECKING:
    from nbgrader.api import Gradebook

    from grader.classroom.folder import ClassFolder

_COURSES_LINE = re.compile(r"^(?:check\(.*\)|\s*#.*)$\n?", re.MULTILINE)


@dataclass(frozen=True)
class Trusted:
    name: str
    source: str  # With its hidden tests.
    visible: str
    points: float | None  # None if it is no test, but code that the tests rely on.


def trusted_cells(folder: "ClassFolder", gradebook: "Gradebook", lesson: str) -> tuple[Trusted, ...]:
    return trusted_in(Handout(folder.release(lesson), lesson), _released(folder, gradebook, lesson))


def trusted_in(handout: Handout, released: Mapping[str, str]) -> tuple[Trusted, ...]:
    """Empty unless the instructor has written a test, in a cell of its own or under one of the course's checks.

    `released` has each cell's source with its hidden tests.
    """
    cells = []
    for cell in filter(_is_trusted, handout.cells):
        name = grade_id(cell)
        source, visible = released.get(name, source_of(cell)), source_of(cell)
        if _is_the_courses(name, handout):
            source, visible = _COURSES_LINE.sub("", source), _COURSES_LINE.sub("", visible)
        if source.strip() and name != "class_mode" and not is_live(cell):
            cells.append(Trusted(name, source, visible, handout.worth.get(name)))
    return tuple(cells) if any(cell.points is not None for cell in cells) else ()


def tests_digest(cells: Sequence[Trusted]) -> str:
    return hashlib.sha256(ascii([(cell.name, cell.source) for cell in cells]).encode("ascii")).hexdigest()


def require_released(folder: "ClassFolder", gradebook: "Gradebook", lesson: str) -> None:
    """Marks follow what was released. An instructor who has edited points or tests since would expect others."""
    try:
        source = Handout(folder.source(lesson), lesson)
    except CourseError:
        return
    given, released = Handout(folder.release(lesson), lesson), _released(folder, gradebook, lesson)
    removed = set() if "IncludeHeaderFooter" in folder.config else given.worth.keys() - source.worth.keys()
    edited = removed | {name for name, points in source.worth.items() if given.worth.get(name) != points}
    edited |= {
        grade_id(cell)
        for cell in filter(_is_trusted, source.cells)
        # nbgrader writes out the tests of an AUTOTEST line as it releases.
        if _code(source_of(cell)) != _code(released.get(grade_id(cell), "")) and "AUTOTEST" not in source_of(cell)
    }
    if edited:
        names = ", ".join(sorted({(given.labels | source.labels).get(name, name) for name in edited}))
        raise CourseError(
            f"The points or tests of {names} in {folder.source(lesson)} are not those that were released. "
            f"Run `grader release {lesson}` to mark by them, or undo the change."
        )


def _code(source: str) -> str:
    return words(migrated([source])[0])


def _released(folder: "ClassFolder", gradebook: "Gradebook", lesson: str) -> dict[str, str]:
    cells = gradebook.find_notebook(folder.notebook_name(lesson), lesson).source_cells
    return {cell.name: cell.source for cell in cells}


def _is_trusted(cell: dict[str, object]) -> bool:
    return cell["cell_type"] == "code" and has_role(cell, "grade", "locked") and not has_role(cell, "solution", "task")


def _is_the_courses(test: str, handout: Handout) -> bool:
    return test.startswith("check_") and test.removeprefix("check_") in handout.exercises
