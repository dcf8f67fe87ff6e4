"""The rungs: four programs around one model, put together from the learner's parts.

`parts` is anything that has the exercises as attributes, such as `mine`.
"""

import json
import random
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any

from course.agent.journal import Journal
from course.agent.messages import Message, chat_tools
from course.evals.ladder import tool_loop
from course.evals.ladder.reader import Reader
from course.evals.ladder.traveller import Approves, Program
from course.worlds.flights.desk import Desk

if TYPE_CHECKING:
    from course.model.clients.connection import Connection

_Data = dict[str, Any]
_MAX_STEPS = 3  # No task needs more than a search, a booking and a reply.
_MAX_TOKENS = 60


def make_rungs(llm: "Connection", parts: Any) -> dict[str, Program]:
    """By name, lowest first."""
    loops = _Loops(llm, parts)
    return {
        "bare prompt": loops.bare,
        "constrained calls": loops.constrained,
        "boundary and approval": loops.guarded,
        "routing and capabilities": _top_rung(Reader(llm), parts),
    }


def random_chooser(parts: Any, seed: int = 0) -> Program:
    """The top rung with dice in the model's place: what the code achieves alone."""
    return _top_rung(Reader(_Dice(seed)), parts)


class _Dice:
    def __init__(self, seed: int) -> None:
        self._rng = random.Random(seed)

    def label_scores(self, prompt: str, labels: Iterable[str], prefill: str = "") -> dict[str, float]:
        # Nearly equal, so that every option is as likely to win, and none is ruled out as too unlikely to act on.
        return {label: -self._rng.random() / 1000 for label in labels}


def _top_rung(reader: Reader, parts: Any) -> Program:
    def program(message: str, desk: Desk, approves: Approves) -> str:
        journal = Journal()
        reply, decide = parts.assistant(message, desk, reader, journal, "task")
        for entry in journal.entries():
            reply = decide("yes" if approves(entry["call"]["name"]) else "no")
        return str(reply)

    return program


class _Loops:
    """Lesson 8's loop, three times, on one prompt. Each adds one thing to the one before."""

    def __init__(self, llm: "Connection", parts: Any) -> None:
        self._llm, self._parts = llm, parts

    def bare(self, message: str, desk: Desk, approves: Approves) -> str:
        return self._loop(self._ask_freely, _trusting(desk), message, desk)

    def constrained(self, message: str, desk: Desk, approves: Approves) -> str:
        return self._loop(self._ask_under_grammar, _trusting(desk), message, desk)

    def guarded(self, message: str, desk: Desk, approves: Approves) -> str:
        def permit(call: _Data) -> str | None:
            # `authorize` knows no change_seat. Whoever may cancel a booking may move its seat.
            judged_as = call | {"name": "cancel_booking"} if call["name"] == "change_seat" else call
            if reason := self._parts.authorize(desk.traveller, judged_as, desk.airline):
                return str(reason)
            move = tool_loop.move_of(call)
            return None if move is None or approves(move) else "The traveller said no."

        def execute(call: _Data) -> Any:
            return self._parts.dispatch(call, tool_loop.schemas(), tool_loop.tools(desk), permit, lambda event: None)

        return self._loop(self._ask_under_grammar, execute, message, desk)

    def _loop(self, ask: Callable[..., _Data], execute: Callable[[_Data], Any], message: str, desk: Desk) -> str:
        return str(self._parts.run_agent(ask, execute, tool_loop.conversation(message, desk), _MAX_STEPS)["text"])

    def _ask_freely(self, messages: list[Message]) -> _Data:
        described = [tool["function"] for tool in chat_tools(tool_loop.schemas())]
        system = self._parts.render_tools(tool_loop.SYSTEM, described)
        text = self._llm.chat([{"role": "system", "content": system}, *messages], max_tokens=_MAX_TOKENS)
        prose, calls = self._parts.parse_tool_calls(text)
        return {"text": prose, "calls": calls, "stop": "calls" if calls else "done"}

    def _ask_under_grammar(self, messages: list[Message]) -> Any:
        prompt = [{"role": "system", "content": tool_loop.SYSTEM}, *messages]
        response = self._llm.reply(prompt, chat_tools(tool_loop.schemas()), max_tokens=_MAX_TOKENS)
        return self._parts.read_envelope("chat", response)


def _trusting(desk: Desk) -> Callable[[_Data], _Data]:
    """Runs whatever is called. `run_turn` turns an exception into an error for the model."""
    tools = tool_loop.tools(desk)

    def execute(call: _Data) -> _Data:
        return {"id": call["id"], "content": json.dumps(tools[call["name"]](**call["arguments"])), "is_error": False}

    return execute
