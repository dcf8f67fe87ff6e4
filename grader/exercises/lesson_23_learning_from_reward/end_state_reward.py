import random

import numpy as np

from grader.engine.exercise import Case, Exercise

_HOUSE = {"heating": 5, "lights": 2, "music": 7}


def _case(rule: str, wish: dict[str, int], moves: dict[str, int], before: dict[str, int] = _HOUSE) -> Case:
    after = {dial: level + moves.get(dial, 0) for dial, level in reversed(before.items())}
    done = all(np.sign(moves.get(dial, 0)) == wish.get(dial, 0) for dial in before)
    return Case(rule, {"wish": wish, "before": dict(before), "after": after}, float(done))


def _random_case(rng: random.Random) -> Case:
    dials = rng.sample(["heating", "lights", "music", "fan", "blinds", "oven"], rng.randint(1, 5))
    wish = {dial: way for dial in dials if (way := rng.choice([-1, 0, 1]))}
    moves = {dial: way * rng.randint(1, 3) for dial, way in wish.items()}
    if rng.random() < 0.6:
        moves[rng.choice(dials)] = rng.randint(-2, 2)
    rule = "Each wished dial moves its way, and no other moves."
    return _case(rule, wish, moves, {dial: rng.randint(3, 9) for dial in dials})


END_STATE_REWARD = Exercise(
    name="end_state_reward",
    cases=[
        _case("A job done earns the number 1.0.", {"heating": 1}, {"heating": 1}),
        _case("A wish of -1 is for the dial to go down.", {"music": -1}, {"music": -1}),
        _case("A dial that moved the wrong way earns 0.0.", {"heating": 1}, {"heating": -1}),
        _case("Doing nothing does not do the job. If it paid, the model would learn it.", {"lights": 1}, {}),
        _case("Doing nothing does not turn a dial down, either.", {"lights": -1}, {}),
        _case("A wish gives a direction, and any amount will do.", {"music": -1}, {"music": -3}),
        _case("Every other dial must be where it was.", {"heating": 1}, {"heating": 1, "lights": 1}),
        _case("With an empty wish, leaving everything alone is the job.", {}, {}),
        _case("With an empty wish, no dial may move. Moves do not cancel out.", {}, {"lights": 1, "music": -1}),
        _case("Half of a wish earns 0.0.", {"heating": 1, "music": -1}, {"heating": 1}),
        _case("A wish may name several dials.", {"heating": 1, "music": -1}, {"heating": 2, "music": -1}),
        _case("Other houses have other dials.", {"fan": 1}, {"fan": 1, "oven": 2}, {"fan": 0, "oven": 0}),
    ],
    random_case=_random_case,
    unchanged=["wish", "before", "after"],
    hints=[
        "Go through every dial of `before`, and not only those of `wish`.",
        "Each dial went up, went down or stayed: 1, -1 or 0. `wish.get(dial, 0)` is what it should have done.",
        "`float(True)` is `1.0`.",
    ],
)
