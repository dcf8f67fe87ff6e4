"""Checks tools in Chat Completions form."""

import re
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from course.model.decoding.grammar import to_json
from course.model.errors import RequestError

ToolDefinitions = Sequence[Mapping[str, Any]]

_NAME = re.compile(r"[A-Za-z0-9_-]{1,64}")
_SHAPE = '{"type": "function", "function": {"name": ..., "description": ..., "parameters": {...}}}'


class Tool(NamedTuple):
    name: str
    description: str
    parameters: dict[str, Any]

    def definition(self) -> dict[str, Any]:
        return {"type": "function", "function": self._asdict()}


def read_tools(definitions: ToolDefinitions | None) -> list[Tool]:
    if not isinstance(definitions, list | tuple | None):
        raise RequestError(f"tools must be a list of {_SHAPE}.", "tools")
    tools = [_read_tool(definition, f"tools[{index}]") for index, definition in enumerate(definitions or [])]
    if len({tool.name for tool in tools}) < len(tools):
        raise RequestError("Two tools have the same name. Give each its own.", "tools")
    return tools


def _read_tool(definition: object, where: str) -> Tool:
    is_function = isinstance(definition, Mapping) and definition.get("type") == "function"
    function = definition.get("function") if isinstance(definition, Mapping) else None
    if not is_function or not isinstance(function, Mapping):
        raise RequestError(f"{where} must have the form {_SHAPE}.", where)
    name, description = function.get("name"), function.get("description") or ""
    parameters = function.get("parameters") or {"type": "object", "properties": {}}
    if not isinstance(name, str) or not _NAME.fullmatch(name):
        raise RequestError(f"{where} needs a name of 1 to 64 letters, digits, _ or -.", f"{where}.function.name")
    if not isinstance(description, str):
        raise RequestError(f"The description of {name} must be text.", f"{where}.function.description")
    if isinstance(parameters, dict) and parameters.get("properties", {}) in (None, []):  # As Go and PHP write {}.
        parameters = {**parameters, "properties": {}}
    is_object = isinstance(parameters, dict) and parameters.get("type", "object") == "object"
    if not is_object or not isinstance(parameters.get("properties", {}), dict):
        raise RequestError(f"The parameters of {name} must be an object's JSON Schema.", f"{where}.function.parameters")
    to_json(parameters)  # A template would fail less clearly on what is not plain data.
    return Tool(name, description, parameters)
