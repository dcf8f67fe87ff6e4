"""The check of `softmax`."""

import math
from collections.abc import Callable
from random import Random
from typing import Any

import numpy as np

from grader.engine.exercise import Case, Exercise, require, same
from grader.engine.showing import show_value
from grader.exercises.lesson_01_next_token.probabilities import as_vector, true_softmax
from grader.exercises.shared.real_size import (
    AT_REAL_SIZE,
    VOCABULARY_SIZE,
    in_linear_time,
    real_sized_logits,
)


def _drive_softmax(answer: Callable[..., Any], **given: Any) -> Any:
    if given:
        return answer(*given.values())
    # Only a sample comes back: sending it all would take longer than the rest of the check.
    return np.asarray(in_linear_time(lambda size: answer(real_sized_logits(size))))[::10_000]


def _softmax_case(rule: str, logits: list[float], temperature: float | None = None) -> Case:
    given: dict[str, Any] = {"logits": np.array(logits)} | ({"temperature": temperature} if temperature else {})
    setting = f", temperature={temperature}" if temperature else ""
    shown = f"softmax({show_value(given['logits'], exact=True)}{setting})"
    return Case(rule, given, true_softmax(given["logits"], temperature or 1.0), shown=shown)


def _random_softmax(rng: Random) -> Case:
    offset = rng.choice([0, 0, 800, -800])
    logits = [round(offset + rng.uniform(-4, 4), 1) for _ in range(rng.randint(1, 8))]
    logits += [-math.inf] * rng.randint(0, 2)
    rng.shuffle(logits)
    return _softmax_case("Any logits, at any temperature.", logits, rng.choice([0.001, 0.3, 0.7, 1.0, 1.5, 10.0]))


def _judge_softmax(case: Case, got: Any) -> None:
    if not case.given:
        require(np.allclose(got, case.expected, rtol=1e-3, atol=0), case.rule)
        return
    logits, temperature = case.given["logits"], case.given.get("temperature", 1.0)
    probs = as_vector(got, len(logits))
    require(
        np.isfinite(probs).all(),
        "np.exp overflowed, or every weight became 0. Subtract the largest logit first, so that the best weight is 1.",
    )
    require(math.isclose(probs.sum(), 1, abs_tol=1e-5), f"These add up to {probs.sum():.4g}. Divide by their total.")
    require(not probs[np.isneginf(logits)].any(), "A logit of -inf must get exactly 0.")
    if not same(case.expected, probs, 1e-5):
        ignored = same(true_softmax(logits, 1.0), probs)
        require(not ignored, "The temperature had no effect. Divide the logits by it before np.exp.")
        multiplied = same(true_softmax(logits, 1 / temperature), probs)
        require(not multiplied, "The logits were multiplied by the temperature. Divide them by it.")
        require(False, "The proportions are off: each weight is np.exp(logit / temperature), with no clipping.")
    tiny = case.expected > 1e-30  # Above what even 32 bits can hold.
    unrounded = np.allclose(probs[tiny], case.expected[tiny], rtol=0.01, atol=0)
    require(unrounded, "A tiny probability was lost. Do not round or clip: lesson 3 takes their logarithms.")


SOFTMAX = Exercise(
    name="softmax",
    cases=[
        _softmax_case("With no temperature given, it is 1.", [2.0, 1.0, 0.0]),
        _softmax_case("A low temperature favours the best token.", [2.0, 1.0, 0.0], 0.5),
        _softmax_case("A high temperature evens the tokens out.", [0.0, 3.0, -1.0], 4.0),
        _softmax_case("A logit of -inf gets probability 0.", [1.0, -math.inf, 1.0]),
        _softmax_case("Huge logits give finite probabilities.", [1000.0, 999.0]),
        _softmax_case("Very negative logits give finite probabilities.", [-1000.0, -1001.0]),
        _softmax_case("A tiny temperature gives finite probabilities.", [14.0, 13.0, -2.0], 0.0001),
        _softmax_case("A tiny temperature still tells close logits apart.", [0.000001, 0.0], 0.000001),
        _softmax_case("A single logit gets all the probability.", [-7.0]),
        _softmax_case("A tiny probability stays as it is.", [0.0, -40.0]),
        Case(
            "It works on a whole vocabulary, where every probability is small.",
            {},
            true_softmax(real_sized_logits(VOCABULARY_SIZE), 1.0)[::10_000],
            shown=f"softmax(logits)[::10_000]\n{AT_REAL_SIZE}",
        ),
    ],
    random_case=_random_softmax,
    drive=_drive_softmax,
    judge=_judge_softmax,
    unchanged=["logits"],
    hints=[
        "Start from the toy cell: `np.exp`, then divide by the sum. Divide by the temperature before `np.exp`.",
        "Subtract `np.max(logits)` first. The largest becomes 0, so no weight is above 1, and `np.exp(-np.inf)` is 0.",
        "`logits -= x` changes the caller's array. `logits - x` makes a new one.",
    ],
)
