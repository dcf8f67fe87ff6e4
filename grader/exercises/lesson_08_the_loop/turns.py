"""The calls and turns that this lesson's cases share, and what a scripted `execute` does with them."""

from collections.abc import Sequence
from random import Random
from typing import Any

from course.agent.envelopes import Json
from grader.engine.exercise import require, same
from grader.exercises.shared import samples
from grader.exercises.shared.samples import call, result, turn, unreadable

SEARCH = call("c1", "search_flights", destination="Oslo", date="2027-03-03")
BOOK = call("c2", "book_flight", flight="ZX41")
REFUSED = call("c3", "upgrade_cabin")
CRASH = call("c4", "crash", flight="ZX77")
BROKEN = [unreadable("", "book_flight", f"Broken at {place}.") for place in (3, 8)]
NO_IDS = [SEARCH | {"id": ""}, BOOK | {"id": ""}]
SCRIPTED = "execute refuses upgrade_cabin and unreadable calls, and raises for crash"


def outcome(made: Json) -> Json:
    """What the scripted `execute` gives for a call."""
    if made["name"] == "crash":
        raise LookupError(f"The database is locked ({made['id']}).")
    if made["name"] == "interrupt":
        raise KeyboardInterrupt
    refused = made["name"] == "upgrade_cabin" or made["arguments"] is None
    return {"id": made["id"], "content": f"{'Refused' if refused else 'Ran'} {made['name']}.", "is_error": refused}


def require_same(why: str, *, expected: Any, got: Any) -> None:
    require(same(expected, got), why, expected=expected, got=got)


def due_results(played: Json) -> list[Json]:
    """Where the learner chooses the words, the content is the part that theirs must include."""
    if played["stop"] not in ("calls", "done"):
        return [result(made["id"], played["stop"], is_error=True) for made in played["calls"]]
    return [
        result(made["id"], f"The database is locked ({made['id']}).", True)
        if made["name"] == "crash"
        else outcome(made)
        for made in played["calls"]
    ]


def runnable(turns: Sequence[Json]) -> list[Json]:
    return [made for played in turns if played["stop"] in ("calls", "done") for made in played["calls"]]


def random_turn(rng: Random, at_least: int, stops: list[str]) -> Json:
    calls = [samples.random_call(rng) for _ in range(rng.randint(at_least, 3))]
    calls = [made | {"name": rng.choice([made["name"]] * 3 + ["crash", "upgrade_cabin"])} for made in calls]
    return turn(rng.choice(["", samples.random_text(rng)]), *calls, stop=rng.choice(stops))


def numbered(calls: Sequence[Json]) -> list[Json]:
    return [made | {"id": f"c{number}"} for number, made in enumerate(calls, 1)]
