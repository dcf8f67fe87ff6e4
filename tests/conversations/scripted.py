"""A chat on the reference answers, in which a script stands in for the model."""

from course.agent.chat import Chat
from course.worlds.flights.toolbox import flight_toolbox
from grader.engine.catalog import References


def calls(name, **arguments):
    return {"text": "", "calls": [{"id": "call", "name": name, "arguments": arguments}], "stop": "calls"}


def says(text):
    return {"text": text, "calls": [], "stop": "done"}


def scripted_chat(airline, turns, **settings):
    parts, left = References(), iter(turns)
    toolbox = flight_toolbox(airline, "ada", parts.choose_seat)
    return Chat(parts, lambda messages: next(left, says("Anything else?")), toolbox, **settings)
