"""`wilson` and `compare`."""

import itertools
import math
import random
from fractions import Fraction
from typing import Any

import numpy as np

from grader.engine.exercise import Case, Exercise, require


def _wilson_case(rule: str, right: int, total: int, **z: float) -> Case:
    # The ends are the rates r at which (p - r)² = z² r (1 - r) / n.
    k, p = (z.get("z", 1.96) ** 2 / total, right / total) if total else (0, 0)
    ends = sorted(np.roots([1 + k, -2 * p - k, p * p]).real.tolist()) if total else [0.0, 1.0]
    return Case(rule, {"right": right, "total": total, **z}, expected=ends)


WILSON = Exercise(
    name="wilson",
    cases=[
        _wilson_case("Return the centre minus the spread, then the centre plus it.", 5, 10),
        _wilson_case("The centre is not p itself: it is pulled towards a half.", 9, 12),
        _wilson_case("All right still leaves room for a lower rate.", 12, 12),
        _wilson_case("None right still leaves room for a higher rate.", 0, 12),
        _wilson_case("With no cases, return (0.0, 1.0).", 0, 0),
        _wilson_case("Use the z that is given.", 90, 100, z=2.58),
        _wilson_case("Use the z that is given, even 0.", 3, 4, z=0.0),
        _wilson_case("The formula holds for one case.", 1, 1),
        _wilson_case("The formula holds for thousands of cases.", 4990, 5000),
    ],
    random_case=lambda rng: _wilson_case("Follow the formula.", *sorted([rng.randint(1, 200), rng.randint(1, 200)])),
    hints=["Both lines are divided by the same `1 + z**2 / n`.", "`z²/(2n)` is `z**2 / (2 * n)`: mind the brackets."],
)


def _compare_case(rule: str, both: int, only_first: int, only_second: int, neither: int, seed: int = 0) -> Case:
    counts = zip(itertools.product([True, False], repeat=2), [both, only_first, only_second, neither], strict=True)
    pairs = [pair for pair, count in counts for _ in range(count)]
    random.Random(seed).shuffle(pairs)
    tosses, ways = only_first + only_second, [1]
    for _ in range(tosses):
        ways = [left + right for left, right in zip([0, *ways], [*ways, 0], strict=True)]
    as_uneven = sum(count for wins, count in enumerate(ways) if abs(2 * wins - tosses) >= abs(only_first - only_second))
    expected = {"only_first": only_first, "only_second": only_second, "p": float(Fraction(as_uneven, 2**tosses))}
    return Case(rule, {"first": [pair[0] for pair in pairs], "second": [pair[1] for pair in pairs]}, expected)


def _judge_compare(case: Case, got: Any) -> None:
    require(isinstance(got, dict) and got.keys() == case.expected.keys(), 'Return "only_first", "only_second" and "p".')
    for count in ("only_first", "only_second"):
        require(got[count] == case.expected[count], f"{count} counts the cases that this program alone got right.")
    require(math.isclose(case.expected["p"], got["p"], rel_tol=1e-9), case.rule)


COMPARE = Exercise(
    name="compare",
    cases=[
        _compare_case("Luck can favour either program, so double the ways.", 0, 0, 3, 0),
        _compare_case("Sum up to the smaller count, whichever program has it.", 0, 3, 0, 0),
        _compare_case("Sum up to and including the smaller count.", 0, 1, 5, 0),
        _compare_case("Cases on which the programs agree are no part of n.", 3, 1, 5, 2),
        _compare_case("p is at most 1.", 0, 2, 2, 0),
        _compare_case("Programs that never differ have a p of 1.", 2, 0, 0, 1),
        _compare_case("With no cases, p is 1.", 0, 0, 0, 0),
        Case("Lists of different lengths raise ValueError.", {"first": [True], "second": []}, raises="ValueError"),
        Case("Lists of different lengths raise ValueError.", {"first": [], "second": [True]}, raises="ValueError"),
        Case(
            "Lists of different lengths raise ValueError.", {"first": [True], "second": [True] * 2}, raises="ValueError"
        ),
        _compare_case("The formula holds for many cases too.", 0, 45, 30, 0),
        _compare_case("A tiny p stays as it is.", 0, 1, 59, 0),
    ],
    random_case=lambda rng: _compare_case("Follow the formula.", *(rng.randint(0, 7) for _ in range(5))),
    judge=_judge_compare,
    hints=[
        "`zip(first, second, strict=True)` gives the pairs, and raises the ValueError for you.",
        "`range(smaller + 1)` includes the smaller count.",
    ],
)
