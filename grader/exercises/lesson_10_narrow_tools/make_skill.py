"""The check of make_skill."""

import copy
from collections.abc import Callable
from random import Random
from typing import Any

from course.agent.envelopes import Json
from grader.engine.exercise import Case, Exercise, require
from grader.engine.scripted import attempt
from grader.exercises.lesson_10_narrow_tools.pairs import pair
from grader.exercises.shared.refusals import outcome, require_no_crash


def _schema_of(name: str) -> Json:
    shape = {"type": "object", "properties": {"flight": {"enum": ["ZX41"]}}, "required": ["flight"]}
    return {"name": name, "description": f"Runs {name}.", "input_schema": shape}


def _drive_skill(answer: Callable[..., Any], names: list[str], described: list[str], implemented: list[str]) -> Json:
    schemas = list(map(_schema_of, described))
    tools: dict[str, Callable[..., Any]] = {name: lambda flight, name=name: f"{name} {flight}" for name in implemented}
    before = copy.deepcopy((schemas, tools))
    outcome = attempt(answer, names, schemas, tools)
    if "raised" in outcome:
        return outcome
    its_schemas, its_tools = pair(outcome["returned"], "a list of schemas, and a dict of functions")

    def look() -> Json:
        reached = {name: tool(flight="ZX41") for name, tool in dict(its_tools).items()}
        return {"schemas": copy.deepcopy(list(its_schemas)), "tools": reached}

    seen = {"returned": look(), "unchanged": (schemas, tools) == before}
    for schema in schemas:
        schema["input_schema"]["required"].clear()
        schema["input_schema"]["properties"]["flight"]["enum"].append("ZX77")
    schemas.append(_schema_of("added_later"))
    tools.update(dict.fromkeys([*tools, "added_later"], lambda flight: "a function that was registered later"))
    return seen | {"later": look()}


_REGISTRY = ["get_flight", "get_flights", "book_flight", "cancel_booking"]


def _skill_case(
    rule: str, names: list[str], described: list[str] = _REGISTRY, implemented: list[str] = _REGISTRY
) -> Case:
    shown = f"names = {names}\nschemas for {described}\nfunctions for {implemented}"
    return Case(rule, {"names": names, "described": described, "implemented": implemented}, shown=shown)


def _random_skill_case(rng: Random) -> Case:
    registry = [f"tool_{number}" for number in rng.sample(range(30), 5)]
    names = rng.choices(registry, k=rng.randint(1, 4))
    return _skill_case(
        "Give exactly the named tools, or raise ValueError.",
        names,
        registry,
        rng.sample(registry, rng.choice([4, 5, 5])),
    )


def _judge_skill(case: Case, got: Json) -> None:
    names = sorted(set(case.given["names"]))
    require_no_crash(got, "ValueError")
    if not set(names) <= set(case.given["described"]) & set(case.given["implemented"]):
        require("raised" in got, case.rule, expected="raises ValueError", got=outcome(got))
        return
    require("returned" in got, case.rule, expected=names, got=outcome(got))
    skill = got["returned"]
    listed = sorted(schema["name"] for schema in skill["schemas"])
    require(listed == names, f"The schemas are not exactly those named. {case.rule}", expected=names, got=listed)
    reached = sorted(skill["tools"])
    require(reached == names, f"The functions are not exactly those named. {case.rule}", expected=names, got=reached)
    whole = all(schema == _schema_of(schema["name"]) for schema in skill["schemas"])
    paired = all(result == f"{name} ZX41" for name, result in skill["tools"].items())
    require(whole and paired, "Each name keeps its own whole schema and its own function.", got=skill)
    require(got["unchanged"], "It changed `schemas` or `tools`, which other skills need too.", got=skill)
    why = "A later change reached the skill. Build a new list and a new dict, with deep copies of the schemas."
    require(got["later"] == skill, why, expected=skill, got=got["later"])


MAKE_SKILL = Exercise(
    name="make_skill",
    cases=[
        _skill_case("Keep the named tools, and drop the rest.", ["cancel_booking", "book_flight"]),
        _skill_case("Names match exactly.", ["get_flight"]),
        _skill_case("Names match exactly.", ["get_flights"]),
        _skill_case("No names means no tools.", []),
        _skill_case("A repeated name gives its tool once.", ["book_flight", "book_flight"]),
        _skill_case("A skill of every tool is a separate copy too.", list(_REGISTRY), implemented=_REGISTRY[::-1]),
        _skill_case("An unknown name raises ValueError.", ["get_flight", "Book_flight"]),
        _skill_case("A name with no function raises ValueError.", ["cancel_booking"], implemented=_REGISTRY[:3]),
        _skill_case("A name with no schema raises ValueError.", ["cancel_booking"], described=_REGISTRY[:3]),
        _skill_case("Part of a name is an unknown name.", ["flight"]),
        _skill_case("Only the named tools need both halves.", ["get_flights"], _REGISTRY[:3], _REGISTRY[1:]),
    ],
    random_case=_random_skill_case,
    drive=_drive_skill,
    judge=_judge_skill,
    unchanged=["names"],
    hints=[
        "Make a dict from each schema's name to the schema. Check every name against it and against `tools`.",
        "A dict built from `names` holds each name once. Deep-copy the schema of each of its keys.",
    ],
)
