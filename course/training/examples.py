"""Reads example conversations: JSON Lines of Chat Completions messages and tools, as OpenAI and TRL take them.

Each variant of that format is brought to the one form that the endpoint takes. Nothing here imports torch.
"""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NoReturn

import jsonschema
import referencing

from course.errors import CourseError
from course.model.chat.messages import read_messages
from course.model.chat.tools import read_tools
from course.model.decoding.grammar import to_json

Json = dict[str, Any]

_LINE_SHAPE = '{"messages": [...], "tools": [...]}'
_MOST_FAULTS_SHOWN = 10


@dataclass(frozen=True)
class Example:
    line: int
    messages: list[Json]
    """Content is text, arguments are JSON text, and each call has an id. `"weight": 0` marks a reply not to learn."""
    tools: list[Json] = field(default_factory=list)
    checks: Any = None
    """What a file of tests asks of the replies."""

    @property
    def replies(self) -> list[int]:
        """Where the assistant's messages are that count. One that opens the conversation answers nothing."""
        return [
            at
            for at, message in enumerate(self.messages)
            if at and message["role"] == "assistant" and message.get("weight", 1)
        ]


class Faults:
    """Gathers what is wrong with each line, so that one run shows all that there is to mend."""

    def __init__(self) -> None:
        self._found: list[str] = []

    @contextmanager
    def on_line(self, number: int) -> Iterator[None]:
        try:
            yield
        except CourseError as error:
            self._found.append(f"Line {number}: {error}")
        except RecursionError:
            self._found.append(f"Line {number}: It is nested too deeply.")

    def refuse_any(self) -> None:
        if self._found:
            hidden = len(self._found) - _MOST_FAULTS_SHOWN
            more = [f"And {hidden:,} more."] if hidden > 0 else []
            raise CourseError("\n".join(self._found[:_MOST_FAULTS_SHOWN] + more))


def read_examples(path: str | os.PathLike[str]) -> list[Example]:
    """Every conversation of the file, or an error with the number and the cause of each bad line."""
    examples, faults = [], Faults()
    for number, line in enumerate(_lines(Path(path).expanduser()), 1):
        if line.strip():
            with faults.on_line(number):
                examples.append(_example(number, _parsed(line, "It")))
    faults.refuse_any()
    if not examples:
        raise CourseError(f"{path} holds no conversation. Write one on each line, as {_LINE_SHAPE}.")
    return examples


def calls_in(message: Json) -> list[tuple[str, Json]]:
    """The name and the arguments of each call in one of an example's messages."""
    functions = (call["function"] for call in message.get("tool_calls", []))
    return [(function["name"], json.loads(function["arguments"])) for function in functions]


def check_call(name: str, arguments: Json, definitions: list[Json], subject: str) -> None:
    """The endpoint holds a call to its tool's schema, so the model could never make one that does not fit."""
    tools = {tool.name: tool for tool in read_tools(definitions)}
    if name not in tools:
        raise CourseError(f"{subject} names {name}, which is not among the tools. Add it, or mend the name.")
    schema = tools[name].parameters
    closed = {"additionalProperties": False, **schema} if "properties" in schema else schema
    try:
        jsonschema.Draft202012Validator(closed, registry=referencing.Registry()).validate(arguments)
    except jsonschema.ValidationError as error:
        where = "".join(f"{part}: " for part in error.absolute_path)
        raise CourseError(f"{subject} does not fit {name}: {where}{error.message}.") from error
    except Exception as error:  # jsonschema fails in many ways on what is no schema.
        raise CourseError(f"The parameters of {name} are not a JSON Schema that stands alone. Mend them.") from error


def _lines(path: Path) -> list[str]:
    try:
        text = path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise CourseError(f"Cannot read {path}: {error.strerror}. Name a file of JSON Lines.") from error
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise CourseError(f"Line {line} of {path} is not UTF-8 text. Save the file as UTF-8.") from error
    lines = text.split("\n")  # splitlines() would also break at characters that a JSON string may hold.
    if text.lstrip().partition("\n")[0].strip() in ("[", "{", "[{"):
        raise CourseError(f"Line 1: {path} spreads its JSON over lines. Put each conversation on one: {_LINE_SHAPE}.")
    return lines


def _parsed(text: str, subject: str) -> Any:
    def refuse(constant: str) -> NoReturn:
        raise ValueError(f"{constant} is no number")

    try:
        return json.loads(text, parse_constant=refuse)
    except json.JSONDecodeError as error:
        raise CourseError(f"{subject} is not valid JSON: {error.msg}, at character {error.pos + 1}.") from error
    except ValueError as error:
        raise CourseError(f"{subject} is not valid JSON: {error}.") from error


