"""A typed Python function as a tool. Pydantic turns its hints into a schema, and a call's JSON into its arguments."""

import inspect
from collections.abc import Callable
from typing import Any, NotRequired, get_type_hints

from anyio.from_thread import start_blocking_portal
from pydantic import ConfigDict, PydanticUserError, TypeAdapter, ValidationError, with_config
from pydantic.json_schema import GenerateJsonSchema
from typing_extensions import TypedDict

from course.agent.messages import Json
from course.agent.toolbox import as_move, as_text
from course.errors import CourseError


class FunctionTool:
    def __init__(self, function: Callable[..., Any]) -> None:
        self.function, self._name = function, function.__name__
        try:
            self._arguments = _arguments_of(function)
            shape = self._arguments.json_schema(schema_generator=_WithoutTitles)
        except (PydanticUserError, NameError, TypeError) as error:
            raise CourseError(
                f"{self._name} cannot be a tool: {str(error).splitlines()[0]} Give each argument a name, and a hint "
                "such as str, int, float, bool, date, Literal[...] or list[...]."
            ) from None
        del shape["title"]
        self.schema = {"name": self._name, "description": inspect.getdoc(function) or "", "input_schema": shape}

    def __call__(self, /, **arguments: Any) -> str:
        result = self.function(**self._converted(arguments))
        if inspect.isawaitable(result):
            with start_blocking_portal() as portal:  # A notebook's own event loop is busy with the cell.
                result = portal.call(lambda work: work, result)
        return as_text(result)

    def move(self, /, **arguments: Any) -> str:
        self._converted(arguments)  # Nobody is asked to approve a call that could not run.
        return as_move(self._name, arguments)

    def _converted(self, arguments: Json) -> Json:
        try:
            return self._arguments.validate_python(arguments)
        except ValidationError as error:
            problems = [f"{'.'.join(map(str, it['loc']))}: {it['msg']}" for it in error.errors()]
            raise ValueError(f"Bad arguments for {self._name}: {'; '.join(problems)}") from None


class _WithoutTitles(GenerateJsonSchema):
    def field_title_should_be_set(self, schema: Any) -> bool:
        return False  # A title repeats the name, and the prompt pays for it.


def _arguments_of(function: Callable[..., Any]) -> TypeAdapter[Json]:
    """An argument with no hint has its default's type, or else is text. One with a default may be left out."""
    hints, fields = get_type_hints(function, include_extras=True), {}
    for name, parameter in inspect.signature(function).parameters.items():
        if parameter.kind not in (parameter.POSITIONAL_OR_KEYWORD, parameter.KEYWORD_ONLY):
            raise TypeError(f"a call cannot name its {parameter}.")
        hint = hints.get(name, str if parameter.default in (None, parameter.empty) else type(parameter.default))
        fields[name] = hint if parameter.default is parameter.empty else NotRequired[hint]
    return TypeAdapter(with_config(ConfigDict(extra="forbid"))(TypedDict("Arguments", fields)))  # type: ignore[operator]
