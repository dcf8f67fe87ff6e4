"""Calls, results and turns for cases to be made of, and the comparisons that several judges need."""

from random import Random
from typing import Any

from course.agent.envelopes import Json
from course.worlds.flights.airline import CITIES, DAYS
from grader.engine.exercise import require, same

OWN_WORDS = "(your own words)"


def call(call_id: str, name: str, **arguments: Any) -> Json:
    return {"id": call_id, "name": name, "arguments": arguments}


def unreadable(call_id: str, name: str, error: str = OWN_WORDS) -> Json:
    return {"id": call_id, "name": name, "arguments": None, "error": error}


def result(call_id: str, content: str, is_error: bool = False) -> Json:
    return {"id": call_id, "content": content, "is_error": is_error}


def turn(text: str, *calls: Json, stop: str = "") -> Json:
    return {"text": text, "calls": list(calls), "stop": stop or ("calls" if calls else "done")}


def random_id(rng: Random) -> str:
    return f"call_{rng.randrange(16**6):06x}"


def random_call(rng: Random, call_id: str = "") -> Json:
    choices: list[tuple[str, Json]] = [
        ("search_flights", {"destination": rng.choice(CITIES), "date": rng.choice(DAYS)}),
        ("book_flight", {"flight": f"ZX{rng.randint(10, 99)}"}),
        ("cancel_booking", {"booking": f"K{rng.randint(2, 9)}Q{rng.randint(2, 9)}"}),
        ("list_bookings", {}),
    ]
    name, arguments = rng.choice(choices)
    return call(call_id or random_id(rng), name, **arguments)


def random_text(rng: Random) -> str:
    return rng.choice(["One moment.", "Olá, Dara Núñez!", "It costs < 200.", "Let me look."]) + f" #{rng.randrange(99)}"


def is_words(value: object) -> bool:
    return isinstance(value, str) and bool(value.strip())


def require_calls(expected: list[Json], got: Any, rule: str) -> None:
    """The same calls in the same order, whatever the wording of their errors."""
    require(isinstance(got, list | tuple), "The calls must be a list.")
    require(len(got) == len(expected), f"The number of calls should be {len(expected)}, not {len(got)}. {rule}")
    for due, made in zip(expected, got, strict=True):
        is_call = isinstance(made, dict) and made.keys() >= {"id", "name", "arguments"}
        require(is_call, 'A call is a dict with "id", "name" and "arguments".')
        require(made["id"] == due["id"], f"The id should be {due['id']!r}. {rule}")
        if due["arguments"] is None:
            require(made["arguments"] is None, f'This call cannot be read, so its "arguments" is None. {rule}')
            require(is_words(made.get("error")), 'A call that cannot be read needs an "error": a string that says why.')
            made = made | {"error": due["error"]}
        else:
            require(made["arguments"] is not None, f"This call can be read. {rule}")
            require(not isinstance(made["arguments"], str), "The arguments are still JSON text. Decode them.")
            require("error" not in made, 'A call that can be read has no "error" key.')
        require(same(due, made), rule)


def require_result(got: Any, call_id: str) -> None:
    is_result = isinstance(got, dict) and got.keys() == {"id", "content", "is_error"}
    require(is_result, 'A result is a dict with "id", "content" and "is_error".', got=got)
    require(got["id"] == call_id, f"The result must go under its call's id, {call_id!r}.", got=got)
    require(isinstance(got["content"], str), "A result's content must be a string.", got=got)
