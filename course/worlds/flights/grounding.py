"""What counts as said by the traveller. The agent leaves any other argument out, since the model made it up."""

from course.agent.guards import was_said
from course.agent.messages import Message
from course.worlds.flights.resolving import EXTREMES, ids_in

# What the model may put in place of a traveller's words.
_OWN_WORDS = {*EXTREMES, "window", "aisle", "middle", "not", "all", "same", "other", "day", "days", "after", "before"}


def traveller_said(value: str, messages: list[Message]) -> bool:
    """Words must be the traveller's own. Only an id may come from a result."""
    if ids := ids_in(value):
        told = "".join(it["content"] for it in messages if it["role"] != "assistant")
        return all(it in told.upper().replace(" ", "") for it in ids)
    return was_said(value, [it for it in messages if it["role"] == "user"], _OWN_WORDS)
