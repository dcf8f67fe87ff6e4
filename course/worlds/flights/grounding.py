"""The model's job is to copy. An argument that nobody said was made up, and is left out as if it had not been given."""

import difflib
import re
from typing import Any

from course.agent.chat import Ask
from course.agent.messages import Message
from course.worlds.flights.resolving import EXTREMES, ids_in
from course.worlds.flights.toolbox import PLACES

_OWN_WORDS = {*EXTREMES, *PLACES, "not", "day", "after", "before"}  # What the model may put in place of a traveller's.


def only_what_was_said(ask: Ask) -> Ask:
    """The choice of tool stays the model's."""

    def checked(messages: list[Message]) -> dict[str, Any]:
        turn = ask(messages)
        for call in turn["calls"]:
            if call["arguments"]:
                call["arguments"] = {name: it for name, it in call["arguments"].items() if was_said(str(it), messages)}
        return turn

    return checked


def was_said(value: str, messages: list[Message]) -> bool:
    """Each word is the traveller's, give or take its spelling, or an id from a result. Numbers must be exact."""
    said = " ".join(it["content"] for it in messages if it["role"] == "user")
    results = " ".join(it["content"] for it in messages if it["role"] == "tool")
    if ids := ids_in(value):
        return all(it in f"{said} {results}".upper().replace(" ", "") for it in ids)
    known = {*_words(said), *_OWN_WORDS}
    return all(
        word in known or (word.isalpha() and (word in said.lower() or difflib.get_close_matches(word, known, 1, 0.7)))
        for word in _words(value)
    )


def _words(text: str) -> list[str]:
    return [word.lstrip("0") or "0" for word in re.findall(r"\d+|[^\W\d]+", text.lower())]
