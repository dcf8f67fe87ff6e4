"""The outcome of one check, as plain values that can be stored, sent and shown."""

from dataclasses import dataclass
from typing import Literal

from course.errors import CourseError

Status = Literal["passed", "failed", "not_attempted"]


@dataclass(frozen=True)
class Verdict:
    exercise: str
    status: Status
    points: float
    max_points: float
    message: str = ""  # The likely mistake.
    rule: str = ""  # What the failing case tests. The same for everyone who fails it, so reports group by it.
    code: str = ""  # The answer as extracted.
    cases_passed: int = 0
    cases: int = 0
    case_number: int | None = None  # The failing case's place among the visible ones.
    case: str = ""  # The failing case: a call to paste, or the world that the answer was put in.
    expected: str = ""
    got: str = ""
    prints: str = ""
    note: str = ""  # From a kernel: why a pass cannot be kept, or where a missing name went.
    warning: str = ""  # What must be read before the verdict: the answer's latest cell does not run.
    flag: str = ""  # Why a person should look at the work, although it has a mark.


class CheckBroke(CourseError):
    """There is no verdict, through no fault of the answer. It must never be recorded as a 0."""
