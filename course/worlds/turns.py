"""What every turn-based world looks like to a loop, and the messages that a loop writes about one."""

from collections.abc import Callable, Mapping, Sequence
from typing import Protocol

from course.agent.messages import Message, assistant_message

Capability = Callable[[], str]

_MEMORY = "Memory:"


class World(Protocol):
    goal: str

    @property
    def done(self) -> bool: ...

    @property
    def version(self) -> object:
        """Differs after every change to the world."""

    @property
    def queries(self) -> Mapping[str, Capability]:
        """Functions that read the world and change nothing."""

    def look(self) -> str:
        """What an agent notices without asking."""

    def apply(self, move: str) -> str:
        """Tries any move, legal or not, and says what happened."""


def prompt_for(world: World, history: Sequence[Message]) -> list[Message]:
    """The goal, then the history, then what the agent notices now."""
    return [{"role": "system", "content": world.goal}, *history, {"role": "user", "content": world.look()}]


def record(history: list[Message], name: str, result: str) -> None:
    """Appends a call and its result."""
    call = {"id": f"call_{len(history) // 2 + 1}", "name": name, "arguments": {}}
    history.append(assistant_message({"text": "", "calls": [call]}))
    history.append({"role": "tool", "tool_call_id": call["id"], "content": result})


def size(message: Message) -> int:
    """Characters of text, and of the names that it calls. Unlike a count of tokens, it is the same for every model."""
    return len(message["content"] or "") + sum(len(call["function"]["name"]) for call in message.get("tool_calls", ()))


def notes_in(messages: Sequence[Message]) -> list[str]:
    """The text of each tool result."""
    return [message["content"] for message in messages if message["role"] == "tool"]


def memory_message(memory: Sequence[str]) -> Message:
    # A model wrote these facts, so they do not get the standing of a system message.
    return {"role": "user", "content": _MEMORY + "".join(f" {fact};" for fact in memory)}


def facts_in(messages: Sequence[Message]) -> list[str]:
    """The inverse of `memory_message`, for a prompt that may hold one."""
    texts = [message["content"] for message in messages if message["role"] == "user"]
    listed = next((text.removeprefix(_MEMORY) for text in texts if text.startswith(_MEMORY)), "")
    return [fact.strip() for fact in listed.split(";") if fact.strip()]
