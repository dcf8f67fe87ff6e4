"""The check of run_turn."""

import copy
from collections.abc import Callable
from typing import Any

from course.agent.envelopes import Json
from grader.engine.exercise import Case, Exercise, require
from grader.exercises.lesson_08_the_loop.turns import (
    BOOK,
    CRASH,
    NO_IDS,
    REFUSED,
    SCRIPTED,
    SEARCH,
    due_results,
    outcome,
    random_turn,
    require_same,
    runnable,
)
from grader.exercises.shared import samples
from grader.exercises.shared.samples import call, turn, unreadable


def _drive_run_turn(answer: Callable[..., Any], turn: Json) -> Json:
    ran: list[Json] = []

    def execute(call: Json) -> Json:
        ran.append(copy.deepcopy(call))
        return outcome(call)

    try:
        return {"results": answer(turn, execute), "ran": ran}
    except KeyboardInterrupt:
        return {"interrupted": True}


def _turn_case(rule: str, played: Json) -> Case:
    return Case(rule, {"turn": played}, shown=f"run_turn({played}, execute)\n{SCRIPTED}")


def _judge_run_turn(case: Case, got: Any) -> None:
    played = case.given["turn"]
    if any(made["name"] == "interrupt" for made in played["calls"]):
        require(
            "interrupted" in got, "It swallowed a KeyboardInterrupt. Write `except Exception`, not a bare `except`."
        )
        return
    due, results = due_results(played), got["results"]
    ran = {"expected": runnable([played]), "got": got["ran"]}
    require(ran["expected"] or not got["ran"], f'A call ran, though the turn ended with "{played["stop"]}".', **ran)
    require_same(f"Pass every call to `execute` once, in order. {case.rule}", **ran)
    is_whole = isinstance(results, list | tuple) and len(results) == len(due)
    require(is_whole, f"Return a list with one result for every call. {case.rule}", expected=due, got=results)
    for made, wanted, given in zip(played["calls"], due, results, strict=True):
        samples.require_result(given, made["id"])
        if made["name"] != "crash" and ran["expected"]:
            require(given == wanted, "Use the result that `execute` returns, as it is.", expected=wanted, got=given)
        require(given["is_error"] is wanted["is_error"], "A call that raised, or was not run, is an error.", got=given)
        require(wanted["content"] in given["content"], f"The content must include {wanted['content']!r}.", got=given)


RUN_TURN = Exercise(
    name="run_turn",
    cases=[
        _turn_case("One call gets one result.", turn("", SEARCH)),
        _turn_case("Every call is answered, not only the first.", turn("", BOOK, SEARCH)),
        _turn_case("A turn with no calls has no results.", turn("Hello.")),
        _turn_case("A refused call does not stop the others.", turn("", REFUSED, SEARCH)),
        _turn_case("An exception becomes a result, and the other calls still run.", turn("", SEARCH, CRASH, BOOK)),
        _turn_case("An unreadable call goes to `execute` too.", turn("", unreadable("c1", "book_flight", "Broken."))),
        _turn_case('Calls run even if the turn says "done".', turn("Checking.", SEARCH, stop="done")),
        _turn_case("Calls that share an id each run.", turn("", SEARCH, BOOK | {"id": "c1"})),
        _turn_case("The same call twice runs twice.", turn("", SEARCH, SEARCH)),
        *(
            _turn_case(
                "The calls of an unfinished turn are answered, and never run.", turn("", SEARCH, BOOK, stop=stop)
            )
            for stop in ("length", "refusal", "incomplete")
        ),
        _turn_case("The learner presses stop while a tool runs.", turn("", call("c1", "interrupt"))),
        _turn_case("Calls whose ids are empty each run.", turn("", *NO_IDS)),
        _turn_case(
            "Calls that share an id are each answered, run or not.", turn("", *NO_IDS, BOOK, BOOK, stop="length")
        ),
        _turn_case(
            "Calls that share an id each run, whatever happens.", turn("", CRASH, BOOK | {"id": CRASH["id"]}, CRASH)
        ),
        _turn_case("A stop that you have never heard of runs nothing.", turn("", BOOK, stop="paused")),
        *(_turn_case("A turn with no calls has no results.", turn("Hi.", stop=stop)) for stop in ("calls", "length")),
    ],
    random_case=lambda rng: _turn_case("Any turn.", random_turn(rng, 0, ["", "", "done", "length", "refusal"])),
    drive=_drive_run_turn,
    judge=_judge_run_turn,
    unchanged=["turn"],
    hints=[
        'First deal with a `stop` that is neither "calls" nor "done": one error result a call, and no `execute`.',
        "Put the `try` inside the loop, so that one exception costs only one call.",
    ],
)
