"""The check of `pick_threshold`."""

import math
from random import Random

from grader.engine.exercise import Case, Exercise


def _threshold_case(rule: str, tries: list[tuple[float, bool]], cost: float) -> Case:
    gains = {math.inf: 0.0}
    for threshold, _ in sorted(tries, reverse=True):
        given = [is_right for confidence, is_right in tries if confidence >= threshold]
        gains[threshold] = given.count(True) - cost * given.count(False)
    return Case(rule, {"tries": tries, "cost": cost}, max(gains, key=gains.__getitem__))


def _random_threshold(rng: Random) -> Case:
    confidences = [float(rng.randint(-6, 9)) for _ in range(rng.randint(2, 9))]
    tries = [(confidence, confidence > rng.randint(-8, 6)) for confidence in confidences]
    return _threshold_case("Choose the threshold that gains most.", tries, rng.choice([0.5, 1, 2, 4]))


_MIXED = [(9.0, True), (6.0, False), (4.0, True), (3.0, True), (1.0, False)]

PICK_THRESHOLD = Exercise(
    name="pick_threshold",
    cases=[
        _threshold_case("An answer whose confidence equals the threshold is given.", [(5.0, True), (2.0, False)], 1),
        _threshold_case("A wrong answer is worth giving if enough right ones lie below it.", _MIXED, 1),
        _threshold_case("Each wrong answer loses `cost`.", _MIXED, 3),
        _threshold_case("Of thresholds that gain the same, take the highest.", _MIXED, 2),
        _threshold_case("The tries are in no order.", [(-2.0, True), (7.0, True), (-5.0, False), (1.0, True)], 1),
        _threshold_case(
            "No threshold can part two answers with the same confidence.", [(8.0, True), (3.0, True), (3.0, False)], 2
        ),
        _threshold_case("If no threshold gains more than 0, decline everything.", [(4.0, False), (1.0, True)], 1),
        _threshold_case("With no tries, decline everything.", [], 1),
    ],
    random_case=_random_threshold,
    unchanged=["tries"],
    hints=[
        "Write a helper `gain(threshold)`, which goes through the tries whose confidence is at least that.",
        "The candidates are `math.inf` and each confidence. `max` keeps the first of equals, so sort them downwards.",
    ],
)
