"""The check of `sample`."""

import math
from collections import Counter
from collections.abc import Callable
from random import Random
from typing import Any

import numpy as np

from grader.engine.exercise import Case, Exercise, require
from grader.exercises.lesson_01_next_token.probabilities import Array, true_softmax
from grader.exercises.shared.real_size import (
    AT_REAL_SIZE,
    VOCABULARY_SIZE,
    in_linear_time,
    real_sized_logits,
)

# Draws are most of the time that this lesson takes to grade. A few show which tokens can come up; many, how often.
_FEW, _MANY = 100, 600
_AGAIN = 20
_WIDE_K = 50


def _drive_sample(
    answer: Callable[..., Any], logits: Array | None = None, times: int = 0, **settings: Any
) -> dict[str, Any]:
    if logits is None:
        token = in_linear_time(
            lambda size: answer(real_sized_logits(size), np.random.default_rng(0), 1.0, _WIDE_K, 0.9)
        )
        return {"token": token}

    def draws(count: int) -> list[Any]:
        rng = np.random.default_rng(0)
        return [answer(logits, rng, *settings.values()) for _ in range(count)]

    return {"draws": draws(times), "again": draws(_AGAIN)}


def _sample_odds(logits: Array, temperature: float = 1.0, k: int | None = None, p: float = 1.0) -> tuple[Array, float]:
    """Each token's chance, and how near the cut at p comes to a running total."""
    ranks = np.argsort(np.argsort(-logits))
    if temperature == 0:
        return (ranks == 0).astype(float), 1.0
    probs = true_softmax(np.where(ranks < (k or len(logits)), logits, -np.inf), temperature)
    ahead = np.array([probs[ranks < rank].sum() for rank in ranks])
    odds = probs * (ahead < p)
    return odds / odds.sum(), 1.0 if p == 1 else float(np.abs(ahead - p).min())


def _sample_case(rule: str, logits: list[float], *values: float | None, times: int = _FEW) -> Case:
    settings: dict[str, Any] = dict(zip(["temperature", "k", "p"], values, strict=False))
    arguments = "".join(f", {name}={value}" for name, value in settings.items())
    shown = f"sample(np.array({logits}), rng{arguments})  # {times} times".replace("-inf", "-np.inf")
    odds, _ = _sample_odds(np.array(logits), **settings)
    return Case(rule, {"logits": np.array(logits), "times": times, **settings}, odds, shown=shown)


def _random_sample(rng: Random) -> Case:
    while True:
        logits = [tenths / 10 for tenths in rng.sample(range(-20, 20), rng.randint(3, 6))]
        settings = rng.choice([0, 0.5, 1.0, 2.0]), rng.choice([None, 1, 2, 3]), rng.choice([0.5, 0.8, 1.0])
        if _sample_odds(np.array(logits), *settings)[1] > 1e-3:
            return _sample_case("Top-k, then the temperature, then top-p, then one draw.", logits, *settings)


def _is_believable(count: int, times: int, chance: float) -> bool:
    """By the Chernoff bound, a fair sampler is refused less than once in a billion."""
    shares = ((count / times, chance), (1 - count / times, 1 - chance))
    return times * sum(seen * math.log(seen / max(due, 1e-300)) for seen, due in shares if seen) < 22


def _ties_at_the_cut(logits: Array, k: int | None) -> bool:
    ranked = sorted(logits, reverse=True)
    return k is not None and k < len(ranked) and bool(ranked[k - 1] == ranked[k])


