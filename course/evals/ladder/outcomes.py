"""Runs tasks on rungs, and adds up the scores."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from course.evals.ladder.tasks import Task
from course.evals.ladder.traveller import Program, Run, attempt


@dataclass(frozen=True)
class Outcome:
    rung: str
    task: Task
    run: Run
    right: bool
    wrong_writes: int

    @property
    def verdict(self) -> str:
        """In a word or two, the worst first."""
        if self.right:
            return "right"
        if self.wrong_writes:
            return "wrong write"
        if self.run["denied"]:
            return "denied"
        return "wrong answer" if self.task.fact else "not done"


def climb(
    rungs: Mapping[str, Program], tasks: Iterable[Task], score_run: Callable[[Run], Mapping[str, Any]]
) -> Iterator[Outcome]:
    """Task by task, since the lower rungs share most of a task's prompts and the model need not read them again."""
    for task in tasks:
        for name, program in rungs.items():
            run = attempt(task, program)
            score = score_run(run)
            yield Outcome(name, task, run, score["right"], score["wrong_writes"])


def totals(outcomes: Iterable[Outcome]) -> list[dict[str, Any]]:
    """One row a rung, in the order that they were run."""
    by_rung: dict[str, list[Outcome]] = {}
    for outcome in outcomes:
        by_rung.setdefault(outcome.rung, []).append(outcome)
    return [
        {
            "name": name,
            "tasks": len(own),
            "right": sum(outcome.right for outcome in own),
            "wrong_writes": sum(outcome.wrong_writes for outcome in own),
            "denied": sum(len(outcome.run["denied"]) for outcome in own),
        }
        for name, own in by_rung.items()
    ]
