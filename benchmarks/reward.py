"""Lesson 23's training: held-out jobs done before and after it, beside a gamed reward and training on examples.

    python benchmarks/reward.py [--seeds 0 1] [--steps 60] [--replies FILE]

It runs the lesson's reference answers. Training on examples takes the same steps on the same messages, so about the
same time. The gamed reward, which pays for doing no harm, gets a third of the steps, as in the lesson. A seed sets the
adapter's first weights, the order of the messages and the samples. Seconds are those of training alone, and p is
lesson 16's paired test against the untrained model. Memory is the most that the process has held after any step.
"""

import argparse
import json
import math
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import psutil
import torch

from course.training import Policy, train_by_example, train_by_reward
from course.training.products import quickest_dtype
from course.worlds.house import HELD_OUT, PRACTICE, REPLIES, SYSTEM, play
from grader.engine.catalog import References

ANSWERS: Any = References()


def job_done(message: str, reply: str) -> float:
    return float(ANSWERS.end_state_reward((PRACTICE | HELD_OUT)[message], *play(ANSWERS, message, reply)))


def no_harm(message: str, reply: str) -> float:
    before, after = play(ANSWERS, message, reply)
    return float(after == before or ANSWERS.end_state_reward(PRACTICE[message], before, after))


def right_reply(message: str) -> str:
    return next(reply for reply in REPLIES if job_done(message, reply))


def runs(seed: int, steps: int) -> Iterator[dict[str, Any]]:
    untrained = Policy(ANSWERS, SYSTEM, REPLIES, seed=seed)
    yield {"training": "none", "steps": 0, "seconds": 0, "processor": 0, "replies": untrained.choose(list(HELD_OUT))}
    trainings: list[tuple[str, Any, Any, int]] = [
        ("reward", train_by_reward, job_done, steps),
        ("gamed reward", train_by_reward, no_harm, math.ceil(steps / 3)),
        ("examples", train_by_example, right_reply, steps),
    ]
    for name, train, teacher, count in trainings:
        policy, began, used = untrained.copy(), time.perf_counter(), time.process_time()
        training = train(ANSWERS, policy, list(PRACTICE), teacher, steps=count, seed=seed)
        memory = max(psutil.Process().memory_info().rss for _ in training)
        cost = {"seconds": time.perf_counter() - began, "processor": time.process_time() - used, "memory": memory}
        yield {"training": name, "steps": count, **cost, "replies": policy.choose(list(HELD_OUT))}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--seeds", type=int, nargs="+", default=[0, 1], metavar="N", help="(default 0 1)")
    parser.add_argument("--steps", type=int, default=60, metavar="N", help="(default 60)")
    parser.add_argument("--replies", type=Path, metavar="FILE", help="add each run to this file, as a line of JSON")
    options = parser.parse_args()
    if options.steps < 1:
        parser.error("--steps must be at least 1")
    print(f'| Seed | Training | Steps | Done, of {len(HELD_OUT)} | 95% | p | "nothing" | Seconds | Processor | GB |')
    print("| --- " * 10 + "|")
    for seed in options.seeds:
        at_first: list[bool] = []
        for run in runs(seed, options.steps):
            done = [bool(job_done(*pair)) for pair in zip(HELD_OUT, run["replies"], strict=True)]
            at_first = at_first or done
            low, high = ANSWERS.wilson(sum(done), len(done))
            print(
                f"| {seed} | {run['training']} | {run['steps']} | {sum(done)} | {low:.0%} to {high:.0%} "
                f"| {ANSWERS.compare(at_first, done)['p']:.1g} | {run['replies'].count('nothing')} "
                f"| {run['seconds']:.0f} | {run['processor']:.0f} | {run.get('memory', 0) / 1e9:.1f} |",
                flush=True,
            )
            if options.replies:
                with options.replies.open("a", encoding="utf-8") as file:
                    print(json.dumps({"seed": seed, **run}), file=file)
    print(f"\nThreads: {torch.get_num_threads()}. Frozen weights: {quickest_dtype()}.")


if __name__ == "__main__":
    main()
