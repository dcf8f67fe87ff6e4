"""All that an agent's loop needs to know of a domain."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Toolbox:
    """No tool changes anything. One that reads returns a sentence, and one that writes returns a *move*.

    A move, such as "book ZX41", says exactly what would be done. It is what a person approves, and `apply` makes it.
    A tool that cannot do what was asked raises an exception that says why.
    """

    schemas: list[dict[str, Any]]
    tools: Mapping[str, Callable[..., str]]
    effects: Mapping[str, list[str]]  # By tool: ["read"] or ["write"].
    apply: Callable[[str, str], str]  # From a move and an idempotency key, to a sentence about what was done.
    describe: Callable[[str], str] = "{}?".format  # A move, as the question that the person is asked.

    @classmethod
    def of(
        cls,
        *,
        reads: Sequence[Callable[..., str]],
        writes: Sequence[Callable[..., str]],
        apply: Callable[[str, str], str],
        describe: Callable[[str], str] = "{}?".format,
    ) -> "Toolbox":
        """From functions whose arguments are words, each of which may be left out. A docstring is a description."""
        tools = {tool.__name__: tool for tool in (*reads, *writes)}
        effects = {name: ["write" if tool in writes else "read"] for name, tool in tools.items()}
        return cls([_schema(tool) for tool in tools.values()], tools, effects, apply, describe)

    def execute(self, call: dict[str, Any], key: str) -> dict[str, Any]:
        """What lesson 11's `approve` takes: it makes the move that a parked call is named after."""
        try:
            return {"id": call["id"], "content": self.apply(call["name"], key), "is_error": False}
        except ValueError as error:  # A refusal. After any other exception, nobody knows whether the move was made.
            return {"id": call["id"], "content": f"Not done: {error}", "is_error": True}


class Unsettled(ValueError):
    """The words of a call do not settle what is meant. `lacking` names what the person should be asked for."""

    def __init__(self, lacking: str, message: str) -> None:
        super().__init__(message)
        self.lacking = lacking


def _schema(tool: Callable[..., str]) -> dict[str, Any]:
    properties = {name: {"type": "string"} for name in inspect.signature(tool).parameters}
    shape = {"type": "object", "properties": properties, "additionalProperties": False}
    return {"name": tool.__name__, "description": inspect.getdoc(tool) or "", "input_schema": shape}
