"""The programs that the conversation benchmark compares, put together from the learner's parts."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from course import connect
from course.agent.asking import asker
from course.agent.chat import Chat
from course.agent.messages import Message
from course.evals.conversations.playing import Program, Say
from course.evals.ladder.rungs import make_rungs
from course.evals.ladder.traveller import Approves
from course.training.recipe import BASE_MODEL, Recipe
from course.worlds import flights
from course.worlds.flights.airline import Airline
from course.worlds.flights.desk import Desk
from course.worlds.flights.episodes import flight_script
from course.worlds.flights.toolbox import SYSTEM, TOOLS, flight_toolbox

if TYPE_CHECKING:
    from course.model.clients.connection import Connection

SHIPPED_ADAPTER = Path(flights.__file__).with_name("adapter")
LESSON_RECIPE = Recipe(steps=140, tools=TOOLS)
SHIPPED_RECIPE = Recipe(steps=1200, tools=TOOLS, learning_rate=0.014)
SECOND_ROUND_RECIPE = Recipe(steps=420, tools=TOOLS, learning_rate=0.007, seed=1)
# A trained model needs no instructions, schemas or examples.
TRAINED_PREAMBLE: Sequence[Message] = ({"role": "system", "content": SYSTEM},)


def connect_trained(adapter: str | os.PathLike[str] = SHIPPED_ADAPTER) -> "Connection":
    """The model that the course trains, with this adapter, whatever COURSE_MODEL names."""
    return connect(BASE_MODEL, adapter=adapter)


def flight_chat(
    parts: Any,
    llm: "Connection",
    airline: Airline,
    traveller: str = "ada",
    *,
    preamble: Sequence[Message] = TRAINED_PREAMBLE,
    **where: Any,
) -> Chat:
    """Lesson 16's loop on the airline's tools. `where` may give a `journal`, and the `name` of a chat in it."""
    toolbox = flight_toolbox(airline, traveller, parts.choose_seat)
    ask = asker(parts, llm, toolbox, preamble, max_tokens=80)
    return Chat(parts, ask, toolbox, sentences=flight_script().sentences, max_calls=8, **where)


def flight_agent(parts: Any, llm: "Connection", preamble: Sequence[Message] = TRAINED_PREAMBLE) -> Program:
    """`flight_chat` as a program to measure."""

    def start(airline: Airline, traveller: str, approves: Approves) -> Say:
        chat = flight_chat(parts, llm, airline, traveller, preamble=preamble)
        return lambda message: chat.talk(message, approves)

    return start


def capstone_assistant(parts: Any, llm: "Connection") -> Program:
    """Lesson 15's assistant, to which each message stands alone."""
    *_, top_rung = make_rungs(llm, parts).values()
    return lambda airline, traveller, approves: lambda message: top_rung(message, Desk(airline, traveller), approves)
