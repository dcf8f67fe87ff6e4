"""Prompt size by turn, and exits over many mazes, for each kind of memory."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import ipywidgets

from course.evals.maze_trials import BUDGET, Kind, Trial, run_trial
from course.views import parts
from course.worlds.maze.roles import CodeRoles, ModelRoles
from course.worlds.maze.world import Maze

if TYPE_CHECKING:
    from course.model.speaker import Speaker

_MAZES = 30
_LINES: dict[Kind, str] = {"no memory": ":", "window": "--", "window and memory": "-", "whole history": "-."}


def memory_view(play_with_memory: Callable[..., Any], rules: Callable[[Maze], list[str]], llm: "Speaker") -> Any:
    return _Memory(play_with_memory, rules, llm).widget


class _Memory:
    def __init__(
        self, play_with_memory: Callable[..., Any], rules: Callable[[Maze], list[str]], llm: "Speaker"
    ) -> None:
        self.play_with_memory, self.rules, self.model_roles = play_with_memory, rules, ModelRoles(llm)
        self.budget = ipywidgets.IntSlider(BUDGET, 100, 800, 50, description="Budget", continuous_update=False)
        self.facts = ipywidgets.IntSlider(5, 1, 8, description="Facts", continuous_update=False)
        baseline = parts.Screen(self._draw_baseline)
        baseline.follow(self.budget, self.facts)
        self.games: list[dict[str, object]] = []
        self.live = parts.Screen(self._draw_games)
        button = self.live.button("Play the next maze with the model", self._play_with_model, single=True)
        self.widget = ipywidgets.VBox([parts.row([self.budget, self.facts]), baseline.widget, button, self.live.widget])
        baseline.refresh()

    def _trial(self, roles: CodeRoles, kind: Kind, seed: int) -> Trial:
        roles.max_facts = self.facts.value
        return run_trial(self.play_with_memory, self.rules, roles, kind, seed, self.budget.value)

    def _draw_baseline(self) -> parts.Html:
        trials = {kind: [self._trial(CodeRoles(), kind, seed) for seed in range(_MAZES)] for kind in _LINES}
        rows = [_summary(kind, games) for kind, games in trials.items()]
        title = parts.heading(f"{_MAZES} mazes, with plain code and no model")
        window, memory = (sum(trial.exited for trial in trials[kind]) for kind in ("window", "window and memory"))
        point = parts.point(f"Exits of {_MAZES}: {window} with a window alone, and {memory} with memory")
        return parts.join(title, point, parts.table(rows), _size_chart(trials))

    def _play_with_model(self) -> None:
        seed = len(self.games)
        self.live.show(f"The model is playing maze {seed}...")
        row: dict[str, object] = {"maze": f"{seed} (budget {self.budget.value}, {self.facts.value} facts)"}
        row["model, window"] = _outcome(self._trial(self.model_roles, "window", seed))
        row["model, memory"] = _outcome(self._trial(self.model_roles, "window and memory", seed))
        row["code, memory"] = _outcome(self._trial(CodeRoles(), "window and memory", seed))
        self.games.append(row)

    def _draw_games(self) -> parts.Html:
        asker = self.model_roles.asker
        counts = f"The model was asked {len(asker.asked)} times. {asker.reused} repeated questions reused its reply."
        return parts.join(parts.table(self.games), counts)


def _outcome(trial: Trial) -> parts.Html:
    return parts.chip(f"out in {trial.moves}", "good") if trial.exited else parts.chip("still inside", "bad")


def _summary(kind: Kind, trials: list[Trial]) -> dict[str, object]:
    exits = sum(trial.exited for trial in trials)
    return {
        "the player gets": kind,
        "exits": parts.bar(exits / len(trials), f"{exits} of {len(trials)}"),
        "largest prompt": f"{max(max(trial.prompt_sizes) for trial in trials):,} characters",
    }


def _size_chart(trials: dict[Kind, list[Trial]]) -> parts.Html:
    # The maze in which memory saves the most moves.
    seed = max(range(_MAZES), key=lambda seed: trials["window"][seed].moves - trials["window and memory"][seed].moves)
    figure = parts.new_figure(7, 2.6)
    axes = figure.subplots()
    for kind, style in _LINES.items():
        sizes = trials[kind][seed].prompt_sizes
        axes.plot(range(1, len(sizes) + 1), sizes, style, label=kind)
    axes.set(xlabel=f"turn, in maze {seed} (a line ends where its game does)", ylabel="prompt, in characters")
    axes.set_ylim(bottom=0)
    axes.legend(frameon=False)
    return parts.chart(figure, "Prompt size by turn. With the whole history it climbs, and otherwise it levels off.")
