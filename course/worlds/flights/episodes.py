"""The flight agent's training episodes: the script in script/, played in airlines that are never the same twice.

Cities, flight numbers and times differ from one airline to the next, so that a model gains nothing by remembering them.
"""

import datetime
import random
import re
import tomllib
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any

from course.training.scripts.simulator import Call, Episode, Script, Turn, World, simulate
from course.training.scripts.small_talk import small_talk
from course.training.scripts.templates import Arguments, Phrases, gather_phrases, misspell
from course.worlds.flights.airline import CITIES, SEATS, TODAY, TRAVELLERS, Airline, Row
from course.worlds.flights.toolbox import SYSTEM, ChooseSeat, flight_toolbox
from course.worlds.flights.values import NUMBERS, ORDINALS

_SCRIPT = Path(__file__).with_name("script")
_ABOUT_A_BOOKING = ("show_booking", "paid", "cancel", "change_seat", "change_flight")


def flight_episodes(
    choose_seat: ChooseSeat, seed: int = 0, *, branches: int = 0, **extras: bool
) -> Iterator[list[Episode]]:
    """See `simulate` and `flight_script`. Five minutes of training are enough for the common paths only."""
    return simulate(flight_script(**extras), lambda rng: _world(choose_seat, rng), seed, branches=branches)


@cache
def flight_script(*, rare: bool = False, free: bool = False, changes: bool = False, wary: bool = False) -> Script:
    """`rare` adds the turns so marked, `free` whole sentences, and `changes` the moving of bookings, "all" and more.

    A `wary` traveller denies more proposals, so that what follows a denial is seen often enough to be learnt.
    """
    folders = [_SCRIPT, *[_SCRIPT / "free"] * free, *[_SCRIPT / "changes"] * changes]
    paths = [path for folder in folders for path in sorted(folder.glob("*.toml"))]
    files: list[dict[str, Any]] = [tomllib.loads(it.read_text(encoding="utf-8")) for it in paths]
    turns = [turn for file in files for turn in file.get("turns", []) if not turn.pop("rare", False) or rare]
    phrases = gather_phrases([small_talk(), *files], rare=rare)
    return Script(
        system=SYSTEM,
        turns=[Turn(**turn) for turn in turns],
        denials=0.2 if wary else 0.06 if rare else 0,
        phrases={**_of_the_new_flight(phrases), **phrases},
        closings={name: words for file in files for name, words in file.get("closings", {}).items()},
        subject=r"\b([A-Z]{2}\d\d|([A-Z]\d){2})\b",
        repeat=_next_of_all,
    )


def _next_of_all(call: Call, outcome: str, booking: str) -> Arguments | None:
    """A denial spares one booking, and the rest are still proposed."""
    tool, arguments = call
    is_of_all = tool in ("cancel", "change_seat") and arguments.get("which", "").startswith("all")
    goes_on = is_of_all and booking and outcome in ("done", "denied", "nothing")
    return arguments | {"which": f"all after {booking}"} if goes_on else None


def _of_the_new_flight(phrases: Phrases) -> Phrases:
    """A twin of each phrase, for where a booking moves to: {new_on_day} says what {on_day} says, and fills new_day."""

    def twin(template: str) -> str:
        return re.sub(r"\{|<(?=city|day|which)", r"\g<0>new_", template)

    return {f"new_{name}": twin(it) if isinstance(it, str) else list(map(twin, it)) for name, it in phrases.items()}


def _world(choose_seat: ChooseSeat, rng: random.Random) -> World:
    airline = Airline(rng.randrange(10**6, 10**9))
    known = list(flight_script(rare=True).phrases["any_city"])
    times = [f"{rng.choice(hours):02}:{rng.choice(('00', '30'))}" for hours in (range(6, 12), range(13, 22))]
    carrier = rng.choice(["ZX", "".join(rng.sample("ABDFJKLNQSTVXZ", 2))])
    with airline.db:
        # One timetable for all, so that a time drawn for a message fits whichever flight is meant.
        airline.db.execute(
            "UPDATE flights SET time = iif(time < '12', ?, ?), id = ? || substr(id, 3)", (*times, carrier)
        )
        for old, new in zip(
            CITIES, rng.sample([city for city in known if city not in CITIES], len(CITIES)), strict=True
        ):
            if rng.random() < 0.75:
                airline.db.execute("UPDATE flights SET destination = ? WHERE destination = ?", (new, old))
    flights = airline.rows("SELECT * FROM flights")
    for flight in rng.sample(flights, rng.choice([1, 2, 2, 2, 2, 2, 2, 3])):
        airline.move_seat(airline.book("ada", flight["id"])["id"], rng.choice(SEATS))
    return flight_toolbox(airline, "ada", choose_seat), lambda tool: _values(airline, flights, tool, rng)


