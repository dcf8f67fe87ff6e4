"""The words in which a check is written: cases, a driver, a judge and hints."""

import math
import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

UNSTATED: Any = object()


@dataclass(frozen=True)
class Case:
    """One world to try an answer in. Only `given` reaches the child process, and it must be plain data."""

    rule: str  # What the case tests, as a sentence that helps someone who has just failed it.
    given: dict[str, Any]
    expected: Any = UNSTATED
    raises: str = ""  # The name of the exception that the answer must raise instead of returning.
    shown: str = ""  # The case in words, where `given` would read badly on a card.


class Mistake(Exception):
    """A judge's verdict against an answer. The card shows `expected` beside `got`, by default the whole of each."""

    def __init__(self, why: str, *, expected: Any = UNSTATED, got: Any = UNSTATED) -> None:
        super().__init__(why)
        self.why, self.expected, self.got = why, expected, got


def require(holds: object, why: str, *, expected: Any = UNSTATED, got: Any = UNSTATED) -> None:
    if not holds:
        raise Mistake(why, expected=expected, got=got)


def same(expected: Any, got: Any, tolerance: float = 1e-6) -> bool:
    """Equal as data: tuples and arrays count as lists, and floats may differ a little, but True is not 1."""
    expected, got = (value.tolist() if hasattr(value, "tolist") else value for value in (expected, got))
    if isinstance(expected, list | tuple) and isinstance(got, list | tuple):
        return len(expected) == len(got) and all(same(a, b, tolerance) for a, b in zip(expected, got, strict=True))
    if isinstance(expected, dict) and isinstance(got, dict):
        return expected.keys() == got.keys() and all(same(expected[key], got[key], tolerance) for key in expected)
    if isinstance(expected, bool) != isinstance(got, bool):
        return False
    if isinstance(expected, float) and isinstance(got, int | float):
        both_nan = math.isnan(expected) and math.isnan(got)
        return both_nan or math.isclose(expected, got, rel_tol=tolerance, abs_tol=tolerance)
    return bool(expected == got)


def judge_by_expected(case: Case, got: Any) -> None:
    require(same(case.expected, got), case.rule)


@dataclass(frozen=True, kw_only=True)
class Exercise:
    """Everything that checks one function.

    Without `drive`, the answer is called with the values of `given` in order. With it, `drive(answer, **given)` runs
    in the child and returns plain data for the judge. It must be a top-level function: its source is extracted like
    an answer's, so the child sees what it needs of its file and no judge.
    """

    name: str
    cases: Sequence[Case]  # Those that teach, simplest first. Every known wrong answer fails one of them.
    random_case: Callable[[random.Random], Case]
    hints: Sequence[str]
    judge: Callable[[Case, Any], None] = judge_by_expected  # Raises Mistake.
    drive: Callable[..., Any] | None = None
    uses: Sequence[str] = ()  # Earlier exercises whose reference answers the child supplies.
    unchanged: Sequence[str] = ()  # Keys of `given` that the answer must not change in place.
    forbids: Sequence[str] = ()  # Modules that would do the exercise for the learner.
    random_count: int = 12
    seconds: float = 4.0  # Processor time for all the cases together.
    points: int = 3

    def random_cases(self, seed: str) -> list[Case]:
        """Smallest first, so that the first to fail is the easiest to think about."""
        return list(_draw_cases(self.random_case, self.random_count, f"{self.name}:{seed}"))

    def visible_cases(self) -> list[Case]:
        return [*self.cases, *self.random_cases("visible")]


@lru_cache(maxsize=32)  # A whole class gets the same cases.
def _draw_cases(random_case: Callable[[random.Random], Case], count: int, seed: str) -> Sequence[Case]:
    rng = random.Random(seed)
    return sorted((random_case(rng) for _ in range(count)), key=lambda case: len(repr(case.given)))
