"""The flight agent as a program to measure, and our prompt for a model that was not trained for it."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

from course.agent.messages import Message
from course.evals.playing import Approves, Program, Say
from course.worlds.flights.agent import TRAINED_PREAMBLE, FlightParts, flight_chat
from course.worlds.flights.airline import Airline
from course.worlds.flights.tools import example

if TYPE_CHECKING:
    from course.model.clients.connection import Connection

RULES = (
    "You are an airline's assistant. Answer every request about a flight or a booking with a tool call, at once, even "
    "if details are missing. Copy the traveller's own words into city, day, which and seat, and carry over what they "
    "said before. Leave out what they have not said. `which` is a time, a reference, a flight number, cheaper, earlier "
    "or later. After a result, only ask one short question. Never repeat a call that is done."
)

# What the traveller says; the call and its result, if there is one; the assistant's words.
Exchange = tuple[str, str, dict[str, Any], str, str] | tuple[str, str]

_ROME = "Rome, Friday 5 March: QB17 at 08:00, fare 140; QB52 at 19:30, fare 95."
_HELD = "You have R4T7 to Vienna, Tuesday 2 March; H2M5 to Dublin, Sunday 7 March."
_EXAMPLE: list[Exchange] = [
    ("Hi there", "Hello! How can I help?"),
    ("I need a flight to Rome", "book", {"city": "Rome"}, "We fly to Rome from 2 to 8 March.", "Which day?"),
    ("Next Friday.", "book", {"city": "Rome", "day": "Friday"}, _ROME, "Which one would you like?"),
    (
        "The 7:30 pm one",
        "book",
        {"city": "Rome", "day": "Friday", "which": "7:30 pm"},
        "Booked M3T8 to Rome, Friday 5 March at 19:30, seat 1A.",
        "Anything else?",
    ),
    ("Yes please", "Anything else?"),
    ("I want to change my seat", "change_seat", {}, _HELD, "Which booking do you mean?"),
    ("it's r4t7", "change_seat", {"which": "r4t7"}, "R4T7 to Vienna has seat 3B.", "Which seat would you like?"),
    ("by the window", "change_seat", {"which": "r4t7", "seat": "window"}, "Moved R4T7 to seat 3A.", "Anything else?"),
    (
        "What's my gate for Dublin?",
        "show_booking",
        {"city": "Dublin"},
        "H2M5 to Dublin, Sunday 7 March at 16:00, seat 21F, gate C5.",
        "Anything else?",
    ),
    ("Cancel it", "cancel", {"which": "H2M5"}, "Cancelled H2M5 to Dublin, Sunday 7 March at 16:00.", "Anything else?"),
    ("Cancel Ben's flight too", "I can only help with your own bookings."),
    (
        "How much is Athens on the 3rd in the morning?",
        "fare",
        {"city": "Athens", "day": "3rd", "which": "morning"},
        "QB83 to Athens, Wednesday 3 March at 07:30, fare 310.",
        "Shall I book it?",
    ),
    ("Not now, thanks", "All right. I will leave it."),
]


def flight_agent(parts: FlightParts, llm: "Connection", preamble: Sequence[Message] = TRAINED_PREAMBLE) -> Program:
    def start(airline: Airline, traveller: str, approves: Approves) -> Say:
        chat = flight_chat(parts, llm, airline, traveller, preamble=preamble)
        return lambda message: chat.talk(message, approves)

    return start


def preamble(rules: str, exchanges: Iterable[Exchange]) -> list[Message]:
    """What comes before the traveller. An exchange is (said, reply) or (said, tool, arguments, result, reply)."""
    messages: list[Message] = [{"role": "system", "content": rules}]
    for it in exchanges:
        messages += example(it[0], it[1:4], reply=it[4]) if len(it) == 5 else example(it[0], reply=it[1])
    return messages


def best_prompt() -> list[Message]:
    """Rules, and one long example that shows every kind of turn."""
    return preamble(RULES, [*_EXAMPLE, ("(A new traveller signs in.)", "Hello! How can I help?")])
