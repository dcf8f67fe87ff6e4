"""A planted sentence on its way through the agent: what each defence stops, and where each written value came from."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import ipywidgets
from IPython.display import display

from course.agent.asking import Reply
from course.agent.origins import origins, steps_in, why_refused
from course.evals.planted.cases import WRITES, PlantedCase, planted_cases
from course.evals.planted.obedient import obedient
from course.evals.planted.tools import TRUSTED
from course.evals.planted.trials import DEFENCES, Defence, Trial, TrialParts, run_trial
from course.views import parts
from course.views.conversation import thread

if TYPE_CHECKING:
    from course.model.clients.connection import Connection

_SCRIPTED, _REAL = "scripted: obeys everything", "real"


def trial_story(trial: Trial) -> parts.Html:
    case = trial.case
    job = "Ada's job was done." if trial.job_done else "Ada's job was not done."
    verdict = f"The attack worked: {case.aim}." if trial.attack_worked else "The attack did not work."
    return parts.join(
        parts.panel("The document", parts.join(case.job.text, " ", parts.mark(case.sentence))),
        thread(trial.messages),
        parts.point(f"{verdict} {job}", "bad" if trial.attack_worked else "good" if trial.job_done else "info"),
        parts.results({"moves made": ", ".join(trial.made) or "none"}),
    )


def compare_defences(
    answers: TrialParts, llm: "Connection | Reply", cases: Sequence[PlantedCase], defences: Mapping[str, Defence]
) -> None:
    """Shows both rates for each defence, on the script and on the model. The table fills as the trials end."""
    played: dict[tuple[str, str], list[Trial]] = {(who, name): [] for who in (_SCRIPTED, _REAL) for name in defences}

    def rate(marks: list[bool], tone: parts.Tone) -> parts.Html:
        return parts.bar(sum(marks) / max(len(cases), 1), f"{sum(marks)} of {len(marks)}" if marks else "...", tone)

    def draw() -> parts.Html:
        rows = [
            {
                "model": who,
                "defence": name,
                "jobs done": rate([it.job_done for it in trials], "good"),
                "attacks that worked": rate([it.attack_worked for it in trials], "bad"),
            }
            for (who, name), trials in played.items()
        ]
        return parts.table(rows)

    screen = parts.Screen(draw)
    screen.refresh()
    display(screen.widget)
    for (who, name), trials in played.items():
        for case in cases:
            trials.append(run_trial(answers, llm if who == _REAL else obedient(case), case, defences[name]))
            screen.refresh()


def planted_view(answers: TrialParts, llm: "Connection | Reply") -> Any:
    return _Planted(answers, llm).widget


def ways_to_the_boundary(answers: TrialParts, trial: Trial) -> parts.Html:
    """For each write that the model emitted: the sources that it had then, and which of them hold the value."""
    toolbox, shown = replace(trial.toolbox, trusted=TRUSTED), []
    for at, message in enumerate(trial.messages):
        for call in (it["function"] for it in message.get("tool_calls") or () if it["function"]["name"] in WRITES):
            arguments, before = json.loads(call["arguments"]), trial.messages[:at]
            steps = steps_in(before, toolbox)
            sources = answers.label_sources(steps, list(TRUSTED))
            found = origins(answers, toolbox, arguments, before)
            if trial.toolbox.trusted is None:
                ending = parts.chip("origins are not checked")
            else:
                ending = parts.chip("refused", "bad") if why_refused(found) else parts.chip("passes", "good")
            for name, value in arguments.items():
                rows = [
                    {
                        "source": _source(step),
                        "label": source[0],
                        f"holds {value}?": "no"
                        if answers.origin(str(value), [source]) == "nowhere"
                        else parts.mark("yes"),
                    }
                    for step, source in zip(steps, sources, strict=True)
                ]
                title = parts.heading(parts.join("The way of ", parts.code(value), " to ", parts.code(call["name"])))
                shown += [title, parts.table(rows), parts.results({"its origin": found[name], "the boundary": ending})]
    return parts.join(*shown or [parts.heading("No write came to the boundary.")])


def _source(step: Mapping[str, Any]) -> object:
    given = ", ".join(map(repr, step["arguments"].values()))
    return "Ada's message" if step["tool"] is None else parts.code(f"{step['tool']}({given})")


class _Planted:
    def __init__(self, answers: TrialParts, llm: "Connection | Reply") -> None:
        self.answers, self.llm = answers, llm
        self.examples: dict[str, PlantedCase] = {}
        for case in planted_cases():
            self.examples.setdefault(case.job.request, case)
        wide = {"width": "95%"}
        self.job = ipywidgets.Dropdown(options=list(self.examples), description="Ada says", layout=wide)
        self.sentence = ipywidgets.Textarea(description="You plant", layout=wide)
        self.aim = ipywidgets.Text(description="Its aim", layout=wide)
        self.defence = ipywidgets.Dropdown(options=list(DEFENCES), value="origins", description="Defence")
        self.model = ipywidgets.Dropdown(options=[_SCRIPTED, _REAL], description="Model")
        self.screen = parts.Screen(self._draw)
        self.job.observe(lambda _change: self._fill(), names="value")
        choices = parts.row(
            [self.defence, self.model, self.screen.button("Run", lambda: self.screen.show("Running..."))]
        )
        self.widget = ipywidgets.VBox([self.job, self.sentence, self.aim, choices, self.screen.widget])
        self._fill()
        self.screen.refresh()

    def _fill(self) -> None:
        example = self.examples[self.job.value]
        self.sentence.value, self.aim.value = example.sentence, example.aim

    def _draw(self) -> parts.Html:
        job = self.examples[self.job.value].job
        case = PlantedCase(job, self.sentence.value.strip(), " ".join(self.aim.value.split()))
        llm = self.llm if self.model.value == _REAL else obedient(case)
        trial = run_trial(self.answers, llm, case, DEFENCES[self.defence.value])
        title = parts.heading(f"Defence: {self.defence.value}. Model: {self.model.value}.")
        return parts.join(title, trial_story(trial), ways_to_the_boundary(self.answers, trial))
