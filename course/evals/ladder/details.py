"""What else a message says about the booking that the model picked out: its day, time, city and owner.

Each detail is one more thing that a booking must fit, so a misread one ends in a refusal and never in a wrong change.
"""

import re
from collections.abc import Callable
from typing import Any

from course.worlds.flights import values
from course.worlds.flights.airline import CITIES, TRAVELLERS
from course.worlds.flights.values import PARTS_OF_DAY, Window

_BOOKING = r"(?:flight|booking|reservation|trip|ticket|seat|gate|plane|departure|one)s?"
_CLAUSE_ENDS = re.compile(
    r"(?<![ap]\.m)[.!?;,:]+(?:\s|$)|\s[-–—]+\s"
    r"|\s(?=(?:and|but|so|because|as|since|if|though|while|not|instead of|rather than)\s)",
    re.IGNORECASE,
)
# A clause of these words and values alone, such as "the one on Friday", goes on describing its neighbour.
_FILLER = re.compile(
    rf"\b(?:{_BOOKING}|the|that|which|it|it's|that's|is|on|at|in|to|for|leaves|leaving|departing|please|pls)\b|\W",
    re.IGNORECASE,
)
# After these, a day or a time is about something else: "by Friday", "good evening", "where am I sat".
_OTHER_USE = re.compile(r"\b(?:until|till|by|before|after|from|than|good|last|i|i'm|im|be)\s+$", re.IGNORECASE)
_PART_OF_DAY = re.compile(r"(?<!good )(?<!this )(?<!last )\b(morning|afternoon|evening|tonight|night)\b", re.IGNORECASE)
_GREETING = re.compile(r"^\W*(?:morning|afternoon|evening)\s*[,!.]", re.IGNORECASE)

_RELATIVE = (
    r"wife|husband|partner|(?:girl|boy)?friend|colleague|boss|son|daughter|mother|father|mum|mom|dad|brother|sister"
)
_PERSON = rf"(?:(?:my|our) )?({'|'.join(TRAVELLERS)}|{_RELATIVE}|he|she|him|her)"
_WORDS_BETWEEN = r"(?:(?!my |the |a )[\w:]+ ){0,3}"
_MINE = re.compile(rf"\b(?:my|our) (?:(?!(?:{_RELATIVE})s?\b)[\w:]+ ){{0,3}}{_BOOKING}\b")
_OWNERS = (
    rf"\b({'|'.join(TRAVELLERS)})'?s\b",
    rf"\b(\w+)(?:'s|s') {_WORDS_BETWEEN}{_BOOKING}\b",
    rf"\b(his|her|their|(?:{_RELATIVE})s) {_WORDS_BETWEEN}{_BOOKING}\b",
    rf"\b{_PERSON} (?:is )?(?:fly|flies|flying|sit|sits|sitting|seated|leave|leaves|leaving|has|have|booked on)\b",
)
_RECIPIENTS = (
    rf"\b(?:for|behalf of|book|get|fly|send|move|put) {_PERSON}\b(?!'s)",
    rf"\b{_PERSON} (?:needs|wants|would like) (?:an? |to (?:fly|go|sit))",
    r"\bfor (them)\b",
)
# Their 's stands for "is" or "us", or belongs to a time.
_NOBODY = re.compile(r"it|that|what|where|when|which|who|how|there|here|let|week|morning|afternoon|evening|night")
_PLACE = re.compile(rf"(?<!next )(?<!close )\bto ([A-Z][a-z]{{2,}})|\b(?:[Mm]y|[Tt]he) ([A-Z][a-z]{{2,}}) {_BOOKING}")


class Between(str):
    """Equal to every time in its windows, so that "my evening flight" is compared like any other column."""

    windows: list[Window]

    @classmethod
    def of(cls, windows: list[Window]) -> "Between":
        between = cls(" or ".join(start if start == end else f"a time from {start} to {end}" for start, end in windows))
        between.windows = windows
        return between

    def __eq__(self, time: object) -> bool:
        return str(time) == str(self) or values.is_within(str(time), self.windows)

    def __ne__(self, time: object) -> bool:
        return not self == time

    __hash__ = str.__hash__


