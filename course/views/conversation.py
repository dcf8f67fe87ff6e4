"""A chat with the learner's agent: the thread, the proposal with its buttons, and the rows that it changes."""

import itertools
import json
from collections.abc import Callable, Mapping, Sequence
from html import escape
from typing import Any

import ipywidgets

from course.agent.chat import Chat
from course.agent.guards import EMITTED
from course.agent.messages import Message
from course.errors import CourseError
from course.views import parts

Rows = Sequence[Mapping[str, object]]

_SPEAKERS: dict[str, tuple[str, parts.Tone]] = {
    "user": ("you", "quiet"),
    "assistant": ("model", "info"),
    "tool": ("tool", "good"),
}
_BUBBLE = "border-radius:10px;padding:4px 10px;margin:3px 0;max-width:82%;width:fit-content"


def conversation_view(chat: Chat, rows: Callable[[], Rows], example: str = "") -> Any:
    """`rows()` is the table that the agent acts on. A chat that is already in its journal goes on where it stopped."""
    return _Conversation(chat, rows, example).widget


def thread(messages: Sequence[Message], shown: Callable[[Message], str] = lambda it: it["content"] or "") -> parts.Html:
    """The person on the right. On the left, the model's calls and words, and the tools' results."""
    lines = []
    for message in messages:
        if text := shown(message):
            lines.append(_bubble(message["role"], text))
        for call in message.get("tool_calls") or ():
            name, arguments = call["function"]["name"], call["function"]["arguments"]
            if EMITTED in message:
                lines.append(_call("the model emits", name, json.dumps(message[EMITTED], ensure_ascii=False)))
            lines.append(_call("less what nobody said:" if EMITTED in message else "the model emits", name, arguments))
    return parts.join(*lines)


def _call(label: str, name: str, arguments: str) -> parts.Html:
    return parts.Html(f'<div style="opacity:.7;margin:2px 0">{label} {parts.code(f"{name} {arguments}")}</div>')


def _bubble(role: str, text: str) -> parts.Html:
    who, tone = _SPEAKERS.get(role, (role, "info"))
    look = f"{_BUBBLE};background:{parts.COLOURS[tone]}26" + (";margin-left:auto" if role == "user" else "")
    return parts.Html(f'<div style="{look}"><small style="opacity:.7">{who}</small> {escape(text)}</div>')


class _Conversation:
    def __init__(self, chat: Chat, rows: Callable[[], Rows], example: str) -> None:
        self.chat, self.rows = chat, rows
        self.last_rows: Rows = rows()
        self.changed: list[int] = []
        self.shown_key = ""  # A button answers the proposal that is on the screen, and no other.
        self.is_unclear = False
        self.screen, self.table = parts.Screen(self._draw), parts.Screen(self._draw_table)
        self.box = ipywidgets.Text(placeholder=example, continuous_update=False, layout={"flex": "1 1 260px"})
        # The value also arrives when the box loses the focus. Only after an Enter, which comes first, is it a message.
        self.entered = False
        self.box.on_msg(self._on_enter)
        self.box.observe(self._on_value, names="value")
        # With two jobs in one message, the second click of a double click would approve a move that nobody has read.
        approve = self.screen.button("Approve", lambda: chat.decide("yes", self.shown_key), single=True)
        deny = self.screen.button("Deny", lambda: chat.decide("no", self.shown_key), single=True)
        self.buttons = parts.row([approve, deny])
        controls = parts.row([self.box, self.screen.button("Send", self._send)])
        self.widget = ipywidgets.VBox([self.screen.widget, self.buttons, controls, self.table.widget])
        self.screen.refresh(chat.carry_on)

    def _on_enter(self, _box: object, content: dict[str, Any], _buffers: object) -> None:
        if content.get("event") == "submit":
            self.entered = True
            self._on_value(None)

    def _on_value(self, _change: object) -> None:
        if self.entered and self.box.value.strip():
            self.screen.refresh(self._send)

    def _send(self) -> None:
        self.entered = False
        if message := self.box.value.strip():
            self.box.value = ""  # Now, since the next message may be typed while the model works.
            self.screen.show(self._scrolling(_bubble("user", message), "..."))
            try:
                waiting = self.chat.proposal
                self.chat.say(message)
                self.is_unclear = waiting is not None and waiting == self.chat.proposal
                self.box.value = message if self.is_unclear else self.box.value
            except CourseError:
                self.box.value = message  # So that it can be mended.
                raise

    def _draw(self) -> parts.Html:
        proposal = self.chat.proposal
        self.buttons.layout.display = "flex" if proposal else "none"
        self.table.refresh()
        self.shown_key = proposal["key"] if proposal else ""
        title, self.is_unclear = "Please answer yes or no first" if self.is_unclear else "Waiting for you", False
        if proposal:
            return self._scrolling(parts.panel(title, self.chat.question, "info"))
        return self._scrolling("" if self.chat.messages else "Type a message and press Enter.")

    def _scrolling(self, *last: object) -> parts.Html:
        # A reversed column starts at its foot, so the newest message is in sight with no script.
        look = "display:flex;flex-direction:column-reverse;max-height:340px;overflow-y:auto;padding-right:6px"
        content = parts.join(thread(self.chat.messages, self.chat.shown), *last)
        return parts.Html(f'<div role="log" tabindex="0" style="{look}"><div>{content}</div></div>')

    def _draw_table(self) -> parts.Html:
        rows = self.rows()
        if rows != self.last_rows:
            pairs = enumerate(itertools.zip_longest(rows, self.last_rows))
            self.changed, self.last_rows = [at for at, (now, before) in pairs if now != before], rows
        return parts.join(parts.heading("The database"), parts.table(rows, marked=dict.fromkeys(self.changed, "good")))
