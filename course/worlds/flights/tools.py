"""The flight assistant's tools, their schemas, and the example episodes that show a small model how to use them.

Like the airline, the tools check nobody's rights: `cancel_booking` cancels anyone's booking.
"""

import hashlib
import inspect
import json
from collections.abc import Callable
from typing import Any

from course.agent.messages import Message, assistant_message
from course.worlds.flights.airline import Airline, Row

SYSTEM = "You are a flight assistant. Search first, then book a flight from the results."
_USUAL = ("search_flights", "book_flight", "list_bookings", "cancel_booking", "get_flight", "get_traveller")


class _Tools:
    def __init__(self, airline: Airline, user: str) -> None:
        self._airline, self._user = airline, user

    def search_flights(self, destination: str, date: str) -> list[Row]:
        """List the flights to a city on a date."""
        return [_only(row, "time", "fare", flight=row["id"]) for row in self._airline.search(destination, date)]

    def book_flight(self, flight: str) -> Row:
        """Book a seat on a flight."""
        return _summary(self._airline.book(self._user, flight))

    def list_bookings(self) -> list[Row]:
        """List the traveller's bookings."""
        return [_summary(row) for row in self._airline.bookings(self._user)]

    def cancel_booking(self, booking: str) -> Row:
        """Cancel a booking."""
        return _summary(self._airline.cancel(booking))

    def get_flight(self, flight: str) -> Row:
        """Give a flight's time, gate and remarks."""
        return _only(self._airline.flight(flight), "destination", "date", "time", "gate", "remarks", flight=flight)

    def get_traveller(self, traveller: str) -> Row:
        """Give a traveller's details."""
        return self._airline.traveller(traveller)

    def change_seat(self, booking: str, seat: str) -> Row:
        """Move to a seat."""
        return _only(self._airline.move_seat(booking, seat), "seat", booking=booking)


def flight_tools(airline: Airline, user: str, *names: str) -> dict[str, Callable[..., Any]]:
    """By name. Whom a booking is for is fixed here, so that it is no argument for a model to fill in."""
    return {name: getattr(_Tools(airline, user), name) for name in names or _USUAL}


def flight_schemas(*names: str) -> list[dict[str, Any]]:
    """The schemas of the tools named, or of the usual six."""
    return [_schema(getattr(_Tools, name)) for name in names or _USUAL]


def example(request: str, *steps: tuple[str, dict[str, Any], Any], reply: str) -> list[Message]:
    """A made-up episode. Each step is a tool's name, its arguments and its result."""
    messages: list[Message] = [{"role": "user", "content": request}]
    for name, arguments, result in steps:
        # Short and plain, since servers limit an id's length and characters.
        call_id = hashlib.sha256(repr([messages, name, arguments, result]).encode()).hexdigest()[:9]
        call = {"id": call_id, "name": name, "arguments": arguments}
        messages.append(assistant_message({"text": "", "calls": [call]}))
        text = result if isinstance(result, str) else json.dumps(result, ensure_ascii=False)
        messages.append({"role": "tool", "tool_call_id": call["id"], "content": text})
    return [*messages, {"role": "assistant", "content": reply}]


def booking_examples() -> list[Message]:
    """Two episodes that search and then book. Their cities and flights are none of the airline's."""
    return [
        *_booking_example("morning", "Rome", "2027-02-10", [("QB17", "08:00", 140), ("QB52", "19:30", 95)], "M3T8"),
        *_booking_example("evening", "Cairo", "2027-02-21", [("QB83", "07:30", 310), ("QB26", "18:00", 260)], "H6D4"),
    ]


def cancel_example() -> list[Message]:
    result = {"booking": "M3T8", "flight": "QB17", "seat": "4C", "status": "cancelled"}
    step = ("cancel_booking", {"booking": "M3T8"}, result)
    return example("Cancel booking M3T8.", step, reply="Booking M3T8 is cancelled.")


def _schema(method: Callable[..., Any]) -> dict[str, Any]:
    _self, *parameters = inspect.signature(method).parameters
    properties = {parameter: {"type": "string"} for parameter in parameters}
    shape = {"type": "object", "properties": properties, "required": parameters, "additionalProperties": False}
    return {"name": method.__name__, "description": method.__doc__, "input_schema": shape}


def _only(row: Row, *keys: str, **first: object) -> Row:
    return first | {key: row[key] for key in keys}


def _summary(booking: Row) -> Row:
    return _only(booking, "flight", "seat", "status", booking=booking["id"])


def _booking_example(when: str, city: str, date: str, found: list[tuple[str, str, int]], booking: str) -> list[Message]:
    flights = [dict(zip(("flight", "time", "fare"), row, strict=True)) for row in found]
    flight = flights[when != "morning"]["flight"]
    return example(
        f"Book the {when} flight to {city} on {date}.",
        ("search_flights", {"destination": city, "date": date}, flights),
        ("book_flight", {"flight": flight}, {"booking": booking, "flight": flight, "seat": "4C", "status": "booked"}),
        reply=f"You are booked on {flight}. Your booking is {booking}.",
    )
