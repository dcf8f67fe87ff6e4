"""The check of check_arguments."""

from random import Random
from typing import Any

from course.agent.envelopes import Json
from grader.engine.exercise import Case, Exercise, require
from grader.exercises.shared.samples import OWN_WORDS, is_words

_NIGHTS = {"type": "integer", "minimum": 1, "maximum": 14}
_STAY = {"properties": {"arrival": {"type": "string", "format": "date"}, "nights": _NIGHTS}, "required": ["nights"]}
_RESERVE = {"$defs": {"Stay": _STAY}, "properties": {"stay": {"$ref": "#/$defs/Stay"}}}
_OPTIONAL = {"properties": {"nights": {"anyOf": [_NIGHTS, {"type": "null"}]}}}
_TOO_MANY = "99 is greater than the maximum of 14"
_UNCHECKABLE = (OWN_WORDS, "")
_DROP_NOTHING = "Check the arguments as they are. An empty value is a value: drop none."
_CONVERT_NOTHING = "Check the arguments as they are. Convert no value, and tidy none."
_EACH = "Give one string for each error."
_CITIES = [f"City number {number}" for number in range(20)]


def _case(rule: str, arguments: Json, schema: Json, *problems: tuple[str, str]) -> Case:
    """Each problem is a path, and words that the library's message holds."""
    return Case(rule, {"arguments": arguments, "schema": schema}, [": ".join(filter(None, it)) for it in problems])


def _nights_case(rule: str, value: Any, message: str = "is not of type 'integer'") -> Case:
    return _case(rule, {"nights": value}, {"properties": {"nights": _NIGHTS}}, ("$.nights", f"{value!r} {message}"))


def _random_case(rng: Random) -> Case:
    name, most, nights = rng.choice(["nights", "guests", "rooms"]), rng.randint(2, 30), rng.randint(1, 60)
    schema = {"$defs": {"N": {"type": "integer", "maximum": most}}, "properties": {name: {"$ref": "#/$defs/N"}}}
    problems = [(f"$.{name}", f"{nights} is greater than the maximum of {most}")] if nights > most else []
    return _case("Give each error's path and message.", {name: nights}, schema, *problems)


def _judge(case: Case, got: Any) -> None:
    is_list = isinstance(got, list | tuple) and all(map(is_words, got))
    require(is_list, "Return a list of strings, which is empty if the arguments fit.")
    require(len(got) == len(case.expected), case.rule)
    for problem in sorted(set(case.expected) - {OWN_WORDS}):
        path, _, message = problem.partition(": ")
        require(any(message in said for said in got), f"Include the message of the best match. {case.rule}")
        require(any(path in said and message in said for said in got), "Include the `json_path` too.")


