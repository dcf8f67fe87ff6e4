"""The network's products, with their gradients. The weights are frozen, so only the rows get one."""

from functools import partial
from typing import Any

import torch
from torch import Tensor

from course.model.inference.products import (
    HAS_FBGEMM,
    HAS_ONEDNN,
    Product,
    chosen_dtype,
    head_product,
    product,
    quicker_dtype,
    rounded_product,
)

_LIKELY_TOKENS = 4096


def quickest_dtype() -> torch.dtype:
    if chosen := chosen_dtype():
        return chosen
    if HAS_ONEDNN and torch.cpu._is_avx512_bf16_supported():
        return torch.bfloat16
    return quicker_dtype(rows=768) if HAS_FBGEMM else torch.float32


def frozen_linear(weight: Tensor, dtype: torch.dtype) -> Product:
    """The weight is packed once for each direction."""
    backwards = rounded_product([weight.T.contiguous()]) if dtype == torch.int8 else product(weight.T, dtype)
    return partial(_FrozenProduct.apply, product(weight, dtype), backwards)


def frozen_head(weight: Tensor, dtype: torch.dtype) -> Product:
    if dtype != torch.int8:
        return frozen_linear(weight, dtype)
    backwards = partial(_of_likely_tokens, weight.bfloat16())  # In int8, most of the gradient would round to nothing.
    return partial(_FrozenProduct.apply, head_product(weight, dtype), backwards)


class _FrozenProduct(torch.autograd.Function):  # type: ignore[misc]
    @staticmethod
    def forward(context: Any, forwards: Product, backwards: Product, rows: Tensor) -> Tensor:
        context.backwards = backwards
        return _apply(forwards, rows)

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[None, None, Tensor]:
        return None, None, _apply(context.backwards, gradient)


def _apply(multiply: Product, rows: Tensor) -> Tensor:
    # Autograd forbids changing a custom function's result in place if it is a view, and an answer may well use +=.
    return multiply(rows.reshape(-1, rows.shape[-1])).view(*rows.shape[:-1], -1).detach()


def _of_likely_tokens(head: Tensor, gradient: Tensor) -> Tensor:
    """Leaves out the tokens with the least gradient, as Cut Cross-Entropy does (Wijmans and others, 2024)."""
    peaks = torch.maximum(gradient.amax(0), -gradient.amin(0))  # Quicker than abs, which copies.
    tokens = peaks.topk(min(_LIKELY_TOKENS, len(peaks)), sorted=False).indices
    return gradient.index_select(1, tokens) @ head.index_select(0, tokens).float()
