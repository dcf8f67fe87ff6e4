"""The check of read_call."""

import json
from dataclasses import replace
from random import Random

from course.agent.envelopes import Json
from grader.engine.exercise import Case, Exercise
from grader.exercises.shared import samples
from grader.exercises.shared.samples import call, unreadable


def _call_case(rule: str, arguments: str | None, due: Json | None, name: str = "book_flight", key: str = "c1") -> Case:
    expected = unreadable(key, name) if due is None else call(key, name, **due)
    return Case(rule, {"call_id": key, "name": name, "arguments": arguments}, expected)


def _random_arguments(rng: Random) -> Case:
    made = samples.random_call(rng)
    text = json.dumps(made["arguments"], indent=rng.choice([None, 1]))
    broken = rng.choice([text[: rng.randrange(1, len(text))], json.dumps(text), f"[{text}]"])
    arguments, due = rng.choice([(text, made["arguments"]), (broken, None)])
    return _call_case("Only the JSON text of an object can be read.", arguments, due, made["name"], made["id"])


def _deep_case(opening: str) -> Case:
    rule = "Never raise. Text that is nested too deeply makes a JSON reader raise RecursionError."
    shown = f'read_call("c1", "book_flight", {opening!r} * 100_000)'
    return replace(_call_case(rule, opening * 100_000, None), shown=shown)


READ_CALL = Exercise(
    name="read_call",
    cases=[
        _call_case("The arguments are decoded.", '{"flight": "ZX41", "meal": null}', {"flight": "ZX41", "meal": None}),
        _call_case("An empty object is fine.", " {} ", {}, "list_bookings", "c2"),
        _call_case("An empty string means {}.", "", {}, "list_bookings"),
        _call_case("White space alone is not an empty string.", "  ", None, "list_bookings"),
        _call_case("None means {}.", None, {}, "list_bookings"),
        _call_case("Cut-off JSON is reported, never repaired.", '{"seats": 1, "flight": "ZX4', None),
        _call_case("A missing brace is reported, never repaired.", '{"seats": 1', None),
        _call_case("Python's quotes are not JSON.", "{'flight': 'ZX41'}", None),
        _call_case("The whole text must be one JSON object.", '{"flight": "ZX41"}{"flight": "ZX77"}', None),
        _call_case("The JSON value null is not an object.", "null", None, "cancel_booking"),
        _call_case("A list is not an object.", "[]", None),
        _call_case("A string is not an object: do not decode twice.", json.dumps('{"flight": "ZX41"}'), None),
        _call_case("NaN is not JSON: use STRICT_JSON.", '{"seats": NaN}', None),
        _call_case("Inside a string, NaN is just text.", '{"note": "NaN"}', {"note": "NaN"}),
        _call_case("Infinity is not JSON either, at any depth.", '{"fares": [-Infinity]}', None),
        *(_call_case("A number or a truth value is not an object.", text, None) for text in ("7", "0", "false")),
        _call_case("A comma too many is reported, never repaired.", '{"seats": 1,}', None),
        _call_case("A code fence is reported, never repaired.", '```json\n{"seats": 1}\n```', None),
        _call_case("A real line break inside a string is not JSON.", '{"note": "a\nb"}', None),
        _call_case("Values stay as they are: do not decode twice.", '{"a": "{}", "b": " 7"}', {"a": "{}", "b": " 7"}),
        _call_case("The id and the name stay as they are, even if empty.", "{}", {}, "", ""),
        *map(_deep_case, ("[", '{"a":')),
    ],
    random_case=_random_arguments,
    judge=lambda case, got: samples.require_calls([case.expected], [got], case.rule),
    hints=[
        '`arguments or "{}"` deals with both "" and None.',
        "Put `STRICT_JSON.decode` in a `try`, and catch `(ValueError, RecursionError)`.",
        "Then ask `isinstance(value, dict)`.",
    ],
)
