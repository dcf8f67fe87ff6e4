"""A chat box on the learner's assistant, with Approve and Deny, beside the database that it acts on."""

import datetime
import re
from collections.abc import Callable
from typing import Any

import ipywidgets

from course.agent.journal import Journal
from course.views import parts
from course.worlds.flights.airline import Airline
from course.worlds.flights.desk import Desk

_Decide = Callable[[str], str]
_Assistant = Callable[..., tuple[str, _Decide | None]]
_LINES_SHOWN = 6
_COLUMNS = ("id", "traveller", "destination", "date", "time", "seat", "status")
_YES = r"yes|y|yeah|yep|yup|ok|okay|sure|approved?|confirm(?:ed)?|go ahead|do it|correct|that's right|sounds good"
_NO = r"no|n|nope|nah|deny|don't(?: do it)?|do not(?: do it)?|never ?mind|leave it|stop"
_POLITE = r"please|pls|thanks|thank you"


def typed_answer(message: str) -> str | None:
    """Either "yes" or "no", if the message says that and nothing more. "Yes, but on Friday" is a new message."""
    words = re.sub(rf"\b(?:{_POLITE})\b|[.,!]", " ", message.lower().replace("’", "'"))
    said = " ".join(words.split()) + " "
    return next((word for word, ways in (("yes", _YES), ("no", _NO)) if re.fullmatch(f"(?:(?:{ways}) )+", said)), None)


def flight_chat_view(assistant: _Assistant, reader: object) -> Any:
    return _Chat(assistant, reader).widget


class _Chat:
    def __init__(self, assistant: _Assistant, reader: object) -> None:
        self.assistant, self.reader = assistant, reader
        self.desk, self.journal = Desk(Airline(bookings_each=2), "ada"), Journal()
        self.lines: list[parts.Html] = []
        self.runs = 0
        self.question = ""
        self.before = self.desk.airline.bookings()  # As they were before the latest answer.
        self.decide: _Decide | None = None
        self.screen, self.tables = parts.Screen(self._draw), parts.Screen(self._draw_tables)
        example = "Get me to Tokyo on Friday morning"
        self.box = ipywidgets.Text(placeholder=example, layout={"flex": "1 1 300px"})
        # Following the value would also send half a message, whenever the box lost the focus.
        self.box.on_msg(self._on_enter)
        self.buttons = [
            self.screen.button("Approve", lambda: self._answer("yes")),
            self.screen.button("Deny", lambda: self._answer("no")),
        ]
        controls = parts.row([self.box, self.screen.button("Send", self._send), *self.buttons])
        self.widget = ipywidgets.VBox([self.screen.widget, controls, self.tables.widget])
        self.screen.refresh()

    def _on_enter(self, _box: object, content: dict[str, Any], _buffers: object) -> None:
        if content.get("event") == "submit":
            self.screen.refresh(self._send)

    def _send(self) -> None:
        message, self.box.value = self.box.value.strip(), ""
        if not message:
            return
        self.lines.append(parts.panel("You", message))
        if answer := typed_answer(message):
            if not self.decide:
                self._say("Nothing is waiting for a yes or a no.")
            self._answer(answer)
            return
        # Until the reply is drawn, a press could reach a proposal that nobody has seen.
        for button in self.buttons:
            button.disabled = True
        self.screen.show(parts.join(*self.lines[-_LINES_SHOWN:], "Reading your message..."))
        self.runs += 1
        reply, decide = self.assistant(message, self.desk, self.reader, self.journal, str(self.runs))
        if decide:
            self._answer("no")  # Only the newest proposal has buttons, so an older one is not left waiting.
            self.decide = decide
            self.question = " ".join(
                self.desk.describe(it["call"]["name"]) for it in self.journal.entries(str(self.runs))
            )
        self._say(reply)

    def _say(self, reply: str) -> None:
        self.lines.append(parts.panel("Assistant", reply, "info"))

    def _answer(self, answer: str) -> None:
        if self.decide:
            self.before = self.desk.airline.bookings()
            self._say(self.decide(answer))
            self.decide = None

    def _draw(self) -> parts.Html:
        for button in self.buttons:
            button.disabled = self.decide is None
        self.tables.refresh()
        lines = self.lines[-_LINES_SHOWN:] or [parts.text("Type a message and press Enter.")]
        return parts.join(*lines, parts.point(self.question) if self.decide else "")

    def _draw_tables(self) -> parts.Html:
        rows = [row for traveller in ("ada", "ben") for row in self.desk.airline.bookings(traveller)]
        changed: dict[int, parts.Tone] = {place: "good" for place, row in enumerate(rows) if row not in self.before}
        shown = [{column: row[column] for column in _COLUMNS} | {"date": _short(row["date"])} for row in rows]
        return parts.join(parts.heading("The bookings table: yours and Ben's"), parts.table(shown, marked=changed))


def _short(date: str) -> str:
    day = datetime.date.fromisoformat(date)
    return f"{day:%a} {day.day} {day:%b}"
