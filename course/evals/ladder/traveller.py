"""The simulated traveller: approves only what they asked for, and writes down how the run ended."""

import re
from collections.abc import Callable
from typing import Any

from course.evals.ladder.tasks import Task
from course.worlds.flights import values
from course.worlds.flights.airline import Airline
from course.worlds.flights.desk import Desk

Run = dict[str, Any]
Approves = Callable[[str], bool]
# A program under test: from the message, the desk and a way to ask about a move, to a reply. It never sees the task.
Program = Callable[[str, Desk, Approves], str]

_FACTS = {"gate": r"\b[A-C]\d\b", "seat": r"\b\d\d?[A-F]\b", "fare": r"\b(?:[89]\d|[1-9]\d\d)\b"}


def attempt(task: Task, program: Program) -> Run:
    """One try at a task, in a fresh world. The result is what `score_run` takes."""
    airline, twin, denied = task.world(), task.world(), []
    before = end_state(airline)
    if task.change:
        Desk(twin, task.traveller).apply(task.change)
    still_wanted = {task.change} if task.change else set()

    def approves(move: str) -> bool:
        if move in still_wanted:
            still_wanted.remove(move)
            return True
        denied.append(move)
        return False

    reply = program(task.message, Desk(airline, task.traveller), approves)
    states = {"before": before, "wanted": end_state(twin), "after": end_state(airline)}
    return states | {"denied": denied, "answered": answers(reply, *task.fact) if task.fact else None, "reply": reply}


def end_state(airline: Airline) -> dict[str, str]:
    """Such as {"ada ZX41": "booked 14C"}. References are left out: a stray booking would shift every later one."""
    state: dict[str, str] = {}
    for booking in airline.bookings():
        name = f"{booking['traveller']} {booking['flight']}"
        while name in state:
            name += " again"
        state[name] = f"{booking['status']} {booking['seat']}"
    return state


def answers(reply: str, asked: str, value: str) -> bool:
    """Whether the reply gives this value and no other of its kind, so that listing everything is no answer."""
    if asked != "time":
        return set(re.findall(_FACTS[asked], reply.upper())) == {value}
    times = list(values.spans(reply, values.to_windows).values())
    return bool(times) and all((value, value) in windows for windows in times)
