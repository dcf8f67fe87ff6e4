"""Scripted games on a `Track`, and what a loop must offer and record in one. Lessons 12 and 13 judge by them."""

from dataclasses import dataclass
from random import Random
from typing import Any

from course.agent.messages import Message
from course.worlds.turns import record
from grader.engine.exercise import require

MOVES = ["push", "pull", "lift", "turn", "wait", "open"]
QUERIES = ["peek", "count", "weigh"]


@dataclass(frozen=True)
class Game:
    stages: list[list[str]]
    picks: list[str]
    stop: str
    queries: tuple[str, ...] = ()
    max_queries: int = 1

    def __repr__(self) -> str:
        """What a card shows as expected."""
        return f"raises {self.stop}" if self.stop.endswith("Error") else repr({"stop": self.stop, "moves": self.moves})

    @property
    def given(self) -> dict[str, Any]:
        end = len(self.moves) if self.stop == "done" else None
        return {"track": {"stages": self.stages, "queries": list(self.queries), "end": end}, "picks": self.picks}

    @property
    def moves(self) -> list[str]:
        return [pick for pick in self.picks if pick not in self.queries]

    @property
    def shown(self) -> str:
        end = f"done after {len(self.moves)} moves" if self.stop == "done" else "never done"
        return (
            f"a scripted world, {end}, with the queries {list(self.queries)}\n"
            f"legal moves, turn by turn: {_brief(self.stages)}\nscripted choices: {_brief(self.picks)}"
        )

    def questions(self) -> list[tuple[list[Message], str, list[str]]]:
        """At each choice: the history, the look and the options."""
        history: list[Message] = []
        asked: list[str] = []
        stage, questions = 0, []
        for pick in self.picks:
            reads = [name for name in self.queries if name not in asked and len(asked) < self.max_queries]
            questions.append((list(history), f"Stage {stage}.", reads + self.stages[stage]))
            name = pick.rstrip("!")
            stage += name != pick  # Somebody else has moved the world on.
            is_query = name in self.queries
            record(history, name, f"{'Read' if is_query else 'Did'} {name} at {stage}.")
            stage, asked = (stage, [*asked, name]) if is_query else (stage + 1, [])
        return questions


def random_game(rng: Random, turns: int, max_queries: int) -> Game:
    queries = rng.sample(QUERIES, rng.randint(0, 3))
    stages = [rng.sample(MOVES, rng.randint(1, 3)) for _ in range(turns + 1)]
    picks = []
    for legal in stages[:-1]:
        picks += [*rng.sample(queries, rng.randint(0, min(max_queries, len(queries)))), rng.choice(legal)]
    stop = rng.choice(["done", "limit", "stuck"])
    return Game([*stages[:-1], []] if stop == "stuck" else stages, picks, stop, tuple(queries), max_queries)


def gist(messages: Any) -> list[str]:
    """Messages as short lines. Call ids are left out, since no exercise says how to number them."""
    return [
        f"{message['role']}: "
        + (message["content"] or " ".join(call["function"]["name"] + "()" for call in message["tool_calls"]))
        for message in messages
    ]


def require_options(due: list[str], options: list[str], queries: tuple[str, ...], number: int) -> None:
    shown: dict[str, Any] = {"expected": due, "got": options}
    moves_right = [name for name in options if name not in queries] == [name for name in due if name not in queries]
    require(moves_right, f"At choice {number}, the moves offered are not what `rules(world)` allows now.", **shown)
    why = (
        f"At choice {number}, the queries offered are wrong. Count those asked in this turn, and start anew each turn."
    )
    require(options == due, why, **shown)


def require_outcome(game: Game, got: dict[str, Any], rule: str) -> None:
    result = got.get("returned")
    shown: dict[str, Any] = {"expected": {"stop": game.stop, "moves": game.moves}, "got": result}
    require(
        isinstance(result, dict) and {"stop", "moves"} <= result.keys(),
        'Return a dict with "stop" and "moves".',
        **shown,
    )
    assert result is not None
    once = f"Each choice must run once, and the game must go on until it stops. {rule}"
    require(got["used"] == game.picks, once, expected=game.picks, got=got["used"])
    require(list(result["moves"]) == game.moves, '"moves" lists the moves made, in order, and no queries.', **shown)
    require(result["stop"] == game.stop, f'The stop should be "{game.stop}". {rule}', **shown)


def _brief(items: list[Any]) -> str:
    return str(items) if len(items) <= 14 else f"{items[:14]} and {len(items) - 14} more"
