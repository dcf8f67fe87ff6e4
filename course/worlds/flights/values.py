"""The model copies and code computes: a few copied words to a date, a time, a seat or a booking reference.

Each `to_` function reads a whole span, and gives None for one that is no such value. Each `_in` function is more
lenient, since it is told which kind of value the words are. None knows what a traveller wants.
"""

import datetime
import difflib
import re
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from course.worlds.flights.airline import TODAY

WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
MONTHS = (
    *("january", "february", "march", "april", "may", "june"),
    *("july", "august", "september", "october", "november", "december"),
)
NUMBERS = ("one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven", "twelve")
ORDINALS = (
    *("first", "second", "third", "fourth", "fifth", "sixth"),
    *("seventh", "eighth", "ninth", "tenth", "eleventh", "twelfth"),
)
Window = tuple[str, str]
# They overlap, since people differ on where the afternoon ends. A day has only one flight after noon.
PARTS_OF_DAY = {"morning": ("00:00", "11:59"), "afternoon": ("12:00", "18:30"), "evening": ("16:00", "23:59")}

_LONGEST_SPAN = 6
_WORD = re.compile(r"\d+([:./-])\d+(?:\1\d+)*[^\W\d]*|\d*[apAP]\.[mM]\b|\w+")
_ID = re.compile(r"\b(?:(?:[A-Z]{2}|ZX )\d\d|(?:[A-Z]\d){2})\b")
_DAYS_AHEAD = {"today": 0, "tonight": 0, "tomorrow": 1, "tmrw": 1, "tmr": 1, "day after tomorrow": 2}
_CLOCK = re.compile(
    r"(?P<half>half (?:past )?)?(?P<hour>\d\d?)(?:(?:[:.h]| (?=30))?(?P<minute>[0-5]\d))?"
    r"(?P<unit> ?(?:o'?clock|h|hrs|hours))?"
    r"(?: ?(?P<side>[ap](?=\.?m)|(?<=\d)p|(?<=:\d\d)a)(?:\.?m\.?)?"
    r"| (?:in the |at )(?P<part>morning|afternoon|evening|night))?"
)


def spans(message: str, read: Callable[[str], Any]) -> dict[str, Any]:
    """Each run of words that `read` takes, with its value. Part of a longer one, as in "3:30 pm", has that one's."""
    words = list(_WORD.finditer(message))
    runs = [(first.start(), last.end()) for at, first in enumerate(words) for last in words[at : at + _LONGEST_SPAN]]
    found = {(start, end): value for start, end in runs if (value := read(message[start:end]))}
    whole_values = {}
    for start, end in found:
        whole = max((run for run in found if run[0] <= start and end <= run[1]), key=lambda run: run[1] - run[0])
        whole_values[message[start:end]] = found[whole]
    return whole_values


def _closest(word: str, names: Sequence[str], likeness: float) -> str | None:
    """The name that `word` spells, give or take a slip of the finger."""
    by_spelling = {name.lower(): name for name in names}
    found = difflib.get_close_matches(word.lower(), by_spelling, n=1, cutoff=likeness)
    return by_spelling[found[0]] if found else None


def to_city(words: str, cities: Sequence[str]) -> str | None:
    return next((city for city in cities if city.lower() == words.lower()), None) or name_in(words, cities, 0.75)


def ids_in(words: str) -> list[str]:
    """Flight numbers and booking references."""
    return [found.replace(" ", "") for found in _ID.findall(words.upper())]


def to_reference(span: str) -> str | None:
    return span.upper() if re.fullmatch(r"([A-Za-z][0-9]){2}", span) else None


def to_seat(span: str) -> str | None:
    """Such as 14C: "14c", "14-C", "row 14, seat C" or "C in row 14"."""
    text = _plain(span)
    if found := re.fullmatch(r"(?:row )?(\d\d?)(?:-| | seat | letter )?([a-k])", text):
        return f"{int(found[1])}{found[2].upper()}"
    if found := re.fullmatch(r"([a-k])(?:(?: seat)?(?: in| of| on)? row )?(\d\d?)", text):
        return f"{int(found[2])}{found[1].upper()}"
    return None


def to_windows(span: str) -> list[Window] | None:
    """The earliest and latest departure, for each thing that the span can mean. "7:30" is 07:30 or 19:30."""
    text = re.sub(r"\b(noon|midday)$", "12:00", _plain(span))
    bound, _, rest = text.partition(" ")
    if bound not in ("before", "by", "after", "around", "about"):
        return [(time, time) for time in _times(text)] or None
    times = _times(f"{rest}:00" if rest.isdigit() else rest)
    if bound in ("around", "about"):
        return [(f"{max(int(t[:2]) - 1, 0):02}{t[2:]}", f"{int(t[:2]) + 1:02}{t[2:]}") for t in times] or None
    by_day = [time for time in times if time >= "06:00"][:1]
    return [(time, "23:59") if bound == "after" else ("00:00", time) for time in by_day] or None


def windows_in(words: str) -> list[Window]:
    """Such as "evening", "7", "at seven at night" or "morning 9:30"."""
    part = re.search(r"morning|afternoon|evening|night", words)
    clock = re.sub(r"\s*\b(in the |at )?(morning|afternoon|evening|night)\b\s*", " ", words.replace('"', "'")).strip()
    clock = re.sub(r"^(at|on) ", "", clock)
    if part and not clock:
        return [PARTS_OF_DAY.get(part[0], PARTS_OF_DAY["evening"])]
    windows = to_windows(clock) or to_windows(f"{clock} o'clock") or []
    return [window for window in windows if not part or (window[0] < "12:00") == (part[0] == "morning")]


