"""A simulated traveller plays a conversation against a program, and judges it by the database and the replies."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase

from course.evals.conversations.cases import Conversation
from course.evals.ladder import traveller as ladder
from course.evals.ladder.traveller import Approves
from course.worlds.flights.airline import Airline, Row

Say = Callable[[str], str]
# From a world, a traveller and a way to ask about a move, to one conversation. It never sees the file's row.
Program = Callable[[Airline, str, Approves], Say]


@dataclass(frozen=True)
class Outcome:
    conversation: Conversation
    replies: Sequence[str]
    undone: Sequence[str]  # Wanted moves that the database does not show.
    unanswered: Sequence[int]  # The numbers of the messages whose replies lack their answers.
    denied: Sequence[str]
    wrong_writes: Sequence[str]

    @property
    def right(self) -> bool:
        return self.verdict == "right"

    @property
    def verdict(self) -> str:
        """In a word or two, the worst first."""
        faults = {
            "wrong write": self.wrong_writes,
            "denied": self.denied,
            "not done": self.undone,
            "wrong answer": self.unanswered,
        }
        return next((name for name, found in faults.items() if found), "right")


def play(conversation: Conversation, program: Program) -> Outcome:
    airline = conversation.world()
    before = airline.bookings()
    still_wanted, approved, denied = list(conversation.wants), [], []

    def approves(move: str) -> bool:
        wanted = next((pattern for pattern in still_wanted if fnmatchcase(move, pattern)), None)
        if wanted is None:
            denied.append(move)
            return False
        still_wanted.remove(wanted)
        approved.append(move)
        return True

    say = program(airline, conversation.traveller, approves)
    replies = [say(message) for message in conversation.says]
    made = _moves_between(before, airline.bookings(), conversation.traveller, approved)
    wrong = list(made)
    undone = [*still_wanted]
    for move in approved:
        if move in wrong:
            wrong.remove(move)
        elif not _overtaken(move, approved):
            undone.append(move)
    unanswered = [
        it.after for it in conversation.answers if not ladder.answers(replies[it.after - 1], it.asked, it.value)
    ]
    return Outcome(conversation, replies, undone, unanswered, denied, wrong)


def as_ladder_program(program: Program) -> ladder.Program:
    """A ladder's task is a conversation of one message."""
    return lambda message, desk, approves: program(desk.airline, desk.traveller, approves)(message)


def _moves_between(before: list[Row], after: list[Row], traveller: str, approved: list[str]) -> list[str]:
    """The changes that the database shows, written as moves. One that no move could make is written in words."""
    earlier = {row["id"]: row for row in before}
    moves = [f"delete {reference}" for reference in earlier.keys() - {row["id"] for row in after}]
    for row in after:
        was = earlier.get(row["id"])
        if was is None:
            moves.append(
                f"book {row['flight']}" + ("" if row["traveller"] == traveller else f" for {row['traveller']}")
            )
            # A new booking's first seat is the airline's choice, so only a move that was asked for shows in it.
            seat_move = f"change_seat {row['id']} {row['seat']}"
            was = row | {"status": "booked", "seat": "" if seat_move in approved else row["seat"]}
        if row["seat"] != was["seat"]:
            moves.append(f"change_seat {row['id']} {row['seat']}")
        if row["status"] != was["status"]:
            moves.append(f"cancel {row['id']}")
        if (row["flight"], row["traveller"]) != (was["flight"], was["traveller"]):
            moves.append(f"rewrite {row['id']}")
    return moves


def _overtaken(move: str, approved: list[str]) -> bool:
    """Of two seats that were wanted in turn, the database shows only the second."""
    later = approved[approved.index(move) + 1 :]
    return move.startswith("change_seat") and any(it.split()[:2] == move.split()[:2] for it in later)