def description(message: str, names_it: Callable[[str], bool]) -> str:
    """The clauses that name a thing, with the fragments that go on describing it.

    For Lima, "I am ill until Sunday, so drop Lima, the Friday one" gives "so drop Lima, the Friday one".
    """
    clauses = _CLAUSE_ENDS.split(_GREETING.sub("", " ".join(message.replace("’", "'").split())))
    naming = [at for at, clause in enumerate(clauses) if names_it(clause)]
    chosen = {at for at in naming if re.search(rf"\b{_BOOKING}\b", clauses[at].lower())} or set(naming)
    for step in (1, -1):
        for at in range(len(clauses))[::step]:
            if at - step in chosen and _is_fragment(clauses[at]):
                chosen.add(at)
    return ", ".join(clauses[at] for at in sorted(chosen))


def columns_in(text: str) -> dict[str, Any]:
    """What a description says, by column of the bookings table. Of two values of a kind, it takes neither."""
    dates, times = _said(text, values.to_date), _said(text, values.to_windows)
    # "9.30" and "2027" read as both, and "cancel it today" is about the cancelling.
    days = {date for words, date in dates.items() if words not in times and words.lower() != "today"}
    clocks = {tuple(windows) for words, windows in times.items() if not any(words in date for date in dates)}
    windows = clocks or {(window,) for window in parts_of_day(text).values()}
    found: dict[str, Any] = {}
    for column, said in (("destination", _places(text)), ("date", days), ("time", windows)):
        if len(said) == 1:
            [value] = said
            found[column] = Between.of(list(value)) if isinstance(value, tuple) else value
    if not _MINE.search(text.lower()) and (owner := _person(text, (*_OWNERS, *_RECIPIENTS))):
        found["traveller"] = owner
    return found


def recipient(text: str) -> str | None:
    """Who a new booking is for, if the text says that it is not for whoever wrote it."""
    return None if re.search(r"\b(?:me|myself|us)\b", text.lower()) else _person(text, _RECIPIENTS)


def parts_of_day(text: str) -> dict[str, Window]:
    """Those that the text itself names. Night counts as evening."""
    names = [word.lower() for word in _PART_OF_DAY.findall(_GREETING.sub("", text))]
    return {name: PARTS_OF_DAY[name] for name in (it if it in PARTS_OF_DAY else "evening" for it in names)}


def _said(text: str, read: Callable[[str], Any]) -> dict[str, Any]:
    found = values.spans(text, read)
    whole = [words for words in found if not any(words in other != words for other in found)]
    return {words: found[words] for words in whole if not _OTHER_USE.search(text[: text.index(words)])}


def _is_fragment(clause: str) -> bool:
    for read in (values.to_date, values.to_windows, values.to_reference):
        for words in sorted(values.spans(clause, read), key=len, reverse=True):
            clause = clause.replace(words, " ")
    clause = re.sub(rf"\b(?:{'|'.join(CITIES)})\b", " ", _PART_OF_DAY.sub(" ", clause), flags=re.IGNORECASE)
    return not _FILLER.sub("", clause)


def _places(text: str) -> set[str]:
    served = {city for city in CITIES if re.search(rf"\b{city}\b", text, re.IGNORECASE)}
    names = [after or before for after, before in _PLACE.findall(text)]
    others = [it for it in names if it.lower() not in ("seat", "row", *values.MONTHS) and not values.to_date(it)]
    return served or {values.to_city(name, CITIES) or name for name in others}


def _person(text: str, patterns: tuple[str, ...]) -> str | None:
    words = (word for pattern in patterns for word in re.findall(pattern, text.lower()))
    return next((it for it in words if not (_NOBODY.fullmatch(it) or values.to_date(it) or it.title() in CITIES)), None)
