"""The check of run_agent."""

import copy
from collections.abc import Callable
from random import Random
from typing import Any

from course.agent.envelopes import Json
from course.agent.messages import assistant_message
from grader.engine.exercise import Case, Exercise, require, same
from grader.engine.scripted import Script
from grader.exercises.lesson_08_the_loop.turns import (
    BOOK,
    BROKEN,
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
from grader.exercises.shared.samples import turn

_OPENING = [{"role": "system", "content": "Be brief."}, {"role": "user", "content": "Book Oslo."}]


def _drive_run_agent(
    answer: Callable[..., Any], turns: list[Json], messages: list[Json], max_steps: int | None, patience: int | None
) -> Json:
    ask = Script(turns, "It asked the model again when it should have stopped. Go through the table of reasons.")
    ran: list[Json] = []
    judged: list[list[Json]] = []

    def execute(call: Json) -> Json:
        ran.append(copy.deepcopy(call))
        return outcome(call)

    def give_up(calls: list[Json]) -> bool:
        judged.append(copy.deepcopy(list(calls)))
        return len(judged[-1]) >= (patience or 0)

    limits = [] if max_steps is None else [max_steps] if patience is None else [max_steps, give_up]
    returned = answer(ask, execute, messages, *limits)
    return {"returned": returned, "seen": [arguments[0] for arguments in ask.calls], "ran": ran, "judged": judged}


def _agent_case(
    rule: str,
    turns: list[Json],
    stop: str,
    max_steps: int | None = 5,
    patience: int | None = None,
    messages: list[Json] = _OPENING,
) -> Case:
    """`turns` are exactly those that should be asked for. `give_up` is true from `patience` calls on."""
    limits = f", max_steps={max_steps}" * bool(max_steps) + f", give_up=lambda calls: len(calls) >= {patience}" * (
        patience is not None
    )
    script = [
        f"  {one['text']!r}, calls {[made['name'] for made in one['calls']]}, stop {one['stop']!r}" for one in turns
    ]
    shown = "\n".join([f"run_agent(ask, execute, messages{limits})", "The scripted model's turns:", *script, SCRIPTED])
    given = {"turns": turns, "messages": messages, "max_steps": max_steps, "patience": patience}
    return Case(rule, given, stop, shown=shown)


def _random_agent(rng: Random) -> Case:
    turns = [random_turn(rng, 1, ["", "", "done"]) for _ in range(rng.randint(1, 4))]
    rule, stop = "Any episode.", rng.choice(["done", "length", "refusal", "stuck", "max_steps"])
    if stop == "stuck":
        return _agent_case(rule, turns, stop, len(turns) + rng.randint(0, 2), len(runnable(turns)))
    if stop == "max_steps":
        return _agent_case(rule, turns, stop, len(turns))
    last = turn(samples.random_text(rng)) if stop == "done" else random_turn(rng, 0, [stop])
    return _agent_case(rule, [*turns, last], stop, len(turns) + rng.randint(1, 3))


def _require_history(opening: list[Json], turns: list[Json], history: Any, whose: str) -> None:
    due = list(opening)
    for played in turns:
        due.append(assistant_message(played))
        due += [{"role": "tool", "tool_call_id": one["id"], "content": one["content"]} for one in due_results(played)]
    require(
        isinstance(history, list) and all(isinstance(one, dict) for one in history),
        f"{whose} must be a flat list of messages.",
        got=history,
    )
    roles = {"expected": [one["role"] for one in due], "got": [one.get("role") for one in history]}
    order = (
        "the opening messages, then each turn's assistant message followed by one tool message for each of its calls"
    )
    require_same(f"{whose} must hold {order}.", **roles)
    for wanted, given in zip(due, history, strict=True):
        is_result = wanted["role"] == "tool" and wanted["content"] in given["content"]
        made_by = 'assistant_message(turn) or write_results("chat", results)'
        alike = same(wanted, given | {"content": wanted["content"]} if is_result else given)
        require(alike, f"{whose} has a message that differs from what {made_by} gives.", expected=wanted, got=given)
    errors = [one["is_error"] for played in turns for one in due_results(played)]
    marks = [one["content"].startswith("Error: ") for one in history[len(opening) :] if one["role"] == "tool"]
    require(
        marks == errors, 'The model cannot see which calls failed. Use write_results("chat", results).', got=history
    )


def _judge_run_agent(case: Case, got: Any) -> None:
    turns, opening, returned = case.given["turns"], case.given["messages"], got["returned"]
    is_dict = isinstance(returned, dict) and returned.keys() >= {"stop", "text", "messages"}
    require(is_dict, 'Return a dict with "stop", "text" and "messages".', got=returned)
    calls = [made for played in turns for made in played["calls"]]
    so_far = [calls[:count] for count in range(len(calls) + 1)]
    for judged in got["judged"]:
        require(
            judged in so_far, "Give `give_up` all the calls of this run so far, as the turns hold them.", got=judged
        )
    require_same(
        f"It stopped too soon: count the times that it asked the model. {case.rule}",
        expected=len(turns),
        got=len(got["seen"]),
    )
    for step, seen in enumerate(got["seen"]):
        _require_history(opening, turns[:step], seen, "The history that the model is given")
    ran = {"expected": runnable(turns), "got": got["ran"]}
    require_same(f"The wrong calls ran. Leave that decision to `run_turn`. {case.rule}", **ran)
    _require_history(opening, turns, returned["messages"], "The returned history")
    require_same(f'The reason should be "{case.expected}". {case.rule}', expected=case.expected, got=returned["stop"])
    require_same(
        '"text" is the last turn\'s text, whatever the reason for stopping.',
        expected=turns[-1]["text"],
        got=returned["text"],
    )


_SEARCHING, _BOOKING, _REPLY = turn("Searching.", SEARCH), turn("", BOOK), turn("Booked.")
_EARLIER = [*_OPENING, assistant_message(_BOOKING), {"role": "tool", "tool_call_id": "c2", "content": "Full."}]

RUN_AGENT = Exercise(
    name="run_agent",
    cases=[
        _agent_case("A turn with no calls ends the run.", [turn("Hello.")], "done"),
        _agent_case("The model reads each result before its next turn.", [_SEARCHING, _BOOKING, _REPLY], "done"),
        _agent_case("A step is one turn, however many calls it has.", [turn("", SEARCH, BOOK), _REPLY], "done", 2),
        _agent_case("An error result is no reason to stop.", [turn("", REFUSED), turn("", CRASH), _REPLY], "done"),
        _agent_case('Go by the calls, even if the turn says "done".', [turn("", BOOK, stop="done"), _REPLY], "done"),
        _agent_case("An empty reply ends the run too.", [_SEARCHING, turn("")], "done"),
        _agent_case("The last step's calls are run and answered.", [_BOOKING, _SEARCHING], "max_steps", 2),
        _agent_case("The text is the last turn's, even if empty.", [_SEARCHING, _BOOKING], "max_steps", 2),
        _agent_case("Unless told otherwise, the limit is 6.", [_SEARCHING] * 6, "max_steps", None),
        _agent_case("A cut-off call is answered, and never runs.", [turn("I will", BOOK, stop="length")], "length"),
        _agent_case("A cut-off reply is not a finished one.", [_SEARCHING, turn("It is", stop="length")], "length", 2),
        _agent_case("A refusal ends the run.", [turn("No.", stop="refusal")], "refusal"),
        _agent_case("Any other stop ends the run.", [turn("", BOOK, stop="incomplete")], "incomplete"),
        _agent_case("`give_up` sees all the calls so far.", [_BOOKING, _SEARCHING], "stuck", patience=2),
        _agent_case('"stuck" comes before "max_steps".', [_SEARCHING], "stuck", 1, patience=1),
        _agent_case('"done" comes before "stuck".', [_REPLY], "done", patience=0),
        _agent_case('"length" comes before "stuck".', [turn("", BOOK, stop="length")], "length", patience=1),
        _agent_case("Earlier runs' steps and calls do not count.", [_SEARCHING, _REPLY], "done", 2, 2, _EARLIER),
        _agent_case(
            'Go by the calls: a turn that says "calls" and has none is done.', [turn("Hi.", stop="calls")], "done"
        ),
        _agent_case("Calls whose ids are empty or repeat are each answered.", [turn("", *NO_IDS), _REPLY], "done"),
        _agent_case("An unreadable call is answered like any other.", [turn("", *BROKEN), _REPLY], "done"),
        _agent_case("A stop that you have never heard of ends the run.", [turn("", BOOK, stop="paused")], "paused"),
        _agent_case("The limit is the one that you are given.", [_SEARCHING] * 9, "max_steps", 9),
        _agent_case("`give_up` sees repeated calls too.", [_BOOKING] * 3, "stuck", patience=3),
        _agent_case("`give_up` sees failed calls too.", [turn("", REFUSED, CRASH)], "stuck", patience=2),
        _agent_case("The text is the last turn's, just as it is.", [turn(" Hello.\n")], "done", 1),
    ],
    random_case=_random_agent,
    drive=_drive_run_agent,
    judge=_judge_run_agent,
    uses=["run_turn", "write_results"],
    unchanged=["messages"],
    hints=[
        "Start with `history = list(messages)` and `calls = []`, then `for _ in range(max_steps):`.",
        "`write_results` returns a list, so add it with `+=`. `assistant_message` returns one message: `append` it.",
        'Update the history first. Then test the first three reasons in order, and return "max_steps" after the loop.',
    ],
)