def _example(number: int, fields: Any) -> Example:
    match fields:
        case {"messages": list(listed)} if listed:
            given = 0
        case {"prompt": list(prompt), "completion": list(completion)} if completion:
            listed, given = prompt + completion, len(prompt)
        case _:
            raise CourseError(f"It must be one conversation, as {_LINE_SHAPE}, with at least one message.")
    definitions = _definitions(fields.get("tools") or fields.get("functions") or [])
    read_tools(definitions)
    messages: list[Json] = []
    waiting: list[Json] = []
    for at, message in enumerate(listed):
        match message:
            case {"role": "assistant"}:
                messages.append(_reply(message, at, counts=at >= given))
                waiting = list(messages[-1].get("tool_calls", []))
            case {"role": "tool" | "function"}:
                messages.append(_result(message, at, waiting))
            case {"role": role}:
                messages.append({"role": "system" if role == "developer" else role, "content": message.get("content")})
            case _:
                raise CourseError(f'messages[{at}] must be an object such as {{"role": "user", "content": "Hello"}}.')
    for message, turn in zip(messages, read_messages(messages, [], may_end_in_calls=True), strict=True):
        message["content"] = turn.text.strip() if turn.role == "assistant" else turn.text
    example = Example(number, messages, definitions, fields.get("checks"))
    for at in example.replies:  # One that does not count may be a mistake, from which the next recovers.
        if not messages[at]["content"] and "tool_calls" not in messages[at]:
            raise CourseError(f"messages[{at}] is empty. Give the assistant something to say, or a call to make.")
        for name, arguments in calls_in(messages[at]):
            check_call(name, arguments, definitions, f"The call in messages[{at}]")
    if not example.replies and not example.checks:
        raise CourseError("It has no reply to learn from. Add an assistant's message after the user's, of weight 1.")
    return example


def _definitions(listed: Any) -> Any:
    """TRL's files may hold the tools as JSON text, and a tool may come without its wrapper."""
    listed = _parsed(listed, "tools") if isinstance(listed, str) else listed
    if not isinstance(listed, list):
        return listed
    return [
        {"type": "function", "function": {key: value for key, value in tool.items() if key != "type"}}
        if isinstance(tool, dict) and "name" in tool and "input_schema" not in tool
        else tool
        for tool in listed
    ]


def _reply(message: Json, at: int, counts: bool) -> Json:
    reply: Json = {"role": "assistant", "content": message.get("content") or message.get("refusal") or ""}
    if message.get("weight") not in (None, 0, 1):
        raise CourseError(f"The weight of messages[{at}] must be 1 to learn the reply, or 0 not to.")
    if message.get("weight") == 0 or not counts:
        reply["weight"] = 0
    calls = message.get("tool_calls") or ([message["function_call"]] if message.get("function_call") else [])
    if not isinstance(calls, list):
        raise CourseError(f"The tool_calls of messages[{at}] must be a list.")
    for place, call in enumerate(calls):
        match call:
            case {"function": {"name": str(name)} as function} | ({"name": str(name)} as function):
                arguments = _arguments(function.get("arguments"), f"The call of {name} in messages[{at}]")
            case _:
                raise CourseError(
                    f'Each call in messages[{at}] needs {{"function": {{"name": ..., "arguments": ...}}}}.'
                )
        written = {"name": name, "arguments": to_json(arguments)}
        call_id = str(call.get("id") or f"call_{at}_{place}")
        reply.setdefault("tool_calls", []).append({"id": call_id, "type": "function", "function": written})
    return reply


def _arguments(given: Any, subject: str) -> Json:
    if given is None or given == "":
        return {}
    arguments = _parsed(given, subject) if isinstance(given, str) else given
    if not isinstance(arguments, dict):
        raise CourseError(f"{subject} needs its arguments as a JSON object.")
    return arguments


def _result(message: Json, at: int, waiting: list[Json]) -> Json:
    """Without an id, it answers the first call that is waiting and has its name, if it gives one."""
    call_id, name, content = message.get("tool_call_id"), message.get("name"), message.get("content")
    for call in waiting:
        if call["id"] == str(call_id) if call_id else name in (None, "", call["function"]["name"]):
            waiting.remove(call)
            return {"role": "tool", "tool_call_id": call["id"], "content": _result_text(content)}
    raise CourseError(
        f"messages[{at}] is a result, but no call {f'{call_id or name!r} ' if call_id or name else ''}is waiting for "
        "one. Put it after the assistant's message that makes its call."
    )


def _result_text(content: Any) -> Any:
    """Data becomes JSON text. Text, whole or in parts, stays as it is."""
    match content:
        case str() | [{"type": "text", "text": _}, *_]:
            return content
    return to_json(content)
