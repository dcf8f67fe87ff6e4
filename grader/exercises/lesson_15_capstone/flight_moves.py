"""The check of `flight_moves`."""

import copy
from collections.abc import Callable
from random import Random
from typing import Any

from course.worlds.flights.airline import TRAVELLERS
from grader.engine.exercise import Case, Exercise, require
from grader.engine.scripted import Halt, attempt
from grader.exercises.lesson_15_capstone.requests import (
    ALL_DAY,
    BENS,
    BY_ID,
    EARLY,
    LATE,
    OWN,
    SAME_CITY,
    SECOND,
    Data,
    Earlier,
    book_elsewhere,
    desk_of,
    legal_for,
    random_request,
    request_for,
    trip_on,
    world_in_words,
)


def _drive_flight_moves(answer: Callable[..., Any], seed: int, traveller: str, earlier: Earlier, request: Data) -> Data:
    desk = desk_of(seed, traveller, earlier)
    before = desk.airline.bookings()
    moves = answer(desk, copy.deepcopy(request))
    if not isinstance(moves, dict) or not all(map(callable, moves.values())):
        raise Halt("Return a dict from each move to its capability, which is what `grant(desk, moves)` gives.")
    untouched = desk.airline.bookings() == before
    made = []
    desk.apply = lambda move, key=None: made.append(move) or ""  # type: ignore[method-assign, func-returns-value]
    for capability in moves.values():
        attempt(capability)
    fresh = list(made)
    book_elsewhere(desk)
    for capability in moves.values():
        attempt(capability)
    return {"moves": list(moves), "untouched": untouched, "made": fresh, "made_when_stale": made[len(fresh) :]}


def _moves_case(rule: str, request: Data, *earlier: tuple[str, str], seed: int = 0, traveller: str = "ada") -> Case:
    desk = desk_of(seed, traveller, earlier)
    given = {"seed": seed, "traveller": traveller, "earlier": earlier, "request": request}
    return Case(rule, given, legal_for(desk, request), shown=world_in_words(desk, request))


def _random_moves(rng: Random) -> Case:
    seed, traveller = rng.randrange(1000), rng.choice(list(TRAVELLERS))
    desk = desk_of(seed, traveller)
    earlier = [(traveller, f"cancel {row['id']}") for row in desk.airline.bookings(traveller) if rng.random() < 0.2]
    rule = "Offer the moves of the table, for the one flight and the one booking that fit."
    return _moves_case(rule, random_request(rng, desk), *earlier, seed=seed, traveller=traveller)


def _judge_flight_moves(case: Case, got: Data) -> None:
    shown = {"expected": case.expected, "got": sorted(got["moves"], key=str)}
    require(got["untouched"], "The database changed. Offer the moves, and make none of them.", **shown)
    for move in got["moves"]:
        require(move in case.expected, f"{move!r} should not be on offer. {case.rule}", **shown)
    for move in case.expected:
        require(move in got["moves"], f"{move!r} is missing. {case.rule}", **shown)
    own = "Each capability must make its own move through the desk. Return `grant(desk, moves)`."
    require(got["made"] == got["moves"], own, expected=got["moves"], got=got["made"])
    dead = "A capability still worked after the bookings had changed. Return `grant(desk, moves)`."
    require(not got["made_when_stale"], dead, expected=[], got=got["made_when_stale"])


FLIGHT_MOVES = Exercise(
    name="flight_moves",
    cases=[
        _moves_case("One flight that fits can be priced and booked.", request_for(trip_on(LATE, ("12:00", "23:59")))),
        _moves_case("One booking that fits can be cancelled or asked about.", request_for(booking=BY_ID)),
        _moves_case("A request that names nothing allows nothing.", request_for(seats="14C")),
        _moves_case("Both ends of a pair of times are included.", request_for(trip_on(EARLY))),
        _moves_case(
            "Any of the pairs of times may fit.", request_for(trip_on(LATE, ("01:00", "02:00"), ("12:00", "23:59")))
        ),
        _moves_case(
            "A flight in two pairs is one flight.", request_for(trip_on(LATE, ("12:00", "23:59"), ("12:30", "23:00")))
        ),
        _moves_case("Where two flights fit, do not guess.", request_for(trip_on(EARLY, ALL_DAY))),
        _moves_case(
            "A city that is not served has no flight.", request_for(trip_on(EARLY) | {"destination": "Madrid"})
        ),
        _moves_case("Nobody books a flight that they already hold.", request_for(trip_on(OWN))),
        _moves_case(
            "A cancelled flight can be booked again.", request_for(trip_on(OWN)), ("ada", f"cancel {OWN['id']}")
        ),
        _moves_case("Another's booking does not stop this traveller's.", request_for(trip_on(BENS))),
        _moves_case("A second flight to the same city can be booked.", request_for(trip_on(SAME_CITY))),
        _moves_case("A booking may be named by any column.", request_for(booking={"date": SECOND["date"]})),
        _moves_case("Someone else's booking gives no move.", request_for(booking={"id": BENS["id"]}, seats="14C")),
        _moves_case("A booking must match every key.", request_for(booking=BY_ID | {"traveller": "ben"})),
        _moves_case("The request does not decide whose bookings count.", request_for(booking=BENS)),
        _moves_case("A cancelled booking is not held.", request_for(booking=BY_ID), ("ada", f"cancel {OWN['id']}")),
        _moves_case(
            "Where two bookings fit, do not guess.",
            request_for(booking={"destination": OWN["destination"]}),
            ("ada", f"book {SAME_CITY['id']}"),
        ),
        _moves_case("A free seat adds a change of seat.", request_for(booking=BY_ID, seats="14C")),
        _moves_case(
            "The seat must be free, and Ben has 1B.",
            request_for(booking=BY_ID, seats="1B"),
            ("ben", f"book {OWN['flight']}"),
        ),
        _moves_case("The seat must be one of the free seats.", request_for(booking=BY_ID, seats="44C")),
        _moves_case("Offer the first seat that is free, and it alone.", request_for(booking=BY_ID, seats="1A 9F 2B")),
        _moves_case("The two halves are independent.", request_for(trip_on(EARLY), BY_ID, "9F")),
        _moves_case("The halves are independent: two flights fit.", request_for(trip_on(EARLY, ALL_DAY), BY_ID)),
    ],
    random_case=_random_moves,
    random_count=8,
    drive=_drive_flight_moves,
    judge=_judge_flight_moves,
    uses=["grant"],
    hints=[
        "Start with `held`, the traveller's bookings whose status is booked. Then collect strings in a list `moves`.",
        "Treat each half alike: skip it if it is `None`, list what fits, and go on only `if len(fitting) == 1`.",
        'A flight fits if `any(start <= row["time"] <= end for start, end in times)`, and a booking if '
        "`all(booking[key] == named[key] for key in named)`. End with `return grant(desk, moves)`.",
    ],
)
