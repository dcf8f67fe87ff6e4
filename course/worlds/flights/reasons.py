"""What lesson 15's assistant says when it makes no move. Every fact in it is read from the database."""

from collections.abc import Mapping
from typing import Any

from course.agent.toolbox import Unsettled
from course.worlds.flights.airline import CITIES, SEATS
from course.worlds.flights.desk import Desk, day_in_words, trip
from course.worlds.flights.lookup import Lookup, timetable
from course.worlds.flights.values import is_within

Request = dict[str, Any]


def advice(chances: Mapping[str, float], desk: Desk | None = None, request: Request | None = None) -> str:
    """Why the likeliest intent had no move. Without the desk and the request, only what a message should hold."""
    intent = max(chances, key=chances.__getitem__)
    if not (desk and request):
        why = "Name a flight by its city, day and time, or a booking of yours by its reference or city."
    elif (request["booking"] or {}).get("traveller", desk.traveller) != desk.traveller:
        why = "That seems to be about another person, and I can act only on your own bookings."
    elif intent == "nothing":
        why = "I did not read that as asking for anything now. If you do want something, say it in one short sentence."
    else:
        explain = _why_no_flight if intent in ("book", "fare") else _why_no_booking
        why = explain(Lookup(desk.airline, desk.traveller), request)
    return f"I have changed nothing. {why}"


def _why_no_flight(find: Lookup, request: Request) -> str:
    if not (wanted := request["flight"]):
        return "I need a city, a day and a time, all in one message."
    try:
        flights = find.flights_on(wanted["destination"], wanted["date"])
    except Unsettled as reason:
        return f'I read the city as "{wanted["destination"]}", and the day as {day_in_words(wanted["date"])}. {reason}'
    fitting = [row for row in flights if is_within(row["time"], wanted["times"])]
    if len(fitting) == 1:
        return f"You are on that flight already: {trip(fitting[0])}."
    why = "More than one flight fits" if fitting else "No flight leaves at"
    return f"{why} the time that you gave. {timetable(flights)}"


def _why_no_booking(find: Lookup, request: Request) -> str:
    named, held = request["booking"] or {}, find.held()
    fitting = [booking for booking in held if named and all(booking[column] == named[column] for column in named)]
    if not held:
        return "You have no bookings."
    if len(fitting) == 1:
        return _why_no_seat(fitting[0]["seat"], request["seats"])
    trips = " and ".join(map(trip, fitting or held))
    if fitting:
        return f"More than one of your bookings fits: {trips}. Ask again, with its reference."
    if "id" not in named and "date" not in named and named.get("destination") not in CITIES:
        return f"I could not tell which booking you mean. Ask again, with its city or reference: {trips}."
    said = {"id": "{}", "destination": "to {}", "date": "on {}", "time": "at {}"}
    shown = named | ({"date": day_in_words(named["date"])} if "date" in named else {})
    described = " ".join(form.format(shown[column]) for column, form in said.items() if column in named)
    return f"You have no booking {described}. You have {trips}."


def _why_no_seat(present: str, seats: list[str]) -> str:
    if not seats:
        return "I need the number of the seat that you want, such as 14C."
    if seats[0] not in SEATS:
        return f"There is no seat {seats[0]}. Seats run from {SEATS[0]} to {SEATS[-1]}."
    return f"Seat {seats[0]} is {'yours already' if seats[0] == present else 'taken'}."
