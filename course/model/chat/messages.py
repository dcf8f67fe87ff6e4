"""Checks Chat Completions messages, and pairs each result with its call."""

import json
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from course.model.chat.tools import Tool
from course.model.decoding.grammar import to_json
from course.model.errors import RequestError

Messages = Sequence[Mapping[str, Any]]
Prompt = Messages | str

_ROLES = ("system", "developer", "user", "assistant", "tool")


class Call(NamedTuple):
    id: str
    name: str
    arguments: str


class Turn(NamedTuple):
    role: str
    text: str
    calls: Sequence[Call] = ()
    answers: Call | None = None


def read_messages(messages: Messages, tools: Sequence[Tool], may_end_in_calls: bool = False) -> list[Turn]:
    if not isinstance(messages, list | tuple) or not messages:
        raise RequestError('messages must be a list such as [{"role": "user", "content": "Hello"}].', "messages")
    turns: list[Turn] = []
    waiting: list[Call] = []
    for index, message in enumerate(messages):
        where = f"messages[{index}]"
        role = _role(message, where)
        content = message.get("content")
        if content is None and role in ("assistant", "tool"):
            content = ""
        if role == "tool":
            call = _answer(waiting, message.get("tool_call_id"), where)
            turns.append(Turn(role, _text(content, where), answers=call))
            continue
        _refuse_unanswered(waiting)
        waiting = [_as_emitted(call, tools) for call in _calls(message, where)] if role == "assistant" else []
        turns.append(Turn(role, _text(content, where), [*waiting]))
    if not may_end_in_calls:
        _refuse_unanswered(waiting)
    return turns


def _as_emitted(call: Call, tools: Sequence[Tool]) -> Call:
    """Spaced and ordered as the grammar would have had the model write it: '{"b":2,"a":1}' is '{"a": 1, "b": 2}'."""
    try:
        values = json.loads(call.arguments)
    except (ValueError, RecursionError):
        return call
    if isinstance(values, dict):
        listed = [key for tool in tools if tool.name == call.name for key in tool.parameters.get("properties", {})]
        values = {key: values[key] for key in listed if key in values} | values
    return call._replace(arguments=to_json(values))


def _role(message: object, where: str) -> str:
    role = message.get("role") if isinstance(message, Mapping) else None
    if role not in _ROLES:
        raise RequestError(f"{where} must be a dict whose role is one of {', '.join(_ROLES)}.", f"{where}.role")
    return "system" if role == "developer" else str(role)


def _text(content: object, where: str) -> str:
    if isinstance(content, str):
        return content
    if isinstance(content, list):
        texts = [text for text in map(_text_of_part, content) if text is not None]
        if len(texts) == len(content):
            return "".join(texts)
    raise RequestError(
        f"The content of {where} must be a string or a list of text parts. Turn data into text with json.dumps.",
        f"{where}.content",
    )


def _text_of_part(part: object) -> str | None:
    match part:
        case {"type": "thinking" | "reasoning" | "redacted_thinking"}:  # Another model's thought, sent back.
            return ""
        case {"type": "text" | "input_text" | "output_text", "text": str(text)} | {"refusal": str(text)}:
            return text
    return None


def _calls(message: Mapping[str, Any], where: str) -> list[Call]:
    try:
        listed = message.get("tool_calls") or []
        calls = [Call(call["id"], call["function"]["name"], _arguments(call["function"])) for call in listed]
        if all(isinstance(field, str) for call in calls for field in call):
            return calls
    except (KeyError, TypeError, AttributeError):
        pass
    raise RequestError(
        f"Each call in {where} needs an id, and a function with a name and arguments. "
        "All three are strings: the arguments are JSON text.",
        f"{where}.tool_calls",
    )


def _arguments(function: Mapping[str, Any]) -> Any:
    """Some servers write no arguments as nothing at all."""
    return "{}" if function.get("arguments") in (None, "") else function["arguments"]


def _answer(waiting: list[Call], call_id: object, where: str) -> Call:
    call = next((call for call in waiting if call.id == call_id), None)
    if call is None:
        raise RequestError(
            f"{where} is a result for tool_call_id {call_id!r}, but no such call is waiting for one. "
            "A tool message follows the assistant message that made its call.",
            f"{where}.tool_call_id",
        )
    waiting.remove(call)
    return call


def _refuse_unanswered(waiting: Sequence[Call]) -> None:
    if waiting:
        raise RequestError(
            f"These tool calls have no result: {', '.join(call.id for call in waiting)}. "
            "Follow an assistant message that has tool_calls with one tool message for each tool_call_id.",
            "messages",
        )
