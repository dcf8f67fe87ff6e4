"""Conversations as a person writes them down, a message on each line. The real tools supply the results.

    person: Have you got Dune?
    call: find(title="Dune")
    agent: Yes, it is on shelf F-204.

A blank line ends a conversation. A `result:` line after a call stands in for the tool, which is then not run.
"""

import ast
import itertools
import json
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from course.agent.boundary import Boundary
from course.agent.guards import UNFOUNDED, held_to_facts
from course.agent.messages import Json, Message, assistant_message, chat_tools
from course.agent.parts import Parts
from course.agent.toolbox import Toolbox
from course.errors import CourseError
from course.training.examples import Faults, calls_in, check_call

_MAY_FOLLOW = {
    "": ["person"],
    "person": ["call", "agent"],
    "call": ["result", "call", "agent"],
    "result": ["call", "agent"],
    "agent": ["person"],
}
_LABELS = {"user": "person", "assistant": "agent", "tool": "result"}


class _Line(NamedTuple):
    number: int
    label: str
    text: str


def read_transcripts(parts: Parts, text: str, new_toolbox: Callable[[], Toolbox]) -> list[Json]:
    """Each conversation as `{"messages": ..., "tools": ...}`, or an error with the first fault of each.

    A conversation's calls run on a toolbox of its own, and every move is approved. So give it a world to play with.
    """
    examples, faults = [], Faults()
    for lines in _conversations(text):
        conversation = _Conversation(parts, new_toolbox())
        for line, following in zip(lines, [*lines[1:], None], strict=True):
            with faults.on_line(line.number):
                conversation.add(line, following)
                continue
            break
        examples.append({"messages": conversation.messages, "tools": conversation.tools})
    faults.refuse_any()
    return examples


def transcript_of(messages: Sequence[Message]) -> str:
    """Words that come with a call are left out, and so is the system's message."""
    lines = []
    for message in messages:
        if message.get("tool_calls"):
            for name, arguments in calls_in(message):
                lines.append(f"call: {name}({', '.join(f'{key}={_literal(it)}' for key, it in arguments.items())})")
        elif message["role"] in _LABELS:
            lines.append(f"{_LABELS[message['role']]}: {' '.join((message['content'] or '').splitlines())}")
    return "\n".join(lines)


def _conversations(text: str) -> Iterator[list[_Line]]:
    numbered = [(number, line) for number, line in enumerate(map(str.strip, text.split("\n")), 1) if line[:1] != "#"]
    for has_text, lines in itertools.groupby(numbered, lambda line: bool(line[1])):
        if has_text:
            cut = [(number, *line.partition(":")) for number, line in lines]
            yield [_Line(number, label.strip().lower(), rest.strip()) for number, label, _, rest in cut]


class _Conversation:
    def __init__(self, parts: Parts, toolbox: Toolbox) -> None:
        self.messages: list[Message] = []
        self.tools = chat_tools(toolbox.schemas)
        self._last_label = ""
        # The guard would turn a made-up value into a result that says so, and the example would pass for a good one.
        self._boundary = Boundary(parts, replace(toolbox, was_said=None), lambda: self.messages)

    def add(self, line: _Line, following: _Line | None) -> None:
        allowed, self._last_label = _MAY_FOLLOW[self._last_label], line.label
        if line.label not in allowed or not line.text:
            raise CourseError(
                f"{f'{line.label}: {line.text}'.removesuffix(': ')[:60]!r} cannot come here. Write "
                f"{' or '.join(f'{label}:' for label in allowed)} and then its text, all on one line. "
                "A blank line begins another conversation."
            )
        if line.label == "person":
            if not following:
                raise CourseError(f"Nothing answers {line.text!r}. Add a call: or an agent: line straight after it.")
            self.messages.append({"role": "user", "content": line.text})
        elif line.label == "agent":
            self._say(line.text)
        elif line.label == "call":
            self._call(line.text, following)

    def _say(self, words: str) -> None:
        told = [it["content"] for it in self.messages if it["role"] != "assistant"]
        shown = held_to_facts(words, "\n".join([*told, json.dumps(self.tools, ensure_ascii=False)]))
        if shown != words:
            raise CourseError(
                f"The person would see {shown!r}, since no message or result has what stood at {UNFOUNDED}. "
                f"Keep to the facts. The last was: {told[-1]}"
            )
        self.messages.append({"role": "assistant", "content": words})

    def _call(self, text: str, following: _Line | None) -> None:
        name, arguments = _read_call(text)
        check_call(name, arguments, self.tools, text)
        call = {"id": f"call_{len(self.messages)}", "name": name, "arguments": arguments}
        self.messages.append(assistant_message({"text": "", "calls": [call]}))
        if following:
            result = following.text if following.label == "result" else self._result(call)
            if following.label != "result" and result.startswith("Error:"):  # The boundary's word for a crash.
                raise CourseError(f"{name} failed. Mend the tool, or write a result: line. {result}")
            self.messages.append({"role": "tool", "tool_call_id": call["id"], "content": result})

    def _result(self, call: Json) -> str:
        toolbox = self._boundary.for_the_loop()
        try:
            text = toolbox.tools[call["name"]](**call["arguments"])
        except ValueError as refusal:
            return str(refusal)
        if toolbox.only_reads(call["name"]):
            return text
        return str(self._boundary.execute({"id": call["id"], "name": text}, call["id"])["content"])


def _read_call(text: str) -> tuple[str, Json]:
    try:
        match ast.parse(text, mode="eval").body:
            case ast.Call(ast.Name(name), [], keywords) if len({it.arg for it in keywords} - {None}) == len(keywords):
                arguments = {it.arg: ast.literal_eval(it.value) for it in keywords}
                return name, json.loads(json.dumps(arguments, allow_nan=False))
    except (SyntaxError, ValueError, TypeError, MemoryError):
        pass
    raise CourseError(
        f"{text[:80]} is no call. Name each argument once, and give it a plain value, with text in straight quotes: "
        'find(title="Dune", copies=2, signed=True).'
    )


def _literal(value: object) -> str:
    return json.dumps(value, ensure_ascii=False) if isinstance(value, str) else repr(value)
