import random
from typing import Any

import numpy as np

from grader.engine.exercise import Case, Exercise, require, same


def _case(rule: str, rewards: list[float]) -> Case:
    values = np.array(rewards)
    expected = (values - values.mean()) / values.std() if np.ptp(values) else np.zeros(len(values))
    return Case(rule, {"rewards": rewards}, expected.round(4).tolist())


def _judge(case: Case, got: Any) -> None:
    count = len(case.expected)
    if count > 1 and any(case.expected):
        why = "The standard deviation here divides by the number of rewards, and not by one less."
        require(not same([it * (1 - 1 / count) ** 0.5 for it in case.expected], got, 1e-3), why)
    require(same(case.expected, got, 1e-3), case.rule)


def _random_case(rng: random.Random) -> Case:
    rewards = [rng.randint(-4, 8) / 4 for _ in range(rng.randint(2, 8))]
    return _case("Each reward, less the mean, over the standard deviation.", rewards)


GROUP_ADVANTAGES = Exercise(
    name="group_advantages",
    cases=[
        _case("Take away the mean, and divide by the standard deviation.", [1.0, 0.0]),
        _case("A rare success stands far above the mean. Keep the samples' order.", [0.0, 1.0, 0.0, 0.0]),
        _case("If all the rewards are equal, every advantage is 0.0.", [1.0, 1.0, 1.0]),
        _case("If all the rewards are equal, every advantage is 0.0.", [0.0, 0.0]),
        _case("A lone sample is no better than its group.", [1.0]),
        _case("These are equal, though their mean is rounded. Compare the rewards themselves.", [0.1, 0.1, 0.1]),
        _case("The least bad of some bad samples has a positive advantage.", [-3.0, -1.0, -8.0]),
        _case("The size of the rewards makes no difference.", [1000.0, 3000.0, 8000.0]),
        _case("Small rewards count as much as large ones. Add nothing to the deviation.", [0.0001, 0.0003, 0.0008]),
    ],
    random_case=_random_case,
    judge=_judge,
    unchanged=["rewards"],
    hints=[
        "Deal with equal rewards first: their standard deviation is 0, and you cannot divide by that.",
        "`min(rewards) == max(rewards)` is exact, while a computed deviation may be off by a rounding.",
        "`statistics.fmean` and `statistics.pstdev` give the mean and this standard deviation.",
    ],
)
