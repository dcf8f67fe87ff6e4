"""Drivers for lesson 11. Each runs an answer once for every step that it takes, with an upset just before that step.

No thread and no clock is involved, so a racy answer fails every time.
"""

import contextlib
import copy
import inspect
import itertools
from collections.abc import Callable
from typing import Any
from unittest import mock

from course.agent.journal import Journal
from course.agent.messages import assistant_message
from grader.engine.scripted import Halt, attempt

Data = dict[str, Any]
Answer = Callable[..., Any]

RUN = "run 1"
KEY = "the key"
_MOST_STEPS = 120


class _Crash(BaseException):
    pass


class _Watched:
    """Stands in for a journal. Once it has crashed every step fails, since a dead process cannot tidy up."""

    def __init__(self, journal: Journal, upset: str, at: int) -> None:
        self._journal, self._upset, self._at = journal, upset, at
        self._steps: list[str] = []
        self._when = ""
        self._decided: list[str] = []  # The keys on which the other process got in first.

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or not hasattr(self._journal, name):
            raise AttributeError(f"The journal has no method {name}")

        def method(*args: Any, **kwargs: Any) -> Any:
            self._step(f"journal.{name}")
            return getattr(self._journal, name)(*args, **kwargs)

        return method

    def _step(self, name: str) -> None:
        if len(self._steps) >= _MOST_STEPS:
            raise Halt("It kept going back to the journal. Do not wait for a status to change: report it and return.")
        if self._upset and len(self._steps) == self._at and not self._when:
            self._when = f"after [{', '.join(self._steps)}] and before {name}"
            if self._upset != "crash":
                self._reply_from_elsewhere()
        if self._upset == "crash" and self._when:
            raise _Crash
        self._steps.append(name)

    def _reply_from_elsewhere(self) -> None:
        status = {"yes": "done", "slow yes": "in progress", "no": "denied"}[self._upset]
        for entry in self._journal.entries(RUN):
            if entry["status"] == "waiting":
                self._journal.set(entry["key"], status, result_of(entry["call"]) if status == "done" else None)
                self._decided.append(entry["key"])


def result_of(call: Data) -> Data:
    full = "full" in call["arguments"].values()
    content = "The flight is full." if full else f"{call['name']} ran with {sorted(call['arguments'].items())}"
    return {"id": call["id"], "content": content, "is_error": full}


def _tool(journal: Journal, watched: _Watched, ran: list[Data], times_out: bool) -> Answer:
    def execute(call: Data, key: str) -> Data:
        watched._step("the tool acts")
        entry = journal.get(key) if isinstance(key, str) else None
        ran.append({"call": copy.deepcopy(call), "key": key, "status": entry and entry["status"]})
        watched._step("the tool returns")
        if times_out:
            raise TimeoutError("The airline did not answer in time.")
        if not (isinstance(call, dict) and {"id", "name", "arguments"} <= call.keys()):
            raise Halt("Give `execute` the stored call itself, entry['call'], and then the key.")
        return result_of(call)

    return execute


def _try(answer: Answer, journal: Journal, watched: _Watched, arguments: list[str], times_out: bool = False) -> Data:
    ran: list[Data] = []
    outcome: Data = {}
    with contextlib.suppress(_Crash):
        outcome = attempt(answer, watched, *arguments, _tool(journal, watched, ran, times_out))
    return {**outcome, "ran": ran, "decided": watched._decided}


def _at_every_step(trial: Callable[[int], tuple[str, Data]]) -> list[Data]:
    """The distinct outcomes, each with the first moment that led to it. The last trial is one that nothing upset."""
    outcomes: dict[str, Data] = {}
    for at in itertools.count():
        when, outcome = trial(at)
        outcomes.setdefault(repr((bool(when), outcome)), {**outcome, "when": when})
        if not when:
            break
    return sorted(outcomes.values(), key=lambda outcome: bool(outcome["when"]))


def drive_park(answer: Answer, parkings: list[Data], status: str) -> list[Data]:
    """After each parking the entries move on to `status`, and `hash` changes as it would at a restart."""
    journal, seen, real_hash = Journal(), [], hash
    for restart, parking in enumerate(parkings):
        with mock.patch("builtins.hash", lambda value, salt=restart: real_hash((salt, value))):
            outcome = attempt(answer, journal, parking["run"], copy.deepcopy(parking["call"]))
        seen.append({**outcome, "entries": journal.entries()})
        for entry in journal.entries():
            journal.set(entry["key"], status)
    return seen


def drive_approve(answer: Answer, call: Data, status: str, key: str, reply: str, upset: str) -> list[Data]:
    def trial(at: int) -> tuple[str, Data]:
        journal = Journal()
        journal.add("someone else's key", "run 2", call)
        journal.add(KEY, RUN, call)
        journal.set(KEY, status, result_of(call) if status == "done" else None)
        others = journal.entries("run 2")
        watched = _Watched(journal, upset.removesuffix("timeout"), at)
        outcome = _try(answer, journal, watched, [key, reply], times_out=upset == "timeout")
        outcome |= {"entry": journal.get(KEY), "others_kept": journal.entries("run 2") == others}
        if upset == "crash":
            outcome["again"] = _try(answer, journal, _Watched(journal, "", 0), [key, reply])
        return watched._when, outcome

    return _at_every_step(trial)


def drive_resume(answer: Answer, history: list[Data], parked: list[Data], upset: str) -> list[Data]:
    park = inspect.unwrap(answer).__globals__["park"]  # The one that the answer calls, so that the keys agree.

    def trial(at: int) -> tuple[str, Data]:
        journal = _journal_of(park, history, parked)
        others = journal.entries("run 2"), journal.messages("run 2")

        def resume(watched: _Watched) -> Data:
            outcome = _try(answer, journal, watched, [RUN], times_out=upset == "timeout")
            if isinstance(outcome.get("returned"), dict) and "messages" in outcome["returned"]:
                outcome["returned"] = {**outcome["returned"]}
                outcome["same_messages"] = list(outcome["returned"].pop("messages")) == journal.messages(RUN)
            return outcome | {"added": journal.messages(RUN)[len(history) :], "entries": journal.entries(RUN)}

        watched = _Watched(journal, upset.removesuffix("timeout"), at)
        first, again = resume(watched), resume(_Watched(journal, "", 0))
        kept = (journal.entries("run 2"), journal.messages("run 2")) == others
        return watched._when, {"first": first, "again": again, "others_kept": kept}

    return _at_every_step(trial)


def _journal_of(park: Answer, history: list[Data], parked: list[Data]) -> Journal:
    journal = Journal()
    elsewhere = {"id": "c1", "name": "cancel_booking", "arguments": {"booking": "B2B2"}}
    journal.append("run 2", assistant_message({"text": "", "calls": [elsewhere]}))
    journal.set(park(journal, "run 2", elsewhere), "in progress")
    for message in history:
        journal.append(RUN, message)
    for entry in parked:
        result = result_of(entry["call"]) if entry["status"] == "done" else None
        journal.set(park(journal, RUN, entry["call"]), entry["status"], result)
    return journal
