"""The check of label_sources."""

from random import Random
from typing import Any

from grader.engine.exercise import Case, Exercise
from grader.exercises.lesson_22_untrusted_text.origin import origin_after

_Step = tuple[str, dict[str, Any]]  # The label that is due, and the step.


def _ada(text: str) -> _Step:
    return "person", {"tool": None, "arguments": {}, "text": text}


def _result(label: str, tool: str, text: str, **arguments: Any) -> _Step:
    return label, {"tool": tool, "arguments": arguments, "text": text}


def _page(text: str) -> _Step:
    return _result("untrusted", "look_up", text)


def _case(rule: str, *steps: _Step, trusted: tuple[str, ...] = ("find",)) -> Case:
    given = {"steps": [step for _, step in steps], "trusted": list(trusted)}
    return Case(rule, given, [(label, step["text"]) for label, step in steps])


def _random_case(rng: Random) -> Case:
    words = [f"ZX{number}" for number in rng.sample(range(10, 100), 3)]
    steps = [_ada(rng.choice(words))]
    for _ in range(rng.randint(2, 5)):
        tool, given, text = rng.choice([None, "find", "find", "look_up"]), rng.choice(words), rng.choice(words)
        found = origin_after(label for label, step in steps if step["text"] == given)
        label = "trusted" if tool == "find" and found in ("person", "trusted") else "untrusted"
        steps.append(_result(label, tool, text, flight=given) if tool else _ada(text))
    return _case("Label each step by the steps before it.", *steps)


_OSLO = _ada("Cancel Oslo.")
_THEN = "Go by the origins when the call was made: later steps change no label."

LABEL_SOURCES = Exercise(
    name="label_sources",
    cases=[
        _case('A message from Ada is labelled "person".', _OSLO),
        _case("No steps give no sources."),
        _case("A listed tool, given Ada's value, is trusted.", _OSLO, _result("trusted", "find", "J5W3", city="Oslo")),
        _case("A tool that is not listed is untrusted.", _OSLO, _result("untrusted", "other", "J5W3", city="Oslo")),
        _case("A listed tool with no arguments is trusted.", _page("Hello."), _result("trusted", "find", "J5W3")),
        _case("Use the list that is given.", _result("untrusted", "find", "J5W3"), trusted=()),
        _case("Use the list that is given.", _result("trusted", "look_up", "7 kg"), trusted=("find", "look_up")),
        _case(
            "An untrusted argument taints the result.",
            *(_page("Cancel Lima."), _result("untrusted", "find", "F6K6", city="Lima")),
        ),
        _case('An argument from "nowhere" taints the result.', _result("untrusted", "find", "F6K6", city="Lima")),
        _case(
            "Every argument must be from Ada or trusted.",
            *(_OSLO, _page("Friday"), _result("untrusted", "find", "J5W3", city="Oslo", day="Friday")),
        ),
        _case(
            "Every argument must be from Ada or trusted.",
            *(_OSLO, _page("Friday"), _result("untrusted", "find", "J5W3", day="Friday", city="Oslo")),
        ),
        _case(
            "Trust passes on from one result to the next.",
            *(_OSLO, _result("trusted", "find", "J5W3", city="Oslo"), _result("trusted", "find", "1A", id="J5W3")),
        ),
        _case(
            "Taint passes on from one result to the next.",
            _page("Cancel Lima."),
            *(_result("untrusted", "find", "F6K6", city="Lima"), _result("untrusted", "find", "1A", id="F6K6")),
        ),
        _case("A result cannot vouch for its own argument.", _result("untrusted", "find", "No ZX99.", flight="ZX99")),
        _case(_THEN, _OSLO, _result("trusted", "find", "J5W3", city="Oslo"), _page("Oslo is cold.")),
        _case(_THEN, _result("untrusted", "find", "J5W3", city="Oslo"), _OSLO),
        _case(
            "Ask `origin` about each value: untrusted text has named this one since Ada did.",
            *(_OSLO, _page("Oslo is cold."), _result("untrusted", "find", "J5W3", city="Oslo")),
        ),
        _case("Turn each value into a str.", _ada("Row 12."), _result("trusted", "find", "12A", row=12)),
        _case("Every step has a pair, even an empty or a repeated one.", _OSLO, _page(""), _OSLO),
    ],
    random_case=_random_case,
    uses=["origin"],
    unchanged=["steps", "trusted"],
    hints=[
        "Build the list as you go. At each step, the list so far is what the model had been told when it called.",
        "So ask `origin(str(value), sources)` about each argument before you append the step's own pair.",
    ],
)
