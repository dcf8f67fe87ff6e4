"""Muon (Jordan and others, 2024), for tensors that each hold one matrix for every layer.

Every token's state has much in common with every other's, so one direction makes up most of a gradient, and AdamW
spends its step there. Muon takes a step of the same size in all of an adapter's directions. torch has it for single
matrices only.
"""

from collections.abc import Iterable

import torch
from torch import Tensor

_MOMENTUM = 0.9


class Muon(torch.optim.Optimizer):  # type: ignore[misc]
    def __init__(self, parameters: Iterable[Tensor]) -> None:
        super().__init__(parameters, {"lr": 0.0})

    def step(self) -> None:
        [group] = self.param_groups
        for weight in group["params"]:
            if weight.grad is not None:
                average = self.state[weight].setdefault("average", torch.zeros_like(weight))
                average.lerp_(weight.grad, 1 - _MOMENTUM)
                weight.data.sub_(_evened(weight.grad.lerp(average, _MOMENTUM)), alpha=group["lr"])


def _evened(matrices: Tensor) -> Tensor:
    """The same directions, each of length 1 or, if it was next to nothing, less."""
    if matrices.shape[-2] > matrices.shape[-1]:
        return _evened(matrices.mT).mT
    squares, directions = torch.linalg.eigh(matrices @ matrices.mT)
    lengths = (squares.clamp(min=0) + 1e-5 * squares[..., -1:] + 1e-30).sqrt()
    return (directions / lengths[..., None, :]) @ directions.mT @ matrices
