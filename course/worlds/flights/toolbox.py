"""The airline's tools for one traveller, shaped for a small model: it copies words, and code works out the rest.

Every result is a sentence that the traveller is shown as it stands, so what the agent says of the database is true.
Only the traveller's own bookings can be reached, and no result holds a flight's remarks, which outsiders write.
"""

import datetime
from collections.abc import Callable

from course.agent.toolbox import Toolbox, Unsettled
from course.worlds.flights.airline import DAYS, SEATS, Airline, AirlineError, Row
from course.worlds.flights.desk import Desk
from course.worlds.flights.grounding import traveller_said
from course.worlds.flights.resolving import fitting, ids_in, to_city, to_date
from course.worlds.flights.values import to_seat

SYSTEM = "Flight desk."
_READS = ("find_flights", "fare", "list_bookings", "show_booking", "paid")
_WRITES = ("book", "cancel", "change_seat")
TOOLS = (*_READS, *_WRITES)
PLACES = ("window", "aisle", "middle")
# A model that has copied the "5" of "5th" is drawn to go on as a later "5:30 pm" does. So a day may hold no time: after
# a number comes no colon, dot, "am", "pm" or "in the".
_NO_TIME = r"^([^0-9:]|[0-9][0-9 ]*([^0-9:. aAiIpP]|[aA][pPuU]))*[0-9 ]*$"

# From a wish, the present seat and the free ones, to the seat to have. It is lesson 16's first exercise.
ChooseSeat = Callable[[str, str, list[str]], str | None]


def flight_toolbox(airline: Airline, traveller: str, choose_seat: ChooseSeat) -> Toolbox:
    own = _Tools(airline, traveller, choose_seat)
    reads, writes = ([getattr(own, name) for name in names] for names in (_READS, _WRITES))
    describe = Desk(airline, traveller).describe
    toolbox = Toolbox.of(reads=reads, writes=writes, apply=own.apply, describe=describe, was_said=traveller_said)
    for schema in toolbox.schemas:
        if day := schema["input_schema"]["properties"].get("day"):
            day["pattern"] = _NO_TIME
    return toolbox


