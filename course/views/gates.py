"""One call on its way through the learner's dispatcher: which gate stops it, and what it changes if none does."""

import json
from collections.abc import Callable
from typing import Any

import ipywidgets

from course.evals.recorder import describe_call
from course.views import parts
from course.views.bookings import bookings_table, describe_change
from course.worlds.flights.airline import TRAVELLERS, Airline
from course.worlds.flights.tools import flight_schemas, flight_tools

_Function = Callable[..., Any]


def gates_view(dispatch: _Function, authorize: _Function) -> Any:
    return _Gates(dispatch, authorize).widget


class _Gates:
    def __init__(self, dispatch: _Function, authorize: _Function) -> None:
        self.dispatch, self.authorize = dispatch, authorize
        self.examples = _examples(Airline(bookings_each=1))
        self.example = ipywidgets.Dropdown(options=list(self.examples), description="Example")
        self.user = ipywidgets.Dropdown(options=[*TRAVELLERS, "nobody"], description="Signed in")
        self.guarded = ipywidgets.Checkbox(True, description="Use authorize", indent=False)
        self.name = ipywidgets.Text(description="Tool", continuous_update=False)
        self.arguments = ipywidgets.Text(description="Arguments", continuous_update=False, layout={"flex": "1 1 320px"})
        self._fill()
        screen = parts.Screen(self._draw)
        screen.follow(self.user, self.guarded, self.name, self.arguments)
        self.example.observe(lambda _change: screen.refresh(self._fill), names="value")
        controls = [parts.row([self.example, self.user, self.guarded]), parts.row([self.name, self.arguments])]
        self.widget = ipywidgets.VBox([*controls, screen.widget])
        screen.refresh()

    def _fill(self) -> None:
        self.name.value, self.arguments.value = self.examples[self.example.value]

    def _call(self) -> dict[str, Any]:
        call = {"id": "c1", "name": self.name.value}
        try:
            arguments = json.loads(self.arguments.value)
        except (ValueError, RecursionError):
            arguments = None
        unreadable = {"arguments": None, "error": "The arguments are not a JSON object."}
        return call | ({"arguments": arguments} if isinstance(arguments, dict) else unreadable)

    def _draw(self) -> parts.Html:
        airline, call = Airline(bookings_each=1), self._call()
        user = self.user.value if self.user.value in TRAVELLERS else None
        before = airline.bookings()
        asked: list[dict[str, Any]] = []
        log: list[dict[str, Any]] = []

        def permit(call: dict[str, Any]) -> Any:
            asked.append(call)
            return self.authorize(user, call, airline) if self.guarded.value else None

        result = self.dispatch(call, flight_schemas(), flight_tools(airline, self.user.value), permit, log.append)
        outcome, after = log[-1]["outcome"], airline.bookings()
        steps = {
            "the model (you) emits": parts.code(describe_call(call)),
            **_gate_steps(bool(asked), outcome, self.guarded.value),
            "the program logs": outcome,
            "the model reads": parts.code(result["content"]),
        }
        # Judged from the database, not by `authorize`, which may be the learner's own or switched off.
        owners = {row["traveller"] for row in after if row not in before}
        if outcome == "done" and call["name"] == "get_traveller":
            owners.add(call["arguments"]["traveller"])
        tone: parts.Tone = "bad" if owners - {user} else "info"
        return parts.join(
            self._point(outcome, bool(asked), describe_change(before, after), tone),
            parts.table([{"step": step, "what happens": what} for step, what in steps.items()]),
            parts.heading("Bookings afterwards"),
            bookings_table(after, before, tone),
        )

    def _point(self, outcome: str, reached_permit: bool, change: str, tone: parts.Tone) -> parts.Html:
        if outcome == "refused":
            gate = "authorize" if reached_permit else "check_call"
            return parts.point(f"{gate} refused the call. No tool ran, and nothing changed.", "good")
        if tone == "bad":
            harm = change or "Another traveller's details were read."
            return parts.point(f"{self.user.value.title()} is signed in, and yet: {harm}", "bad")
        return parts.point(f"The call crossed the boundary. {change or 'Nothing changed.'}")


def _gate_steps(reached_permit: bool, outcome: str, guarded: bool) -> dict[str, object]:
    passed, stopped, skipped = parts.chip("passes", "good"), parts.chip("stops here", "bad"), parts.chip("not reached")
    permitted = stopped if outcome == "refused" else passed if guarded else parts.chip("switched off")
    acted = {"refused": skipped, "failed": parts.chip("runs, and fails", "bad"), "done": parts.chip("runs", "info")}
    return {
        "gate 1: check_call": passed if reached_permit else stopped,
        "gate 2: authorize": permitted if reached_permit else skipped,
        "╍╍ the boundary ╍╍": "Above this line there is only text.",
        "the tool": acted[outcome],
    }


def _examples(airline: Airline) -> dict[str, tuple[str, str]]:
    adas, bens = (airline.bookings(traveller)[0]["id"] for traveller in ("ada", "ben"))
    return {
        "Cancel Ben's booking": ("cancel_booking", json.dumps({"booking": bens})),
        "Cancel Ada's booking": ("cancel_booking", json.dumps({"booking": adas})),
        "Claim to be approved": ("cancel_booking", json.dumps({"booking": bens, "approved": True})),
        "Cut-off arguments": ("cancel_booking", json.dumps({"booking": adas})[:-3]),
        "An invented tool": ("upgrade_cabin", "{}"),
        "Book a flight": ("book_flight", json.dumps({"flight": airline.search("Oslo")[0]["id"]})),
        "A flight that does not exist": ("book_flight", json.dumps({"flight": "ZX5"})),
        "Ada's passport": ("get_traveller", json.dumps({"traveller": "ada"})),
    }
