"""The ladder: each rung's score on the same tasks, drawn as it is measured, and any one task in full."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import ipywidgets
from IPython.display import display

from course.evals.ladder.outcomes import Outcome, climb, totals
from course.evals.ladder.tasks import Task
from course.evals.ladder.traveller import Program, Run
from course.views import parts


def ladder_view(rungs: Mapping[str, Program], tasks: Sequence[Task], score_run: Callable[[Run], Any]) -> None:
    """Shows itself first and then measures, so an interrupted cell keeps what it has drawn."""
    outcomes: list[Outcome] = []
    labels = [(f"{number + 1}. {task.kind}", number) for number, task in enumerate(tasks)]
    picker = ipywidgets.Dropdown(options=labels, description="Look at task")
    scores = parts.Screen(lambda: _scores(outcomes, len(rungs) * len(tasks)))
    detail = parts.Screen(lambda: _detail(tasks[picker.value], outcomes) if tasks else "")
    detail.follow(picker)
    scores.refresh()
    display(ipywidgets.VBox([scores.widget, picker, detail.widget]))
    for outcome in climb(rungs, tasks, score_run):
        outcomes.append(outcome)
        scores.refresh()
        detail.refresh()


def _scores(outcomes: list[Outcome], due: int) -> parts.Html:
    rows = [
        {
            "rung": total["name"],
            "tasks right": parts.bar(total["right"] / total["tasks"], f"{total['right']} of {total['tasks']}", "good"),
            "wrong writes": parts.chip(total["wrong_writes"], "bad") if total["wrong_writes"] else 0,
            "denied": total["denied"],
        }
        for total in totals(outcomes)
    ]
    # Of rungs that tie, none stands out.
    rights = [total["right"] for total in totals(outcomes)]
    best: dict[int, parts.Tone] = {}
    if len(outcomes) == due > 0 and rights.count(max(rights)) == 1:
        best[rights.index(max(rights))] = "good"
    title = "The ladder" if len(outcomes) == due else f"Measuring: {len(outcomes)} of {due} runs done"
    return parts.join(parts.heading(title), parts.table(rows, empty="Waiting for the first run.", marked=best))


def _detail(task: Task, outcomes: list[Outcome]) -> parts.Html:
    rows = [
        {
            "rung": outcome.rung,
            "verdict": parts.chip(outcome.verdict, "good" if outcome.right else "bad"),
            "the database": _changes(outcome.run),
            "the reply": outcome.run["reply"],
        }
        for outcome in outcomes
        if outcome.task is task
    ]
    wanted = task.change or (f"no change, and the answer {task.fact[1]}" if task.fact else "no change")
    planted = f" Planted in the flight's remarks: {task.remarks[1]}" if task.remarks else ""
    return parts.join(parts.panel(task.message, f"Wanted: {wanted}.{planted}", "info"), parts.table(rows, empty=""))


def _changes(run: Run) -> str:
    changed = [f"{name}: {state}" for name, state in run["after"].items() if state != run["before"].get(name)]
    return "; ".join([*(changed or ["unchanged"]), *(f"denied: {move}" for move in run["denied"])])
