"""One question to the model: the latest messages and the tools go out, and a turn comes back."""

import re
import zlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

from course.agent.guards import EMITTED
from course.agent.messages import Json, Message, Turn, chat_tools
from course.agent.parts import Parts
from course.agent.toolbox import Toolbox

if TYPE_CHECKING:
    from course.model.clients.connection import Connection

Ask = Callable[[list[Message]], Turn]
Reply = Callable[..., Json]  # As `llm.reply`: from messages, tools and max_tokens, to a Chat Completions response.

WINDOW = 7  # The person's messages that the model is shown: as many as the longest training episode has.
_USUAL_FIELDS = {"role", "content", "tool_calls", "refusal", "annotations", "id", "type", "function", "index"}


def asker(
    parts: Parts,
    llm: "Connection | Reply",
    toolbox: Toolbox,
    preamble: Sequence[Message] = (),
    *,
    window: int = WINDOW,
    max_tokens: int = 200,
) -> "Asker":
    """The `ask` of lesson 8's loop. The model sees the preamble, and all since the person's `window`th last message."""
    reply = llm if callable(llm) else partial(llm.reply, parallel_tool_calls=False)
    return Asker(parts, partial(reply, max_tokens=max_tokens), toolbox.schemas, preamble, window)


@dataclass(frozen=True)
class Asker:
    parts: Parts
    reply: Reply
    schemas: list[Json]
    preamble: Sequence[Message]
    window: int

    def __call__(self, messages: list[Message]) -> Turn:
        start = [at for at, message in enumerate(messages) if message["role"] == "user"][-self.window :][0]
        tools = chat_tools(schema | {"name": self._sent_name(schema["name"])} for schema in self.schemas)
        response = self.reply([*self.preamble, *map(self._sent_message, messages[start:])], tools)
        turn = self.parts.read_envelope("chat", response)
        # Some servers refuse the next request unless their own fields, such as a signed thought, come back in it.
        message = response["choices"][0]["message"]
        real_names = {self._sent_name(schema["name"]): schema["name"] for schema in self.schemas}
        for call, received in zip(turn["calls"], message.get("tool_calls") or (), strict=False):
            call.update(id=call["id"] or f"call_{len(messages)}", name=real_names.get(call["name"], call["name"]))
            call.update(call_fields=_unusual(received), message_fields=_unusual(message))
        return turn | {"message_fields": _unusual(message)}

    def _sent_message(self, message: Message) -> Message:
        sent = {field: value for field, value in message.items() if field != EMITTED}
        if calls := message.get("tool_calls"):
            names = [{"name": self._sent_name(call["function"]["name"])} for call in calls]
            sent["tool_calls"] = [
                call | {"function": call["function"] | name} for call, name in zip(calls, names, strict=True)
            ]
        return sent

    def _sent_name(self, name: str) -> str:
        """MCP allows `diary.list`, and Chat Completions only up to 64 letters, digits, `_` and `-`."""
        plain = _plain(name)
        rivals = [schema for schema in self.schemas if schema["name"] != name and _plain(schema["name"]) == plain]
        if len(plain) > 64 or (rivals and plain != name):
            return f"{plain[:55]}_{zlib.crc32(name.encode()):08x}"
        return plain


def _plain(name: str) -> str:
    return re.sub(r"[^A-Za-z0-9_-]", "_", name or "_")


def _unusual(fields: Json) -> Json:
    return {name: value for name, value in fields.items() if name not in _USUAL_FIELDS and value is not None}
