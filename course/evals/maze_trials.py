"""One maze played with one kind of memory, and what is measured of it. The lesson's view and the benchmark share it."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

from course.agent.messages import Message
from course.worlds.maze.roles import CodeRoles
from course.worlds.maze.world import Maze
from course.worlds.turns import facts_in, notes_in, size

Kind = Literal["no memory", "window", "window and memory", "whole history"]

BUDGET = 300
BRANCHING = 0.5  # In a maze of long corridors there is little to remember, and a window is nearly always enough.


@dataclass(frozen=True)
class Seen:
    """What the player was handed when it chose a move."""

    notes: list[str]
    facts: list[str]


@dataclass(frozen=True)
class Trial:
    exited: bool
    moves: int
    illegal_moves: int
    prompt_sizes: list[int]  # Characters handed to the player, at each choice.
    maze: Maze
    seen: list[Seen]  # One for each move.


def branching_maze(seed: int) -> Maze:
    return Maze(seed, signs=True, branching=BRANCHING)


def run_trial(
    play_with_memory: Callable[..., dict[str, Any]],
    rules: Callable[[Maze], list[str]],
    roles: CodeRoles,
    kind: Kind,
    seed: int,
    budget: int = BUDGET,
) -> Trial:
    maze = branching_maze(seed)
    sizes = []
    seen: dict[int, Seen] = {}

    def player(messages: list[Message], options: list[str]) -> str:
        sizes.append(sum(map(size, messages)))
        seen[maze.version] = Seen(notes_in(messages), facts_in(messages))
        return roles.player(messages, options)

    # Every kind is the same loop. Twice the goal has no room for one turn, and a billion is never reached.
    budget = {"no memory": 2 * len(maze.goal), "whole history": 10**9}.get(kind, budget)
    judge = roles.judge if kind == "window and memory" else lambda *_: "drop"
    game = play_with_memory(maze, rules, player, judge, roles.keeper, budget, roles.max_facts)
    return Trial(maze.done, len(game["moves"]), maze.bumps, sizes, maze, list(seen.values()))
