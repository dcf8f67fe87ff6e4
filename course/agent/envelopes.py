"""A turn as each service would send it, leaving out fields such as the model's name and the token counts."""

import json
from collections.abc import Mapping
from typing import Any

from course.agent.messages import assistant_message
from course.errors import CourseError

ENVELOPES = {"chat": "OpenAI Chat Completions", "responses": "OpenAI Responses", "anthropic": "Anthropic Messages"}

Json = dict[str, Any]


def wrap(envelope: str, turn: Mapping[str, Any]) -> Json:
    """The turn's calls must be readable ones."""
    if envelope not in ENVELOPES:
        raise CourseError(f"There is no envelope {envelope!r}. Choose one of: {', '.join(ENVELOPES)}.")
    return {"chat": _chat, "responses": _responses, "anthropic": _anthropic}[envelope](turn)


def _chat(turn: Mapping[str, Any]) -> Json:
    message = assistant_message(turn)
    reason = {"done": "stop", "calls": "tool_calls", "length": "length", "refusal": "content_filter"}[turn["stop"]]
    if turn["stop"] == "refusal" and turn["text"]:
        message, reason = message | {"content": None, "refusal": turn["text"]}, "stop"
    return {"choices": [{"message": message, "finish_reason": reason}]}


def _responses(turn: Mapping[str, Any]) -> Json:
    text, stop = turn["text"], turn["stop"]
    part = {"type": "refusal", "refusal": text} if stop == "refusal" else {"type": "output_text", "text": text}
    output: list[Json] = [{"type": "message", "role": "assistant", "content": [part]}] if text else []
    for call in turn["calls"]:
        ids = {"id": f"fc_{len(output)}", "call_id": call["id"]}
        arguments = json.dumps(call["arguments"], ensure_ascii=False)
        output.append({"type": "function_call", **ids, "name": call["name"], "arguments": arguments})
    if stop == "length" or (stop == "refusal" and not text):
        reason = "max_output_tokens" if stop == "length" else "content_filter"
        return {"status": "incomplete", "incomplete_details": {"reason": reason}, "output": output}
    return {"status": "completed", "incomplete_details": None, "output": output}


def _anthropic(turn: Mapping[str, Any]) -> Json:
    blocks = [{"type": "text", "text": turn["text"]}] if turn["text"] else []
    blocks += [{"type": "tool_use", "id": c["id"], "name": c["name"], "input": c["arguments"]} for c in turn["calls"]]
    reason = {"done": "end_turn", "calls": "tool_use", "length": "max_tokens", "refusal": "refusal"}[turn["stop"]]
    return {"role": "assistant", "content": blocks, "stop_reason": reason}
