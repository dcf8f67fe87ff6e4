"""A small model makes things up. These guards keep that from a tool, and from the person."""

import calendar
import contextlib
import difflib
import re
from collections.abc import Collection
from decimal import Decimal

from course.agent.messages import Json, Message, Turn
from course.agent.toolbox import Toolbox

EMITTED = "emitted"  # The field of a stored message that holds its call's arguments as the model wrote them.
UNFOUNDED = "[?]"

_CALENDAR = {*calendar.day_name, *calendar.month_name}
_NUMBER = r"\d+(?:,\d{3})*(?:\.\d+)?"
_FACT = re.compile(
    rf"(?P<item>^ *\d+[.)] )|(?P<id>\b[^\W\d_]+-?\d\w*|\b\d+[A-Z]\b)|(?P<number>{_NUMBER})"
    r"|(?<=[\w,] )(?P<name>[A-Z][^\W\d_A-Z]+)\b",  # A capital at the start of a sentence says nothing.
    re.MULTILINE,
)


def was_said(value: str, messages: list[Message], own_words: Collection[str] = ()) -> bool:
    """Each word is in one of these messages, give or take its spelling or its ending. Numbers must be exact."""
    text = " ".join(it["content"] for it in messages if it["role"] != "assistant").lower()
    known = {*_words(text), *own_words}

    def is_like_one(word: str) -> bool:
        is_spelt_out = any(word[:end] in known for end in range(3, len(word))) and word.title() in _CALENDAR
        return word in text or is_spelt_out or bool(difflib.get_close_matches(word, known, 1, 0.7))

    return all(word in known or (word.isalpha() and is_like_one(word)) for word in _words(value))


def unsaid(arguments: Json, toolbox: Toolbox, messages: list[Message]) -> list[str]:
    """The names of the arguments whose words nobody said."""
    said = toolbox.was_said
    return [name for name, value in arguments.items() if said and isinstance(value, str) and not said(value, messages)]


def without_unsaid(turn: Turn, toolbox: Toolbox, messages: list[Message]) -> Turn:
    """Leaves such arguments out, so that the tool asks for them. The choice of tool stays the model's.

    If a write would then come to another move, the call stays whole, and the boundary asks the person.
    """
    for call in turn["calls"][:1]:
        emitted = call["arguments"] or {}
        kept = {name: value for name, value in emitted.items() if name not in unsaid(emitted, toolbox, messages)}
        if kept != emitted and _move(toolbox, call["name"], kept) in (None, _move(toolbox, call["name"], emitted)):
            call.update(arguments=kept, message_fields=call.get("message_fields", {}) | {EMITTED: emitted})
    return turn


def held_to_facts(reply: str, facts: str) -> str:
    """The reply, with UNFOUNDED in place of each number, id or name that `facts` lacks."""
    words = set(re.findall(r"[^\W_]+", facts.lower()))
    numbers = {_value(it) for pattern in (_NUMBER, r"\d+") for it in re.findall(pattern, facts)}
    numbers |= {Decimal(int(hour) % 12 or 12) for hour in re.findall(r"(\d\d):\d\d", facts)}
    words |= {calendar.month_name[int(month)].lower() for month in re.findall(r"\d{4}-(0[1-9]|1[0-2])-\d\d", facts)}

    def checked(found: re.Match[str]) -> str:
        if found["number"]:
            return found[0] if _value(found[0]) in numbers else UNFOUNDED
        return found[0] if found["item"] or set(re.findall(r"[^\W_]+", found[0].lower())) <= words else UNFOUNDED

    return _FACT.sub(checked, reply)


def _move(toolbox: Toolbox, name: str, arguments: Json) -> str | None:
    """Working a move out changes nothing. None if the tool only reads, or would ask or refuse."""
    if not toolbox.only_reads(name):
        with contextlib.suppress(Exception):
            return toolbox.tools[name](**arguments)
    return None


def _value(number: str) -> Decimal:
    return Decimal(number.replace(",", ""))


def _words(text: str) -> list[str]:
    return [word.lstrip("0") or "0" for word in re.findall(r"\d+|[^\W\d]+", text.lower())]