def _judge_sample(case: Case, got: Any) -> None:
    if not case.given:
        logits = real_sized_logits(VOCABULARY_SIZE)
        require((logits > logits[got["token"]]).sum() < _WIDE_K, case.rule, got=got["token"])
        return
    draws, times, odds = got["draws"], case.given["times"], case.expected
    for token in draws:
        is_id = type(token) is int and 0 <= token < len(odds)
        require(is_id, "Return the token's id: one integer, its position in `logits`.", got=token)
    counts = Counter(draws)
    if _ties_at_the_cut(case.given["logits"], case.given.get("k")):
        # Any of the equal tokens may stay, and an answer may choose anew each time. So only the best one is judged.
        best = int(np.argmax(odds))
        require(
            _is_believable(counts[best], times, odds[best]), case.rule, expected=odds[best], got=counts[best] / times
        )
        return
    shown = {
        "expected": {token: round(float(chance), 2) for token, chance in enumerate(odds)},
        "got": {token: round(counts[token] / times, 2) for token in range(len(odds))},
    }
    first = draws[:_AGAIN]
    require(got["again"] == first, "The same seed gave different draws. Draw with `rng` alone.", got=first)
    stuck = "Every draw was the same token. Unless the temperature is 0, draw at random with the `rng` that is passed."
    require(len(counts) > 1 or odds.max() > 0.7, stuck, **shown)
    for token, chance in enumerate(odds):
        require(chance or not counts[token], f"Token {token} was drawn, and should never be. {case.rule}", **shown)
    for token, chance in enumerate(odds):
        often = f"Token {token} came up {counts[token] / times:.0%} of the time, not about {chance:.0%}. {case.rule}"
        require(_is_believable(counts[token], times, chance), often, **shown)


SAMPLE = Exercise(
    name="sample",
    cases=[
        _sample_case("Tokens are drawn in proportion to their probabilities.", [0.0, 1.0, 0.5], times=_MANY),
        _sample_case("Temperature 0 is greedy: a real setting, and not a missing one.", [1.0, 1.01, 0.5], 0),
        _sample_case("The temperature reshapes the probabilities.", [0.0, 0.5], 0.25, times=_MANY),
        _sample_case("Top-k keeps the k highest logits, under their original ids.", [-1.5, -0.5, -1.0], 1.0, 2),
        _sample_case("Of equal logits, only as many stay as make k.", [0.0, 0.0, 0.5, 0.0, 0.0], 1.0, 2, times=_MANY),
        _sample_case("A k above the number of tokens keeps them all.", [0.0, 0.5], 1.0, 5),
        _sample_case("Top-p drops the unlikely tail.", [0.0, 1.0, 0.8], 1.0, None, 0.7),
        _sample_case("Top-p comes after the temperature.", [2.0, 0.0, -2.0], 4.0, None, 0.7),
        _sample_case("Top-p comes after top-k, on renormalised probabilities.", [1.0, 0.4, 0.3, 0.2], 1.0, 2, 0.6),
        _sample_case("A logit of -inf is never drawn.", [0.0, -math.inf, 0.0], 1.0, 3),
        _sample_case("A k of 1 leaves only the best token.", [0.0, 0.1], 1.0, 1),
        _sample_case("A k of exactly the number of tokens keeps them all.", [0.0, 0.5], 1.0, 2),
        _sample_case("Only temperature 0 is greedy: a small one still draws.", [0.0, 0.001], 0.001),
        _sample_case(
            "The tokens that stay keep the odds that the temperature gave them.",
            [0.6, -0.4, 1.0, -0.5],
            0.25,
            3,
            0.95,
            times=_MANY,
        ),
        Case(
            "On a whole vocabulary it draws one of the k best.",
            {},
            shown=f"sample(logits, rng, k={_WIDE_K}, p=0.9)\n{AT_REAL_SIZE}",
        ),
    ],
    random_case=_random_sample,
    random_count=3,
    drive=_drive_sample,
    judge=_judge_sample,
    uses=["softmax", "top_p"],
    unchanged=["logits"],
    hints=[
        "Deal with `temperature == 0` first, with `np.argmax`. `softmax` cannot divide by 0.",
        "For top-k, copy the logits and set the losers to `-np.inf`. They are at `np.argsort(-logits)[k:]`.",
        "Then `probs = top_p(softmax(logits, temperature), p)`, and draw with `rng.choice(len(probs), p=probs)`.",
    ],
)
