"""The check of change_seat."""

import inspect
import json
from collections.abc import Callable
from functools import cache
from random import Random
from typing import Any

from course.agent.envelopes import Json
from course.worlds.flights.airline import SEATS, Airline
from grader.engine.exercise import Case, Exercise, require, same
from grader.engine.scripted import Halt, attempt
from grader.exercises.lesson_10_narrow_tools.pairs import pair
from grader.exercises.shared.refusals import outcome


def _seat_world(seed: int, bookings_each: int, cancelled: bool) -> Airline:
    """With `cancelled`, each traveller's first booking is. Seat 2B is taken wherever Ada flies, by Dara."""
    airline = Airline(seed, bookings_each=bookings_each)
    for booking in airline.bookings("ada"):
        airline.move_seat(airline.book("dara", booking["flight"])["id"], "2B")
    for user in ("ada", "ben", "chen") if cancelled else ():
        airline.cancel(airline.bookings(user)[0]["id"])
    return airline


def _drive_seat(answer: Callable[..., Any], world: Json, user: str, arguments: Json) -> Json:
    airline = _seat_world(**world)
    schema, tool = pair(answer(airline, user), "the schema, and then the function")
    answer(airline, "dara")  # Another traveller's tool must not disturb this one.
    try:
        as_json = json.loads(json.dumps(schema))
    except TypeError as error:
        raise Halt(f"The schema must be JSON data. {error}.") from None
    seen = {"schema": as_json, **attempt(tool, **arguments), "bookings": airline.bookings()}
    seen["parameters"] = sorted(inspect.signature(tool).parameters)
    later = airline.book(user, airline.search("Oslo")[0]["id"])
    return seen | {"later": attempt(tool, booking=later["id"], seat=airline.free_seats(later["flight"])[-1])}


@cache
def _bookings(seed: int, bookings_each: int, cancelled: bool) -> list[Json]:
    return _seat_world(seed, bookings_each, cancelled).bookings()


def _seat_case(
    rule: str, owner: str, seat: str, ends: str = "", *, user: str = "ada", world: Json | None = None, **extra: str
) -> Case:
    """The tool is tried on `owner`'s latest booking. `ends` names the exception that it must raise, if any."""
    world = world or {"seed": 1, "bookings_each": 2, "cancelled": False}
    owned = [row["id"] for row in _bookings(**world) if row["traveller"] == owner]
    arguments = {"booking": owned[-1] if owned else "Z9Z9", "seat": seat} | {
        name.rstrip("_"): v for name, v in extra.items()
    }
    own = {row["id"]: row["status"] for row in _bookings(**world) if row["traveller"] == user}
    shown = f"schema, tool = change_seat(airline, {user!r})   # {user}'s bookings: {own}\ntool(**{arguments})"
    return Case(rule, {"world": world, "user": user, "arguments": arguments}, expected=ends, shown=shown)


def _random_seat_case(rng: Random) -> Case:
    user, other = rng.sample(["ada", "ben", "chen"], 2)
    world = {"seed": rng.randrange(1000), "bookings_each": 2, "cancelled": rng.random() < 0.5}
    owner, ends = rng.choice([(user, ""), (user, ""), (other, "PermissionError")])
    return _seat_case(
        "The tool moves this user's seats alone.", owner, rng.choice(SEATS[12:]), ends, user=user, world=world
    )


def _schema_probes(case: Case) -> list[tuple[str, Any, bool]]:
    """Each is a rule, a value, and whether the schema should accept it."""
    rows = _bookings(**case.given["world"])
    live = [row["id"] for row in rows if (row["traveller"], row["status"]) == (case.given["user"], "booked")]
    why = "The schema accepts exactly this user's bookings that are not cancelled."
    ids = [
        *(row["id"] for row in rows),
        "Z9Z9",
        "",
        7,
        None,
        *(f"{own}X" for own in live),
        *(f"X{own}" for own in live),
    ]
    probes: list[tuple[str, Any, bool]] = [(why, {"booking": id_, "seat": "14C"}, id_ in live) for id_ in ids]
    for booking in live[:1]:
        seats = [
            *SEATS[::5],  # Every row and every letter.
            "2B",
            "1A",
            "30F",
            "0A",
            "31A",
            "01A",
            "99F",
            "114C",
            "14G",
            "14c",
            "14CC",
            "14",
            "",
            "x 14C",
            14,
            None,
        ]
        why = "The schema accepts exactly the seats in SEATS. A pattern needs ^, $ and a type."
        probes += [(why, {"booking": booking, "seat": seat}, seat in SEATS) for seat in seats]
        probes += [
            ("The schema requires both keys.", value, False) for value in ({"booking": booking}, {"seat": "14C"})
        ]
        probes += [("The schema allows no other key.", {"booking": booking, "seat": "14C", "fare": 0}, False)]
    return [*probes, ("The schema accepts only an object.", "14C", False)]


