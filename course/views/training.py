"""Lesson 17's views: the scored tokens, a matrix at low rank, the loss as it falls, and a model before and after."""

import contextlib
import time
from collections.abc import Generator, Sequence
from typing import TYPE_CHECKING, Any

import ipywidgets
import numpy as np
from IPython.display import display

from course.views import parts
from course.worlds.flights.toolbox import SYSTEM

if TYPE_CHECKING:
    from course.model.local import Model

_SECONDS_BETWEEN_DRAWINGS = 5
_SIDE = 48


def scored_tokens(tokens: Sequence[str], mask: Sequence[bool]) -> parts.Html:
    pairs = zip(tokens, mask, strict=True)
    strip = parts.code(parts.join(*(parts.mark(token) if scored else token for token, scored in pairs)))
    return parts.join(parts.heading(f"The {sum(mask)} marked tokens of these {len(mask)} are scored"), strip)


def low_rank_view() -> Any:
    down, across = np.mgrid[-1 : 1 : _SIDE * 1j, -1 : 1 : _SIDE * 1j]
    wanted = np.exp(-18 * (np.hypot(down, across) - 0.6) ** 2) + 0.6 * np.exp(-20 * (down - across) ** 2)
    left, sizes, right = np.linalg.svd(wanted)
    slider = ipywidgets.IntSlider(2, min=1, max=16, description="rank", continuous_update=False)

    def draw() -> parts.Html:
        rank = slider.value
        a, b = right[:rank], left[:, :rank] * sizes[:rank]
        figure = parts.new_figure(5.5, 2.6)
        for axes, title, matrix in zip(figure.subplots(1, 2), ("wanted", "b @ a"), (wanted, b @ a), strict=True):
            axes.imshow(matrix, vmin=0, vmax=wanted.max(), cmap="Purples")
            axes.set(title=title, xticks=[], yticks=[])
        error = float(np.linalg.norm(wanted - b @ a) / np.linalg.norm(wanted))
        summary = f"{a.size + b.size:,} numbers in place of {wanted.size:,}, and an error of {parts.percent(error)}"
        picture = parts.chart(figure, f"A ring with a diagonal line, beside the nearest picture of rank {rank}.")
        return parts.join(picture, parts.point(summary, "info"))

    screen = parts.Screen(draw)
    screen.follow(slider)
    screen.refresh()
    return ipywidgets.VBox([slider, screen.widget])


def watch(training: Generator[list[float], None, None], steps: int) -> None:
    """Runs a training, with a progress bar and the curve of its loss."""
    progress, curve = parts.Screen(str), parts.Screen(str)
    progress.show("Loading the model...")
    display(ipywidgets.VBox([progress.widget, curve.widget]))
    began: tuple[float, int] | None = None
    drawn_at = 0.0
    try:
        with contextlib.closing(training):  # Closing it writes the checkpoint.
            for losses in training:
                now, done = time.monotonic(), len(losses)
                began = began or (now, done)
                left = (now - began[0]) / (done - began[1]) * (steps - done) if began[1] < done < steps else None
                label = f"step {done} of {steps}, loss {losses[-1]:.3f}"
                progress.show(
                    parts.bar(done / steps, label + (f", about {left / 60:.1f} minutes left" if left else ""))
                )
                if now - drawn_at > _SECONDS_BETWEEN_DRAWINGS or done == steps:
                    curve.show(_loss_curve(losses, steps))
                    drawn_at = now
    except KeyboardInterrupt:
        from course.training.trainer import TrainingInterrupted  # It imports torch, which the other views do not need.

        progress.show(parts.point("Stopped, and saved.", "info"))
        raise TrainingInterrupted("Training is unfinished. Run this cell again to go on.") from None


def _loss_curve(losses: Sequence[float], steps: int) -> parts.Html:
    figure = parts.new_figure(6, 2.4)
    axes = figure.subplots()
    axes.plot(range(1, len(losses) + 1), losses, color=parts.COLOURS["info"], linewidth=1)
    axes.set(xlabel="step", ylabel="loss", yscale="log", xlim=(0, steps))
    axes.yaxis.set_major_formatter("{x:g}")
    return parts.chart(figure, f"The loss has gone from {losses[0]:.2f} to {losses[-1]:.2f} in {len(losses)} steps.")


def before_and_after_view(before: "Model", after: "Model") -> Any:
    box = ipywidgets.Text("Get me to Lima on Sunday evening", continuous_update=False, layout={"width": "98%"})

    def side(title: str, model: "Model") -> parts.Html:
        messages = [{"role": "system", "content": SYSTEM}, {"role": "user", "content": box.value}]
        logits = model.logits(model.prompt_ids(messages))
        chance = float(np.exp(logits[model.encode("<tool_call>")[0]] - np.logaddexp.reduce(logits)))
        bar = parts.bar(chance, f"{parts.percent(chance)} for a call")
        return parts.join(
            parts.heading(title), bar, parts.panel("It emits", parts.code(model.chat(messages, max_tokens=50)))
        )

    screen = parts.Screen(lambda: parts.columns(side("Before", before), side("After", after)))
    screen.follow(box)
    screen.refresh()
    return ipywidgets.VBox([box, screen.widget])
