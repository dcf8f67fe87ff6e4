"""Lesson 23's views: one group and the step that it causes, and the reward as it rises."""

import itertools
import time
from collections.abc import Iterable, Sequence
from statistics import fmean
from typing import Any

import ipywidgets
from IPython.display import display

from course.training.policy import Policy
from course.training.reward import Group, Score, Step, train_by_reward
from course.views import parts

_GROUP_SIZE = 8
_LEARNING_RATE = 0.001  # Small, so that a reply takes several clicks to win.
_STEPS_BETWEEN_DRAWINGS = 5


def group_view(answers: Any, policy: Policy, messages: Sequence[str], score: Score) -> Any:
    """Trains a copy of `policy` on one message at a time. `answers` has what `train_by_reward` needs."""
    message = ipywidgets.Dropdown(options=list(messages), description="message", layout={"width": "95%"})
    learner, seeds = policy.copy(), itertools.count()
    groups: list[Group] = []

    def step() -> None:
        settings: dict[str, Any] = {"group_size": _GROUP_SIZE, "learning_rate": _LEARNING_RATE, "seed": next(seeds)}
        [taken] = train_by_reward(answers, learner, [message.value], score, steps=1, **settings)
        groups.extend(taken.groups)

    def start_again() -> None:
        nonlocal learner
        learner = policy.copy()
        groups.clear()

    def draw() -> parts.Html:
        [now] = learner.probabilities([message.value])
        title = parts.heading(f"Steps so far: {len(groups)}")
        if groups and groups[-1].message == message.value:
            return parts.join(title, _group(groups[-1], now))
        return parts.join(title, parts.table([{"reply": it, "probability": _share(now[it])} for it in now]))

    screen = parts.Screen(draw)
    screen.follow(message)
    screen.refresh(step)
    buttons = parts.row([screen.button("Sample and step", step), screen.button("Start again", start_again)])
    return ipywidgets.VBox([message, buttons, screen.widget])


def watch_reward(training: Iterable[Step], steps: int) -> None:
    """Runs a training, with a progress bar, the curve of its reward, and what the model is inclined to reply."""
    progress, picture = parts.Screen(str), parts.Screen(str)
    display(ipywidgets.VBox([progress.widget, picture.widget]))
    taken: list[Step] = []
    began = time.monotonic()
    for done, step in enumerate(training, 1):
        taken.append(step)
        label = f"step {done} of {steps}, reward {step.reward:.2f}, {time.monotonic() - began:.0f} seconds"
        progress.show(parts.bar(done / steps, label))
        if done % _STEPS_BETWEEN_DRAWINGS == 0 or done == steps:
            picture.show(parts.columns(_reward_curve(taken, steps), _inclinations(taken[-_STEPS_BETWEEN_DRAWINGS:])))


def _group(group: Group, after: dict[str, float]) -> parts.Html:
    scored = dict(zip(group.samples, zip(group.rewards, group.advantages, strict=True), strict=True))
    rows = [
        {
            "reply": reply,
            "samples": group.samples.count(reply),
            "reward": f"{scored[reply][0]:g}" if reply in scored else "",
            "advantage": parts.unbroken(f"{scored[reply][1]:+.2f}") if reply in scored else "",
            "before": _share(before, "quiet"),
            "after": _share(after[reply]),
        }
        for reply, before in group.probabilities.items()
    ]
    if len(set(group.rewards)) == 1:
        why = f"All {len(group.samples)} samples earned {group.rewards[0]:g}. None is better, so nothing is learned."
        return parts.join(parts.table(rows), parts.point(why))
    best = max(scored, key=scored.__getitem__)
    moved = f"from {parts.percent(group.probabilities[best])} to {parts.percent(after[best])}"
    table = parts.table(rows, marked={list(after).index(best): "good"})
    return parts.join(table, parts.point(f'"{best}" did better than its group, and went {moved}.'))


def _share(share: float, tone: parts.Tone = "info") -> parts.Html:
    return parts.bar(share, parts.percent(share), tone)


def _reward_curve(taken: Sequence[Step], steps: int) -> parts.Html:
    rewards, figure = [step.reward for step in taken], parts.new_figure(4, 2.4)
    axes = figure.subplots()
    axes.plot(range(1, len(rewards) + 1), rewards, color=parts.COLOURS["info"], marker=".")
    axes.set(xlabel="step", ylabel="mean reward", xlim=(0, steps + 1))
    axes.set_ylim(min(0, *rewards) - 0.05, max(1, *rewards) + 0.05)
    axes.locator_params("x", integer=True)
    return parts.chart(figure, f"The mean reward has gone from {rewards[0]:.2f} to {rewards[-1]:.2f}.")


def _inclinations(latest: Sequence[Step]) -> parts.Html:
    rows = [group.probabilities for step in latest for group in step.groups]
    return parts.table([{"reply": it, "its share lately": _share(fmean(row[it] for row in rows))} for it in rows[0]])