class _Tools:
    def __init__(self, airline: Airline, traveller: str, choose_seat: ChooseSeat) -> None:
        self._airline, self._traveller, self._choose_seat = airline, traveller, choose_seat

    def find_flights(self, city: str = "", day: str = "", which: str = "") -> str:
        """Look up flights, with times and gates."""
        flight = self._flight(city, day, which)
        return f"{_trip(flight)}, gate {flight['gate']}."

    def fare(self, city: str = "", day: str = "", which: str = "") -> str:
        """Look up what a flight costs."""
        flight = self._flight(city, day, which)
        return f"{_trip(flight)}, fare {flight['fare']}."

    def book(self, city: str = "", day: str = "", which: str = "") -> str:
        """Book a flight."""
        flight = self._flight(city, day, which)
        self._refuse_second_seat(flight["id"])
        return f"book {flight['id']}"

    def list_bookings(self) -> str:
        """List the traveller's bookings."""
        return " ".join(f"{_trip(row)}, seat {row['seat']}." for row in self._held()) or "You have no bookings."

    def show_booking(self, city: str = "", day: str = "", which: str = "") -> str:
        """Give a booking's time, seat and gate."""
        if not fitting(self._held(), which) and any(self._is_flight(it) for it in ids_in(which)):
            return self.find_flights(city, day, which)
        booking = self._booking(city, day, which)
        return f"{_trip(booking)}, seat {booking['seat']}, gate {booking['gate']}."

    def paid(self, city: str = "", day: str = "", which: str = "") -> str:
        """Give what a booking cost."""
        booking = self._booking(city, day, which)
        return f"{_trip(booking)}, fare {booking['fare']}."

    def cancel(self, city: str = "", day: str = "", which: str = "") -> str:
        """Cancel a booking."""
        # Else a late "yes, cancel it" would come to whichever booking is left.
        if not (city or day or which) and self._held() and len(self._airline.bookings(self._traveller)) > 1:
            raise Unsettled("booking", f"You have {_listed(self._held())}.")
        return f"cancel {self._booking(city, day, which)['id']}"

    def change_seat(self, city: str = "", day: str = "", which: str = "", seat: str = "") -> str:
        """Move a booking to a seat such as 14C, or to a window, aisle or middle one."""
        booking = self._booking(city, day, which)
        now = f"{booking['id']} to {booking['destination']} has seat {booking['seat']}"
        wish = to_seat(seat) or seat.strip().lower()
        if wish not in PLACES and wish not in SEATS:
            raise Unsettled("seat", f"There is no seat {seat}: they run from 1A to 30F." if wish else f"{now}.")
        chosen = self._choose_seat(wish, booking["seat"], self._airline.free_seats(booking["flight"]))
        if chosen is None:
            raise Unsettled("seat", f"No {wish} seat is free." if wish in PLACES else f"Seat {wish} is taken.")
        if chosen == booking["seat"]:
            raise Unsettled("nothing", f"{now} already" + (f" ({wish})." if wish in PLACES else "."))
        return f"change_seat {booking['id']} {chosen}"

    def apply(self, move: str, key: str) -> str:
        """Time has passed since the move was proposed, so its conditions are checked again."""
        try:
            return self._make(move, key)
        except AirlineError as error:
            raise ValueError(error) from error

    def _make(self, move: str, key: str) -> str:
        airline = self._airline
        own = [row["id"] for row in airline.bookings(self._traveller)]
        match move.split():
            case ["book", flight]:
                if not airline.rows("SELECT id FROM bookings WHERE idempotency_key = ?", key):
                    self._refuse_second_seat(flight)
                booking = airline.book(self._traveller, flight, idempotency_key=key)
                return f"Booked {_trip(booking)}, seat {booking['seat']}."
            case ["cancel", reference] if reference in own:
                return f"Cancelled {_trip(airline.cancel(reference))}."
            case ["change_seat", reference, seat] if reference in own:
                return f"Moved {reference} to seat {airline.move_seat(reference, seat)['seat']}."
        raise AirlineError(f"{move!r} is no move on a booking of yours.")

    def _held(self) -> list[Row]:
        rows = [row for row in self._airline.bookings(self._traveller) if row["status"] == "booked"]
        return sorted(
            (self._airline.flight(row["flight"]) | row for row in rows), key=lambda it: (it["date"], it["time"])
        )

    def _is_flight(self, name: str) -> bool:
        return bool(self._airline.rows("SELECT id FROM flights WHERE id = ?", name))

    def _refuse_second_seat(self, flight: str) -> None:
        for booking in self._held():
            if booking["flight"] == flight:
                raise Unsettled("nothing", f"You already have {_trip(booking)}.")

    def _flight(self, city: str, day: str, which: str) -> Row:
        flights = self._airline.rows("SELECT * FROM flights ORDER BY rowid")
        cities = list(dict.fromkeys(row["destination"] for row in flights))
        which = next((row["flight"] for row in self._held() if row["id"] == which.upper()), which)
        if ids_in(which) and not (city and day):
            named = next((row for row in flights if row["id"] in ids_in(which)), None)
            if named is None:
                raise Unsettled("city", f"There is no flight {ids_in(which)[0]}.")
            city, day = city or named["destination"], day or named["date"]
        served = to_city(city, cities)
        if served is None:
            raise Unsettled("city", f"We fly {'only ' if city else ''}to {', '.join(cities)}.")
        date = to_date(day)
        if date not in DAYS:
            days = f"{int(DAYS[0][-2:])} to {_day(DAYS[-1]).partition(' ')[2]}"
            raise Unsettled("day", f"We fly to {served} {'only ' if day else ''}from {days}.")
        that_day = [row for row in flights if (row["destination"], row["date"]) == (served, date)]
        found = fitting(that_day, which)
        if len(found) == 1:
            return found[0]
        listed = "; ".join(f"{row['id']} at {row['time']}, fare {row['fare']}" for row in that_day)
        raise Unsettled("flight", f"{'' if found else 'No flight fits that. '}{served}, {_day(date)}: {listed}.")

    def _booking(self, city: str, day: str, which: str) -> Row:
        held = self._held()
        if not held:
            raise Unsettled("nothing", "You have no bookings.")
        cities = [row["destination"] for row in self._airline.rows("SELECT DISTINCT destination FROM flights")]
        found = [row for row in held if not city or row["destination"] == to_city(city, cities)]
        found = fitting([row for row in found if not day or row["date"] == to_date(day)], which)
        if len(found) == 1:
            return found[0]
        listed = _listed(found or held)
        raise Unsettled("booking", f"{'' if found else 'No booking of yours fits that. '}You have {listed}.")


def _listed(bookings: list[Row]) -> str:
    return "; ".join(f"{row['id']} to {row['destination']}, {_day(row['date'])}" for row in bookings)


def _trip(row: Row) -> str:
    return f"{row['id']} to {row['destination']}, {_day(row['date'])} at {row['time']}"


def _day(date: str) -> str:
    day = datetime.date.fromisoformat(date)
    return f"{day:%A} {day.day} {day:%B}"
