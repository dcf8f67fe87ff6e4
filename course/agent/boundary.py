"""Lesson 7's boundary, around every tool of a toolbox."""

import contextlib
import json
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any, cast

from course.agent.guards import unsaid
from course.agent.messages import Json, Message
from course.agent.origins import OriginParts, origins, why_refused
from course.agent.parts import Parts
from course.agent.toolbox import MAYBE_DONE, Toolbox, Unsettled, as_text

LONGEST_RESULT = 8000


class Boundary:
    def __init__(self, parts: Parts, toolbox: Toolbox, messages: Callable[[], list[Message]]) -> None:
        self._parts, self._toolbox, self._messages = parts, toolbox, messages
        self._schemas = [it | {"input_schema": _for_validate(it["input_schema"])} for it in toolbox.schemas]

    def for_the_loop(self) -> Toolbox:
        """What `settle` gets. It applies a move only to finish one that a crash cut short."""
        tools = {name: partial(self._cross, name) for name in self._toolbox.tools}
        again = self._apply if self._toolbox.idempotent else lambda move, key: f"That was interrupted. {MAYBE_DONE}"
        return replace(self._toolbox, schemas=self._schemas, tools=tools, apply=again)

    def execute(self, call: Json, key: str) -> Json:
        """What `approve` gets."""
        return replace(self._toolbox, apply=self._apply).execute(call, key)

    def _cross(self, name: str, /, **arguments: Any) -> str:
        returned: list[str | ValueError] = []

        def run(**arguments: Any) -> None:
            try:
                returned.append(self._run(name, arguments))
            except ValueError as refusal:  # The tool's own sentence for the person, and no failure.
                returned.append(refusal)

        call = {"id": "", "name": name, "arguments": arguments}
        permit, log = self._permit, lambda entry: None  # The journal is the log.
        result = self._parts.dispatch(call, self._schemas, {name: run}, permit, log, (), LONGEST_RESULT)
        if result["is_error"]:
            raise ValueError(f"Error: {result['content']}")
        if isinstance(text := returned[0], ValueError):
            raise text
        return text if self._parts.needs_approval(name, self._toolbox.effects) else self._shaped(text)

    def _permit(self, call: Json) -> str | None:
        toolbox = self._toolbox
        if toolbox.permit and (reason := toolbox.permit(call)):
            return reason
        if toolbox.trusted is None or toolbox.only_reads(call["name"]):
            return None
        return why_refused(origins(cast(OriginParts, self._parts), toolbox, call["arguments"], self._messages()))

    def _run(self, name: str, arguments: Json) -> str:
        for argument in unsaid(arguments, self._toolbox, self._messages()):
            raise Unsettled(argument, f'I did not hear "{arguments[argument]}". Please say that again.')
        return as_text(self._toolbox.tools[name](**arguments))

    def _apply(self, move: str, key: str) -> str:
        try:
            return self._shaped(as_text(self._toolbox.apply(move, key)))
        except Exception as error:
            if isinstance(error, ValueError) or self._toolbox.idempotent:
                raise
            return f"Error: {type(error).__name__}: {error}. {MAYBE_DONE}"

    def _shaped(self, text: str) -> str:
        """`shape_result` would put a sentence in quotes, so it gets only JSON."""
        with contextlib.suppress(ValueError, RecursionError):
            if isinstance(value := json.loads(text), dict | list):
                return self._parts.shape_result(value, self._toolbox.secret_keys, LONGEST_RESULT)
        return text if len(text) <= LONGEST_RESULT else f"{text[:LONGEST_RESULT]}[cut]"


def _for_validate(schema: Any) -> Any:
    """The rules that lesson 4's `validate` knows. The tool's hints, or lesson 18's `screen_call`, hold the others."""
    if not isinstance(schema, dict) or schema.keys() & {"prefixItems", "patternProperties"}:
        return schema is not False
    known = {keyword: schema[keyword] for keyword in ("type", "enum", "required") if keyword in schema}
    known |= {it: _for_validate(schema[it]) for it in ("items", "additionalProperties") if it in schema}
    if isinstance(properties := schema.get("properties"), dict):
        known["properties"] = {name: _for_validate(part) for name, part in properties.items()}
    return known
