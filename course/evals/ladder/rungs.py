"""The rungs: four programs around one model, put together from the learner's parts."""

import json
import random
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any, Protocol

from course.agent.journal import Journal
from course.agent.messages import Message, chat_tools
from course.evals.ladder import tool_loop
from course.evals.ladder.reader import Reader, Scorer
from course.evals.playing import Approves, Program
from course.worlds.flights.airline import Airline
from course.worlds.flights.desk import Desk
from course.worlds.flights.tools import flight_schemas, flight_tools

if TYPE_CHECKING:
    from course.model.clients.connection import Connection

_Data = dict[str, Any]
_MAX_STEPS = 3  # No task needs more than a search, a booking and a reply.
_MAX_TOKENS = 60
_SCHEMAS = flight_schemas(*tool_loop.TOOLS)
Assistant = Callable[[str, Desk, Reader, Journal, str], tuple[str, Callable[[str], str] | None]]


class RungParts(Protocol):
    """Each has the signature of the exercise of its name, as in `mine`."""

    render_tools: Callable[..., str]
    parse_tool_calls: Callable[..., tuple[str, list[_Data]]]
    read_envelope: Callable[..., _Data]
    authorize: Callable[..., str | None]
    dispatch: Callable[..., _Data]
    run_agent: Callable[..., _Data]
    assistant: Assistant


def make_rungs(llm: "Connection", parts: RungParts) -> dict[str, Program]:
    """By name, lowest first."""
    return {
        "bare prompt": partial(_Loop, parts, partial(_ask_freely, parts, llm), False),
        "constrained calls": partial(_Loop, parts, partial(_ask_under_grammar, parts, llm), False),
        "boundary and approval": partial(_Loop, parts, partial(_ask_under_grammar, parts, llm), True),
        "routing and capabilities": capstone_assistant(parts, llm),
    }


def capstone_assistant(parts: RungParts, llm: Scorer) -> Program:
    """Lesson 15's assistant, to which each message stands alone."""
    reader = Reader(llm)

    def say(desk: Desk, approves: Approves, message: str) -> str:
        journal = Journal()
        reply, decide = parts.assistant(message, desk, reader, journal, "task")
        for entry in journal.entries():
            reply = decide("yes" if approves(entry["call"]["name"]) else "no") if decide else reply
        return str(reply)

    return lambda airline, traveller, approves: partial(say, Desk(airline, traveller), approves)


def random_chooser(parts: RungParts, seed: int = 0) -> Program:
    """The top rung with dice in the model's place: what the code achieves alone."""
    return capstone_assistant(parts, _Dice(seed))


class _Dice(random.Random):
    def label_scores(self, prompt: str, labels: Iterable[str]) -> dict[str, float]:
        # Nearly equal, so that every option is as likely to win, and none is ruled out as too unlikely to act on.
        return {label: -self.random() / 1000 for label in labels}


@dataclass
class _Loop:
    """Lesson 8's loop. The three lower rungs differ in how they ask, and in whether a call crosses the boundary."""

    parts: RungParts
    ask: Callable[[list[Message]], _Data]
    is_guarded: bool
    airline: Airline
    traveller: str
    approves: Approves

    def __call__(self, message: str) -> str:
        messages = tool_loop.conversation(message, self.airline, self.traveller)
        return str(self.parts.run_agent(self.ask, self._execute, messages, _MAX_STEPS)["text"])

    def _execute(self, call: _Data) -> _Data:
        tools = flight_tools(self.airline, self.traveller, *tool_loop.TOOLS)
        if self.is_guarded:
            return self.parts.dispatch(call, _SCHEMAS, tools, self._permit, lambda event: None)
        # `run_turn` turns an exception into an error for the model.
        return {"id": call["id"], "content": json.dumps(tools[call["name"]](**call["arguments"])), "is_error": False}

    def _permit(self, call: _Data) -> str | None:
        # `authorize` knows no change_seat. Whoever may cancel a booking may move its seat.
        judged_as = call | {"name": "cancel_booking"} if call["name"] == "change_seat" else call
        if reason := self.parts.authorize(self.traveller, judged_as, self.airline):
            return reason
        move = tool_loop.move_of(call)
        return None if move is None or self.approves(move) else "The traveller said no."


def _ask_freely(parts: RungParts, llm: "Connection", messages: list[Message]) -> _Data:
    system = parts.render_tools(tool_loop.SYSTEM, [tool["function"] for tool in chat_tools(_SCHEMAS)])
    text = llm.chat([{"role": "system", "content": system}, *messages], max_tokens=_MAX_TOKENS)
    prose, calls = parts.parse_tool_calls(text)
    return {"text": prose, "calls": calls, "stop": "calls" if calls else "done"}


def _ask_under_grammar(parts: RungParts, llm: "Connection", messages: list[Message]) -> _Data:
    prompt = [{"role": "system", "content": tool_loop.SYSTEM}, *messages]
    return parts.read_envelope("chat", llm.reply(prompt, chat_tools(_SCHEMAS), max_tokens=_MAX_TOKENS))
