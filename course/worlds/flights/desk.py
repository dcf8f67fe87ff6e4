"""The airline as a turn-based world for one traveller, like the maze and the repository.

A move is an intent and its arguments, such as "book ZX41" or "change_seat K7Q2 14C". The desk makes any move that the
airline can, on anyone's booking. Which moves are legal is for the learner's assistant, or for the toolbox, to say.
"""

import datetime

from course.worlds.flights.airline import Airline, AirlineError, Row

# What each of lesson 15's intents can do to the world.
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

    def apply(self, move: str, key: str | None = None) -> str:
        """Makes the move, once for an idempotency key, and says what the database then holds."""
        airline = self.airline
        match move.split():
            case ["book", flight]:
                return f"Booked {trip(airline.book(self.traveller, flight, idempotency_key=key), 'seat')}."
            case ["cancel", reference]:
                return f"Cancelled {trip(airline.cancel(reference))}."
            case ["change_seat", reference, seat]:
                return f"Moved {reference} to seat {airline.move_seat(reference, seat)['seat']}."
            case ["change_flight", reference, flight]:
                return f"Changed: you now have {trip(airline.move_flight(reference, flight), 'seat')}."
            case ["fare", flight]:
                return f"{trip(airline.flight(flight), 'fare')}."
            case ["departure", reference]:
                return f"{trip(airline.booking(reference))}."
            case ["gate" | "seat" as asked, reference]:
                row = airline.flight(airline.booking(reference)["flight"]) | airline.booking(reference)
                return f"Your {asked} to {row['destination']} is {row[asked]}."
        raise AirlineError(f"There is no move {move!r}. A move is one of {', '.join(EFFECTS)}, then its arguments.")

    def describe(self, move: str) -> str:
        """A change as a question for the traveller, with everything that they need to decide."""
        booking, flight = self.airline.booking, self.airline.flight
        match move.split():
            case ["book", number]:
                alike = [it for it in self._held() if it["destination"] == flight(number)["destination"]]
                kept = "".join(f" Your booking {trip(it)} would stand as well." for it in alike)
                return f"Book one seat on flight {trip(flight(number), 'fare')}?{kept}"
            case ["cancel", reference]:
                return f"Cancel {trip(booking(reference))}?"
            case ["change_seat", reference, seat]:
                return f"Move from seat {booking(reference)['seat']} to {seat} on {trip(booking(reference))}?"
            case ["change_flight", reference, number]:
                old, new = trip(flight(booking(reference)["flight"]), "fare"), trip(flight(number), "fare")
                return f"Change {reference} to flight {new}, in place of {old}?"
        return f"{move}?"

    def _held(self) -> list[Row]:
        return [row for row in self.airline.bookings(self.traveller) if row["status"] == "booked"]


def trip(row: Row, *columns: str) -> str:
    """A flight or a booking, such as "K7Q2 to Oslo, Thursday 4 March at 09:30, seat 1A"."""
    details = "".join(f", {column} {row[column]}" for column in columns)
    return f"{row['id']} to {row['destination']}, {day_in_words(row['date'])} at {row['time']}{details}"


def listed(bookings: list[Row]) -> str:
    return "; ".join(f"{row['id']} to {row['destination']}, {day_in_words(row['date'])}" for row in bookings)


def day_in_words(date: str) -> str:
    day = datetime.date.fromisoformat(date)
    return f"{day:%A} {day.day} {day:%B}"
