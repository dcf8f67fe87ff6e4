"""From the words that a model copied into a call, to the rows that they mean. Nothing here sees a whole message."""

import itertools
import re
from collections.abc import Sequence

from course.agent.toolbox import Unsettled
from course.worlds.flights import values
from course.worlds.flights.airline import DAYS, Airline, Row
from course.worlds.flights.desk import day_in_words, listed, trip

# Each picks one row: the column to sort by, and which end to take.
EXTREMES = {"cheaper": ("fare", 0), "dearer": ("fare", -1), "earlier": ("date", 0), "later": ("date", -1)}
# The model is taught the four words above, but may copy the traveller's.
_SYNONYMS = {
    **dict.fromkeys(["cheap", "cheapest"], "cheaper"),
    **dict.fromkeys(["early", "earliest", "first"], "earlier"),
    **dict.fromkeys(["late", "latest", "last"], "later"),
}
# A write changes one booking. "all" is the first of them, and "all after K7Q2" the next, so each gets its own yes.
_ALL = re.compile(r"all(?: after (\w+))?", re.IGNORECASE)


class Lookup:
    """Among the flights, and one traveller's own bookings. Words that fit none, or several, are `Unsettled`."""

    def __init__(self, airline: Airline, traveller: str) -> None:
        self._airline, self._traveller = airline, traveller

    def bookings(self) -> list[Row]:
        """With their flights' details, the soonest first."""
        rows = [self._airline.flight(row["flight"]) | row for row in self._airline.bookings(self._traveller)]
        return sorted(rows, key=lambda row: (row["date"], row["time"]))

    def held(self) -> list[Row]:
        return [row for row in self.bookings() if row["status"] == "booked"]

    def flights(self) -> list[Row]:
        return self._airline.rows("SELECT * FROM flights ORDER BY rowid")

    def flight(self, city: str, day: str, which: str) -> Row:
        which = next((row["flight"] for row in self.bookings() if row["id"] == which.upper()), which)
        if (ids := values.ids_in(which)) and not (city and day):
            named = next((row for row in self.flights() if row["id"] in ids), None)
            if named is None:
                raise Unsettled("city", f"There is no flight {ids[0]}.")
            city, day = city or named["destination"], day or named["date"]
        that_day = self.flights_on(city, day)
        found = fitting(that_day, which)
        if len(found) == 1:
            return found[0]
        raise Unsettled("flight", ("" if found else "No flight fits that. ") + timetable(that_day))

    def flights_on(self, city: str, day: str) -> list[Row]:
        served, date = values.to_city(city, self._cities()), values.date_in(day)
        if served is None:
            raise Unsettled("city", f"We fly {'only ' if city else ''}to {', '.join(self._cities())}.")
        if date not in DAYS:
            days = f"{int(DAYS[0][-2:])} to {day_in_words(DAYS[-1]).partition(' ')[2]}"
            raise Unsettled("day", f"We fly to {served} {'only ' if day else ''}from {days}.")
        return [row for row in self.flights() if (row["destination"], row["date"]) == (served, date)]

    def booking(self, city: str, day: str, which: str) -> Row:
        held, of_all = self.held(), _ALL.fullmatch(which.strip())
        if of_all and of_all[1]:
            return self._next_after(of_all[1].upper(), city, day)
        found = self._fitting(held, city, day, which)
        if len(found) == 1 or (found and of_all):
            return found[0]
        if not found and (gone := self._fitting(self.bookings(), city, day, which)):
            raise Unsettled("nothing", " ".join(map(cancelled, gone)))
        if not held:
            raise Unsettled("nothing", "You have no bookings.")
        why = "" if found else "No booking of yours fits that. "
        raise Unsettled("booking", f"{why}You have {listed(found or held)}.")

    def to_read(self, city: str, day: str, which: str) -> list[Row]:
        """Unlike a write, a read can take all the bookings at once."""
        every = self._fitting(self.held(), city, day, which) if _ALL.fullmatch(which.strip()) else []
        return every or [self.booking(city, day, which)]

    def refuse_second_seat(self, flight: str) -> None:
        for booking in self.held():
            if booking["flight"] == flight:
                raise Unsettled("nothing", f"You already have {trip(booking)}.")

    def _cities(self) -> list[str]:
        return list(dict.fromkeys(row["destination"] for row in self.flights()))

    def _next_after(self, reference: str, city: str, day: str) -> Row:
        rest = list(itertools.dropwhile(lambda row: row["id"] != reference, self.bookings()))[1:]
        for row in self._fitting(rest, city, day, ""):
            if row["status"] == "booked":
                return row
        raise Unsettled("nothing", "That was the last of them.")

    def _fitting(self, bookings: list[Row], city: str, day: str, which: str) -> list[Row]:
        if city.lower().startswith("not "):
            spared = self._fitting(self.bookings(), city[4:], "", "")  # If none is, the city was misread.
            bookings, city = [row for row in bookings if spared and row not in spared], ""
        found = [row for row in bookings if not city or row["destination"] == values.to_city(city, self._cities())]
        found = [row for row in found if not day or row["date"] == values.date_in(day)]
        return found if _ALL.fullmatch(which.strip()) else fitting(found, which)


def fitting(rows: Sequence[Row], which: str) -> list[Row]:
    """The flights or bookings that fit "ZX41", "not ZX41", "9:30 am", "evening", "cheaper" or a fare. All fit ""."""
    words = which.lower().strip()
    if not words or not rows:
        return list(rows)
    if words.startswith("not "):
        return [row for row in rows if row not in fitting(rows, words.removeprefix("not "))]
    if by_fare := [row for row in rows if str(row["fare"]) == words.strip("$€£")]:
        return by_fare
    if ids := values.ids_in(words):
        return [row for row in rows if any(it in (row["id"], row.get("flight")) for it in ids)]
    if extreme := EXTREMES.get(_SYNONYMS.get(words, words)):
        column, end = extreme
        return [sorted(rows, key=lambda row: (row[column], row["date"], row["time"]))[end]]
    return [row for row in rows if values.is_within(row["time"], values.windows_in(words))]


def timetable(flights: list[Row]) -> str:
    """Of one city and one day."""
    each = "; ".join(f"{row['id']} at {row['time']}, fare {row['fare']}" for row in flights)
    return f"{flights[0]['destination']}, {day_in_words(flights[0]['date'])}: {each}."


def cancelled(booking: Row) -> str:
    return f"{listed([booking])} is cancelled."