def is_within(time: str, windows: Iterable[Window]) -> bool:
    return any(first <= time <= last for first, last in windows)


def _times(text: str) -> list[str]:
    found = _CLOCK.fullmatch(re.sub(r"[ -]thirty", ":30", text))
    if not found or int(found["hour"]) > 23 or not any(found.group("half", "minute", "unit", "side", "part")):
        return []
    hour, minute = int(found["hour"]), "30" if found["half"] else found["minute"] or "00"
    if hour > 12 or found["hour"].startswith("0"):
        hours = [hour]
    elif side := found["side"] or found["part"]:
        hours = [hour % 12 + (0 if side in ("a", "morning") else 12)]
    else:
        hours = [hour % 12, hour % 12 + 12]
    return [f"{hour:02}:{minute}" for hour in hours]


def to_date(span: str) -> str | None:
    """The first day that fits, counted from the airline's today. A weekday alone is never today."""
    text = _plain(span)
    ahead = _days_ahead(text)
    if ahead is not None:
        return (TODAY + datetime.timedelta(ahead)).isoformat()
    if found := re.fullmatch(r"(\d{4})[-/](\d\d?)[-/](\d\d?)", text):
        return _first_day([(int(found[2]), int(found[3]))], found[1])
    if found := re.fullmatch(r"(\d\d?)[-/.](\d\d?)(?:[-/.](\d{4}|\d\d))?", text):
        return _first_day([(int(found[1]), int(found[2])), (int(found[2]), int(found[1]))], found[3])
    return _named_date(text)


def date_in(words: str) -> str | None:
    """Such as "Thursday", "4 March", "fourth" or "day after Friday". A number alone is a day of the month."""
    if beside := re.fullmatch(r"(day after|day before) (.+)", _plain(words)):
        date = date_in(beside[2])
        return date and date_from(date, beside[1])
    spelt = re.sub(r"^(\d\d?)$", r"\1th", words.strip())
    found = set(spans(spelt, to_date).values()) or {to_date(f"the {spelt}")}
    return found.pop() if len(found) == 1 else None


def date_from(date: str, words: str) -> str | None:
    """Counted from `date`: "", "same day", "day after" or "two days earlier"."""
    shift = {"": 0, "same day": 0, "day after": 1, "day before": -1}.get(_plain(words))
    if found := re.fullmatch(r"(\d\d?) days? (later|earlier)", _plain(words)):
        shift = int(found[1]) * (1 if found[2] == "later" else -1)
    return None if shift is None else (datetime.date.fromisoformat(date) + datetime.timedelta(shift)).isoformat()


def _days_ahead(text: str) -> int | None:
    if found := re.fullmatch(r"in (\d\d?|a) (day|week)s?|(\d\d?|a) (day|week)s? from (?:now|today)", text):
        count, unit = (part for part in found.groups() if part)
        return (1 if count == "a" else int(count)) * (7 if unit == "week" else 1)
    if found := re.fullmatch(r"[a1] week (?:from |on )?(.+)", text):
        ahead = _days_ahead(found[1])
        return None if ahead is None else ahead + 7
    if weekday := name_in(text, WEEKDAYS):
        return (WEEKDAYS.index(weekday) - TODAY.weekday() - 1) % 7 + 1
    return _DAYS_AHEAD.get(_closest(text, list(_DAYS_AHEAD), 0.87) or "")


def _named_date(text: str) -> str | None:
    """Such as "Thu 4 March", "march the fourth 2027" and "the 4th"."""
    words = [word for word in re.findall(r"\d+(?:st|nd|rd|th)?|[^\W\d]+|[^\s.-]", text) if word not in ("the", "of")]
    on_weekday = bool(words and name_in(words[0], WEEKDAYS))
    words = words[on_weekday:]
    year = words.pop() if len(words) == 3 and re.fullmatch(r"20\d\d", words[2]) else None
    months = [MONTHS.index(month) + 1 for word in words if (month := name_in(word, MONTHS))]
    days = [word for word in words if word in ORDINALS or re.fullmatch(r"\d\d?(st|nd|rd|th)?", word)]
    if len(days) != 1 or len(months) > 1 or len(words) != 1 + len(months) or text.endswith((" the", " of")):
        return None
    if not months and (days[0].isdigit() or (days[0] in ORDINALS and not text.startswith("the ") and not on_weekday)):
        return None
    day = ORDINALS.index(days[0]) + 1 if days[0] in ORDINALS else int(days[0].rstrip("stndrh"))
    return _first_day([(month, day) for month in months or range(1, 13)], year)


def _first_day(months_and_days: list[tuple[int, int]], year: str | None) -> str | None:
    start = datetime.date(2000 + int(year) % 100, 1, 1) if year else TODAY
    days = [start + datetime.timedelta(ahead) for ahead in range(366)]
    return next((day.isoformat() for day in days if (day.month, day.day) in months_and_days), None)


def name_in(word: str, names: Sequence[str], likeness: float = 0.8) -> str | None:
    """The name that `word` is: whole, cut short to three letters or more, or misspelt."""
    if not word.isalpha() or len(word) < 3:
        return None
    begun = next((name for name in names if name.lower().startswith(word.lower())), None)
    return begun or _closest(word, names, likeness)


def _plain(span: str) -> str:
    """Lower case, with no commas, and number words as digits."""
    words = span.lower().replace("’", "'").replace(",", " ").split()
    return " ".join(str(NUMBERS.index(word) + 1) if word in NUMBERS else word for word in words)
