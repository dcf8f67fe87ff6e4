"""The flight agent: lesson 16's loop on the airline's tools, and the model that was trained for it."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol

from course import connect
from course.agent.asking import asker
from course.agent.chat import Chat
from course.agent.messages import Message
from course.agent.parts import Parts
from course.training.recipe import BASE_MODEL, Recipe
from course.worlds.flights.airline import Airline
from course.worlds.flights.episodes import flight_script
from course.worlds.flights.toolbox import SYSTEM, TOOLS, ChooseSeat, flight_toolbox

if TYPE_CHECKING:
    from course.model.clients.connection import Connection

SHIPPED_ADAPTER = Path(__file__).with_name("adapter")
# Five minutes of training leave no time to learn how a booking is moved.
LESSON_RECIPE = Recipe(steps=140, tools=tuple(tool for tool in TOOLS if tool != "change_flight"))
# A trained model needs no instructions, schemas or examples.
TRAINED_PREAMBLE: Sequence[Message] = ({"role": "system", "content": SYSTEM},)


class FlightParts(Parts, Protocol):
    choose_seat: ChooseSeat  # Lesson 16.


def connect_trained(adapter: str | os.PathLike[str] = SHIPPED_ADAPTER) -> "Connection":
    """The model that the course trains, with this adapter, whatever COURSE_MODEL names."""
    return connect(BASE_MODEL, adapter=adapter)


def flight_chat(
    parts: FlightParts,
    llm: "Connection",
    airline: Airline,
    traveller: str = "ada",
    *,
    preamble: Sequence[Message] = TRAINED_PREAMBLE,
    **where: Any,
) -> Chat:
    """An adapter gets only the tools that it was taught. `where` may give a `journal`, and a chat's `name` in it."""
    taught = set(TOOLS).intersection(llm.trained_tools)
    toolbox = flight_toolbox(airline, traveller, parts.choose_seat, taught or TOOLS)
    ask = asker(parts, llm, toolbox, preamble, max_tokens=80)
    return Chat(parts, ask, toolbox, sentences=flight_script(rare=True, changes=True).sentences, **where)
