"""The course's own shapes (schemas, calls and turns) written as Chat Completions data."""

import json
from collections.abc import Iterable, Mapping
from typing import Any

Json = dict[str, Any]
Message = dict[str, Any]
Turn = dict[str, Any]  # As lesson 6 reads one: "text", "calls" and "stop".


def chat_tools(schemas: Iterable[Mapping[str, Any]]) -> list[Json]:
    """What `tools=` takes."""
    return [
        {
            "type": "function",
            "function": {"name": tool["name"], "description": tool["description"], "parameters": tool["input_schema"]},
        }
        for tool in schemas
    ]


def assistant_message(turn: Mapping[str, Any]) -> Message:
    """A turn as it goes into the history. A call that could not be read keeps its id, and has no arguments.

    A call's "call_fields" and "message_fields" are kept beside the usual ones.
    """
    if not turn["calls"]:
        return {"role": "assistant", "content": turn["text"], **turn.get("message_fields", {})}
    message = {"role": "assistant", "content": turn["text"] or None, "tool_calls": list(map(_chat_call, turn["calls"]))}
    return {**message, **turn["calls"][0].get("message_fields", {})}


def _chat_call(call: Mapping[str, Any]) -> Json:
    function = {"name": call["name"], "arguments": json.dumps(call["arguments"] or {}, ensure_ascii=False)}
    return {"id": call["id"], "type": "function", "function": function, **call.get("call_fields", {})}
