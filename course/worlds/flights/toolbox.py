"""The airline's tools for one traveller, shaped for a small model: it copies words, and code works out the rest.

Every result is a sentence that the traveller is shown as it stands, so what the agent says of the database is true.
Only the traveller's own bookings can be reached, and no result holds a flight's remarks, which outsiders write.
"""

from collections.abc import Callable, Collection

from course.agent.guards import was_said
from course.agent.messages import Message
from course.agent.toolbox import Toolbox, Unsettled
from course.worlds.flights import values
from course.worlds.flights.airline import SEATS, Airline, AirlineError
from course.worlds.flights.desk import Desk, listed, trip
from course.worlds.flights.lookup import EXTREMES, Lookup, cancelled, fitting

SYSTEM = "Flight desk."
_READS = ("find_flights", "fare", "list_bookings", "show_booking", "paid")
_WRITES = ("book", "cancel", "change_seat", "change_flight")
TOOLS = (*_READS, *_WRITES)
PLACES = ("window", "aisle", "middle")
# What the model may put in place of a traveller's words.
_OWN_WORDS = {*EXTREMES, *PLACES, "not", "all", "same", "other", "day", "days", "after", "before"}
# A model that has copied the "5" of "5th" is drawn to go on as a later "5:30 pm" does. So a day may hold no time: after
# a number comes no colon, dot, "am", "pm" or "in the".
_NO_TIME = r"^([^0-9:]|[0-9][0-9 ]*([^0-9:. aAiIpP]|[aA][pPuU]))*[0-9 ]*$"

# From a wish, the present seat and the free ones, to the seat to have. It is lesson 16's first exercise.
ChooseSeat = Callable[[str, str, list[str]], str | None]


def flight_toolbox(airline: Airline, traveller: str, choose_seat: ChooseSeat, only: Collection[str] = TOOLS) -> Toolbox:
    desk = Desk(airline, traveller)
    own = _Tools(desk, choose_seat)
    reads, writes = ([getattr(own, name) for name in names if name in only] for names in (_READS, _WRITES))
    toolbox = Toolbox.of(reads=reads, writes=writes, apply=own.apply, describe=desk.describe, was_said=traveller_said)
    for schema in toolbox.schemas:
        for name, shape in schema["input_schema"]["properties"].items():
            if name.endswith("day"):
                shape["pattern"] = _NO_TIME
    return toolbox


def traveller_said(value: str, messages: list[Message]) -> bool:
    """Words must be the traveller's own, or the model made them up. Only an id may come from a result."""
    if ids := values.ids_in(value):
        told = "".join(it["content"] for it in messages if it["role"] != "assistant")
        return all(it in told.upper().replace(" ", "") for it in ids)
    return was_said(value, [it for it in messages if it["role"] == "user"], _OWN_WORDS)


class _Tools:
    def __init__(self, desk: Desk, choose_seat: ChooseSeat) -> None:
        self._desk, self._find, self._choose_seat = desk, Lookup(desk.airline, desk.traveller), choose_seat

    def find_flights(self, city: str = "", day: str = "", which: str = "") -> str:
        """Look up flights, with times and gates."""
        return f"{trip(self._find.flight(city, day, which), 'gate')}."

    def fare(self, city: str = "", day: str = "", which: str = "") -> str:
        """Look up what a flight costs."""
        return f"{trip(self._find.flight(city, day, which), 'fare')}."

    def book(self, city: str = "", day: str = "", which: str = "") -> str:
        """Book a flight."""
        flight = self._find.flight(city, day, which)["id"]
        self._find.refuse_second_seat(flight)
        return f"book {flight}"

    def list_bookings(self) -> str:
        """List the traveller's bookings."""
        held = [f"{trip(row, 'seat')}." for row in self._find.held()] or ["You have no bookings."]
        return " ".join(held + [cancelled(row) for row in self._find.bookings() if row["status"] != "booked"])

    def show_booking(self, city: str = "", day: str = "", which: str = "") -> str:
        """Give a booking's time, seat and gate."""
        names_a_flight = any(row["id"] in values.ids_in(which) for row in self._find.flights())
        if names_a_flight and not fitting(self._find.bookings(), which):
            return self.find_flights(city, day, which)
        return " ".join(f"{trip(row, 'seat', 'gate')}." for row in self._find.to_read(city, day, which))

    def paid(self, city: str = "", day: str = "", which: str = "") -> str:
        """Give what a booking cost."""
        return " ".join(f"{trip(row, 'fare')}." for row in self._find.to_read(city, day, which))

    def cancel(self, city: str = "", day: str = "", which: str = "") -> str:
        """Cancel a booking."""
        # Else a late "yes, cancel it" would come to whichever booking is left.
        if not (city or day or which) and self._find.held() and len(self._find.bookings()) > 1:
            raise Unsettled("booking", f"You have {listed(self._find.held())}.")
        return f"cancel {self._find.booking(city, day, which)['id']}"

    def change_seat(self, city: str = "", day: str = "", which: str = "", seat: str = "") -> str:
        """Move a booking to a seat such as 14C, or to a window, aisle or middle one."""
        booking = self._find.booking(city, day, which)
        now = f"{booking['id']} to {booking['destination']} has seat {booking['seat']}"
        wish = values.to_seat(seat) or seat.strip().lower()
        if wish not in PLACES and wish not in SEATS:
            raise Unsettled("seat", f"There is no seat {seat}: they run from 1A to 30F." if wish else f"{now}.")
        chosen = self._choose_seat(wish, booking["seat"], self._desk.airline.free_seats(booking["flight"]))
        if chosen is None:
            raise Unsettled("seat", f"No {wish} seat is free." if wish in PLACES else f"Seat {wish} is taken.")
        if chosen == booking["seat"]:
            raise Unsettled("nothing", f"{now} already" + (f" ({wish})." if wish in PLACES else "."))
        return f"change_seat {booking['id']} {chosen}"

    def change_flight(
        self, city: str = "", day: str = "", which: str = "", new_city: str = "", new_day: str = "", new_which: str = ""
    ) -> str:
        """Move a booking to another flight or day."""
        booking = self._find.booking(city, day, which)
        if not (new_city or new_day or new_which):
            raise Unsettled("new_day", f"You have {trip(booking)}.")
        if not values.ids_in(new_which):
            new_city = new_city or booking["destination"]
            new_day = values.date_from(booking["date"], new_day) or new_day
        same_half_of_day = "earlier" if booking["time"] < "12:00" else "later"
        relative = {"other": f"not {booking['flight']}", "same": same_half_of_day}
        try:
            flight = self._find.flight(new_city, new_day, relative.get(new_which.lower(), new_which))["id"]
        except Unsettled as error:
            raise Unsettled(f"new_{error.lacking}", str(error)) from None
        self._find.refuse_second_seat(flight)
        return f"change_flight {booking['id']} {flight}"

    def apply(self, move: str, key: str) -> str:
        """Time has passed since the move was proposed, so its conditions are checked again."""
        own = {row["id"]: row for row in self._find.bookings()}
        match move.split():
            case ["book", flight]:
                if not self._desk.airline.rows("SELECT id FROM bookings WHERE idempotency_key = ?", key):
                    self._find.refuse_second_seat(flight)
            case [_, reference, *_] if reference not in own:
                raise ValueError(f"{move!r} is no move on a booking of yours.")
            case ["change_flight", reference, flight] if flight != own[reference]["flight"]:
                self._find.refuse_second_seat(flight)
        try:
            return self._desk.apply(move, key)
        except AirlineError as error:
            raise ValueError(error) from error