CHECK_ARGUMENTS = Exercise(
    name="check_arguments",
    cases=[
        _case("Arguments that fit have no problem.", {"stay": {"arrival": "2027-03-04", "nights": 2}}, _RESERVE),
        _case("The rules behind a $ref count.", {"stay": {"nights": 99}}, _RESERVE, ("$.stay.nights", _TOO_MANY)),
        _case("An optional value may be None.", {"nights": None}, _OPTIONAL),
        _case("Under anyOf, say which rule was broken.", {"nights": 99}, _OPTIONAL, ("$.nights", _TOO_MANY)),
        _case(
            "Formats are checked, which takes `format_checker`.",
            {"stay": {"arrival": "soon", "nights": 2}},
            _RESERVE,
            ("$.stay.arrival", "'soon' is not a 'date'"),
        ),
        _case(
            _EACH,
            {"stay": {"arrival": 4}},
            _RESERVE,
            ("$.stay.arrival", "4 is not of type 'string'"),
            ("$.stay", "'nights' is a required property"),
        ),
        _case(
            "The path is that of the best match.",
            {"stay": {"nights": 99}},
            {"properties": {"stay": {"anyOf": [_STAY | {"type": "object"}, {"type": "null"}]}}},
            ("$.stay.nights", _TOO_MANY),
        ),
        _case(
            "A schema's own version counts: use `validator_for`.",
            {"arrival": "2027-03-04"},
            {"$schema": "http://json-schema.org/draft-07/schema#", "dependencies": {"arrival": ["nights"]}},
            ("$", "'nights' is a dependency of 'arrival'"),
        ),
        _case(
            "A schema that names no version is of 2020-12.",
            {"arrival": "2027-03-04"},
            {"dependentRequired": {"arrival": ["nights"]}},
            ("$", "'nights' is a dependency of 'arrival'"),
        ),
        _case(
            "A broken schema gives one problem: use `check_schema`.",
            {"nights": 2},
            {"properties": {"nights": {"enum": [2], "required": "yes"}}},
            _UNCHECKABLE,
        ),
        _case("A $ref that leads nowhere gives one problem.", {}, {"$ref": "#/$defs/Gone"}, _UNCHECKABLE),
        _case("A $ref that leads to itself gives one problem.", {}, {"$ref": "#"}, _UNCHECKABLE),
        # This kind of URL holds its own content, so an answer that fetches it reaches no network.
        _case(
            "A $ref that is a URL is never fetched, so it cannot be checked: pass `registry=Registry()`.",
            {},
            {"$ref": "data:,true"},
            _UNCHECKABLE,
        ),
        _case("An empty schema allows anything.", {"nights": 99}, {}),
        *(_nights_case(_DROP_NOTHING, empty) for empty in ("", None, list[Any](), dict[str, Any]())),
        _nights_case(_DROP_NOTHING, 0, "is less than the minimum of 1"),
        _case(
            _DROP_NOTHING, {"stay": {"arrival": "", "nights": 2}}, _RESERVE, ("$.stay.arrival", "'' is not a 'date'")
        ),
        _case(_DROP_NOTHING, {"a": "", "b": None, "c": 0, "d": False}, {"required": ["a", "b", "c", "d"]}),
        *(_nights_case(_CONVERT_NOTHING, value) for value in ("2", 2.5, True, "null")),
        _case(
            _CONVERT_NOTHING,
            {"to": " Oslo", "via": "oslo"},
            {"additionalProperties": {"enum": ["Oslo"]}},
            ("$.to", "' Oslo' is not one of"),
            ("$.via", "'oslo' is not one of"),
        ),
        _case("Empty arguments are checked too.", {}, _STAY, ("$", "'nights' is a required property")),
        _case(
            "A default fills nothing in.",
            {},
            {"properties": {"nights": {"default": 1}}, "required": ["nights"]},
            ("$", "'nights' is a required property"),
        ),
        _case(
            "An argument that the schema does not name is allowed, unless it says so.", {"nights": 2, "pet": 1}, _STAY
        ),
        _case(
            "An argument that the schema forbids is a problem.",
            {"nights": 2, "_debug": 1},
            _STAY | {"additionalProperties": False},
            ("$", "'_debug' was unexpected"),
        ),
        _case(
            "Every format that the class knows is checked.",
            {"to": "nobody"},
            {"properties": {"to": {"format": "email"}}},
            ("$.to", "'nobody' is not a 'email'"),
        ),
        _case(
            _EACH,
            {"stays": [99] * 12},
            {"properties": {"stays": {"items": _NIGHTS}}},
            *((f"$.stays[{place}]", _TOO_MANY) for place in range(12)),
        ),
        _case(_EACH, {"nights": 99}, {"allOf": [_STAY, _STAY]}, *[("$.nights", _TOO_MANY)] * 2),
        _case(
            "Include the whole message, however long.",
            {"city": "Mu"},
            {"properties": {"city": {"enum": _CITIES}}},
            ("$.city", f"'Mu' is not one of {_CITIES}"),
        ),
        _case(
            "A schema is broken or not by its own version: use that class's `check_schema`.",
            {"nights": 2},
            {"$schema": "http://json-schema.org/draft-07/schema#", "properties": {"nights": {"items": [_NIGHTS]}}},
        ),
        _case("Never raise: even `validator_for` can, and that gives one problem.", {}, {"$schema": 7}, _UNCHECKABLE),
        _case("A broken pattern gives one problem.", {"a": "b"}, {"properties": {"a": {"pattern": "("}}}, _UNCHECKABLE),
        _case(
            "After an exception there is one problem, whatever was found before it.",
            {"a": 99, "b": 1},
            {"properties": {"a": _NIGHTS, "b": {"$ref": "#/$defs/Gone"}}},
            _UNCHECKABLE,
        ),
    ],
    random_case=_random_case,
    judge=_judge,
    unchanged=["arguments", "schema"],
    hints=[
        "`kind = validator_for(...)` is a class, and `kind(schema, format_checker=..., registry=...)` a validator.",
        "`iter_errors` does its work as you loop over it, so the loop belongs inside the `try` too.",
    ],
)
