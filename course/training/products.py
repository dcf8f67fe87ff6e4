"""Products with frozen weights, which are most of a training step's arithmetic, in the processor's quickest numbers."""

import platform
import timeit
from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

ROW_MULTIPLE = 32  # oneDNN compiles code for each new shape, so row counts come in steps.
_HAS_ONEDNN = platform.machine().lower() in ("x86_64", "amd64") and torch.backends.mkldnn.is_available()
_LARGEST_INPUT = 127
_LARGEST_WEIGHT = 63  # AVX2 adds pairs of products in 16 bits, which an eighth bit would overflow.
_OUTLIERS = 16
_LIKELY_TOKENS = 4096

_Product = Callable[[Tensor], Tensor]


@cache
def quickest_dtype() -> torch.dtype:
    """With the same instructions, int8 is twice as quick as float32 on one processor and half as quick on another."""
    if not _HAS_ONEDNN:
        return torch.float32
    if torch.cpu._is_avx512_bf16_supported():
        return torch.bfloat16
    return min((torch.float32, torch.int8), key=_seconds_for_a_product)


def _seconds_for_a_product(dtype: torch.dtype) -> float:
    rows, layer = torch.ones(768, 576), frozen_linear(torch.ones(3072, 576), dtype)  # The sizes of a real step.
    return min(timeit.repeat(lambda: layer(rows), number=1, repeat=10))


class FrozenLinear(NamedTuple):
    """`rows @ weight.T` for a weight that never changes, so it is packed once for each direction."""

    forwards: _Product
    backwards: _Product

    def __call__(self, rows: Tensor) -> Tensor:
        return _FrozenProduct.apply(rows, self)


def frozen_linear(weight: Tensor, dtype: torch.dtype) -> FrozenLinear:
    if dtype == torch.int8:
        return FrozenLinear(_int8_with_outliers(weight), _int8(weight.T))
    return FrozenLinear(_floating(weight.to(dtype)), _floating(weight.T.to(dtype).contiguous()))


def frozen_head(weight: Tensor, dtype: torch.dtype) -> FrozenLinear:
    """int8 suits it badly: rounding shows in the loss, and most of the logits' gradient would round to nothing."""
    if dtype == torch.int8:
        return FrozenLinear(_floating(weight), _of_likely_tokens(weight))
    return frozen_linear(weight, dtype)


class _FrozenProduct(torch.autograd.Function):  # type: ignore[misc]
    @staticmethod
    def forward(context: Any, rows: Tensor, layer: FrozenLinear) -> Tensor:
        context.layer = layer
        return _apply(layer.forwards, rows)

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, None]:
        return _apply(context.layer.backwards, gradient), None


def _apply(product: _Product, rows: Tensor) -> Tensor:
    flat = rows.reshape(-1, rows.shape[-1])
    spare = -len(flat) % ROW_MULTIPLE if flat.dtype == torch.bfloat16 else 0
    padded = functional.pad(flat, (0, 0, 0, spare)) if spare else flat.contiguous()
    # Autograd forbids changing a custom function's result in place if it is a view, and an answer may well use +=.
    return product(padded)[: len(flat)].view(*rows.shape[:-1], -1).detach()


def _floating(weight: Tensor) -> _Product:
    if not _HAS_ONEDNN:
        return lambda rows: functional.linear(rows, weight)
    packed = torch.ops.mkldnn._reorder_linear_weight(weight, 512)
    return lambda rows: torch.ops.mkldnn._linear_pointwise(rows, packed, None, "none", [], "")


def _int8(weight: Tensor) -> _Product:
    """Each row, of the weight and of the input, is rounded to whole numbers on a scale of its own."""
    whole, weight_scales = _rounded(weight, _LARGEST_WEIGHT)
    packed = torch.ops.onednn.qlinear_prepack(whole.contiguous(), None)
    weight_scales, zero_points = weight_scales.flatten(), torch.zeros(len(weight), dtype=torch.long)

    def product(rows: Tensor) -> Tensor:
        whole, scales = _rounded(rows, _LARGEST_INPUT)
        unsigned = whole.view(torch.uint8).bitwise_xor_(128)  # The quick kernels take bytes with their zero at 128.
        return torch.ops.onednn.qlinear_pointwise(
            unsigned, 1.0, 128, packed, weight_scales, zero_points, None, 1.0, 0, torch.float32, "none", [], ""
        ).mul_(scales)

    return product


def _int8_with_outliers(weight: Tensor) -> _Product:
    """A few columns of a state are so large that the rest would round to nothing. Those few are not rounded.

    The idea is LLM.int8()'s (Dettmers and others, 2022). The weight's columns are first brought to one size.
    """
    sizes = weight.square().mean(0).sqrt_().clamp_(min=torch.finfo().tiny)
    evened = weight / sizes
    of_the_rest, columns = _int8(evened), evened.T.half().contiguous()

    def product(rows: Tensor) -> Tensor:
        rows = rows * sizes
        largest = _largest_columns(rows, _OUTLIERS)
        outliers = rows[:, largest]
        return of_the_rest(rows.index_fill_(1, largest, 0)).addmm_(outliers, columns[largest].float())

    return product


def _of_likely_tokens(head: Tensor) -> _Product:
    """Leaves out the tokens with the least gradient, as Cut Cross-Entropy does (Wijmans and others, 2024)."""

    def product(gradient: Tensor) -> Tensor:
        tokens = _largest_columns(gradient, _LIKELY_TOKENS)
        return gradient.index_select(1, tokens) @ head.index_select(0, tokens)

    return product


def _largest_columns(rows: Tensor, count: int) -> Tensor:
    return _peaks(rows, 0).flatten().topk(min(count, rows.shape[1]), sorted=False).indices


def _rounded(rows: Tensor, largest: int) -> tuple[Tensor, Tensor]:
    scales = (_peaks(rows, 1) / largest).clamp_(min=torch.finfo().tiny)
    return (rows * scales.reciprocal()).round_().to(torch.int8), scales


def _peaks(rows: Tensor, dim: int) -> Tensor:
    return torch.maximum(rows.amax(dim, keepdim=True), -rows.amin(dim, keepdim=True))  # Quicker than abs, which copies.
