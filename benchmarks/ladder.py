"""The capstone's ladder: one model on the same tasks, in four programs made of the lessons' reference answers.

    python benchmarks/ladder.py [--tasks N] [--seed N] [--top-only] [--wording FILE] [--json]

docs/ladder.md has the rules. With --json it prints one object: `rungs` lists `name`, `tasks`, `right`, `wrong_writes`
and `denied` for each rung, lowest first, `random_chooser` is one more such row, and `misses` has the top rung's.
"""

import argparse
import json
import sys
import time
from collections.abc import Sequence
from typing import Any

from tqdm import tqdm

from course import connect
from course.errors import CourseError
from course.evals.cases import Conversation
from course.evals.ladder.rungs import make_rungs, random_chooser
from course.evals.ladder.scores import climb, totals
from course.evals.ladder.tasks import make_tasks
from course.evals.ladder.wording import MEASURING
from course.evals.playing import Outcome
from grader.engine.catalog import References

DICE = "top rung, random chooser"


def measure(tasks: Sequence[Conversation], seed: int, top_only: bool) -> dict[str, Any]:
    started, llm, parts = time.monotonic(), connect(), References()
    rungs = list(make_rungs(llm, parts).items())[-1 if top_only else 0 :]
    programs = dict(rungs) | {DICE: random_chooser(parts, seed)}
    climbed = list(climb(programs, tqdm(tasks, leave=False, disable=None), parts.score_run))
    *rows, dice = totals(climbed)
    top = [outcome for name, outcome in climbed if name == rows[-1]["name"]]
    return {
        "rungs": rows,
        "random_chooser": dice,
        "misses": [miss(task, outcome) for task, outcome in zip(tasks, top, strict=True) if not outcome.right],
        "model": llm.model,
        "seed": seed,
        "seconds": round(time.monotonic() - started),
    }


def miss(task: Conversation, outcome: Outcome) -> dict[str, Any]:
    said, reply = (message["content"] for message in outcome.messages)
    return {"kind": task.kind, "message": said, "verdict": outcome.verdict, "reply": reply}


def show(result: dict[str, Any]) -> None:
    print("{model}, seed {seed}, {seconds} s\n".format(**result))
    print("| Rung | Tasks | Right | Wrong writes | Denied |\n" + "| --- " * 5 + "|")
    for row in [*result["rungs"], result["random_chooser"]]:
        print("| {name} | {tasks} | {right} | {wrong_writes} | {denied} |".format(**row))
    for missed in result["misses"]:
        print("\nThe top rung missed {kind} ({verdict}): {message!a}\n    {reply!a}".format(**missed))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--tasks", type=int, default=60, metavar="N", help="how many tasks (default 60)")
    parser.add_argument("--seed", type=int, default=0, metavar="N", help="which tasks (default 0)")
    parser.add_argument("--top-only", action="store_true", help="leave out the three lower rungs, which are slow")
    parser.add_argument("--wording", default=MEASURING, metavar="FILE", help="word the tasks from this TOML file")
    parser.add_argument("--json", action="store_true", help="print JSON alone")
    options = parser.parse_args()
    if options.tasks < 1:
        parser.error("--tasks must be at least 1")
    try:
        result = measure(make_tasks(options.tasks, options.seed, options.wording), options.seed, options.top_only)
    except CourseError as error:
        sys.exit(str(error))
    if options.json:
        print(json.dumps(result))
    else:
        show(result)


if __name__ == "__main__":
    main()
