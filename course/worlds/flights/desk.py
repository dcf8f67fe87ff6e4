"""The airline as a turn-based world for one traveller, like the maze and the repository.

A move is an intent and its arguments, such as "book ZX41" or "change_seat K7Q2 14C". The desk makes any move that the
airline can, on anyone's booking. Which moves are legal is the learner's job.
"""

from collections.abc import Mapping
from typing import Any

from course.worlds.flights.airline import Airline, AirlineError, Row
from course.worlds.flights.reasons import TIMETABLE, day_in_words, why_not

# What each intent can do to the world.
EFFECTS = {
    **{intent: ["write"] for intent in ("book", "cancel", "change_seat")},
    **{intent: ["read"] for intent in ("fare", "gate", "departure", "seat")},
}


class Desk:
    def __init__(self, airline: Airline, traveller: str) -> None:
        self.airline, self.traveller = airline, traveller

    @property
    def version(self) -> object:
        return self.airline.bookings()

    def apply(self, move: str) -> str:
        """Makes the move, and says what the database then holds."""
        airline = self.airline
        match move.split():
            case ["book", flight]:
                booking = airline.book(self.traveller, flight)
                return f"booked {_trip(booking)}, seat {booking['seat']}. Your reference is {booking['id']}."
            case ["cancel", reference]:
                return f"cancelled {reference}, {_trip(airline.cancel(reference))}."
            case ["change_seat", reference, seat]:
                booking = airline.move_seat(reference, seat)
                return f"moved you to seat {booking['seat']} on {_trip(booking)}."
            case ["fare", flight]:
                return f"The fare for {_trip(airline.flight(flight))} is {airline.flight(flight)['fare']}."
            case ["gate", reference]:
                row = airline.flight(airline.booking(reference)["flight"])
                return f"Your flight to {row['destination']} leaves from gate {row['gate']}."
            case ["departure", reference]:
                return f"You are on {_trip(airline.booking(reference))}."
            case ["seat", reference]:
                row = airline.booking(reference)
                return f"Your seat to {row['destination']} is {row['seat']}."
        raise AirlineError(f"There is no move {move!r}. A move is one of {', '.join(EFFECTS)}, then its arguments.")

    def describe(self, move: str) -> str:
        """A change as a question for the traveller, with everything that they need to decide."""
        match move.split():
            case ["book", flight]:
                row = self.airline.flight(flight)
                return f"Book {_trip(row)}, for a fare of {row['fare']}?"
            case ["cancel", reference]:
                return f"Cancel {reference}, {_trip(self.airline.booking(reference))}?"
            case ["change_seat", reference, seat]:
                row = self.airline.booking(reference)
                return f"Move from seat {row['seat']} to {seat} on {reference}, {_trip(row)}?"
        return f"{move}?"


def advice(chances: Mapping[str, float], desk: Desk | None = None, request: dict[str, Any] | None = None) -> str:
    """What to say when no move is made: why the likeliest intent had none or, from `chances` alone, what it needs."""
    intent = max(chances, key=chances.__getitem__)
    if desk and request:
        need = why_not(intent, desk.airline, desk.traveller, request)
    elif intent in ("book", "fare"):
        need = (
            "I need a city, a day, and the time of a flight that you are not on yet (morning or evening will do). "
            f"{TIMETABLE}"
        )
    elif intent in EFFECTS:
        need = "I need one of your own bookings, by its reference or its city"
        need += ", and a free seat such as 14C." if intent == "change_seat" else "."
    else:
        need = "When you are ready, I can book, cancel, change a seat, or look up a fare, gate, time or seat."
    return f"I have changed nothing. {need}"


def _trip(row: Row) -> str:
    flight = row.get("flight", row["id"])
    return f"flight {flight} to {row['destination']} on {day_in_words(row['date'])} at {row['time']}"
