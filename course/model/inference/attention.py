"""Attention over cached keys and values, for the new tokens of any number of sequences.

int8 products magnify a difference in the last bit, and a sum's last bit depends on how many terms it has. So a token
always attends over the same number of places, up to the end of its block, however its sequence came to be read.
"""

import itertools
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

from course.model.inference.backend import shared_length
from course.model.inference.llama import Llama, rotate

BLOCK_TOKENS = 64
_ROW_MULTIPLE = 4  # For fewer rows MKL has other kernels, which add in another order.
_MOST_PLACES_TOGETHER = 2 * BLOCK_TOKENS


class Block(NamedTuple):
    """New tokens of one sequence, which all lie between two neighbouring multiples of BLOCK_TOKENS."""

    tokens: list[int]
    slots: list[int]
    """Where the cache holds each token of the sequence, up to the last of these."""

    @property
    def positions(self) -> range:
        return range(len(self.slots) - len(self.tokens), len(self.slots))

    @property
    def padded_slots(self) -> list[int]:
        return self.slots + self.slots[:1] * (-len(self.slots) % BLOCK_TOKENS)


class _Step(NamedTuple):
    """One call of torch's kernel, whose tensors are (block, key head, row or place, head width)."""

    missing: Tensor
    """The slots to copy into `room` first. The step before left the others there."""
    room: Tensor
    queries: Tensor
    keys: Tensor
    values: Tensor
    mask: Tensor


class CachedAttention:
    """For one pass. `cache` is (layer, slot, key heads then value heads, head width).

    With few tokens, starting an operation takes longer than its arithmetic. So what all layers share is made here.
    """

    def __init__(self, network: Llama, cache: Tensor, blocks: Sequence[Block]) -> None:
        self._network, self._caches = network, cache.unbind()
        device, group = network.device, network.heads // network.key_heads
        self.new_slots = torch.tensor([block.slots[at] for block in blocks for at in block.positions], device=device)

        # Query heads that share a key head become more rows of that head, so that its keys are read once.
        rows: list[tuple[int, int]] = []  # A new token's number in the pass, and a head's in its group.
        shapes, first = list[tuple[int, int]](), 0
        for block in blocks:
            own = [(first + token, head) for token in range(len(block.tokens)) for head in range(group)]
            own += own[-1:] * (-len(own) % _ROW_MULTIPLE)
            shapes.append((len(own), len(block.padded_slots)))
            rows, first = rows + own, first + len(block.tokens)
        tokens, heads = torch.tensor(rows, device=device).T[..., None]
        heads = heads + torch.arange(0, network.heads, group, device=device)
        self._into_rows = (tokens * (network.heads + 2 * network.key_heads) + heads).flatten()
        places = (tokens * network.heads + heads).flatten()
        self._out_of_rows = places.new_empty(first * network.heads)
        self._out_of_rows[places] = torch.arange(len(places), device=device)

        self._queries = torch.empty(len(places), network.head_width, device=device)
        positions = torch.tensor([at for block in blocks for at in block.positions], device=device)[tokens]
        self._steps = list(self._steps_of(list(_runs(blocks, shapes)), positions))

    def __call__(self, layer: int, heads: Tensor, cos: Tensor, sin: Tensor) -> Tensor:
        network, cache = self._network, self._caches[layer]
        heads, width = rotate(heads, cos, sin), network.head_width
        cache.index_copy_(0, self.new_slots, heads[:, network.heads :].to(cache.dtype))
        torch.index_select(heads.view(-1, width), 0, self._into_rows, out=self._queries)
        attended = []
        for missing, room, queries, keys, values, mask in self._steps:
            room.copy_(cache.index_select(0, missing))
            result = functional.scaled_dot_product_attention(queries, keys, values, mask, scale=network.attention_scale)
            attended.append(result.transpose(1, 2).reshape(-1, width))
        rows = torch.cat(attended) if len(attended) > 1 else attended[0]
        return rows.index_select(0, self._out_of_rows).view(heads.shape[0], -1)

    def _steps_of(self, runs: Sequence[tuple[int, list[Block]]], positions: Tensor) -> Iterator[_Step]:
        network, device = self._network, self._network.device
        slots_of_runs = [[slot for block in run for slot in block.padded_slots] for _, run in runs]
        in_order = torch.empty(max(map(len, slots_of_runs)), *self._caches[0].shape[1:], device=device)
        all_queries = self._queries.view(-1, network.key_heads, network.head_width)
        start, previous = 0, list[int]()
        for (count, run), slots in zip(runs, slots_of_runs, strict=True):
            rows, ready = slice(start, start + count * len(run)), shared_length(slots, previous)
            queries, pairs, at = (
                it.unflatten(0, (len(run), -1)) for it in (all_queries[rows], in_order[: len(slots)], positions[rows])
            )
            keys, values = pairs.transpose(1, 2).chunk(2, dim=1)
            mask = torch.where(torch.arange(pairs.shape[1], device=device) <= at[:, None], 0.0, -torch.inf)
            missing = torch.tensor(slots[ready:], dtype=torch.long, device=device)
            yield _Step(missing, in_order[ready : len(slots)], queries.transpose(1, 2), keys, values, mask)
            start, previous = rows.stop, slots


def _runs(blocks: Sequence[Block], shapes: Sequence[tuple[int, int]]) -> Iterator[tuple[int, list[Block]]]:
    """Blocks that attend in one call, with the number of rows that each has.

    Longer ones go alone, so that the beginning which they share is copied once.
    """
    for (rows, places), alike in itertools.groupby(zip(shapes, blocks, strict=True), lambda pair: pair[0]):
        run = [block for _, block in alike]
        yield from [(rows, run)] if places <= _MOST_PLACES_TOGETHER else [(rows, [block]) for block in run]
