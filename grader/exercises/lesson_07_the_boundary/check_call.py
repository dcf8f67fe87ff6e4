"""The check of check_call."""

from collections.abc import Callable
from random import Random
from typing import Any

from course.agent.envelopes import Json
from course.worlds.flights.tools import flight_schemas
from grader.engine.exercise import Case, Exercise, require
from grader.exercises.shared import samples
from grader.exercises.shared.samples import call, is_words, unreadable

_LISTED = flight_schemas("search_flights", "book_flight", "list_bookings")
_NAMES = [schema["name"] for schema in _LISTED]


def _bags(most: int) -> Json:
    properties = {"pieces": {"type": "integer", "maximum": most}, "size": {"enum": ["cabin", "hold"]}}
    return {
        "name": "add_bags",
        "description": "Add bags.",
        "input_schema": {"type": "object", "properties": properties},
    }


def _drive_check_call(answer: Callable[..., Any], call: Json, schemas: list[Json]) -> Json:
    from grader import mine

    fitting = [tool["input_schema"] for tool in schemas if tool["name"] == call["name"]]
    messages = mine.validate(call["arguments"], fitting[0]) if fitting and call["arguments"] is not None else []
    return {"reason": answer(call, schemas), "messages": messages}


def _check_case(rule: str, made: Json, holds: list[str] | None, schemas: list[Json] = _LISTED) -> Case:
    """`holds` is None for a good call, and otherwise what the reason must include beside validate's messages."""
    described = "\n".join(f"  {tool['name']}: {tool['input_schema']['properties']}" for tool in schemas)
    return Case(rule, {"call": made, "schemas": schemas}, holds, shown=f"check_call({made}, schemas)\n{described}")


def _random_check(rng: Random) -> Case:
    most, made = rng.randint(1, 5), samples.random_call(rng)
    schemas = [_bags(most), *rng.sample(_LISTED, rng.randint(1, 3))]
    rng.shuffle(schemas)
    names = [schema["name"] for schema in schemas]
    error, pieces = f"Broken at character {rng.randrange(99)}.", rng.randint(1, 6)
    made, holds = rng.choice(
        [
            (made, None if made["name"] in names else [made["name"], *names]),
            (unreadable(made["id"], made["name"], error), [error]),
            (call(made["id"], "add_bags", pieces=pieces), None if pieces <= most else []),
        ]
    )
    return _check_case("Unreadable, then unlisted, then invalid.", made, holds, schemas)


def _judge_check_call(case: Case, got: Any) -> None:
    reason = got["reason"]
    if case.expected is None:
        require(reason is None, f"This call is fine, so return None. {case.rule}", expected=None, got=reason)
        return
    require(is_words(reason), f"Return one string that says what is wrong. {case.rule}", got=reason)
    for part in case.expected + got["messages"]:
        # A list of messages put straight into an f-string has its quotes escaped.
        found = part.replace("\\", "") in reason.replace("\\", "")
        require(found, f"The model needs to be told {part!r}. {case.rule}", got=reason)


_UNLISTED = "An unlisted tool is refused, with its name and the names of the listed ones."
_DESCRIBED = {"type": "object", "title": "Log", "properties": {"error": {"description": "What.", "default": ""}}}
_MANY = {f"extra_{number}": number for number in range(12)}
_INVALID = "Include every message from validate."

CHECK_CALL = Exercise(
    name="check_call",
    cases=[
        _check_case("A listed tool with valid arguments passes.", call("c1", "book_flight", flight="ZX41"), None),
        _check_case("Empty arguments are not unreadable ones.", call("c1", "list_bookings"), None),
        _check_case(_UNLISTED, call("c1", "upgrade_cabin"), ["upgrade_cabin", *_NAMES]),
        _check_case(_UNLISTED, call("c1", "cancel_booking", booking="K7Q2"), ["cancel_booking", *_NAMES]),
        _check_case("A name must match exactly.", call("c1", "Book_Flight", flight="ZX41"), ["Book_Flight", *_NAMES]),
        _check_case("Part of a name is no match.", call("c1", "book", flight="ZX41"), _NAMES),
        _check_case("With no tools listed, every call is refused.", call("c1", "book_flight"), ["book_flight"], []),
        _check_case("Empty arguments are validated too.", call("c1", "book_flight"), []),
        _check_case(_INVALID, call("c1", "search_flights", destination=7, cabin="first"), []),
        _check_case(_INVALID, call("c1", "add_bags", pieces=9, size="huge"), [], [_bags(3)]),
        _check_case("An unreadable call gets its error.", unreadable("c1", "list_bookings", "Cut off."), ["Cut off."]),
        _check_case("Look for an unreadable call first.", unreadable("c1", "", "No closing tag."), ["No closing tag."]),
        _check_case(_INVALID, call("c1", "book_flight", flight="ZX41", **_MANY), []),
        _check_case("Validate the arguments as they are.", call("c1", "add_bags", pieces="2"), [], [_bags(3)]),
        _check_case("Validate the arguments as they are.", call("c1", "add_bags", pieces=None), [], [_bags(3)]),
        _check_case("What the schema leaves optional may be left out.", call("c1", "add_bags"), None, [_bags(3)]),
        *(
            _check_case("A name must match exactly.", call("c1", name, flight="ZX41"), [name, *_NAMES])
            for name in (" book_flight", "functions.book_flight", "")
        ),
        _check_case(
            "Notes in a schema do no harm, and an argument may have any name.",
            call("c1", "report", error="Lost bag."),
            None,
            [{"name": "report", "description": "Report a fault.", "input_schema": _DESCRIBED}],
        ),
    ],
    random_case=_random_check,
    drive=_drive_check_call,
    judge=_judge_check_call,
    uses=["validate"],
    unchanged=["call", "schemas"],
    hints=[
        'Start with `if call["arguments"] is None`. A plain `not` would also catch `{}`, which is readable.',
        'Make a dict from each tool\'s name to its `"input_schema"`. `", ".join(...)` turns a list into one string.',
    ],
)
