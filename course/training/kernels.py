"""The norm, the gate and attention, each with its gradient written out.

Autograd would get the same numbers. It would also keep more, copy more, and pass over every tensor several more times.
"""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import torch
from torch import Tensor

from course.model.inference.llama import gate, norm_factors, rotate
from course.training.batches import ROW_MULTIPLE

_QUERY_BLOCK = 96


class RmsNorm(torch.autograd.Function):  # type: ignore[misc]
    """Without its scale, which the network folds into the next layer's weights."""

    @staticmethod
    def forward(context: Any, rows: Tensor, epsilon: float) -> Tensor:
        factor = norm_factors(rows, epsilon)
        normal = rows * factor
        context.save_for_backward(normal, factor)
        return normal

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, None]:
        normal, factor = context.saved_tensors
        along = (gradient * normal).sum(-1, keepdim=True) / normal.shape[-1]
        return torch.addcmul(gradient, normal, -along).mul_(factor), None


class SwiGlu(torch.autograd.Function):  # type: ignore[misc]
    @staticmethod
    def forward(context: Any, rows: Tensor) -> Tensor:
        context.save_for_backward(rows)
        return gate(rows)

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> Tensor:
        [rows] = context.saved_tensors
        of_rows = torch.empty_like(rows)
        (gates, values), (of_gates, of_values) = rows.chunk(2, dim=-1), of_rows.chunk(2, dim=-1)
        torch.ops.aten.silu_backward(torch.mul(gradient, values, out=of_gates), gates, grad_input=of_gates)
        torch.ops.aten.silu(gates, out=of_values).mul_(gradient)
        return of_rows


class Block(NamedTuple):
    """Some queries, the keys that any of them may see, and a mask that hides the rest from each."""

    queries: slice
    keys: Tensor
    mask: Tensor


def attention_blocks(positions: Tensor, group: int, dtype: torch.dtype) -> list[Block]:
    """A token sees itself and, for each smaller position, the last token before it that has that one.

    So in 0 1 2 3 2 3 0 1, the second "2 3" is another ending of "0 1", and the last "0 1" is an episode of its own.
    """
    places = torch.arange(len(positions))
    hidden_from = torch.full_like(places, len(places))
    in_sight: list[int] = []
    for place, position in enumerate(positions.tolist()):
        if in_sight[position:]:
            hidden_from[in_sight[position:]] = place
        in_sight[position:] = [place]
    blocks = []
    for first in range(0, len(positions), _QUERY_BLOCK):
        rows = slice(first, min(first + _QUERY_BLOCK, len(positions)))
        seen = (places <= places[rows, None]) & (places[rows, None] < hidden_from)
        needed = seen.any(0)
        keys = needed.argsort(descending=True, stable=True)[: math.ceil(needed.sum() / ROW_MULTIPLE) * ROW_MULTIPLE]
        mask = torch.where(seen[:, keys], 0.0, -torch.inf).to(dtype).repeat_interleave(group, dim=0)
        blocks.append(Block(slice(rows.start * group, rows.stop * group), keys, mask))
    return blocks


class Attention(torch.autograd.Function):  # type: ignore[misc]
    """Rotary positions and causal attention, from (token, query heads then key heads then value heads, head width).

    Query heads that share a key head become more rows of that head, so that its keys are read once.
    """

    @staticmethod
    def forward(
        context: Any, heads: Tensor, cos: Tensor, sin: Tensor, key_heads: int, scale: float, blocks: Sequence[Block]
    ) -> Tensor:
        parts = rotate(heads, cos, sin).tensor_split([-2 * key_heads, -key_heads], dim=1)
        queries, keys, values = (_by_key_head(part, key_heads) for part in parts)
        queries = queries * scale
        weights = [
            (queries[:, rows] @ keys.index_select(1, seen).mT).add_(mask).softmax(-1) for rows, seen, mask in blocks
        ]
        attended = [weight @ values.index_select(1, block.keys) for weight, block in zip(weights, blocks, strict=True)]
        context.save_for_backward(queries, keys, values, cos, sin, *weights)
        context.blocks, context.scale = blocks, scale
        return _by_token(torch.cat(attended, 1), len(heads)).flatten(1)

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        queries, keys, values, cos, sin, *weights = context.saved_tensors
        key_heads, count, width = keys.shape
        gradient = _by_key_head(gradient.view(count, -1, width), key_heads)
        of_queries, of_keys, of_values = torch.empty_like(queries), torch.zeros_like(keys), torch.zeros_like(values)
        for weight, (rows, seen, _) in zip(weights, context.blocks, strict=True):
            incoming = gradient[:, rows].contiguous()
            of_weights = incoming @ values.index_select(1, seen).mT
            of_scores = torch._softmax_backward_data(of_weights, weight, -1, weight.dtype)
            of_queries[:, rows] = of_scores @ keys.index_select(1, seen)
            of_keys.index_add_(1, seen, of_scores.mT @ queries[:, rows])
            of_values.index_add_(1, seen, weight.mT @ incoming)
        parts = _by_token(of_queries.mul_(context.scale), count), of_keys.transpose(0, 1), of_values.transpose(0, 1)
        return rotate(torch.cat(parts, 1), cos, -sin), None, None, None, None, None


def _by_key_head(heads: Tensor, key_heads: int) -> Tensor:
    return heads.unflatten(1, (key_heads, -1)).transpose(0, 1).flatten(1, 2).contiguous()


def _by_token(rows: Tensor, count: int) -> Tensor:
    return rows.unflatten(1, (count, -1)).transpose(0, 1).flatten(1, 2)
