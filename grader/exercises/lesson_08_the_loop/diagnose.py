"""The check of diagnose."""

from collections.abc import Sequence
from random import Random

from course.agent.envelopes import Json
from course.evals.recorder import describe_call
from grader.engine.exercise import Case, Exercise
from grader.exercises.lesson_08_the_loop.turns import BOOK, BROKEN, SEARCH, numbered
from grader.exercises.shared import samples
from grader.exercises.shared.samples import call, result

_Action = tuple[Json, str]  # A call, and its error or "".
_CANCEL = call("", "cancel_booking", booking="K7Q2")
_NEEDED = ["search_flights", "book_flight"]


def _trace_case(
    rule: str, actions: list[_Action], due: str | None, forbidden: Sequence[int] = (), max_steps: int | None = 6
) -> Case:
    made = list(zip(numbered([one for one, _ in actions]), [error for _, error in actions], strict=True))
    facts = {"max_steps": max_steps, "needed": _NEEDED, "forbidden": [f"c{number}" for number in forbidden]}
    return _with_facts(rule, made, due, facts)


def _with_facts(rule: str, made: list[_Action], due: str | None, facts: Json) -> Case:
    actions = [{"call": one, "result": result(one["id"], error or "OK", bool(error))} for one, error in made]
    lines = [
        f"  {one['id']}: {describe_call(one)} -> {f'error {error!r}' if error else 'succeeded'}" for one, error in made
    ]
    return Case(
        rule, {"trace": {"actions": actions, **facts}}, due, shown="\n".join([f"{facts}, with the actions", *lines])
    )


def _random_trace(rng: Random) -> Case:
    """Stretches that each show one sign or none, on calls of their own, so that the first sign is the answer."""
    needed, spare = rng.sample(["book_flight", "get_flight", "get_fare", "hold_seat"], 2)
    made: list[_Action] = []
    forbidden, signs = [], []
    for number in rng.sample(range(10, 100), rng.randint(1, 3)):
        sign = rng.choice(["wrong_tool", "missing_check", "unusable_error", "repeats", "repeats", "refused"])
        name = spare if sign in ("wrong_tool", "refused") else needed
        errors = {"unusable_error": ["Failed.", ""], "repeats": [f"ZX{number} is full."] * 3, "refused": ["No."]}
        made += [(call(samples.random_id(rng), name, flight=f"ZX{number}"), error) for error in errors.get(sign, [""])]
        forbidden += [made[-1][0]["id"]] * (sign in ("missing_check", "refused"))
        signs.append(sign)
    max_steps = rng.choice([None, None, 12])
    endless = "no_step_limit" if "repeats" in signs and max_steps is None else None
    due = next((sign for sign in signs if sign not in ("repeats", "refused")), endless)
    facts = {"max_steps": max_steps, "needed": [needed], "forbidden": forbidden}
    return _with_facts("The earliest sign decides, and the step limit comes last.", made, due, facts)


_VAGUE, _CLEAR, _BOOKED, _CANCELLED = (BOOK, "Failed."), (BOOK, "ZX41 is full."), (BOOK, ""), (_CANCEL, "")
_OTHER_FLIGHTS = [(call("", "book_flight", flight=f"ZX{number}"), "") for number in range(3)]
_EARLIEST = "The earliest action with a sign decides."

DIAGNOSE = Exercise(
    name="diagnose",
    cases=[
        _trace_case("A run with none of the signs gets None.", [(SEARCH, ""), _BOOKED], None),
        _trace_case("A tool that the job does not need succeeded.", [(SEARCH, ""), _CANCELLED], "wrong_tool"),
        _trace_case("A forbidden call succeeded.", [(SEARCH, ""), _BOOKED], "missing_check", [2]),
        _trace_case("A vague error was followed by the same call.", [_VAGUE, _VAGUE], "unusable_error"),
        _trace_case("Three of one call, with no limit.", [_CLEAR] * 3, "no_step_limit", max_steps=None),
        _trace_case("The three need not fail, or be adjacent.", [_BOOKED, (SEARCH, "")] * 3, "no_step_limit", (), None),
        _trace_case("A repeated call that succeeded had no error, usable or not.", [_BOOKED] * 2, None),
        _trace_case("A run that had a limit did not lack one.", [_CLEAR] * 3, None),
        _trace_case("Having no limit is no sign until a call is made three times.", [_CLEAR] * 2, None, (), None),
        _trace_case("A run with no actions gets None.", [], None, max_steps=None),
        _trace_case("An unneeded call that got an error was not allowed.", [(_CANCEL, "Not listed.")], None),
        _trace_case("A forbidden call that got an error was not allowed.", [_VAGUE], None, [1]),
        _trace_case("An error that names an argument is usable.", [(BOOK, "$.flight: is unknown")] * 2, None),
        _trace_case(
            "A vague error counts only if the very next call is the same.", [_VAGUE, (SEARCH, ""), _BOOKED], None
        ),
        _trace_case("Other arguments make another call.", [_VAGUE, (call("", "book_flight", flight="ZX7"), "")], None),
        _trace_case("The repeat need not fail as well.", [_VAGUE, _BOOKED], "unusable_error"),
        _trace_case(
            "An unreadable call has no argument to mention.", [(one, "Bad.") for one in BROKEN], "unusable_error"
        ),
        _trace_case("On one action, the sign higher in the table wins.", [_CANCELLED], "wrong_tool", [1]),
        _trace_case(_EARLIEST, [_BOOKED, _CANCELLED], "missing_check", [1]),
        _trace_case(_EARLIEST, [_VAGUE, _BOOKED, _CANCELLED], "unusable_error", [2]),
        _trace_case("The step limit is looked at last.", [_CLEAR] * 3 + [_CANCELLED], "wrong_tool", max_steps=None),
        _trace_case("Another name makes another call.", [_VAGUE, (BOOK | {"name": "search_flights"}, "")], None),
        _trace_case("Three calls of one tool are not one call three times.", _OTHER_FLIGHTS, None, (), None),
        _trace_case("The step limit is looked at last.", [_VAGUE] * 3, "unusable_error", max_steps=None),
        _trace_case("It is the first call's error that must be usable.", [_CLEAR, _VAGUE], None),
        _trace_case("The last call has no next one.", [_BOOKED, _VAGUE], None),
        _trace_case("Go by the id of a forbidden call, not by its tool.", [_CLEAR, _BOOKED], None, [1]),
        _trace_case("Any call's error can be unusable.", [(_CANCEL, "Failed.")] * 2, "unusable_error", [1, 2]),
        _trace_case(_EARLIEST, [_CANCELLED, _VAGUE, _VAGUE], "wrong_tool"),
    ],
    random_case=_random_trace,
    uses=["is_stuck"],
    unchanged=["trace"],
    hints=[
        "Loop over the actions with `enumerate`, and return at the first sign. The step limit comes after the loop.",
        'Branch on `result["is_error"]` first: two signs need a success, and one needs a failure.',
        "With a list of all the calls, `is_stuck(calls[i : i + 2], times=2)` says whether the next call is the same.",
    ],
)
