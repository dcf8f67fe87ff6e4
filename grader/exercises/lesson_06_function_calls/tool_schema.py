"""The check of tool_schema."""

from collections.abc import Callable
from random import Random
from typing import Any

from course.agent.envelopes import Json
from grader.engine.exercise import Case, Exercise, require, same
from grader.exercises.shared import samples

_SCHEMAS: dict[str, Json] = {
    "str": {"type": "string"},
    "int": {"type": "integer"},
    "float": {"type": "number"},
    "bool": {"type": "boolean"},
    '"int"': {"type": "integer"},
    'Literal["window", "aisle"]': {"type": "string", "enum": ["window", "aisle"]},
    'Literal["hold"]': {"type": "string", "enum": ["hold"]},
}
_SCHEMAS |= {f"list[{kind}]": {"type": "array", "items": _SCHEMAS[kind]} for kind in _SCHEMAS if kind != '"int"'}
_SCHEMAS["list[list[int]]"] = {"type": "array", "items": _SCHEMAS["list[int]"]}


def _drive_tool_schema(answer: Callable[..., Any], source: str, name: str) -> Any:
    namespace: dict[str, Any] = {}
    called = 'raise Halt("It called the function. Only describe it.")'
    imports = "from typing import Literal\nfrom grader.engine.scripted import Halt\n"
    exec(imports + source.replace("...", called), namespace)
    return answer(namespace[name])


def _schema_case(rule: str, *parameters: str, doc: str = "Book a seat.", name: str = "book") -> Case:
    """Each parameter is written `name: type` or `name: type = default`, or is a bare `*`."""
    docstring = f'    """{doc}"""\n' if doc else ""
    source = f"def {name}({', '.join(parameters)}) -> dict:\n{docstring}    ..."
    given, shown = {"source": source, "name": name}, f"{source}\n\ntool_schema({name})"
    parameters = tuple(parameter for parameter in parameters if parameter != "*")
    declared = [parameter.partition(" = ")[0].partition(": ")[::2] for parameter in parameters]
    if any(kind not in _SCHEMAS for _, kind in declared):
        return Case(rule, given, raises="TypeError", shown=shown)
    shape = {
        "type": "object",
        "properties": {key: _SCHEMAS[kind] for key, kind in declared},
        "required": [parameter.partition(":")[0] for parameter in parameters if " = " not in parameter],
        "additionalProperties": False,
    }
    expected = {"name": name, "description": doc.strip().partition("\n")[0], "input_schema": shape}
    return Case(rule, given, expected, shown=shown)


def _random_schema(rng: Random) -> Case:
    names = rng.sample(["city", "seats", "fare", "name", "type", "meal", "bags"], rng.randint(0, 4))
    required = rng.randint(0, len(names))
    parameters = [f"{key}: {rng.choice(list(_SCHEMAS))}{' = None' * (i >= required)}" for i, key in enumerate(names)]
    name = f"{rng.choice(['find', 'hold', 'change'])}_{rng.choice(['seat', 'meal', 'fare'])}"
    return _schema_case("Any typed function.", *parameters, doc=samples.random_text(rng), name=name)


def _judge_tool_schema(case: Case, got: Any) -> None:
    due = case.expected
    require(isinstance(got, dict) and got.keys() == due.keys(), 'Return "name", "description" and "input_schema".')
    require(got["name"] == due["name"], "The name is the function's `__name__`.")
    first_line = 'The description is the first line of inspect.getdoc(function), or "" if there is no docstring.'
    require(got["description"] == due["description"], first_line)
    shape, due_shape = got["input_schema"], due["input_schema"]
    require(shape.get("additionalProperties") is False, 'Set "additionalProperties" to False, to forbid invented ones.')
    require(shape.keys() == due_shape.keys(), f"The input schema has exactly these keys: {', '.join(due_shape)}.")
    require(shape["type"] == "object", 'The input schema\'s type is "object".')
    require("return" not in shape["properties"], "The return type is not a parameter.")
    require(shape["properties"].keys() == due_shape["properties"].keys(), "Every parameter is a property.")
    for name, schema in due_shape["properties"].items():
        made = shape["properties"][name]
        require(
            same(schema, _in_order(made, schema)),
            f"The schema of `{name}` is off. {case.rule}",
            expected=schema,
            got=made,
        )
    no_default = '"required" lists the parameters that have no default. None, 0 and "" are defaults too.'
    require(isinstance(shape["required"], list | tuple), '"required" must be a list, since JSON has no sets.')
    require(sorted(shape["required"]) == sorted(due_shape["required"]), no_default)


def _in_order(made: Any, due: Json) -> Any:
    """The order of an enum means nothing."""
    if isinstance(made, dict) and "items" in made and "items" in due:
        return made | {"items": _in_order(made["items"], due["items"])}
    if isinstance(made, dict) and isinstance(made.get("enum"), list | tuple) and "enum" in due:
        return made | {"enum": due["enum"]} if sorted(made["enum"]) == sorted(due["enum"]) else made
    return made


_UNSUPPORTED = "A parameter with an unsupported type, or none, raises TypeError."

TOOL_SCHEMA = Exercise(
    name="tool_schema",
    cases=[
        _schema_case("A str is a string.", "flight: str"),
        _schema_case("int, float and bool each have a type of their own.", "seats: int", "fare: float", "meal: bool"),
        _schema_case("A default makes a parameter optional.", "flight: str", "bags: int = 0", "note: str = None"),
        _schema_case("A function can have no parameters.", name="list_bookings", doc="List the bookings."),
        _schema_case("Only the first line describes.", doc="\n    Book a seat. Pay later.\n    For staff.\n    "),
        _schema_case("A function can have no docstring.", "flight: str", doc=""),
        _schema_case("A Literal is a string with an enum.", 'seat: Literal["window", "aisle"]'),
        _schema_case("A list's items have the schema of its X.", "names: list[str]", "rows: list[list[int]]"),
        _schema_case("The X of a list can be a Literal.", 'seats: list[Literal["window", "aisle"]]'),
        _schema_case("An annotation in quotes counts: use get_type_hints.", 'seats: "int"'),
        *(
            _schema_case(_UNSUPPORTED, one)
            for one in ("flight", "extras: dict", "tags: set[str]", "x: list[bytes]", "bags: Literal[1, 2]")
        ),
        _schema_case("Parameters after a * count like any other.", "flight: str", "*", "seat: str", "bags: int = 1"),
        *(
            _schema_case(_UNSUPPORTED, "flight: str", one)
            for one in ("extras: dict = None", "tags: list", "x: tuple[str]", "meal: str | None", 'x: Literal["a", 1]')
        ),
    ],
    random_case=_random_schema,
    drive=_drive_tool_schema,
    judge=_judge_tool_schema,
    hints=[
        "Write a helper that turns one type into one schema. For a list, it calls itself on `get_args(kind)[0]`.",
        "Take the names from `inspect.signature(function).parameters`, and types from `get_type_hints(function)`.",
        "`hints.get(name)` is None for a parameter with no type, and None is not in `JSON_TYPES`.",
    ],
)
