import random
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from grader.engine.exercise import Case, Exercise, require, same


def _drive(answer: Callable[..., Any], states: Any, weight: Any, ids: list[int], mask: list[bool]) -> dict[str, Any]:
    import torch

    rows = []

    def head(chosen: Any) -> Any:
        rows.append(chosen.numel() // chosen.shape[-1])
        return chosen @ torch.tensor(weight).T

    leaf, given = torch.tensor(states, requires_grad=True), (torch.tensor(ids), torch.tensor(mask))
    loss = answer(leaf * 1, head, *given)
    if not isinstance(loss, torch.Tensor) or loss.ndim or not loss.requires_grad:
        return {"loss": None}
    loss.backward()
    unchanged = [given[0].tolist(), given[1].tolist()] == [ids, mask]
    return {"loss": loss.item(), "gradient": leaf.grad.numpy(), "rows": sum(rows), "unchanged": unchanged}


def _case(rule: str, mask: str, seed: int = 0, scale: float = 1, ids: Sequence[int] = ()) -> Case:
    rng = np.random.default_rng(seed)
    states, weight = (scale * rng.normal(size=(len(mask), 3))).round(1), rng.normal(size=(5, 3)).round(1)
    ids = list(ids) or rng.integers(1, 5, size=len(mask)).tolist()
    scored = [at for at, bit in enumerate(mask) if bit == "1"]
    loss, gradient = 0.0, np.zeros_like(states)
    for at in scored:
        logs = weight @ states[at - 1] - np.logaddexp.reduce(weight @ states[at - 1])
        loss -= logs[ids[at]] / len(scored)
        gradient[at - 1] = (np.exp(logs) - np.eye(5)[ids[at]]) @ weight / len(scored)
    given = {"states": states, "weight": weight, "ids": ids, "mask": [bit == "1" for bit in mask]}
    shown = f"assistant_loss(states, head, ids={ids}, mask={given['mask']}), with 5 tokens in the vocabulary"
    if len(mask) > 20:
        shown = f"assistant_loss on {len(mask):,} tokens, of which {len(scored)} are scored"
    return Case(rule, given, {"loss": float(loss), "gradient": gradient}, shown=shown)


def _judge(case: Case, got: Any) -> None:
    why = "Return a tensor of one number with no dimensions, still joined to `states`: no .item() and no .detach()."
    require(got["loss"] is not None, why, expected="a tensor that can be differentiated", got="something else")
    require(same(case.expected["loss"], got["loss"], 1e-4), case.rule, expected=case.expected["loss"], got=got["loss"])
    why = "The value is right, but its gradient is not. Keep every step in torch, and detach nothing."
    require(
        same(case.expected["gradient"], got["gradient"], 1e-4),
        why,
        expected=case.expected["gradient"],
        got=got["gradient"],
    )
    scored = sum(case.given["mask"])
    why = "Give head only the rows that are scored."
    require(got["rows"] <= scored, why, expected=f"{scored} rows", got=f"{got['rows']} rows")
    require(got["unchanged"], "Leave ids and mask unchanged.", expected="unchanged", got="changed")


def _random_case(rng: random.Random) -> Case:
    mask = "0" + "".join(rng.sample("1" + "".join(rng.choices("01", k=6)), 7))
    return _case("The mean, over the scored tokens, of minus each one's log-probability.", mask, rng.randrange(10**6))


ASSISTANT_LOSS = Exercise(
    name="assistant_loss",
    cases=[
        _case("The state at one place predicts the token at the next. The loss is minus its log-probability.", "01"),
        _case("Take the mean over the scored tokens, not the sum.", "0111", 1),
        _case("Score only the tokens whose mask is true, and divide by their number.", "00110", 2),
        _case("The mask marks the token that is predicted, not the state that predicts it.", "0010011", 3),
        _case("Stay finite for huge logits: take the log and the softmax in one step.", "0111", 4, scale=3000),
        _case("Only the mask says what is scored. No id is padding, not even 0.", "011111", 5, ids=[0, 0, 1, 2, 3, 4]),
        _case("An id counts each time that it is scored, and only then.", "01011", 6, ids=[2, 2, 2, 2, 1]),
        _case("In a long episode, too, every scored token weighs the same.", "0" + "1" * 140 + "0" * 950 + "1" * 9, 7),
    ],
    random_case=_random_case,
    drive=_drive,
    judge=_judge,
    forbids=["peft"],
    hints=[
        "Line them up first: `states[:-1]` predicts `ids[1:]`, and `mask[1:]` says which of those count.",
        "Indexing with a tensor of bools keeps the rows where it is true: `states[:-1][mask[1:]]`.",
        "`F.cross_entropy(logits, targets)` does the softmax, the log and the mean.",
    ],
)
