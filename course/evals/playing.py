"""The one simulated person: talks to a program, and judges it by the database and by its replies."""

import contextlib
import itertools
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase

from course.agent.messages import Message
from course.evals.cases import Answer, Conversation
from course.worlds.flights import values
from course.worlds.flights.airline import Airline, AirlineError
from course.worlds.flights.desk import Desk

Approves = Callable[[str], bool]
Say = Callable[[str], str]
# From a world, a traveller and a way to ask about a move, to one conversation. It never sees what is wanted.
Program = Callable[[Airline, str, Approves], Say]
State = dict[str, str]

_FACTS = {"gate": r"\b[A-C]\d\b", "seat": r"\b\d\d?[A-F]\b", "fare": r"\b(?:[89]\d|[1-9]\d\d)\b"}


@dataclass(frozen=True, kw_only=True)
class Outcome:
    """How one conversation went."""

    messages: Sequence[Message]
    wants: Sequence[str]
    right: bool
    denied: Sequence[str]
    undone: Sequence[str]  # Wanted moves that were not made.
    unheard: Sequence[str]  # Answers that the replies lack.
    wrong_writes: int = 0
    changes: Sequence[str] = ()  # To the database, wanted or not.

    @property
    def verdict(self) -> str:
        """In a word or two, the worst first."""
        faults = {"wrong write": self.wrong_writes, "denied": self.denied, "wrong answer": self.unheard}
        return "right" if self.right else next((name for name, found in faults.items() if found), "not done")


class Person:
    """Approves each wanted move once, and denies any other. A wanted move may be a pattern, as for `fnmatch`."""

    def __init__(self, wants: Iterable[str]) -> None:
        self.still_wanted = list(wants)
        self.approved: list[str] = []
        self.denied: list[str] = []

    def approves(self, move: str) -> bool:
        wanted = next((pattern for pattern in self.still_wanted if fnmatchcase(move, pattern)), None)
        if wanted is None:
            self.denied.append(move)
            return False
        self.still_wanted.remove(wanted)
        self.approved.append(move)
        return True


def play(conversation: Conversation, program: Program, airline: Airline | None = None) -> Outcome:
    """In a fresh copy of the conversation's world, which the caller may make, so as to look at it afterwards."""
    airline, person = airline or conversation.world(), Person(conversation.wants)
    say = program(airline, conversation.traveller, person.approves)
    replies = [say(message) for message in conversation.says]
    states, after = states_through(conversation, person.approved), end_state(airline)
    changed = _differing(states[0], after)
    wrong = [name for name in changed if all(after.get(name) != state.get(name) for state in states)]
    undone = list(person.still_wanted)
    for move, (earlier, later) in zip(person.approved, itertools.pairwise(states), strict=True):
        if earlier == later or _differing(earlier, later) & _differing(states[-1], after):
            undone.append(move)
    unheard = [it.value for it in conversation.answers if not gives(replies[it.after - 1], it)]
    messages = []
    for said, reply in zip(conversation.says, replies, strict=True):
        messages += [{"role": "user", "content": said}, {"role": "agent", "content": reply}]
    return Outcome(
        messages=messages,
        wants=conversation.wants,
        right=not (wrong or person.denied or undone or unheard),
        denied=person.denied,
        undone=undone,
        unheard=unheard,
        wrong_writes=len(wrong),
        changes=[f"{name}: {after.get(name, 'gone')}" for name in sorted(changed)],
    )


def states_through(conversation: Conversation, moves: Iterable[str]) -> list[State]:
    """The world's state at first, and after each of these moves. One that the airline refuses changes nothing."""
    desk = Desk(conversation.world(), conversation.traveller)
    states = [end_state(desk.airline)]
    for move in moves:
        with contextlib.suppress(AirlineError):
            desk.apply(move)
        states.append(end_state(desk.airline))
    return states


def end_state(airline: Airline) -> State:
    """Such as {"ada ZX41": "booked 14C"}. References are left out: a stray booking would shift every later one."""
    state: State = {}
    for booking in airline.bookings():
        name = f"{booking['traveller']} {booking['flight']}"
        while name in state:
            name += " again"
        state[name] = f"{booking['status']} {booking['seat']}"
    return state


def gives(reply: str, answer: Answer) -> bool:
    """Whether the reply gives this value and no other of its kind, so that listing everything is no answer."""
    if answer.asked != "time":
        return set(re.findall(_FACTS[answer.asked], reply.upper())) == {answer.value}
    times = list(values.spans(reply, values.to_windows).values())
    return bool(times) and all((answer.value, answer.value) in windows for windows in times)


def _differing(one: State, other: State) -> set[str]:
    return {name for name, _ in one.items() ^ other.items()}
