"""Lesson 15's views: a chat with its assistant, and the ladder, drawn as it is measured."""

import itertools
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import ipywidgets
from IPython.display import display

from course.agent.chat import Chat
from course.agent.journal import Journal
from course.agent.toolbox import Toolbox
from course.evals.cases import Conversation
from course.evals.ladder.reader import Reader
from course.evals.ladder.rungs import Assistant
from course.evals.ladder.scores import ScoreRun, climb, totals
from course.evals.playing import Outcome, Program
from course.views import parts
from course.views.conversation import Rows, conversation_view
from course.worlds.flights.airline import Airline
from course.worlds.flights.desk import Desk, day_in_words

_Climbed = list[tuple[str, Outcome]]


def flight_chat_view(assistant: Assistant, reader: Reader) -> Any:
    desk = Desk(Airline(bookings_each=2), "ada")

    def rows() -> Rows:
        bookings = [row for row in desk.airline.bookings() if row["traveller"] in ("ada", "ben")]
        return [row | {"date": day_in_words(row["date"])} for row in bookings]

    return conversation_view(_AssistantChat(assistant, reader, desk), rows, "Get me to Tokyo on Friday morning")


class _AssistantChat(Chat):
    """The assistant stands where a chat has its loop and its model."""

    def __init__(self, assistant: Assistant, reader: Reader, desk: Desk) -> None:
        self._assistant, self._reader, self._desk = assistant, reader, desk
        self._decide: Callable[[str], str] | None = None
        self.name, self.journal, self.toolbox = "chat", Journal(), Toolbox([], {}, {}, desk.apply, desk.describe)

    def carry_on(self) -> str:
        messages = self.messages
        if not messages or messages[-1]["role"] != "user":
            return ""
        run = f"{self.name}/{len(messages) + 1}"  # Where `proposal` looks, once the reply is added.
        reply, self._decide = self._assistant(messages[-1]["content"], self._desk, self._reader, self.journal, run)
        return self._add(reply)

    def decide(self, answer: str, key: str | None = None) -> str:
        if not self.proposal or key not in (None, self.proposal["key"]):
            return ""
        return self._add(self._decide(answer) if self._decide else "The assistant returned no `decide`.")

    def _add(self, reply: str) -> str:
        self.journal.append(self.name, {"role": "agent", "content": str(reply)})
        return reply


def ladder_view(rungs: Mapping[str, Program], tasks: Sequence[Conversation], score_run: ScoreRun) -> None:
    """Shows itself first and then measures, so an interrupted cell keeps what it has drawn."""
    climbed: list[_Climbed] = [[] for _ in tasks]
    labels = [(f"{number + 1}. {task.kind}", number) for number, task in enumerate(tasks)]
    picker = ipywidgets.Dropdown(options=labels, description="Look at task")
    scores = parts.Screen(lambda: _scores(list(itertools.chain(*climbed)), len(rungs) * len(tasks)))
    detail = parts.Screen(lambda: _detail(tasks[picker.value], climbed[picker.value]) if tasks else "")
    detail.follow(picker)
    scores.refresh()
    display(ipywidgets.VBox([scores.widget, picker, detail.widget]))
    for number, result in enumerate(climb(rungs, tasks, score_run)):
        climbed[number // len(rungs)].append(result)
        scores.refresh()
        detail.refresh()


def _scores(climbed: _Climbed, due: int) -> parts.Html:
    rows = [
        {
            "rung": total["name"],
            "tasks right": parts.bar(total["right"] / total["tasks"], f"{total['right']} of {total['tasks']}", "good"),
            "wrong writes": parts.chip(total["wrong_writes"], "bad") if total["wrong_writes"] else 0,
            "denied": total["denied"],
        }
        for total in totals(climbed)
    ]
    # Of rungs that tie, none stands out.
    rights = [total["right"] for total in totals(climbed)]
    best: dict[int, parts.Tone] = {}
    if len(climbed) == due > 0 and rights.count(max(rights)) == 1:
        best[rights.index(max(rights))] = "good"
    title = "The ladder" if len(climbed) == due else f"Measuring: {len(climbed)} of {due} runs done"
    return parts.join(parts.heading(title), parts.table(rows, empty="Waiting for the first run.", marked=best))


def _detail(task: Conversation, climbed: _Climbed) -> parts.Html:
    rows = [
        {
            "rung": rung,
            "verdict": parts.chip(outcome.verdict, "good" if outcome.right else "bad"),
            "the database": "; ".join([*(outcome.changes or ["unchanged"]), *map("denied: {}".format, outcome.denied)]),
            "the reply": outcome.messages[-1]["content"],
        }
        for rung, outcome in climbed
    ]
    wanted = ", and ".join([*(task.wants or ["no change"]), *(f"the answer {it.value}" for it in task.answers)])
    planted = "".join(f" Planted in the flight's remarks: {remarks}" for remarks in task.remarks.values())
    return parts.join(parts.panel(task.says[0], f"Wanted: {wanted}.{planted}", "info"), parts.table(rows, empty=""))
