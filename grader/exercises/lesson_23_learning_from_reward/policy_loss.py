"""The answer works in torch. The judge works the same numbers out in NumPy, so that only the child loads torch."""

import random
from collections.abc import Callable
from typing import Any

import numpy as np

from grader.engine.exercise import Case, Exercise, require, same

_VOCABULARY = 4


def _drive(answer: Callable[..., Any], logits: Any, tokens: Any, mask: Any, advantages: Any) -> dict[str, Any]:
    import torch

    leaf = torch.tensor(logits, dtype=torch.float32, requires_grad=True)
    kept = [leaf, torch.tensor(tokens), torch.tensor(mask), torch.tensor(advantages)]
    given = [tensor.clone() for tensor in kept]
    loss = answer(*given)
    if not (isinstance(loss, torch.Tensor) and loss.ndim == 0 and loss.requires_grad):
        return {}
    [gradient] = torch.autograd.grad(loss, leaf)
    return {"loss": loss.item(), "gradient": gradient.numpy(), "unchanged": all(map(torch.equal, kept, given))}


def _case(rule: str, lengths: list[int], advantages: list[float], seed: int = 0, forbidding: bool = False) -> Case:
    rng = np.random.default_rng(seed)
    mask = np.arange(max(lengths)) < np.array(lengths)[:, None]
    logits, tokens = rng.normal(size=(*mask.shape, _VOCABULARY)).round(1), rng.integers(_VOCABULARY, size=mask.shape)
    drawn = np.eye(_VOCABULARY)[tokens]
    if forbidding:
        logits = np.where(np.roll(drawn, 1, -1), -1e9, logits.round() + 200)
    logs = logits - np.logaddexp.reduce(logits, -1, keepdims=True)
    weights = (mask * np.array(advantages)[:, None] / len(lengths))[..., None]
    expected = {"loss": float(-(weights * drawn * logs).sum()), "gradient": weights * (np.exp(logs) - drawn)}
    given = {"logits": logits, "tokens": tokens.tolist(), "mask": mask.tolist(), "advantages": advantages}
    shown = f"policy_loss(logits, tokens={given['tokens']}, mask={given['mask']}, advantages={advantages})"
    return Case(rule, given, expected, shown=shown)


def _judge(case: Case, got: Any) -> None:
    why = "Return a tensor with no dimensions that is still joined to `logits`: no .item() and no .detach()."
    require(got, why, expected="a tensor that can be differentiated", got="something else")
    loss, gradient = case.expected["loss"], case.expected["gradient"]
    if not same(loss, got["loss"], 1e-4):
        backwards = "The sign is the wrong way round: a step would make the good samples rarer."
        require(False, backwards if same(-loss, got["loss"], 1e-4) else case.rule, expected=loss, got=got["loss"])
    why = "The value is right, but its gradient is not. Use log_softmax, and detach nothing."
    require(same(gradient, got["gradient"], 1e-4), why, expected=gradient, got=got["gradient"])
    require(got["unchanged"], "Leave the four tensors unchanged.", expected="unchanged", got="changed")


def _random_case(rng: random.Random) -> Case:
    lengths = [rng.randint(1, 3) for _ in range(rng.randint(2, 4))]
    rule = "The mean, over the samples, of minus the advantage times the reply's log-probability."
    return _case(rule, lengths, [rng.randint(-20, 20) / 10 for _ in lengths], rng.randrange(10**6))


POLICY_LOSS = Exercise(
    name="policy_loss",
    cases=[
        _case("With one token and an advantage of 1, the loss is minus that token's log-probability.", [1], [1.0]),
        _case("Multiply by the advantage, with its sign.", [1], [-2.0], 1),
        _case("A reply's log-probability is the sum of its tokens', and not their mean.", [3], [1.0], 2),
        _case("Each sample has its own advantage. Take the mean over the samples.", [2, 2], [1.5, -0.5], 3),
        _case("Where the mask is false there is only filling, which counts for nothing.", [1, 3], [1.0, -1.0], 4),
        _case("A sample with an advantage of 0 still counts in the mean.", [2, 1, 2], [0.0, 1.0, 0.5], 5),
        _case("Only the mask says what is filling. No id does, not even 0.", [6, 6], [1.0, 0.5], 6),
        _case("Stay finite for huge logits: take the log and the softmax in one step.", [2, 1], [1.0, -0.5], 7, True),
    ],
    random_case=_random_case,
    drive=_drive,
    judge=_judge,
    hints=[
        "Go from three dimensions to none: a number for each token, then for each sample, and then their mean.",
        "The cell above the exercise gives each drawn token's log-probability. It works for three dimensions too.",
        "Multiply those by `mask`, and `.sum(-1)` leaves one log-probability for each sample.",
    ],
)
