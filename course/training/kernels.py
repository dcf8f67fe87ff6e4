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

_QUERY_BLOCK = 64
_FLASH = torch.ops.aten._scaled_dot_product_flash_attention_for_cpu
_FLASH_BACKWARD = torch.ops.aten._scaled_dot_product_flash_attention_for_cpu_backward


class RmsNorm(torch.autograd.Function):  # type: ignore[misc]
    @staticmethod
    def forward(context: Any, rows: Tensor, epsilon: Tensor) -> Tensor:
        factor = norm_factors(rows, epsilon).to(rows.dtype)
        normal = rows * factor
        context.save_for_backward(normal, factor)
        return normal

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, None]:
        normal, factor = context.saved_tensors
        along = (gradient * normal).sum(-1, keepdim=True)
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

    Query heads that share a key head become more rows of that head, so that its keys are read once. torch's flash
    kernels keep no attention weights; autograd would still keep each block's own copy of the keys and values.
    """

    @staticmethod
    def forward(
        context: Any, heads: Tensor, cos: Tensor, sin: Tensor, key_heads: int, scale: float, blocks: Sequence[Block]
    ) -> Tensor:
        queries, pairs = rotate(heads, cos, sin).tensor_split([-2 * key_heads], dim=1)
        queries, pairs = _by_key_head(queries, key_heads), pairs.contiguous()
        results = [
            _FLASH(queries[:, :, rows], *_keys_and_values(pairs, seen), attn_mask=mask, scale=scale)
            for rows, seen, mask in blocks
        ]
        attended, log_totals = (torch.cat(parts, 2) for parts in zip(*results, strict=True))
        attended = _by_token(attended, len(heads)).flatten(1)
        context.save_for_backward(queries, pairs, attended, log_totals, cos, sin)
        context.blocks, context.scale = blocks, scale
        return attended

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        queries, pairs, attended, log_totals, cos, sin = context.saved_tensors
        count, (_, key_heads, _, width) = len(pairs), queries.shape
        gradient, attended = (_by_key_head(it.view(count, -1, width), key_heads) for it in (gradient, attended))
        of_queries, of_pairs = torch.empty_like(queries), torch.zeros_like(pairs)
        # This kernel shares out whole heads, and three do not divide between two cores. So each has its keys in halves.
        both = [it.expand(2, *it.shape[1:]) for it in (gradient, queries, attended, log_totals)]
        for rows, seen, mask in context.blocks:
            of_block, queried, *outputs = (it[:, :, rows] for it in both)
            halves, mask = _keys_and_values(pairs, seen, parts=2), mask.unflatten(1, (2, 1, -1)).permute(1, 2, 0, 3)
            of_queried, *of_seen = _FLASH_BACKWARD(
                of_block, queried, *halves, *outputs, 0.0, False, attn_mask=mask, scale=context.scale
            )
            torch.add(*of_queried, out=of_queries[0, :, rows])
            of_pairs.index_add_(0, seen, torch.cat([it.transpose(1, 2) for it in of_seen], 2).flatten(0, 1))
        return rotate(torch.cat([_by_token(of_queries, count), of_pairs], 1), cos, -sin), None, None, None, None, None


def _keys_and_values(pairs: Tensor, seen: Tensor, parts: int = 1) -> Sequence[Tensor]:
    return list(pairs.index_select(0, seen).unflatten(0, (parts, -1)).transpose(1, 2).chunk(2, dim=1))


def _by_key_head(heads: Tensor, key_heads: int) -> Tensor:
    return heads.unflatten(1, (key_heads, -1)).transpose(0, 1).flatten(1, 2).contiguous()[None]


def _by_token(rows: Tensor, count: int) -> Tensor:
    return rows[0].unflatten(1, (count, -1)).transpose(0, 1).flatten(1, 2)
