"""Reading a conversation's calls, and making turns that no model emitted in that form."""

import json
from itertools import pairwise

from course.agent.messages import Json, Message, Turn


def latest_request(messages: list[Message]) -> list[Message]:
    """The person's last message, and all that came after it."""
    return messages[max(at for at, message in enumerate(messages) if message["role"] == "user") :]


def results_in(messages: list[Message]) -> list[tuple[Json, str]]:
    """Each call with its result. The loop keeps one call a turn."""
    return [
        ({"id": call["id"], **call["function"], "arguments": json.loads(call["function"]["arguments"])}, it["content"])
        for message, it in pairwise(messages)
        for call in message.get("tool_calls") or ()
    ]


def call_turn(call_id: str, name: str, arguments: Json) -> Turn:
    return {"text": "", "calls": [{"id": call_id, "name": name, "arguments": arguments}], "stop": "calls"}


def words_turn(text: str) -> Turn:
    return {"text": text, "calls": [], "stop": "done"}
