"""Why a request allowed no move, in words for the traveller. Every fact in them is read from the database."""

import datetime
from typing import Any

from course.worlds.flights.airline import CITIES, DAYS, SEATS, Airline, Row

_Request = dict[str, Any]


def day_in_words(date: str) -> str:
    day = datetime.date.fromisoformat(date)
    return f"{day:%A} {day.day} {day:%B}"


TIMETABLE = f"We fly to {', '.join(CITIES)}, from {day_in_words(DAYS[0])} to {day_in_words(DAYS[-1])}."


def why_not(intent: str, airline: Airline, traveller: str, request: _Request) -> str:
    named = request["booking"] or {}
    if named.get("traveller", traveller) != traveller:
        return "That seems to be about another person, and I can act only on your own bookings."
    if intent == "nothing":
        return "I did not read that as asking for anything now. If you do want something, say it in one short sentence."
    held = [booking for booking in airline.bookings(traveller) if booking["status"] == "booked"]
    if intent in ("book", "fare"):
        return _why_no_flight(airline, held, request["flight"])
    fitting = [booking for booking in held if all(booking[column] == named[column] for column in named)]
    if not named or len(fitting) != 1:
        return _why_no_booking(held, fitting, named)
    return _why_no_seat(fitting[0], request["seats"])


def _why_no_flight(airline: Airline, held: list[Row], wanted: _Request | None) -> str:
    if not wanted:
        return f"I need a city, a day and a time, all in one message. {TIMETABLE}"
    city, day = wanted["destination"], day_in_words(wanted["date"])
    if not airline.search(city):
        return f'I read the city as "{city}", and we have no flights there. {TIMETABLE}'
    flights = airline.search(city, wanted["date"])
    if not flights:
        return f"We have no flights on {day}. {TIMETABLE}"
    fitting = [row["id"] for row in flights if any(start <= row["time"] <= end for start, end in wanted["times"])]
    times = f"Flights to {city} on {day} leave at {' and '.join(row['time'] for row in flights)}."
    if len(fitting) != 1:
        return f"{'More than one flight fits' if fitting else 'No flight leaves at'} the time that you gave. {times}"
    return f"You are on that flight already: {_listed([row for row in held if row['flight'] in fitting])}."


def _why_no_booking(held: list[Row], fitting: list[Row], named: _Request) -> str:
    if not held:
        return "You have no bookings."
    if named and fitting:
        return f"More than one of your bookings fits: {_listed(fitting)}. Ask again, with its reference."
    if "id" not in named and "date" not in named and named.get("destination") not in CITIES:
        return f"I could not tell which booking you mean. Ask again, with its city or reference: {_listed(held)}."
    said = {"id": "{}", "destination": "to {}", "date": "on {}", "time": "at {}"}
    shown = named | ({"date": day_in_words(named["date"])} if "date" in named else {})
    described = " ".join(form.format(shown[column]) for column, form in said.items() if column in named)
    return f"You have no booking {described}. You have {_listed(held)}."


def _why_no_seat(booking: Row, seats: list[str]) -> str:
    if not seats:
        return "I need the number of the seat that you want, such as 14C."
    if seats[0] not in SEATS:
        return f"There is no seat {seats[0]}. Seats run from {SEATS[0]} to {SEATS[-1]}."
    return f"Seat {seats[0]} is {'yours already' if seats[0] == booking['seat'] else 'taken'}."


def _listed(bookings: list[Row]) -> str:
    return " and ".join(
        f"{it['id']} to {it['destination']} on {day_in_words(it['date'])} at {it['time']}" for it in bookings
    )
