"""How often the default model gets out of a branching maze of 5 by 5 rooms in 100 moves, with each kind of memory.

    python benchmarks/maze.py [--mazes N] [--seed N] [--no-model] [--json]

The loop is the lessons' reference answers. In every row but the random walk, code reads what the player is handed and
writes a line of advice, as lesson 13 explains. Replies are greedy, so a question that comes again in the same run is
not asked again: the times are those of a warm run, and no measure of the model's speed.
"""

import argparse
import json
import sys
import time
from collections.abc import Callable
from dataclasses import asdict, dataclass
from functools import partial
from random import Random
from typing import Any

from tqdm import tqdm

from course import load_model
from course.errors import CourseError
from course.evals.maze_trials import BUDGET, Kind, Trial, branching_maze, run_trial
from course.worlds.maze.roles import CodeRoles, ModelRoles
from course.worlds.maze.world import Maze
from grader.engine.catalog import reference

FIRST_SEED = 1000  # The prompts, the budget and the mazes' branching were chosen on lower seeds.


@dataclass(frozen=True)
class Row:
    name: str
    exits: int
    mean_moves: float
    illegal_moves: int
    largest_prompt_characters: int


def rules(maze: Maze) -> list[str]:
    return list(reference("legal_moves")(maze.position, maze.shape, maze.walls))


def random_walk(seed: int) -> Trial:
    maze, rng = branching_maze(seed), Random(f"walk {seed}")
    game = reference("play")(maze, rules, lambda _messages, options: rng.choice(options), max_queries=0)
    return Trial(maze.done, len(game["moves"]), maze.bumps, [0], maze, [])


def measure(name: str, trial: Callable[[int], Trial], seeds: range) -> Row:
    trials = [trial(seed) for seed in tqdm(seeds, desc=name, leave=False, disable=None)]
    return Row(
        name,
        exits=sum(trial.exited for trial in trials),
        mean_moves=sum(trial.moves for trial in trials) / len(trials),
        illegal_moves=sum(trial.illegal_moves for trial in trials),
        largest_prompt_characters=max(max(trial.prompt_sizes) for trial in trials),
    )


def compare(roles: CodeRoles | None, seeds: range) -> list[Row]:
    def playing(who: CodeRoles, kind: Kind) -> Callable[[int], Trial]:
        return partial(run_trial, reference("play_with_memory"), rules, who, kind)

    with_model: list[Kind] = ["no memory", "window", "window and memory"]
    with_code: list[Kind] = ["window", "window and memory", "whole history"]
    return [
        measure("random walk", random_walk, seeds),
        *(measure(f"model, {kind}", playing(roles, kind), seeds) for kind in with_model if roles),
        *(measure(f"code alone, {kind}", playing(CodeRoles(), kind), seeds) for kind in with_code),
    ]


def run(seeds: range, use_model: bool = True) -> dict[str, Any]:
    result = {"model": "no model", "mazes": len(seeds), "first_seed": seeds.start, "budget": BUDGET}
    if not use_model:
        return result | {"rows": [asdict(row) for row in compare(None, seeds)]}
    started, model = time.monotonic(), load_model()
    roles = ModelRoles(model)
    rows = compare(roles, seeds)
    asked = roles.asker.asked
    return result | {
        "model": model.name,
        "rows": [asdict(row) for row in rows],
        "questions_asked": len(asked),
        "replies_reused": roles.asker.reused,
        "largest_model_prompt_tokens": max(len(model.prompt_ids(each[1], prefill=each[2])) for each in asked),
        "seconds": round(time.monotonic() - started),
    }


def show(result: dict[str, Any]) -> None:
    print("{model}: {mazes} mazes from seed {first_seed}, with a window of {budget} characters\n".format(**result))
    print("| Player | Exits | Mean moves | Illegal moves | Largest prompt, characters |\n" + "| --- " * 5 + "|")
    for row in result["rows"]:
        print("| {name} | {exits} | {mean_moves:.0f} | {illegal_moves} | {largest_prompt_characters} |".format(**row))
    if "questions_asked" not in result:
        return
    print(
        "\nThe model was asked {questions_asked} questions, the longest of {largest_model_prompt_tokens} tokens. "
        "{replies_reused} repeated questions reused a reply. It took {seconds} s.".format(**result)
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--mazes", type=int, default=100, help="how many mazes (default 100)")
    parser.add_argument("--seed", type=int, default=FIRST_SEED, help=f"the first maze's seed (default {FIRST_SEED})")
    parser.add_argument("--no-model", action="store_true", help="leave out the rows that need the model")
    parser.add_argument("--json", action="store_true", help="print JSON alone")
    options = parser.parse_args()
    if options.mazes < 1:
        parser.error("--mazes must be at least 1")
    try:
        result = run(range(options.seed, options.seed + options.mazes), use_model=not options.no_model)
    except CourseError as error:
        sys.exit(str(error))
    if options.json:
        print(json.dumps(result))
    else:
        show(result)


if __name__ == "__main__":
    main()
