"""What a grade file's cells hold, and the scale that its column is on."""

import re
from collections.abc import Iterable

from course.errors import CourseError
from grader.classroom.lms.exporting.marks import spell
from grader.classroom.lms.grade_files.layouts import Column

_NO_GRADE = re.compile(r"|-+|needs grading.*|in progress.*", re.IGNORECASE)  # The words are Blackboard's.
_THOUSANDS_OR_DECIMALS = re.compile(r"[1-9]\d{0,2}[.,]\d{3}")


def holds_a_grade(cell: str) -> bool:
    return not _NO_GRADE.fullmatch(cell)


def is_excused(cell: str) -> bool:
    return cell.upper() in ("EX", "EXEMPT", "EXCUSED")


def number(cell: str) -> float | None:
    match = re.fullmatch(r"(\d{1,3}(?:[.,]\d{3})+(?=[.,]\d)|\d+)(?:[.,](\d+))?", cell)
    return float(f"{re.sub('[.,]', '', match[1])}.{match[2] or 0}") if match else None


def decimal_marks(cells: Iterable[str]) -> set[str]:
    return {match[1] for cell in set(cells) if (match := re.fullmatch(r"[\d.,]*\d([.,])\d+", cell))}


def stated_maximum(column: Column, ours: float, grades: Iterable[str]) -> float | None:
    """None if the file does not state one, and gives no sign of a scale that is not ours. `grades` are others'."""
    maximum = number(re.sub(r"(?i)\s*(points|pts)$", "", column.maximum))
    in_title = re.search(r"[(\[](\d+)[)\]]$", column.title)
    if not column.takes_points:
        doubt = "takes letters, a percentage or a scale of words. Set it to points in the LMS and export it again, or"
    elif column.maximum and maximum != ours and (maximum is None or _THOUSANDS_OR_DECIMALS.fullmatch(column.maximum)):
        doubt = f"has the maximum {column.maximum!r}, which is unclear. So"
    elif maximum:
        return maximum
    elif in_title and int(in_title[1]) != ours:
        doubt = f"may be out of {in_title[1]}, and the lesson is out of {spell(ours)}. So"
    elif above := [grade for grade in grades if (number(grade) or 0) > ours]:
        doubt = f"states no maximum, and holds {above[0]} where the lesson is out of {spell(ours)}. So"
    else:
        return None
    raise CourseError(f"Nothing was exported: {column.heading!r} {doubt} say what it is out of, as in --out-of 100.")
