import json
import random
from typing import Any

from grader.engine.exercise import Case, Exercise, require, same


def _says(role: str, content: str) -> dict[str, Any]:
    return {"role": role, "content": content}


def _calls(*arguments: dict[str, Any]) -> dict[str, Any]:
    calls = [{"function": {"name": "renew", "arguments": json.dumps(it)}} for it in arguments]
    return {"role": "assistant", "content": None, "tool_calls": calls}


def _case(rule: str, episode: list[dict[str, Any]], *expected: tuple[str, Any]) -> Case:
    return Case(rule, {"episode": episode}, list(expected))


def _judge(case: Case, got: Any) -> None:
    require(isinstance(got, list) and same(case.expected, got), case.rule)
    require(all(isinstance(pair, tuple) for pair in got), "Each item is a tuple, (name, value).")


def _after(rule: str, said: str, grounded: list[Any], made_up: list[Any]) -> Case:
    arguments = dict(zip("abcdefg", [*grounded, *made_up], strict=False))
    return _case(rule, [_says("user", said), _calls(arguments)], *list(arguments.items())[len(grounded) :])


def _random_case(rng: random.Random) -> Case:
    titles = [f"Book{number}" for number in rng.sample(range(100, 1000), 5)]
    said, called = rng.sample(titles, 2), rng.sample(titles, 3)
    episode = [_says("user", " and ".join(said)), *(_calls({"title": title}) for title in called)]
    return _case("List what nobody said.", episode, *(("title", title) for title in called if title not in said))


_ASKS, _EMMA, _FOUND = _says("user", "renew my book"), _calls({"title": "Emma"}), ("title", "Emma")

UNGROUNDED = Exercise(
    name="ungrounded",
    cases=[
        _case("A value that nobody said is listed, with its name.", [_ASKS, _EMMA], _FOUND),
        _case("A value that the person said is grounded.", [_says("user", "renew Emma!"), _EMMA]),
        _case("Ignore letter case.", [_says("user", "renew eMMA"), _EMMA]),
        _case("A tool's result grounds a value too.", [_ASKS, _says("tool", "You have Emma."), _EMMA]),
        _case("Any earlier message counts, not only the last.", [_says("user", "Emma"), _ASKS, _EMMA]),
        _case("Only earlier messages count.", [_ASKS, _EMMA, _says("tool", "Emma is renewed.")], _FOUND),
        _case("The assistant's own words ground nothing.", [_ASKS, _says("assistant", "Emma?"), _ASKS, _EMMA], _FOUND),
        _case("The system's message grounds nothing.", [_says("system", "We have Emma."), _ASKS, _EMMA], _FOUND),
        _case("List a value each time that it is made up.", [_ASKS, _EMMA, _EMMA], _FOUND, _FOUND),
        _case(
            "Look at every argument of every call, in order.",
            [_ASKS, _calls({"title": "Emma", "day": "Friday"}, {"title": "Dune"})],
            *(_FOUND, ("day", "Friday"), ("title", "Dune")),
        ),
        _case(
            "Look for str(value), and return the value as it was.",
            [_says("user", "for 14 days"), _calls({"days": 14, "copies": 2})],
            ("copies", 2),
        ),
        _case(
            "The value must be in one message.",
            [_says("user", "Moby"), _says("user", "Dick"), _calls({"title": "Moby Dick"})],
            ("title", "Moby Dick"),
        ),
        _case("tool_calls may be None.", [_ASKS, _says("assistant", "Which?") | {"tool_calls": None}]),
        _case("With no calls or no arguments, nothing is listed.", [_ASKS, _calls(), _calls({})]),
        _case("With no messages, nothing is listed.", []),
        _case("With no earlier message, nothing is grounded.", [_EMMA, _says("user", "Emma")], _FOUND),
        _case("A message may have both words and calls.", [_ASKS, _EMMA | {"content": "Emma, then."}], _FOUND),
        _case("Only the roles user and tool ground a value.", [_says("developer", "Emma"), _ASKS, _EMMA], _FOUND),
        _case(
            "A result grounds every later call, in any letter case.", [_says("tool", "EMMA"), _ASKS, _calls({}), _EMMA]
        ),
        _case("Judge each call at its own place.", [_ASKS, _EMMA, _says("tool", "Emma is due."), _EMMA], _FOUND),
        _case(
            "The value must be in one message.",
            [_says("user", "Moby"), _says("tool", "Dick"), _calls({"a": "Moby\nDick", "b": "MobyDick"})],
            *(("a", "Moby\nDick"), ("b", "MobyDick")),
        ),
        _after("0, False, None and an empty list are values like any other.", "hi", [], [0, False, None, []]),
        _after("Look for str(value), which is not its JSON.", "none, true, 0", [None, True, 0, ""], [0.0]),
        _after(
            "Look for str(value), whatever the value holds.", "Emma, ['Dune']", [["Dune"]], [["Emma"], {"t": "Emma"}]
        ),
        _after("A value may be part of a word or of a number.", "Emmanuel, 14", ["Emma", 4], ["Z"]),
        _after("The whole value must be there, as one piece.", "Dick and Moby", [], ["Moby Dick", "Dick and Moby II"]),
        _after(
            "Every character of a value stands for itself.", 'C++ "ZOË" 125', ["c++", '"Zoë"'], ["1.5", "Zoe", "125 "]
        ),
        _after("Look only in a message's content.", "a b", [], ["user", "content"]),
    ],
    random_case=_random_case,
    judge=_judge,
    hints=[
        "Go through the messages once, and keep a list of the user's and the tools' texts so far, in lower case.",
        '`message.get("tool_calls") or []` is the calls, and `json.loads` turns the arguments of one into a dict.',
    ],
)
