"""Watches an episode from outside the loop: each turn and call, when it ran, and the bookings after it."""

import copy
import json
import time
from collections.abc import Callable, Mapping
from typing import Any

from course.worlds.flights.airline import Airline

Event = dict[str, Any]


class Recorder:
    """Every event has `kind`, `start`, `end` and `bookings`. A model's has `turn`; a tool's has `call` and `result`."""

    def __init__(self, airline: Airline, request: str) -> None:
        self.request = request
        self.bookings_before = airline.bookings()
        self.events: list[Event] = []
        self._airline = airline
        self._began = time.perf_counter()

    @property
    def actions(self) -> list[dict[str, Any]]:
        return [{"call": event["call"], "result": event["result"]} for event in self.events if event["kind"] == "tool"]

    def asking(self, ask: Callable[[Any], Any]) -> Callable[[Any], Any]:
        def recorded(messages: Any) -> Any:
            if not self.events:
                print(f"person: {self.request}", flush=True)
            start = self._now()
            turn = ask(messages)
            self._add("model", start, turn=turn)
            return turn

        return recorded

    def executing(self, execute: Callable[[Any], Any]) -> Callable[[Any], Any]:
        def recorded(call: Any) -> Any:
            start = self._now()
            result = execute(call)
            self._add("tool", start, call=call, result=result)
            return result

        return recorded

    def _now(self) -> float:
        return time.perf_counter() - self._began

    def _add(self, kind: str, start: float, **details: Any) -> None:
        event = {"kind": kind, "start": start, "end": self._now(), **copy.deepcopy(details)}
        self.events.append(event | {"bookings": self._airline.bookings()})
        print(f"{kind + ':':7} {describe(event)}", flush=True)


def describe(event: Event) -> str:
    return describe_result(event["result"]) if event["kind"] == "tool" else describe_turn(event["turn"])


def describe_result(result: Mapping[str, Any]) -> str:
    return f"{'(error) ' if result['is_error'] else ''}{result['content']}"


def describe_turn(turn: Mapping[str, Any]) -> str:
    ending = "" if turn["stop"] in ("calls", "done") else f"({turn['stop']})"
    return " ".join(filter(None, [turn["text"], *map(describe_call, turn["calls"]), ending])) or "(nothing)"


def describe_call(call: Mapping[str, Any]) -> str:
    arguments = "(unreadable)" if call["arguments"] is None else json.dumps(call["arguments"], ensure_ascii=False)
    return f"{call['name']} {arguments}"
