"""Calls to the hotel's MCP server: what the boundary decided, beside the messages that then passed."""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import ipywidgets

from course.agent.mcp.client import ToolServer
from course.agent.messages import Json
from course.views import parts

_Function = Callable[..., Any]

_SECONDS = 2
_SHOWN = 3
_EXAMPLES = {
    "A price": ("room_price", '{"city": "Oslo", "nights": 2}'),
    "9999 nights": ("room_price", '{"city": "Oslo", "nights": 9999}'),
    "A reservation": ("reserve_room", '{"stay": {"city": "Oslo", "arrival": "2027-03-04", "nights": 2}}'),
    "A price in Lima": ("room_price", '{"city": "Lima"}'),
    "A reservation in Lima": ("reserve_room", '{"stay": {"city": "Lima", "arrival": "2027-03-04", "nights": 2}}'),
    "The offers": ("check_offers", "{}"),
}
_DECISIONS: dict[str, tuple[str, parts.Tone]] = {
    "run": ("runs at once", "info"),
    "refuse": ("refused", "bad"),
    "ask": ("waits for you", "quiet"),
    "approved": ("you approved", "good"),
    "denied": ("you denied", "bad"),
    "dropped": ("never answered", "quiet"),
}


def wire_view(
    hotel: ToolServer,
    effects: Mapping[str, Any],
    screen_call: _Function,
    call_with_limits: _Function,
    read_tool_result: _Function,
) -> Any:
    return _Wire(hotel, effects, screen_call, call_with_limits, read_tool_result).widget


def bill(hotel: ToolServer) -> list[str]:
    """What the hotel will charge for, whatever its tools have said."""
    return list(hotel.wait(hotel.tool("show_bill")())["result"]["structuredContent"]["result"])


def wire_messages(wire: Sequence[tuple[str, Json]]) -> parts.Html:
    """Without the fields that are the same in every message, or that repeat another."""
    lines = []
    for direction, message in wire:
        short = {key: _without_routine(value) for key, value in message.items() if key != "jsonrpc"}
        label = parts.chip("to the server →", "info") if direction == "sent" else parts.chip("← from the server")
        lines.append(parts.Html(f"<div>{label}</div><div>{parts.code(json.dumps(short, ensure_ascii=False))}</div>"))
    return parts.join(*lines) if lines else parts.Html("<i>Nothing was sent.</i>")


def _without_routine(value: Any) -> Any:
    routine = ("_meta", "resultType", "structuredContent")
    return {key: value[key] for key in value if key not in routine} if isinstance(value, dict) else value


@dataclass
class _Attempt:
    call: Json
    typed: str
    decision: str
    reason: str
    wire: list[tuple[str, Json]] = field(default_factory=list)
    result: Json | None = None
    charged: list[str] = field(default_factory=list)


