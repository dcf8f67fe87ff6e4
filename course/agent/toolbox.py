"""All that the agent needs to know of a domain."""

import json
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from course.agent.messages import Json, Message
from course.errors import CourseError

MAYBE_DONE = "It may or may not have been carried out."


@dataclass(frozen=True)
class Toolbox:
    """No tool changes anything. One that reads returns text, and one that writes returns a *move*.

    A move, such as "book ZX41", says exactly what would be done. It is what a person approves, and `apply` makes it.
    A tool that cannot do what was asked raises a ValueError that says why.
    """

    schemas: list[Json]
    tools: Mapping[str, Callable[..., str]]
    effects: Mapping[str, list[str] | None]  # By tool: ["read"], ["write"], or None if nobody knows.
    apply: Callable[[str, str], str]  # From a move and an idempotency key, to what was done.
    describe: Callable[[str], str] = "{}?".format  # A move, as the question that the person is asked.
    idempotent: bool = True  # Whether `apply` heeds its key. If not, a move that a crash cut short is not made again.
    permit: Callable[[Json], str | None] | None = None  # Lesson 7's second gate: why a call may not be made.
    secret_keys: Collection[str] = ()  # Hidden in every JSON result.
    was_said: Callable[[str, list[Message]], bool] | None = None  # Given, it guards arguments that must be copied.
    # Given, a write may use only values from the person or from these tools' results. See `origins.py`.
    trusted: Collection[str] | None = None

    @classmethod
    def of(
        cls,
        *,
        reads: Sequence[Callable[..., Any]] = (),
        writes: Sequence[Callable[..., Any]] = (),
        apply: Callable[[str, str], Any] | None = None,
        **settings: Any,
    ) -> "Toolbox":
        """From typed functions: the hints are the schema, and the docstring is the description.

        A write is an ordinary function, which runs after a yes. With `apply`, it works out a move instead.
        """
        from course.agent.functions import FunctionTool  # Checks build toolboxes, and need not wait for pydantic.

        typed = {function.__name__: FunctionTool(function) for function in (*reads, *writes)}
        if len(typed) < len(reads) + len(writes):
            raise CourseError("Two tools have the same name. Give each function its own, and list it once.")
        schemas = [tool.schema for tool in typed.values()]
        effects = {name: ["write" if tool.function in writes else "read"] for name, tool in typed.items()}
        if apply is not None:
            return cls(schemas, typed, effects, lambda move, key: as_text(apply(move, key)), **settings)

        def run(move: str, key: str) -> str:
            name, arguments = call_in(move)
            return typed[name](**arguments)

        tools = {name: tool.move if tool.function in writes else tool for name, tool in typed.items()}
        return cls(schemas, tools, effects, run, **{"describe": "Run {}?".format, **settings}, idempotent=False)

    def only_reads(self, name: str) -> bool:
        effects = self.effects.get(name)
        return effects is not None and set(effects) <= {"read"}

    def execute(self, call: Json, key: str) -> Json:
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


def as_move(name: str, arguments: Json) -> str:
    """The move of a tool that cannot work one out is its whole call, so a restart loses nothing of it."""
    return f"{name} {json.dumps(arguments, ensure_ascii=False)}"


def call_in(move: str) -> tuple[str, Json]:
    name, _, rest = move.partition(" {")
    return name, json.loads("{" + rest)


def as_text(result: object) -> str:
    """Text stays as it is, and anything else becomes JSON."""
    if isinstance(result, str):
        return result
    from pydantic_core import to_jsonable_python

    return json.dumps(to_jsonable_python(result, fallback=str), ensure_ascii=False)
