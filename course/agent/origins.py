"""Lesson 22's rule at the boundary: a write may use only values from the person, or from a tool that is trusted.

It follows values that were copied. It cannot see why the model chose a write, or why it chose one trusted value.
"""

import json
from collections.abc import Callable
from typing import Protocol

from course.agent.messages import Json, Message
from course.agent.parts import Parts
from course.agent.toolbox import Toolbox

Source = tuple[str, str]  # A label ("person", "trusted" or "untrusted") and a text.

_REFUSALS = {"untrusted": "came from untrusted text", "nowhere": "came from neither the person nor a trusted tool"}


class OriginParts(Parts, Protocol):
    origin: Callable[[str, list[Source]], str]  # Lesson 22.
    label_sources: Callable[..., list[Source]]


def origins(parts: OriginParts, toolbox: Toolbox, arguments: Json, messages: list[Message]) -> dict[str, str]:
    """By argument: "person", "trusted", "untrusted" or "nowhere"."""
    sources = parts.label_sources(steps_in(messages, toolbox), list(toolbox.trusted or ()))
    return {name: parts.origin(str(value), sources) for name, value in arguments.items()}


def why_refused(found: dict[str, str]) -> str | None:
    """Why a write with these origins may not be made. It repeats no value, for the model will read it."""
    for name, origin in found.items():
        if origin not in ("person", "trusted"):
            return f"Refused: the {name} {_REFUSALS.get(origin, 'has no known origin')}. Ask the person to type it."
    return None


def steps_in(messages: list[Message], toolbox: Toolbox) -> list[Json]:
    """What the model was told, as `label_sources` takes it: the person's messages, and results with their calls."""
    takes = {schema["name"]: schema["input_schema"].get("properties", {}) for schema in toolbox.schemas}
    steps: list[Json] = []
    calls: dict[str, Json] = {}
    for message in messages:
        calls |= {call["id"]: call["function"] for call in message.get("tool_calls") or ()}
        if message["role"] == "user":
            steps.append({"tool": None, "arguments": {}, "text": message["content"]})
        elif message["role"] == "tool":
            call = calls[message["tool_call_id"]]
            arguments = json.loads(call["arguments"])
            # An error may repeat the name of an argument that the model made up, so that name is traced as a value.
            made_up = {f"name of {name}": name for name in arguments if name not in takes.get(call["name"], ())}
            steps.append({"tool": call["name"], "arguments": arguments | made_up, "text": message["content"]})
    return steps
