"""The check of `best_span`."""

from numbers import Integral, Real
from random import Random
from typing import Any

import numpy as np

from grader.engine.exercise import Case, Exercise, require, same


def _span_case(rule: str, starts: list[float], ends: list[float], passage: range, longest: int = 30) -> Case:
    spans = [(first, last) for first in passage for last in passage if 0 <= last - first < longest]
    first, last = max(spans, key=lambda span: starts[span[0]] + ends[span[1]])
    given = {
        "starts": np.array(starts, dtype=float),
        "ends": np.array(ends, dtype=float),
        "allowed": np.array([token in passage for token in range(len(starts))]),
        "longest": longest,
    }
    return Case(rule, given, (first, last, float(starts[first] + ends[last] - starts[0] - ends[0])))


def _random_span(rng: Random) -> Case:
    size = rng.randint(4, 10)
    starts, ends = ([rng.randint(-20, 20) / 2 for _ in range(size)] for _ in range(2))
    passage = range(rng.randint(1, 2), size - rng.randint(0, 1))
    return _span_case("Choose the allowed span with the highest score.", starts, ends, passage, rng.randint(1, 5))


def _judge_span(case: Case, got: Any) -> None:
    require(isinstance(got, tuple | list) and len(got) == 3, "Return three things: first, last and confidence.")
    (first, last, confidence), (starts, ends, allowed, longest) = got, case.given.values()
    require(
        isinstance(first, Integral) and isinstance(last, Integral), "`first` and `last` are positions, so integers."
    )
    require(first <= last, "A span cannot end before it starts.")
    is_inside = first >= 0 and last < len(allowed) and allowed[first] and allowed[last]
    require(is_inside, "Both `first` and `last` must be allowed tokens. `last` is the span's own last token.")
    require(last - first < longest, f"A span has at most `longest` tokens, and this has {last - first + 1}.")
    best = case.expected[2]
    require(same(best, float(starts[first] + ends[last] - starts[0] - ends[0])), case.rule)
    is_right = isinstance(confidence, Real) and same(best, float(confidence))
    require(is_right, "The confidence is the span's score less that of no answer, `starts[0] + ends[0]`.")


BEST_SPAN = Exercise(
    name="best_span",
    cases=[
        _span_case("A span's score is `starts[first] + ends[last]`.", [1, 0, 5, 0, 0], [2, 0, 0, 4, 0], range(1, 5)),
        _span_case("A span may be a single token.", [0, 1, 5, 0], [0, 0, 5, 1], range(1, 4)),
        _span_case("Only the passage may be quoted.", [0, 9, 2, 0, 0], [0, 8, 0, 3, 9], range(2, 4)),
        _span_case("Choose the start and the end together.", [0, 3, 0, 4], [0, 0, 5, 1], range(1, 4)),
        _span_case("A span may have exactly `longest` tokens.", [0, 5, 0, 0, 0], [0, 0, 3, 4, 0], range(1, 5), 2),
        _span_case("Return the best span even if no answer scores more.", [6, 1, 0], [6, 0, 2], range(1, 3)),
        _span_case("Every score may be below zero.", [-1, -1, -9, -5], [-1, -1, -8, -4], range(2, 4)),
        _span_case("Of equal spans, any will do.", [0, 1, 1], [0, 1, 1], range(1, 3)),
    ],
    random_case=_random_span,
    judge=_judge_span,
    unchanged=["starts", "ends", "allowed"],
    hints=[
        "The best start may come after the best end, so score pairs. There are few enough to try them all.",
        "`np.flatnonzero(allowed)` gives the positions. Keep the pairs with `first <= last < first + longest`.",
        "Take `max` of the pairs with `starts[first] + ends[last]` as the key, and subtract `starts[0] + ends[0]`.",
    ],
)
