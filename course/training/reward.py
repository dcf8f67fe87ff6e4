"""The loop around the learner's advantages and loss: sample a group of replies, score them, and take one step.

Each group is used once, by the weights that sampled it. So this needs none of the clipped ratios of GRPO and PPO, and
it has no penalty for leaving the first model.
"""

import itertools
import math
import random
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from numbers import Real
from statistics import fmean
from typing import Any, NamedTuple

import torch
from torch import Tensor

from course.errors import CourseError
from course.training.optimizer import Muon
from course.training.policy import Policy, listed_messages
from course.training.recipe import Recipe

Score = Callable[[str, str], float]  # From a message and a reply, to the reward.

_MESSAGES_A_STEP = 12
_LEARNING_RATE = 0.008


class Group(NamedTuple):
    """The replies to one message that a step learns from."""

    message: str
    probabilities: dict[str, float]  # Of every reply, before the step.
    samples: list[str]
    rewards: list[float]
    advantages: list[float]


class Step(NamedTuple):
    groups: list[Group]
    reward: float  # The samples' mean. With examples, it is what samples would earn if only the example counted.


def train_by_reward(
    parts: Any,
    policy: Policy,
    messages: Sequence[str],
    score: Score,
    *,
    steps: int,
    group_size: int = 16,
    learning_rate: float = _LEARNING_RATE,
    seed: int = 0,
) -> Iterator[Step]:
    """Changes `policy`, and yields after each step. Equal replies in a group are scored once.

    `parts` has lesson 23's `group_advantages` and `policy_loss`, and lesson 17's `train_step`.
    """
    if not isinstance(group_size, int) or group_size < 2:
        raise CourseError(f"group_size must be a whole number from 2 up, not {group_size!r}: samples are compared.")
    rng = random.Random(f"samples {seed}")

    def sampled(message: str, probabilities: dict[str, float]) -> Group:
        samples = rng.choices(list(probabilities), list(probabilities.values()), k=group_size)
        earned = {reply: _reward(score, message, reply) for reply in dict.fromkeys(samples)}
        rewards = [earned[reply] for reply in samples]
        return Group(message, probabilities, samples, rewards, list(map(float, parts.group_advantages(rewards))))

    recipe = Recipe(steps=steps, tools=(), learning_rate=learning_rate, seed=seed)
    for groups in _train(parts, policy, messages, sampled, recipe):
        yield Step(groups, fmean(reward for group in groups for reward in group.rewards))


def train_by_example(
    parts: Any,
    policy: Policy,
    messages: Sequence[str],
    right_reply: Callable[[str], str],
    *,
    steps: int,
    learning_rate: float = _LEARNING_RATE,
    seed: int = 0,
) -> Iterator[Step]:
    """The same steps on the same messages, where a group is the right reply alone, with an advantage of 1."""

    def shown(message: str, probabilities: dict[str, float]) -> Group:
        if (reply := right_reply(message)) not in policy.replies:
            raise CourseError(f"The example for {message!r} is {reply!r}. Give one of {policy.replies}.")
        return Group(message, probabilities, [reply], [1.0], [1.0])

    recipe = Recipe(steps=steps, tools=(), learning_rate=learning_rate, seed=seed)
    for groups in _train(parts, policy, messages, shown, recipe):
        yield Step(groups, fmean(group.probabilities[group.samples[0]] for group in groups))


def _train(
    parts: Any,
    policy: Policy,
    messages: Sequence[str],
    group_for: Callable[[str, dict[str, float]], Group],
    recipe: Recipe,
) -> Iterator[list[Group]]:
    if not (messages := listed_messages(messages)):
        raise CourseError("There are no messages to train on. Give at least one.")
    rng, optimizer = random.Random(recipe.seed), Muon(policy.parameters)
    shuffled = (message for _ in itertools.count() for message in rng.sample(messages, len(messages)))
    for step in range(recipe.steps):
        batch = list(itertools.islice(shuffled, min(_MESSAGES_A_STEP, len(messages))))
        logits = policy.logits(batch)
        groups = list(map(group_for, batch, policy.probabilities_from(logits)))
        optimizer.param_groups[0]["lr"] = recipe.rate_at(step)
        parts.train_step(partial(_loss, parts, policy, logits, groups), policy.parameters, optimizer)
        yield groups


def _loss(parts: Any, policy: Policy, logits: Tensor, groups: Sequence[Group]) -> Tensor:
    asked = [number for number, group in enumerate(groups) for _ in group.samples]
    replied = [policy.replies.index(reply) for group in groups for reply in group.samples]
    advantages = torch.tensor([advantage for group in groups for advantage in group.advantages])
    return parts.policy_loss(logits[asked, replied], policy.tokens[replied], policy.mask[replied], advantages)


def _reward(score: Score, message: str, reply: str) -> float:
    reward: Any = score(message, reply)
    number = reward.item() if hasattr(reward, "item") else reward  # NumPy's bools and torch's numbers are not Real.
    if not isinstance(number, Real) or not math.isfinite(number):
        raise CourseError(f"The reward for {reply!r} after {message!r} is {reward!r}. Return a finite number.")
    return float(number)
