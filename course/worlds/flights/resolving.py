"""From the words that a model copied into a call, to the rows that they mean. Nothing here sees a whole message."""

import datetime
import re
from collections.abc import Sequence

from course.worlds.flights import values
from course.worlds.flights.airline import Row

_ID = re.compile(r"\b(?:(?:[A-Z]{2}|ZX )\d\d|(?:[A-Z]\d){2})\b")
_DAY_PARTS = {
    "morning": ("00:00", "11:59"),
    "afternoon": ("12:00", "18:30"),
    "evening": ("16:00", "23:59"),
    "night": ("17:00", "23:59"),
}
# Each picks one row: the column to sort by, and which end to take.
EXTREMES = {"cheaper": ("fare", 0), "dearer": ("fare", -1), "earlier": ("date", 0), "later": ("date", -1)}
# The model is taught the four words above, but may copy the traveller's.
_SYNONYMS = {
    **dict.fromkeys(["cheap", "cheapest"], "cheaper"),
    **dict.fromkeys(["early", "earliest", "first"], "earlier"),
    **dict.fromkeys(["late", "latest", "last"], "later"),
}


def to_city(words: str, cities: Sequence[str]) -> str | None:
    return next((city for city in cities if city.lower() == words.lower()), None) or values.name_in(words, cities, 0.75)


def to_date(words: str) -> str | None:
    """Such as "Thursday", "4 March", "fourth" or "day after Friday". A number alone is a day of the month."""
    if beside := re.fullmatch(r"day (after|before) (.+)", words.strip().lower()):
        date, step = to_date(beside[2]), datetime.timedelta(1 if beside[1] == "after" else -1)
        return date and (datetime.date.fromisoformat(date) + step).isoformat()
    spelt = re.sub(r"^(\d\d?)$", r"\1th", words.strip())
    found = set(values.spans(spelt, values.to_date).values()) or {values.to_date(f"the {spelt}")}
    return found.pop() if len(found) == 1 else None


def ids_in(words: str) -> list[str]:
    """Flight numbers and booking references."""
    return [found.replace(" ", "") for found in _ID.findall(words.upper())]


def fitting(rows: Sequence[Row], which: str) -> list[Row]:
    """The flights or bookings that fit "ZX41", "not ZX41", "9:30 am", "evening", "cheaper" or a fare. All fit ""."""
    words = which.lower().strip()
    if not words or not rows:
        return list(rows)
    if words.startswith("not "):
        return [row for row in rows if row not in fitting(rows, words.removeprefix("not "))]
    if by_fare := [row for row in rows if str(row["fare"]) == words.strip("$€£")]:
        return by_fare
    if ids := ids_in(words):
        return [row for row in rows if any(it in (row["id"], row.get("flight")) for it in ids)]
    if extreme := EXTREMES.get(_SYNONYMS.get(words, words)):
        column, end = extreme
        return [sorted(rows, key=lambda row: (row[column], row["date"], row["time"]))[end]]
    return [row for row in rows if any(first <= row["time"] <= last for first, last in _windows(words))]


def _windows(words: str) -> list[values.Window]:
    part = next((name for name in _DAY_PARTS if name in words), None)
    clock = re.sub(r"\s*\b(in the |at )?(morning|afternoon|evening|night)\b\s*", " ", words.replace('"', "'")).strip()
    clock = re.sub(r"^(at|on) ", "", clock)
    windows = values.to_windows(clock) or values.to_windows(f"{clock} o'clock")
    if not windows:
        return [_DAY_PARTS[part]] if part and not clock else []
    return [window for window in windows if part is None or (window[0] < "12:00") == (part == "morning")]
