"""A traveller's Approve and Deny buttons, over a journal in a file and a real bookings table."""

import json
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import ipywidgets

from course.agent.journal import Entry, Journal
from course.agent.messages import assistant_message
from course.views import parts
from course.worlds.flights.airline import CITIES, Airline

_TONES: dict[str, parts.Tone] = {"waiting": "quiet", "in progress": "info", "done": "good", "denied": "bad"}
_TO_FINISH = {"waiting": "Approve or deny", "in progress": "Press Resume to finish"}
_ROWS_SHOWN = 4
_Step = Callable[..., Any]


def approval_view(park: _Step, approve: _Step, resume: _Step, folder: str | Path | None = None) -> Any:
    """With a `folder`, the journal and the airline are kept there, and the view opens where it was left."""
    return _Approvals(park, approve, resume, folder).widget


class _PowerCut(BaseException):
    """Not an Exception, since no code gets to handle a real one."""


class _Approvals:
    def __init__(self, park: _Step, approve: _Step, resume: _Step, folder: str | Path | None) -> None:
        self.park, self.approve, self.resume = park, approve, resume
        if folder is None:
            self.temporary = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
            folder = self.temporary.name
        Path(folder).mkdir(parents=True, exist_ok=True)
        self.path = Path(folder) / "view_journal.db"
        self.journal, self.airline = Journal(self.path), Airline(path=Path(folder) / "view_airline.db")
        self.presses = self.tool_calls = 0
        self.run = self.key = self.news = ""
        self.keyed = ipywidgets.Checkbox(True, description="The tool uses the idempotency key", indent=False)
        self.keyed.layout.width = "auto"
        screen = parts.Screen(self._draw)
        actions: dict[str, Callable[[], object]] = {
            "Approve": lambda: self._reply("yes", self._book),
            "Deny": lambda: self._reply("no", self._book),
            "Approve, then crash": lambda: self._reply("yes", self._book_and_crash),
            "Resume": self._resume,
            "New request": self._new_request,
        }
        buttons = [screen.button(label, action) for label, action in actions.items()]
        self.widget = ipywidgets.VBox([parts.row([*buttons, self.keyed]), screen.widget])
        screen.refresh(self._reopen if self.journal.entries() else self._new_request)

    def _reopen(self) -> None:
        entry = self._unfinished() or self.journal.entries()[-1]
        self.run, self.key = entry["run"], entry["key"]
        self.news = "This comes from the journal's file, as you left it."

    def _unfinished(self) -> Entry | None:
        return next((entry for entry in self.journal.entries() if entry["status"] in _TO_FINISH), None)

    def _new_request(self) -> None:
        if entry := self._unfinished():  # The buttons act on one request, so no other may be left behind.
            self.run, self.key = entry["run"], entry["key"]
            self.news = f"{_TO_FINISH[entry['status']]} this request before you make another."
            return
        earlier = len(self.journal.runs())
        flights = [flight["id"] for city in CITIES for flight in self.airline.search(city)]
        flight = flights[earlier % len(flights)]
        self.run, self.presses, self.tool_calls = f"run {earlier + 1}", 0, 0
        call = {"id": "call_0", "name": "book_flight", "arguments": {"flight": flight}}
        self.journal.append(self.run, {"role": "user", "content": f"Book flight {flight}."})
        self.journal.append(self.run, assistant_message({"text": "", "calls": [call]}))
        self.key = self.park(self.journal, self.run, call)
        self.news = "A scripted model proposed this call, and park stored it."

    def _reply(self, reply: str, execute: _Step) -> None:
        self.presses += 1
        try:
            status = self.approve(self.journal, self.key, reply, execute)["status"]
            self.news = f"approve returned: {status}." + " Press Resume." * (status == "in progress")
        except _PowerCut:
            self.journal.close()
            self.journal = Journal(self.path)
            self.news = "The airline booked, and a scripted crash came before the journal heard. Press Resume."

    def _resume(self) -> None:
        waiting = self.resume(self.journal, self.run, self._book)["waiting"]
        self.news = "resume returned: still waiting for you." if waiting else "resume returned: every call is answered."

    def _book(self, call: dict[str, Any], key: str) -> dict[str, Any]:
        self.tool_calls += 1
        booking = self.airline.book(
            "ada", call["arguments"]["flight"], idempotency_key=key if self.keyed.value else None
        )
        return {"id": call["id"], "content": f"Booking {booking['id']}, seat {booking['seat']}.", "is_error": False}

    def _book_and_crash(self, call: dict[str, Any], key: str) -> None:
        self._book(call, key)
        raise _PowerCut

    def _draw(self) -> parts.Html:
        entry = self.journal.get(self.key)
        if entry is None:
            return parts.text("Nothing is parked. Press New request.")
        flight = entry["call"]["arguments"]["flight"]
        seats = [
            {name: row[name] for name in ("id", "flight", "seat")}
            for row in self.airline.bookings()
            if row["flight"] == flight
        ]
        messages = [
            {"role": message["role"], "content": message["content"] or "(the call)"}
            for message in self.journal.messages(self.run)
        ]
        bookings = parts.table(seats, empty="", marked=dict.fromkeys(range(1, len(seats)), "bad"))
        entries = self.journal.entries()
        rows = [other for other in entries[:-_ROWS_SHOWN] if other["key"] == self.key] + entries[-_ROWS_SHOWN:]
        return parts.join(
            parts.panel(parts.join("May I run ", _call(entry), "?"), self.news, "info"),
            self._point(len(seats)),
            parts.heading("The journal's latest entries"),
            parts.table(list(map(_row, rows))),
            parts.columns(
                parts.join(parts.heading("This run's messages"), parts.table(messages)),
                parts.join(parts.heading(f"Seats booked on {flight}: {len(seats)}"), bookings),
            ),
        )

    def _point(self, seats: int) -> parts.Html:
        counts = f"Answers given: {self.presses}. Calls of the tool: {self.tool_calls}."
        if seats > 1:
            return parts.join(parts.point(f"Double booking: one request, {seats} seats", "bad"), counts)
        return parts.join(parts.point("One request, one seat", "good") if seats else "", counts)


def _call(entry: Entry) -> parts.Html:
    return parts.code(f"{entry['call']['name']} {json.dumps(entry['call']['arguments'], ensure_ascii=False)}")


def _row(entry: Entry) -> dict[str, object]:
    status = parts.chip(entry["status"], _TONES[entry["status"]])
    return {
        "run": entry["run"],
        "call": _call(entry),
        "status": status,
        "result": (entry["result"] or {}).get("content", ""),
    }
