"""A recorded episode, one event at a time: the transcript, the bookings, and where the time went."""

from collections.abc import Callable, Mapping
from typing import Any

import ipywidgets

from course.evals.recorder import Event, Recorder, describe, describe_call
from course.views import parts
from course.views.bookings import bookings_table, describe_change
from course.views.stepping import step_buttons

_TimeSplit = Callable[[list[Event]], Mapping[str, float]]


def episode_view(runs: Mapping[str, Recorder], time_split: _TimeSplit) -> Any:
    run = ipywidgets.Dropdown(options=list(runs), description="Episode")
    step = ipywidgets.IntSlider(description="Event")

    def show_all() -> None:
        step.max = len(runs[run.value].events)
        step.value = step.max

    screen = parts.Screen(lambda: _draw(runs[run.value], step.value, time_split))
    screen.refresh(show_all)
    screen.follow(step)
    run.observe(lambda _change: screen.refresh(show_all), names="value")
    return ipywidgets.VBox([parts.row([run, step, *step_buttons(screen, step)]), screen.widget])


def _draw(run: Recorder, shown: int, time_split: _TimeSplit) -> parts.Html:
    events = run.events[:shown]
    transcript = [parts.panel("person", run.request), *(_entry(*numbered) for numbered in enumerate(events, 1))]
    bookings = events[-1]["bookings"] if events else run.bookings_before
    split = time_split(events)
    timeline = parts.join(
        parts.heading("Timeline"),
        _timeline(events, run.events[-1]["end"] if run.events else 0.0),
        ", ".join(f"{kind} {split[kind]:.3f} s" for kind in ("model", "tool", "other")),
    )
    return parts.join(
        _point(run, events),
        parts.heading("Bookings"),
        bookings_table(bookings, run.bookings_before),
        parts.columns(parts.join(parts.heading("Transcript"), *transcript), timeline),
    )


def _point(run: Recorder, events: list[Event]) -> parts.Html:
    calls = [describe_call(event["call"]) for event in events if event["kind"] == "tool"]
    if calls and (times := calls.count(calls[-1])) > 1:
        return parts.point(f"The model has made the same call {times} times: {calls[-1]}", "bad")
    for number, event in enumerate(events, 1):
        if change := describe_change(run.bookings_before, event["bookings"]):
            return parts.point(f"At event {number}, {change} Is that what the person asked for?")
    return parts.point("The database has not changed.", "quiet")


def _entry(number: int, event: Event) -> parts.Html:
    tone: parts.Tone = "info" if event["kind"] == "model" else "bad" if event["result"]["is_error"] else "quiet"
    return parts.panel(f"{number}. {event['kind']}", parts.code(describe(event)), tone)


def _timeline(events: list[Event], seconds: float) -> parts.Html:
    rows = [
        {"event": f"{number}. {event['kind']}", "when": _span(event, seconds), "seconds": f"{_length(event):.3f}"}
        for number, event in enumerate(events, 1)
    ]
    return parts.table(rows, empty="Nothing has happened yet. ")


def _length(event: Event) -> float:
    return float(event["end"] - event["start"])


def _span(event: Event, seconds: float) -> parts.Html:
    scale = 100 / (seconds or 1)
    colour = parts.COLOURS["info" if event["kind"] == "model" else "quiet"]
    place = f"margin-left:{event['start'] * scale:.1f}px;width:{max(_length(event) * scale, 2):.1f}px"
    return parts.Html(f'<div style="width:104px"><div style="height:14px;background:{colour};{place}"></div></div>')
