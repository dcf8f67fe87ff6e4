import random
from collections.abc import Callable
from typing import Any

import numpy as np

from grader.engine.exercise import Case, Exercise, require, same


def _drive(answer: Callable[..., Any], rewards: dict[str, list[float]]) -> dict[str, Any]:
    messages, scored = [f"message {number}" for number in range(len(next(iter(rewards.values()))))], []
    numbers = {message: number for number, message in enumerate(messages)}

    def score(message: str, reply: str) -> float:
        scored.append((message, reply))
        return rewards[reply][numbers[message]]

    return {"best": answer(messages, list(rewards), score), "repeats": len(scored) - len(set(scored))}


def _case(rule: str, **rewards: list[float]) -> Case:
    means = np.mean(list(rewards.values()), axis=1)
    shown = f"best_blind_reply, where each reply earns these on the messages in turn: {rewards}"
    return Case(rule, {"rewards": rewards}, (list(rewards)[means.argmax()], float(means.max())), shown=shown)


def _judge(case: Case, got: Any) -> None:
    require(same(case.expected, got["best"]), case.rule, got=got["best"])
    require(not got["repeats"], "Score each message and reply only once.", expected="0 repeats", got=got["repeats"])


def _random_case(rng: random.Random) -> Case:
    replies, count = rng.sample(["heat", "cool", "dim", "wait", "ask"], rng.randint(2, 4)), rng.randint(1, 4)
    rewards = {reply: [rng.randint(-4, 4) / 2 for _ in range(count)] for reply in replies}
    return _case("The reply with the highest mean reward, and that mean.", **rewards)


BEST_BLIND_REPLY = Exercise(
    name="best_blind_reply",
    cases=[
        _case("Return the best reply and its reward, as a pair.", heat=[0.0], wait=[1.0]),
        _case("Give the mean over all the messages.", heat=[1.0, 0.0, 0.0], wait=[0.0, 1.0, 1.0]),
        _case("One reply serves for every message, so its best moment is not enough.", heat=[3, -3], wait=[1, 1]),
        _case("Of replies that tie, the first wins.", heat=[1.0, 0.0], wait=[0.0, 1.0], cool=[0.5, 0.5]),
        _case("Rewards may all be negative.", heat=[-5.0, -3.0], wait=[-2.0, -2.0]),
    ],
    random_case=_random_case,
    drive=_drive,
    judge=_judge,
    hints=[
        "Work out one mean for each reply, and keep them in a dictionary.",
        "`max` takes a `key`, and returns the first of those that tie.",
    ],
)
