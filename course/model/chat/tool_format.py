"""How a family of models reads and writes tool calls: their rendering, their grammar and the splitting of a stream."""

import re
import secrets
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Self

from course.model.chat.messages import Turn
from course.model.chat.tools import Tool
from course.model.decoding.grammar import json_rule, loose_json_rule, to_json
from course.model.decoding.stops import StopFinder

if TYPE_CHECKING:
    from course.model.chat.template import ChatTemplate

MOST_CALLS_A_TURN = 4

Delta = dict[str, Any]
Rendered = tuple[list[dict[str, Any]], list[dict[str, Any]]]


@dataclass(frozen=True)
class ToolFormat(ABC):
    """A turn's calls are: opening, before_name, NAME, before_arguments, JSON, [between_calls, NAME, ...], closing.

    To add a family, subclass this and list it in `families.FAMILIES`. One whose arguments are not JSON also overrides
    `grammar` and `splitter`.
    """

    opening: str
    before_name: str
    before_arguments: str
    between_calls: str | None
    """None where a turn can hold only one call."""
    closing: str
    markers: Mapping[str, int] = field(default_factory=dict)
    """The parts of all those that are control tokens."""

    @classmethod
    @abstractmethod
    def of(cls, template: "ChatTemplate") -> Self | None:
        """The format, if the model with this template is of this family."""

    @abstractmethod
    def render(self, turns: Sequence[Turn], described: Sequence[Tool]) -> Rendered:
        """The messages and the tools to give the chat template."""

    def write_calls(self, calls: Sequence[tuple[str, str]]) -> str:
        """From names and arguments."""
        written = (self.between_calls or "").join(name + self.before_arguments + text for name, text in calls)
        return self.opening + self.before_name + written + self.closing if calls else ""

    def grammar(
        self,
        tools: Sequence[Tool],
        *,
        required: bool = False,
        parallel: bool = True,
        schema: Mapping[str, Any] | None = None,
    ) -> str:
        """Calls that fit the tools. Unless one is required, the model may answer in prose, or under `schema`."""
        opening, pattern = self._literal(self.opening), re.escape(self.opening).replace("/", r"\/")
        if required:
            start = [f"start: {opening} calls"]
        elif schema is not None:
            start = [f"start: {opening} calls | {json_rule(schema)}"]
        elif self.opening in self.markers:  # Spelt out in prose, it would pass for a call that no schema has held.
            start = [f"start: PROSE? {opening} calls | PROSE", f"PROSE: /(?s:.+)/ & ~/(?s:.*){pattern}(?s:.*)/"]
        else:
            start = [
                f"start: {opening} calls | prose_then_opening calls | PROSE",
                f"prose_then_opening[lazy]: PROSE {opening}",
                rf"PROSE: /[^{re.escape(self.opening[0])}](.|\n)*/",
            ]
        more = f"({self._literal(self.between_calls)} call){{0,{MOST_CALLS_A_TURN - 1}}}" if self.between_calls else ""
        named = [
            f"{self._literal(tool.name + self.before_arguments)} {loose_json_rule(to_json(tool.parameters))}"
            for tool in tools
        ]
        calls = f"{self._literal(self.before_name)} call {more if parallel else ''} {self._literal(self.closing)}"
        return "\n".join([*start, f"calls: {calls}", f"call: {' | '.join(named)}"])

    def splitter(self, answer_is_json: bool) -> "CallSplitter":
        return CallSplitter(self, answer_is_json)

    def _literal(self, text: str) -> str:
        """In llguidance's syntax. If "<tool_call>" is token 7, then "<tool_call>{" is `<[7]> "{"`."""
        pieces = re.split(f"({'|'.join(map(re.escape, self.markers))})", text) if self.markers else [text]
        return " ".join(f"<[{self.markers[it]}]>" if it in self.markers else to_json(it) for it in pieces if it)


class CallSplitter:
    """Turns pieces of a reply into the `delta` of each streamed chunk.

    The grammar has fixed its form, so nothing here is malformed. A call that is cut off stays so, as with OpenAI.
    """

    def __init__(self, form: ToolFormat, answer_is_json: bool) -> None:
        self._form = form
        # Each state takes what it can from the front of the text, and may hand over to another.
        self._state: Callable[[], Delta | None] = self._json_or_calls if answer_is_json else self._prose
        self._text = ""
        self._opening = StopFinder(form.opening)
        self._calls = 0
        self._depth, self._in_string, self._escaped = 0, False, False

    def feed(self, piece: str) -> Iterator[Delta]:
        self._text += piece
        while self._text:
            state = self._state
            if delta := state():
                yield delta
            if state == self._state:
                return

    def flush(self) -> Iterator[Delta]:
        if held := self._take() if self._state == self._json_or_calls else self._opening.flush():
            yield {"content": held}

    def _take(self, count: int | None = None) -> str:
        taken = self._text[:count]
        self._text = self._text[len(taken) :]
        return taken

    def _json_or_calls(self) -> None:
        """Only the reply's start tells, for an opening in one of the JSON's strings is only text."""
        if self._text.startswith(self._form.opening):
            self._state = self._prose
        elif not self._form.opening.startswith(self._text):
            self._state = self._content

    def _content(self) -> Delta:
        return {"content": self._take()}

    def _prose(self) -> Delta | None:
        prose = self._opening.feed(self._take())
        if self._opening.found:
            self._text, self._state = self._opening.flush(), self._header
        return {"content": prose} if prose else None

    def _header(self) -> Delta | None:
        lead = self._form.between_calls if self._calls else self._form.before_name
        name, found, rest = self._text[len(lead or "") :].partition(self._form.before_arguments)
        if not found or lead is None or not self._text.startswith(lead):
            return None
        self._text, self._state = rest, self._arguments
        self._calls += 1
        function = {"name": name, "arguments": ""}
        return self._call_delta(id=f"call_{secrets.token_hex(6)}", type="function", function=function)

    def _arguments(self) -> Delta:
        length = next((at + 1 for at, character in enumerate(self._text) if self._closes_object(character)), None)
        if length:
            self._state = self._header
        return self._call_delta(function={"arguments": self._take(length)})

    def _closes_object(self, character: str) -> bool:
        if self._in_string:
            self._in_string = self._escaped or character != '"'
            self._escaped = not self._escaped and character == "\\"
        else:
            self._in_string = character == '"'
            self._depth += (character == "{") - (character == "}")
        return self._depth == 0

    def _call_delta(self, **fields: object) -> Delta:
        return {"tool_calls": [{"index": self._calls - 1, **fields}]}
