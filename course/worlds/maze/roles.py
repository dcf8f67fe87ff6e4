"""A player, a compactor's judge and a memory keeper for a maze with signs: once as code alone, once with a model.

In both, code reads the notes and works out which doors are worth taking. A small model cannot: see lesson 13.
"""

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING

from course.agent.messages import Message
from course.worlds.maze.world import DIRECTIONS
from course.worlds.roles import Asker, examples, fold
from course.worlds.turns import facts_in, notes_in

if TYPE_CHECKING:
    from course.model.speaker import Speaker

_PLAYER = examples(
    "You explore a maze. Take an unexplored door. If there is none, take the way back.",
    ("Moves: north, east.\nUnexplored: east.", "I move east"),
    ("Moves: east, south, west.\nUnexplored: south.", "I move south"),
    ("Moves: north, west.\nWay back: north.", "I move north"),
    ("Moves: north, south, west.\nUnexplored: west.", "I move west"),
)
_KINDS = ["dead end", "corridor", "junction"]
_COUNTS = {1: "one way", 2: "two ways", 3: "three ways", 4: "four ways"}
_JUDGE = """\
The cave has two ways out, so it is a corridor.
The tent has one way out, so it is a dead end.
The dock has three ways out, so it is a junction.
The loft has one way out, so it is a dead end.
The inn has three ways out, so it is a junction.
The well has two ways out, so it is a corridor.
"""


class CodeRoles:
    """The baseline, with no model in any role."""

    def __init__(self, max_facts: int = 5) -> None:
        self.max_facts = max_facts

    def player(self, messages: list[Message], options: list[str]) -> str:
        moves = [option for option in options if option in DIRECTIONS]
        doors = dict(re.findall(r"(\w+) to the (\w+)", messages[-1]["content"]))
        notes = notes_in(messages)
        dead, visited = _dead_ends([*facts_in(messages), *notes]), [room_of(note) for note in notes]
        alive = [move for move in moves if doors.get(move) not in dead] or moves
        if unexplored := [move for move in alive if doors.get(move) not in visited]:
            return self._move(moves, "Unexplored", unexplored)
        last_visit = {room: step for step, room in enumerate(visited)}
        return self._move(moves, "Way back", [min(alive, key=lambda move: last_visit[doors[move]])])

    def judge(self, question: str, note: str, others: list[str]) -> str:
        if question == "relevant":
            ways = max(1, len(_neighbours(note) - _dead_ends(others)))
            return "keep" if _neighbours(note) and self._kind(room_of(note), ways) == "dead end" else "drop"
        # Walls never move, so no note goes out of date, and two notes say the same if they are about one room.
        return next((other for other in others if question == "known" and room_of(other) == room_of(note)), "none")

    def keeper(self, survivors: list[str], memory: list[str]) -> str:
        return self._fold([room_of(note) for note in survivors], memory)

    def _move(self, moves: list[str], label: str, advised: list[str]) -> str:
        return advised[0]

    def _kind(self, room: str, ways: int) -> str:
        return _KINDS[min(ways, 3) - 1]

    def _fold(self, rooms: list[str], memory: list[str]) -> str:
        return "; ".join([*reversed(rooms), *memory][: self.max_facts])


class ModelRoles(CodeRoles):
    """The model picks the move, names the kind of room, and rewrites the memory."""

    def __init__(self, llm: "Speaker", max_facts: int = 5) -> None:
        super().__init__(max_facts)
        self.asker = Asker(llm)

    def _move(self, moves: list[str], label: str, advised: list[str]) -> str:
        question = {"role": "user", "content": f"Moves: {', '.join(moves)}.\n{label}: {', '.join(advised)}."}
        return self.asker.choose("player", [*_PLAYER, question], moves, "I move ")

    def _kind(self, room: str, ways: int) -> str:
        return self.asker.choose("judge", _JUDGE, _KINDS, f"The {room} has {_COUNTS[ways]} out, so it is a ")

    def _fold(self, rooms: list[str], memory: list[str]) -> str:
        return fold(self.asker, rooms, memory, self.max_facts)


def room_of(entry: str) -> str:
    """The room that a note is about. A fact is a room's name already."""
    left = re.match(r"Left the (\w+)", entry)
    return left[1] if left else entry


def _neighbours(entry: str) -> set[str]:
    listed = re.search(r"\(doors to: (.*?)\)", entry)
    return set(listed[1].split(", ")) if listed else set()


def _dead_ends(entries: Sequence[str]) -> set[str]:
    """From facts, then notes in order. A room is a dead end once all its doors but one lead to dead ends."""
    dead: set[str] = set()
    for entry in entries:
        if len(_neighbours(entry) - dead) <= 1:
            dead.add(room_of(entry))
    return dead
