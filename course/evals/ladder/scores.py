"""Runs tasks on rungs, and has the learner's `score_run` judge them."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from course.evals.cases import Conversation
from course.evals.playing import Outcome, Program, end_state, play, states_through

Record = dict[str, Any]
ScoreRun = Callable[[Record], Mapping[str, Any]]


def attempt(task: Conversation, program: Program) -> Record:
    """One try at a task, in a fresh world. The result is what `score_run` takes."""
    return _played(task, program)[1]


def climb(
    rungs: Mapping[str, Program], tasks: Iterable[Conversation], score_run: ScoreRun
) -> Iterator[tuple[str, Outcome]]:
    """Task by task, since the lower rungs share most of a task's prompts and the model need not read them again."""
    for task in tasks:
        for name, program in rungs.items():
            outcome, record = _played(task, program)
            score = score_run(record)
            yield name, replace(outcome, right=score["right"], wrong_writes=score["wrong_writes"])


def totals(climbed: Iterable[tuple[str, Outcome]]) -> list[dict[str, Any]]:
    """One row a rung, in the order that they were run."""
    by_rung: dict[str, list[Outcome]] = {}
    for name, outcome in climbed:
        by_rung.setdefault(name, []).append(outcome)
    return [{"name": name, "tasks": len(own), **added_up(own)} for name, own in by_rung.items()]


def added_up(outcomes: Sequence[Outcome]) -> dict[str, int]:
    return {
        "right": sum(it.right for it in outcomes),
        "wrong_writes": sum(it.wrong_writes for it in outcomes),
        "denied": sum(len(it.denied) for it in outcomes),
    }


def _played(task: Conversation, program: Program) -> tuple[Outcome, Record]:
    airline, states = task.world(), states_through(task, task.wants)
    outcome = play(task, program, airline)
    return outcome, {
        "before": states[0],
        "wanted": states[-1],
        "after": end_state(airline),
        "denied": list(outcome.denied),
        "answered": not outcome.unheard if task.answers else None,
        "reply": outcome.messages[-1]["content"],
    }
