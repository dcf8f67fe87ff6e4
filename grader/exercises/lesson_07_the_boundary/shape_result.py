"""The check of shape_result."""

import datetime
import json
from random import Random
from typing import Any

from course.agent.envelopes import Json
from grader.engine.exercise import Case, Exercise, require
from grader.exercises.shared import samples


def _shape_case(
    rule: str, value: Any, safe: Any, secret_keys: tuple[str, ...] = ("passport",), limit: int = 200
) -> Case:
    text = json.dumps(safe, ensure_ascii=False, default=str)
    expected = text if len(text) <= limit else f"{text:.{limit - 5}}[cut]"
    return Case(rule, {"value": value, "secret_keys": list(secret_keys), "limit": limit}, expected)


def _buried(value: Json, depth: int) -> Json:
    return {"a": [_buried(value, depth - 1)]} if depth else value


def _random_pair(rng: Random, secret_keys: list[str], depth: int) -> tuple[Any, Any]:
    """A value, and the same with its secrets hidden."""
    if depth == 0:
        leaf = rng.choice([rng.randrange(1000), samples.random_text(rng), None, True])
        return leaf, leaf
    keys = rng.sample(["id", "seat", "passport", "email", "card"], rng.randint(1, 3))
    pairs = {key: _random_pair(rng, secret_keys, rng.randrange(depth)) for key in keys}
    if rng.random() < 0.3:
        return [value for value, _ in pairs.values()], [safe for _, safe in pairs.values()]
    hidden = {key: "[hidden]" if key in secret_keys else safe for key, (_, safe) in pairs.items()}
    return {key: value for key, (value, _) in pairs.items()}, hidden


def _random_shape(rng: Random) -> Case:
    secret_keys = rng.sample(["passport", "email", "card"], rng.randint(1, 2))
    value, safe = _random_pair(rng, secret_keys, 3)
    return _shape_case("Redact, then write JSON, then cut.", value, safe, (*secret_keys,), rng.choice([25, 60, 500]))


def _judge_shape(case: Case, got: Any) -> None:
    limit = case.given["limit"]
    require(isinstance(got, str), "Return text: the model can read nothing else.")
    require(len(got) <= limit, f"This is {len(got)} characters long. The limit of {limit} includes the [cut] mark.")
    require(got == case.expected, case.rule)


_SECRET, _HIDDEN = {"passport": "P123"}, {"passport": "[hidden]"}
_PLAIN = {"name": "Dara Núñez", "paid": True, "meal": None}
_NEAR = {"passport_checked": True, "pass": 1, "Passport": 2, "note": "passport"}
_WORDS = ["passport", '{"passport": 1}']
_DATED = {"date": datetime.date(2027, 3, 2)}

SHAPE_RESULT = Exercise(
    name="shape_result",
    cases=[
        _shape_case("The text is JSON, with accents left as they are.", _PLAIN, _PLAIN),
        _shape_case(
            "A secret's value is replaced, and its key stays.", {"id": "ada"} | _SECRET, {"id": "ada"} | _HIDDEN
        ),
        _shape_case("Secrets are hidden at every depth.", {"a": {"b": _SECRET}}, {"a": {"b": _HIDDEN}}),
        _shape_case("Secrets are hidden inside lists.", [{"a": [[_SECRET]]}, _SECRET], [{"a": [[_HIDDEN]]}, _HIDDEN]),
        _shape_case("Secrets are hidden inside tuples.", (1, _SECRET), (1, _HIDDEN)),
        _shape_case("A secret's whole value goes, whatever its type.", {"passport": {"number": 123}}, _HIDDEN),
        _shape_case("Even an empty secret is replaced.", {"passport": None}, _HIDDEN),
        _shape_case("Only a key that matches exactly is secret.", _NEAR, _NEAR),
        _shape_case(
            "The secrets are those in secret_keys, and no others.",
            {"email": "a@b", "card": 4} | _SECRET,
            {"email": "[hidden]", "card": "[hidden]"} | _SECRET,
            ("email", "card"),
        ),
        _shape_case("A string is written as JSON too.", "Done.", "Done."),
        _shape_case("None is written as JSON too.", None, None),
        _shape_case("With default=str, a date can be written.", _DATED, _DATED),
        _shape_case("A long text is cut to exactly the limit, ending in [cut].", _PLAIN, _PLAIN, limit=24),
        _shape_case("A text of exactly the limit is not cut.", [1, 2, 3], [1, 2, 3], limit=9),
        _shape_case("A limit of 5 leaves only the mark.", [1, 2, 3], [1, 2, 3], limit=5),
        _shape_case("Redact first, and measure afterwards.", {"passport": "P" * 40}, _HIDDEN, limit=30),
        _shape_case("Redacting can make the text too long.", {"passport": 1}, _HIDDEN, limit=20),
        _shape_case("Secrets are hidden at every depth.", _buried(_SECRET, 12), _buried(_HIDDEN, 12)),
        _shape_case("Only a dict's key can be secret. A string stays as it is.", _WORDS, _WORDS),
        _shape_case("A key need not be a string.", {7: _SECRET}, {7: _HIDDEN}),
        _shape_case("With no secret_keys, nothing is hidden.", _SECRET, _SECRET, ()),
        _shape_case("One character too many is cut.", [1, 2, 3], [1, 2, 3], limit=8),
        _shape_case("The limit counts characters, not bytes.", "東京 Zürich", "東京 Zürich", limit=11),
        *(_shape_case("An empty value is written as JSON too.", empty, empty) for empty in ("", 0, list[Json]())),
    ],
    random_case=_random_shape,
    judge=_judge_shape,
    unchanged=["value"],
    hints=[
        "Write a helper `redact(part)` that calls itself, with branches for a dict, a list or tuple, and the rest.",
        "Build new dicts and lists with comprehensions, and the original stays as it was.",
        'The cut text is `text[: limit - 5] + "[cut]"`.',
    ],
)
