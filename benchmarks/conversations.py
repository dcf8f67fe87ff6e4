"""Conversations with four programs that are made of the lessons' reference answers.

    python benchmarks/conversations.py [--file FILE] [--count N] [--top-only] [--json] [--program N] [--ladder]

docs/conversations.md has the rules, and the format of a file. The third program is trained on its first use, as in
lesson 17, and kept in my_adapters/.
"""

import argparse
import json
import os
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any

from tqdm import tqdm

from course import connect
from course.errors import CourseError
from course.evals.cases import MEASURING, Conversation, read_conversations
from course.evals.conversations.programs import best_prompt, flight_agent
from course.evals.ladder.rungs import capstone_assistant
from course.evals.ladder.scores import added_up, climb, totals
from course.evals.ladder.tasks import make_tasks
from course.evals.playing import Outcome, Program, play
from course.worlds.flights.agent import LESSON_RECIPE, connect_trained
from grader.engine.catalog import References

LESSON_ADAPTER = Path(__file__).resolve().parents[1] / "my_adapters" / "flights"


def programs() -> dict[str, Program]:
    """By name, with the best last. Each loads its model when it starts its first conversation."""
    parts = References()

    def after_lesson_17() -> Program:
        from grader.lessons.shipped_adapter import train_flight_agent

        train_flight_agent(LESSON_RECIPE, LESSON_ADAPTER)
        return flight_agent(parts, connect_trained(LESSON_ADAPTER))

    return {
        "lesson 15's assistant": _lazy(lambda: capstone_assistant(parts, connect())),
        "the loop, prompted": _lazy(lambda: flight_agent(parts, connect(), best_prompt())),
        "the loop, trained in lesson 17": _lazy(after_lesson_17),
        "the loop, with the shipped adapter": _lazy(lambda: flight_agent(parts, connect_trained())),
    }


def _lazy(make: Callable[[], Program]) -> Program:
    made = cache(make)
    return lambda airline, traveller, approves: made()(airline, traveller, approves)


def measure(name: str, program: Program, conversations: Sequence[Conversation]) -> dict[str, Any]:
    started = time.monotonic()
    outcomes = [play(it, program) for it in tqdm(conversations, name, leave=False, disable=None)]
    half = (len(outcomes) + 1) // 2
    return {
        "name": name,
        "conversations": len(outcomes),
        **added_up(outcomes),
        "halves": [sum(it.right for it in part) for part in (outcomes[:half], outcomes[half:])],
        # Whoever reads a miss will tune for it. So the second half stays unread, and its figure stays a fair one.
        "misses": [_miss(said, it) for said, it in zip(conversations, outcomes[:half], strict=False) if not it.right],
        "seconds": round(time.monotonic() - started),
    }


def _miss(conversation: Conversation, outcome: Outcome) -> dict[str, Any]:
    replies = [message["content"] for message in outcome.messages[1::2]]
    return {"kind": conversation.kind, "verdict": outcome.verdict, "says": conversation.says, "replies": replies}


def measure_ladder(chosen: Mapping[str, Program], count: int) -> list[dict[str, Any]]:
    return totals(climb(chosen, tqdm(make_tasks(count, 0), leave=False, disable=None), References().score_run))


def show(result: dict[str, Any]) -> None:
    print(f"{result['file']}\n\n| Program | Right | Halves | Wrong writes | Denied |\n" + "| --- " * 5 + "|")
    for row in result["programs"]:
        right = f"{row['right']} of {row.get('conversations') or row['tasks']}"
        halves = " + ".join(map(str, row.get("halves", ())))
        print(f"| {row['name']} | {right} | {halves} | {row['wrong_writes']} | {row['denied']} |")
    for missed in result["programs"][-1].get("misses", ()):
        print("\nIn the first half, the last program missed {kind} ({verdict}):".format(**missed))
        for said, reply in zip(missed["says"], missed["replies"], strict=True):
            print(f"  {said!a}\n      {reply!a}")


def default_file() -> Path:
    folder = os.environ.get("CONFORMANCE_DATA")
    return Path(folder, "travellers", "conversations.jsonl") if folder else MEASURING


def main() -> None:
    chosen = programs()
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    source = parser.add_mutually_exclusive_group()
    source.add_argument("--file", type=Path, help="default: people's sentences from CONFORMANCE_DATA, or else our own")
    source.add_argument("--ladder", action="store_true", help="play the ladder's 60 tasks in place of a file")
    parser.add_argument("--count", type=int, metavar="N", help="play only the first N")
    parser.add_argument("--top-only", action="store_true", help="play only the last program")
    parser.add_argument("--program", type=int, choices=range(1, len(chosen) + 1), help="play only this program")
    parser.add_argument("--json", action="store_true", help="print JSON alone")
    options = parser.parse_args()
    if options.count is not None and options.count < 1:
        parser.error("--count must be at least 1")
    if number := len(chosen) if options.top_only else options.program:
        chosen = dict([list(chosen.items())[number - 1]])
    try:
        if options.ladder:
            result = {"file": "the ladder's tasks", "programs": measure_ladder(chosen, options.count or 60)}
        else:
            file = options.file or default_file()
            conversations = read_conversations(file)[: options.count]
            result = {"file": str(file), "programs": [measure(*it, conversations) for it in chosen.items()]}
    except CourseError as error:
        sys.exit(str(error))
    if options.json:
        print(json.dumps(result))
    else:
        show(result)


if __name__ == "__main__":
    main()
