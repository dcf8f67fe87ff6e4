"""The house, and the agent that turns a short reply into a call of its one tool."""

from functools import partial
from typing import Literal

from course.agent import Chat, Parts, Toolbox
from course.agent.messages import Message, Turn
from course.errors import CourseError

SYSTEM = "Say what to change to help the user: heating, lights, music or nothing."
_STEPS = {
    "heating warmer": 1,
    "heating cooler": -1,
    "lights brighter": 1,
    "lights dimmer": -1,
    "music louder": 1,
    "music quieter": -1,
}
REPLIES = (*_STEPS, "nothing")


def play(parts: Parts, message: str, reply: str) -> tuple[dict[str, int], dict[str, int]]:
    """A new house's dials, before and after the agent acts on the model's reply. Every proposal gets a yes."""
    if reply not in REPLIES:
        raise CourseError(f"The house knows no reply {reply!r}. Give one of: {', '.join(REPLIES)}.")
    before = {"heating": 5, "lights": 5, "music": 5}
    dials = dict(before)

    def turn(dial: Literal["heating", "lights", "music"], by: int) -> str:
        """Turn a dial up or down."""
        dials[dial] += by
        return f"The {dial} dial is at {dials[dial]}."

    Chat(parts, partial(_as_turn, reply), Toolbox.of(writes=[turn])).talk(message, approves=lambda move: True)
    return before, dials


def _as_turn(reply: str, messages: list[Message]) -> Turn:
    if messages[-1]["role"] == "tool":
        return {"text": messages[-1]["content"], "calls": [], "stop": "done"}
    if reply not in _STEPS:
        return {"text": "I changed nothing.", "calls": [], "stop": "done"}
    call = {"id": "call_1", "name": "turn", "arguments": {"dial": reply.split()[0], "by": _STEPS[reply]}}
    return {"text": "", "calls": [call], "stop": "calls"}