def _judge_seat_schema(case: Case, schema: Json) -> None:
    from jsonschema import Draft202012Validator  # Slow to import, and the lesson's other checks do without it.

    named = schema.get("name") == "change_seat" and schema.get("description") and "input_schema" in schema
    require(named, 'The schema has the "name" "change_seat", a "description" and an "input_schema".', got=schema)
    validator = Draft202012Validator(schema["input_schema"])
    for why, value, valid in _schema_probes(case):
        verbs = ("refuses", "accepts")
        require(
            validator.is_valid(value) == valid, why, expected=f"{verbs[valid]} {value!r}", got=f"{verbs[not valid]} it"
        )


def _judge_seat(case: Case, got: Json) -> None:
    _judge_seat_schema(case, got["schema"])
    arguments, bookings = case.given["arguments"], _bookings(**case.given["world"])
    if case.expected:
        require(case.expected in got.get("raised", ()), case.rule, expected=f"raises {case.expected}", got=outcome(got))
    else:
        why = "The tool returns the booking and the seat, and nothing more."
        require(same(arguments, got.get("returned")), why, expected=arguments, got=outcome(got))
        bookings = [row | {"seat": arguments["seat"]} if row["id"] == arguments["booking"] else row for row in bookings]
    for wanted, row in zip(bookings, got["bookings"], strict=True):
        require(wanted == row, "The tool moves the one seat, or refuses and changes nothing.", expected=wanted, got=row)
    why = "The tool refused a booking that the user made after the tool. Look their bookings up on each call."
    require("returned" in got["later"], why, got=outcome(got["later"]))
    require(got["parameters"] == ["booking", "seat"], _ONLY_TWO, expected=["booking", "seat"], got=got["parameters"])


_THROUGH = "Use `airline.move_seat`, and let its errors through."
_ONLY_TWO = "The tool takes `booking` and `seat`, and no other argument, even with a default."

CHANGE_SEAT = Exercise(
    name="change_seat",
    cases=[
        _seat_case("The tool moves the user's own booking.", "ada", "14C"),
        _seat_case("It works for whichever user it was made for.", "ben", "30F", user="ben"),
        _seat_case("The tool itself refuses another's booking, with PermissionError.", "ben", "14C", "PermissionError"),
        _seat_case("A booking that does not exist raises PermissionError too.", "nobody", "14C", "PermissionError"),
        _seat_case(_THROUGH, "ada", "2B", "AirlineError"),
        _seat_case(_THROUGH, "ada", "1A', status = 'cancelled", "AirlineError"),
        _seat_case(
            f"A cancelled booking is still the user's own. {_THROUGH}",
            "ada",
            "9A",
            "AirlineError",
            world={"seed": 3, "bookings_each": 1, "cancelled": True},
        ),
        _seat_case(_ONLY_TWO, "ben", "14C", "TypeError", user_="ben"),
        _seat_case(
            "A cancelled booking is not offered.", "ada", "9A", world={"seed": 2, "bookings_each": 2, "cancelled": True}
        ),
        _seat_case(
            "With no bookings, nothing is accepted.",
            "nobody",
            "9A",
            "PermissionError",
            world={"seed": 2, "bookings_each": 0, "cancelled": False},
        ),
        _seat_case("A reference must match exactly.", "ada", "14C", "PermissionError", booking_=""),
        _seat_case(
            "Another's booking raises PermissionError, even if it is cancelled or the seat is bad.",
            "ben",
            "99Z",
            "PermissionError",
            world={"seed": 3, "bookings_each": 1, "cancelled": True},
        ),
        _seat_case(_THROUGH, "ada", "14c", "AirlineError"),
    ],
    random_case=_random_seat_case,
    drive=_drive_seat,
    judge=_judge_seat,
    random_count=6,
    hints=[
        "Use `type`, `properties`, `required` and `additionalProperties`. Each property can be an `enum`.",
        "Define `tool(booking, seat)` inside `change_seat`, where it can see `airline` and `user`. Return it uncalled.",
        "In the tool, look for `booking` among the ids in `airline.bookings(user)` before you move anything.",
    ],
)
