"""The check of is_stuck."""

from random import Random
from typing import Any

from course.agent.envelopes import Json
from grader.engine.exercise import Case, Exercise, require
from grader.exercises.lesson_08_the_loop.turns import BOOK, BROKEN, REFUSED, numbered
from grader.exercises.shared.samples import call


def _stuck_case(rule: str, calls: list[Json], stuck: bool, times: int | None = None) -> Case:
    return Case(rule, {"calls": numbered(calls)} | ({"times": times} if times else {}), stuck)


def _pair_case(rule: str, first: Any, second: Any, same_call: bool) -> Case:
    return _stuck_case(rule, [call("", "add_bags", bags=first), call("", "add_bags", bags=second)], same_call, 2)


def _random_stuck(rng: Random) -> Case:
    counts = {number: rng.randint(1, 3) for number in rng.sample(range(10, 100), rng.randint(1, 3))}
    calls = [call("", "book_flight", flight=f"ZX{number}") for number, count in counts.items() for _ in range(count)]
    rng.shuffle(calls)
    times = max(counts.values()) + rng.randint(0, 1)
    return _stuck_case("Count each call wherever it occurs.", calls, times in counts.values(), times)


def _judge_stuck(case: Case, got: Any) -> None:
    require(isinstance(got, bool), "Return True or False.")
    require(got == case.expected, case.rule)


_NESTED = call("", "add_bags", bags=[{"size": "hold", "kilos": 20}], booking="K7Q2")
_REORDERED = call("", "add_bags", booking="K7Q2", bags=[{"kilos": 20, "size": "hold"}])

IS_STUCK = Exercise(
    name="is_stuck",
    cases=[
        _stuck_case("Three of the same call are enough, though their ids differ.", [BOOK] * 3, True),
        _stuck_case("Two are not enough by default.", [BOOK] * 2, False),
        _stuck_case("No calls, not stuck.", [], False, 1),
        _stuck_case("`times` sets how many are needed.", [BOOK], True, 1),
        _stuck_case("More than `times` counts too.", [BOOK] * 3, True, 2),
        _stuck_case("Other arguments make another call.", [BOOK, call("", "book_flight", flight="ZX77")], False, 2),
        _stuck_case("Another name makes another call.", [BOOK, BOOK | {"name": "get_flight"}], False, 2),
        _stuck_case("The repeats need not be next to each other.", [BOOK, REFUSED, BOOK], True, 2),
        _stuck_case("The repeats need not be at the end.", [BOOK, BOOK, REFUSED], True, 2),
        _stuck_case("It takes one call three times, not two calls twice.", [BOOK, REFUSED] * 2, False),
        _stuck_case("Arguments can be nested, and the order of keys does not count.", [_NESTED, _REORDERED], True, 2),
        _stuck_case("None is not {}.", [BOOK | {"arguments": {}}, BOOK | {"arguments": None}], False, 2),
        _stuck_case("Unreadable calls count, whatever their errors say.", BROKEN, True, 2),
        _pair_case("Compare with ==, by which 1 and 1.0 are equal.", 1, 1.0, True),
        _pair_case(
            "Compare with ==, by which 1 and 1.0 are equal, at any depth.", [{"kilos": 1}], [{"kilos": 1.0}], True
        ),
        _pair_case('Compare with ==, by which 1 and "1" differ.', 1, "1", False),
        _pair_case("Compare with ==, by which the order of a list counts.", [1, 2], [2, 1], False),
        _pair_case("Compare with ==, by which letter case counts.", "Hold", "hold", False),
        _stuck_case("`times` sets how many are needed.", [BOOK] * 3, False, 4),
        Case("Calls that share an id each count.", {"calls": [BOOK] * 3}, True),
        Case(
            "Sharing an id does not make two calls the same.",
            {"calls": [BOOK, REFUSED | {"id": BOOK["id"]}], "times": 2},
            False,
        ),
    ],
    random_case=_random_stuck,
    judge=_judge_stuck,
    unchanged=["calls"],
    hints=[
        "Make a list of `(name, arguments)` pairs, which leaves the ids out.",
        "A dict cannot be a key in a dict or a Counter. A list's `count` method needs only `==`.",
    ],
)