def _values(airline: Airline, flights: list[Row], tool: str, rng: random.Random) -> Phrases:
    """Mostly true of the airline. The rest teach the model to copy, and to leave the refusing to the tool."""
    bookings = airline.bookings("ada")
    booking, other = rng.choice([it for it in bookings if it["status"] == "booked"] or bookings), rng.choice(flights)
    row = airline.flight(booking["flight"]) if tool in _ABOUT_A_BOOKING else rng.choice(flights)
    city = row["destination"] if rng.random() < 0.94 else rng.choice(flight_script(rare=True).phrases["any_city"])
    day = datetime.date.fromisoformat(row["date"])
    if rng.random() < 0.06:
        day = TODAY + datetime.timedelta(rng.randrange(rng.choice([8, 60])))
    reference = booking["id"] if rng.random() < 0.94 else _any_reference(rng)
    seat = f"{rng.randint(1, rng.choice([30] * 9 + [60]))}{rng.choice('ABCDEF')}"
    values: Phrases = {
        "city": misspell(city, rng) if len(city) > 4 and rng.random() < 0.06 else city,
        "flight": row["id"],
        "fare": str(row["fare"]),
        "reference": [reference, reference, reference.lower()],
        "seat_number": seat,
        "row": seat[:-1],
        "letter": seat[-1],
        "old_seat": booking["seat"],
        "other_city": [other["destination"], *(it["destination"] for it in bookings if it["destination"] != city)],
        "other_reference": _any_reference(rng),
        "other_seat": rng.choice(SEATS),
        "other_weekday": f"{day + datetime.timedelta(rng.randint(1, 6)):%A}",
        "name": [*(name.split()[0] for name in TRAVELLERS.values() if "Ada" not in name), "{any_name}", "{any_name}"],
        **_day_values(day, rng),
        **_time_values(row["time"]),
    }
    if tool != "change_flight":
        return values
    elsewhere = [it for it in flights if it["time"] != row["time"] or rng.random() < 0.3]
    return {**_of_the_new_flight(_values(airline, elsewhere, "book", rng)), **values}


def _any_reference(rng: random.Random) -> str:
    return "".join(rng.choice(symbols) for symbols in ("BCDFGHJKLMNPQRSTVW", "23456789") * 2)


def _day_values(day: datetime.date, rng: random.Random) -> Phrases:
    ahead = (day - TODAY).days
    ending = "th" if 10 < day.day < 20 else {1: "st", 2: "nd", 3: "rd"}.get(day.day % 10, "th")
    named = {0: "today", 1: "tomorrow", 2: "day after tomorrow"}.get(ahead)
    return {
        "weekday": misspell(f"{day:%A}", rng) if rng.random() < 0.05 else f"{day:%A}",
        "short_weekday": [f"{day:%a}", f"{day:%A}"[:4].replace("Frid", "Fri").replace("Sund", "Sun")],
        "month": [f"{day:%B}", f"{day:%B}", f"{day:%b}"],
        "number": str(day.day),
        "nth": f"{day.day}{ending}",
        "nth_word": ORDINALS[day.day - 1] if day.day <= len(ORDINALS) else f"{day.day}{ending}",
        "numeric_date": [day.isoformat(), day.isoformat(), f"{day.day}/{day.month}", f"{day:%d/%m/%Y}"],
        "relative_day": f"{'[the |]' * (ahead == 2)}<day {named}>"
        if named
        else [f"<day in {ahead} days>", "<day tomorrow>"],
    }


def _time_values(time: str) -> Phrases:
    hour, minute = int(time[:2]), time[3:]
    on_clock = (hour - 1) % 12 + 1
    word = NUMBERS[on_clock - 1]
    is_whole = minute == "00"
    return {
        "time24": [time, time, f"{hour}:{minute}", time.replace(":", ".")],
        "clock": [str(on_clock), str(on_clock), f"{on_clock}:00"] if is_whole else f"{on_clock}[:|:|:|.]30",
        "clock_words": f"[{word}|{on_clock}] o'clock" if is_whole else f"[half past [{word}|{on_clock}]|{word} thirty]",
        "am_pm": ["am", "am", "AM", "a.m."] if hour < 12 else ["pm", "pm", "PM", "p.m."],
        "day_part": "morning" if hour < 12 else "afternoon" if hour < 17 else "evening",
    }
