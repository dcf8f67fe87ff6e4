"""A Chat Completions request: the parameters that the endpoint supports, and the grammar that they ask for."""

import json
from typing import Any, NoReturn, TypeVar

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from course.model.chat.tool_format import ToolFormat
from course.model.chat.tools import read_tools
from course.model.decoding.grammar import schema_grammar
from course.model.errors import RequestError
from course.model.speaker import Settings

DEFAULT_MAX_TOKENS = 256

# Many clients always send these. They are let through at the one value that asks for nothing.
_NEUTRAL = {"frequency_penalty": 0, "presence_penalty": 0, "logprobs": False, "store": False, "logit_bias": {}}
# These are for a hosted service's records and bills, and say nothing of the reply.
_IGNORED = ("user", "metadata", "service_tier", "safety_identifier", "prompt_cache_key")


class Strict(BaseModel):
    model_config = ConfigDict(strict=True, extra="forbid")


class StreamOptions(BaseModel):
    include_usage: bool = False


class Request(Strict):
    model: str
    messages: list[dict[str, Any]]
    tools: list[dict[str, Any]] = []
    tool_choice: Any = "auto"
    parallel_tool_calls: bool = True
    response_format: dict[str, Any] = {"type": "text"}
    stream: bool = False
    stream_options: StreamOptions | None = None
    stop: Any = ()
    seed: int | None = None
    temperature: float = Field(default=0.0, ge=0, le=2)
    top_p: float = Field(default=1.0, ge=0, le=1)
    max_tokens: int = Field(default=DEFAULT_MAX_TOKENS, ge=1)
    max_completion_tokens: int | None = Field(default=None, ge=1)
    n: int = Field(default=1, ge=1, le=128)

    @property
    def calls_allowed(self) -> bool:
        return bool(self.tools) and self.tool_choice != "none"

    def settings(self) -> Settings:
        return Settings(
            schema=self._schema(),
            tools=self.tools,
            stop=self.stop,
            max_tokens=self.max_completion_tokens or self.max_tokens,
            temperature=self.temperature,
            top_p=self.top_p,
            seed=self.seed,
        )

    def grammar(self, tool_format: ToolFormat) -> str | None:
        tools, schema = read_tools(self.tools), self._schema()
        match self.tool_choice:
            case "auto" | "none" if not self.calls_allowed:
                return None if schema is None else schema_grammar(schema)
            case "auto" | "required" as choice if tools:
                parallel = self.parallel_tool_calls
                return tool_format.grammar(tools, required=choice == "required", parallel=parallel, schema=schema)
            case {"type": "function", "function": {"name": name}} if named := [it for it in tools if it.name == name]:
                return tool_format.grammar(named, required=True, parallel=False)
        raise RequestError(
            'tool_choice must be "none" or "auto" or, given tools, "required" or '
            '{"type": "function", "function": {"name": ...}} with the name of one.',
            "tool_choice",
        )

    def _schema(self) -> dict[str, Any] | None:
        match self.response_format:
            case {"type": "text"}:
                return None
            case {"type": "json_object"}:
                return {"type": "object"}
            case {"type": "json_schema", "json_schema": {"schema": dict() as schema}}:
                return schema
        raise RequestError(
            'response_format must be {"type": "text"}, {"type": "json_object"} or '
            '{"type": "json_schema", "json_schema": {"name": ..., "schema": {...}}}.',
            "response_format",
        )


Shape = TypeVar("Shape", bound=Strict)


def read_body(body: bytes, shape: type[Shape]) -> Shape:
    try:
        fields = json.loads(body, parse_constant=_refuse_constant)
    except (ValueError, RecursionError) as error:
        raise RequestError(f"The request's body is not valid JSON: {error}.") from error
    if not isinstance(fields, dict):
        raise RequestError("The request's body must be a JSON object.")
    asked = {name: value for name, value in fields.items() if value is not None and _NEUTRAL.get(name) != value}
    try:
        return shape.model_validate({name: value for name, value in asked.items() if name not in _IGNORED})
    except ValidationError as error:
        raise _refusal(error, shape) from error


def read_request(body: bytes) -> Request:
    request = read_body(body, Request)
    if request.stream_options and not request.stream:
        raise RequestError("stream_options needs stream to be true.", "stream_options")
    if isinstance(request.stop, list) and len(request.stop) > 4:
        raise RequestError("stop may have at most 4 strings.", "stop")
    return request


def _refuse_constant(name: str) -> NoReturn:
    raise ValueError(f"{name} is not a number in JSON")


def _refusal(error: ValidationError, shape: type[Strict]) -> RequestError:
    problem = error.errors()[0]
    name = ".".join(map(str, problem["loc"]))
    if problem["type"] != "extra_forbidden":
        return RequestError(f"Invalid parameter '{name}': {problem['msg']}.", name)
    supported = ", ".join(shape.model_fields)
    refusal = RequestError(f"Unsupported parameter: '{name}'. Leave it out. This server supports {supported}.", name)
    refusal.code = "unsupported_parameter"
    return refusal
