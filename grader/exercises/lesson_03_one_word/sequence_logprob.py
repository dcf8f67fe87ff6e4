"""The check of `sequence_logprob`."""

import math
from collections.abc import Callable
from random import Random
from typing import Any

import numpy as np
from numpy.typing import NDArray

from grader.engine.exercise import Case, Exercise, require, same
from grader.exercises.shared.real_size import AT_REAL_SIZE, VOCABULARY_SIZE, real_sized_logits

_VOCABULARY = 5


def _scripted_logits(ids: list[int], offset: float, spread: float, size: int) -> NDArray[np.float64]:
    """Every id, and its place, changes every logit."""
    if size > _VOCABULARY:
        return np.roll(real_sized_logits(size), sum(ids))
    rng = Random(str([int(token) for token in ids]))
    return np.array([offset + rng.uniform(-spread, spread) for _ in range(_VOCABULARY)])


def _drive_logprob(
    answer: Callable[..., Any], prompt: list[int], label: list[int], offset: float, spread: float, size: int
) -> Any:
    seen = []

    def next_logits(ids: list[int]) -> NDArray[np.float64]:
        seen.append(list(ids))
        return _scripted_logits(ids, offset, spread, size)

    return {"total": answer(next_logits, prompt, label), "seen": seen[:20]}


def _logprob_case(
    rule: str, prompt: list[int], label: list[int], offset: float = 0.0, spread: float = 3.0, size: int = _VOCABULARY
) -> Case:
    ids = label if len(label) < 9 else f"{label[:3]} * {len(label) // 3}"
    shown = f"sequence_logprob(next_logits, {prompt}, {ids})  # with a scripted model"
    shown += f"\n{AT_REAL_SIZE}" * (size > _VOCABULARY)
    return Case(rule, {"prompt": prompt, "label": label, "offset": offset, "spread": spread, "size": size}, shown=shown)


def _judge_logprob(case: Case, got: Any) -> None:
    prompt, label, total = case.given["prompt"], case.given["label"], got["total"]
    contexts = [prompt + label[:place] for place in range(len(label))]
    rows = [
        _scripted_logits(context, case.given["offset"], case.given["spread"], case.given["size"])
        for context in contexts
    ]
    terms = [float(row[token] - np.logaddexp.reduce(row)) for row, token in zip(rows, label, strict=True)]
    due = math.fsum(terms)
    if same(due, total, 1e-5):
        return
    shown = {"expected": due, "got": total}
    require(isinstance(total, int | float), "Return one number.", **shown)
    for context in contexts[:5]:
        why = f"The model was never asked about {context}. Score each token after the prompt and the tokens before it."
        require(context in got["seen"], why, expected=contexts[:5], got=got["seen"][:5])
    for slip, why in [
        (math.exp(due), "That is the probability. Return its logarithm."),
        (due / max(len(label), 1), "That is the average. Return the sum."),
        (due / math.log(2), "That is log2. Use the natural logarithm, np.log."),
        (sum(float(row[token]) for row, token in zip(rows, label, strict=True)), "Logits need softmax before np.log."),
    ]:
        require(not same(float(slip), total), why, **shown)
    require(False, case.rule, **shown)


SEQUENCE_LOGPROB = Exercise(
    name="sequence_logprob",
    cases=[
        _logprob_case("One token scores the log of its probability after the prompt.", [1, 2], [3]),
        _logprob_case("The log-probabilities of all the label's tokens add up.", [1], [3, 4]),
        _logprob_case("A token can occur twice in a label.", [2], [0, 2, 0]),
        _logprob_case("An empty label has log-probability 0.", [1], []),
        _logprob_case("Large logits must not overflow. Your softmax copes with them.", [1], [3, 4], offset=900),
        _logprob_case("A tiny probability counts as it is: add nothing to it.", [1], [3, 4, 0, 1], spread=30),
        _logprob_case("Add logarithms: a product of many probabilities rounds to 0.", [1], [0, 1, 2] * 120),
        _logprob_case("The softmax is over the whole vocabulary.", [1], [40_000, 7], size=VOCABULARY_SIZE),
    ],
    random_case=lambda rng: _logprob_case(
        "The log-probabilities of all the label's tokens add up.",
        rng.choices(range(_VOCABULARY), k=rng.randint(1, 4)),
        rng.choices(range(_VOCABULARY), k=rng.randint(1, 4)),
    ),
    drive=_drive_logprob,
    judge=_judge_logprob,
    uses=["softmax"],
    unchanged=["prompt", "label"],
    hints=[
        "It is lesson 1's loop, except that you already know each next token, and look up its probability.",
        "The token at `place` is scored by `next_logits(prompt + label[:place])`, which does not hold that token.",
        "Add `np.log(softmax(logits)[token])` to a running total.",
    ],
)