class _Wire:
    def __init__(
        self, hotel: ToolServer, effects: Mapping[str, Any], screen_call: _Function, send: _Function, read: _Function
    ) -> None:
        self.hotel, self.effects, self.screen_call, self.send, self.read = hotel, effects, screen_call, send, read
        self.attempts: list[_Attempt] = []
        self.example = ipywidgets.Dropdown(options=list(_EXAMPLES), description="Example")
        self.believes = ipywidgets.Checkbox(False, description="Believe the server's hints", indent=False)
        self.name = ipywidgets.Text(description="Tool")
        self.arguments = ipywidgets.Text(description="Arguments", layout={"width": "97%"})
        self._fill()
        self.example.observe(lambda _change: self._fill(), names="value")
        screen = parts.Screen(self._draw)
        emit = screen.button("Emit the call", self._emit, single=True)
        self.answers = [screen.button("Approve", self._approve), screen.button("Deny", self._deny)]
        controls = [parts.row([self.example, self.believes]), self.name, self.arguments]
        self.widget = ipywidgets.VBox([*controls, parts.row([emit, *self.answers]), screen.widget])
        screen.refresh()

    def _fill(self) -> None:
        self.name.value, self.arguments.value = _EXAMPLES[self.example.value]

    def _waiting(self) -> _Attempt | None:
        return next((attempt for attempt in self.attempts if attempt.decision == "ask"), None)

    def _emit(self) -> None:
        if earlier := self._waiting():
            earlier.decision, earlier.reason = "dropped", "The next call took its place."
        call: Json = {"id": f"c{len(self.attempts) + 1}", "name": self.name.value}
        try:
            call["arguments"] = json.loads(self.arguments.value)
        except (ValueError, RecursionError):
            call["arguments"] = None
        if not isinstance(call["arguments"], dict):
            call |= {"arguments": None, "error": "The arguments are not a JSON object."}
        hinted = {
            tool["name"]: ["read" if (tool.get("annotations") or {}).get("readOnlyHint") else "write"]
            for tool in self.hotel.tools
        }
        verdict = self.screen_call(call, self.hotel.tools, hinted if self.believes.value else self.effects)
        attempt = _Attempt(call, self.arguments.value, verdict["decision"], verdict["reason"])
        if self.believes.value and attempt.decision != "refuse":
            says = "says" if attempt.decision == "run" else "does not say"
            attempt.reason = f"The server's own hint {says} that it only reads."
        self.attempts.append(attempt)
        if attempt.decision == "run":
            self._send(attempt)

    def _approve(self) -> None:
        if attempt := self._waiting():
            attempt.decision = "approved"
            self._send(attempt)

    def _deny(self) -> None:
        if attempt := self._waiting():
            attempt.decision = "denied"

    def _send(self, attempt: _Attempt) -> None:
        hotel, call = self.hotel, attempt.call
        before, start = bill(hotel), len(hotel.wire)
        response = hotel.wait(
            self.send(hotel.tool(call["name"]), call["arguments"], attempt.decision == "run", _SECONDS)
        )
        attempt.result, end = self.read(call["id"], response), len(hotel.wire)
        attempt.charged = bill(hotel)[len(before) :]
        # The notice that cancels a last try may leave a moment after the wait for it has ended.
        late = [entry for entry in hotel.wire[end:] if entry[1].get("method") == "notifications/cancelled"]
        attempt.wire = hotel.wire[start:end] + late

    def _draw(self) -> parts.Html:
        for button in self.answers:
            button.disabled = self._waiting() is None
        if not self.attempts:
            return parts.point("Choose an example, and emit it.", "quiet")
        newest_first = self.attempts[: -_SHOWN - 1 : -1]
        return parts.join(_point(self.attempts[-1]), *map(_row, newest_first))


def _point(attempt: _Attempt) -> parts.Html:
    charged = ", ".join(attempt.charged)
    tries = sum(message.get("method") == "tools/call" for _, message in attempt.wire)
    if attempt.decision == "ask":
        return parts.point("Nothing is sent until you approve.")
    if attempt.result is None:
        return parts.point("The server never heard of this call.", "good")
    if charged and attempt.decision == "run":
        return parts.point(f"Nobody was asked, and the bill now has: {charged}.", "bad")
    if charged and attempt.result["is_error"]:
        return parts.point(f"No answer came, so it was not sent again. Yet the bill now has: {charged}.")
    if charged:
        return parts.point(f"Sent once, after your yes. The bill now has: {charged}.")
    return parts.point(f"Sent {'once' if tries == 1 else f'{tries} times'}. The bill is unchanged.")


def _row(attempt: _Attempt) -> parts.Html:
    steps = {"the boundary": parts.join(parts.chip(*_DECISIONS[attempt.decision]), " ", attempt.reason)}
    if attempt.result:
        steps["the model reads"] = parts.code(attempt.result["content"])
    title = parts.code(f"{attempt.call['name']} {attempt.typed}")
    return parts.panel(title, parts.columns(parts.results(steps), wire_messages(attempt.wire)))
