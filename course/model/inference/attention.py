"""Attention over cached keys and values, for the new tokens of any number of sequences.

int8 products magnify a difference in the last bit, and a sum's last bit depends on how many terms it has. So a token
always attends over the same number of places, up to the end of its block, however its sequence came to be read.
"""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

from course.model.inference.backend import shared_length
from course.model.inference.llama import Llama, rotate

BLOCK_TOKENS = 64
_ROW_MULTIPLE = 4  # For fewer rows MKL has other kernels, which add in another order.


class Block(NamedTuple):
    """New tokens of one sequence, which all lie between two neighbouring multiples of BLOCK_TOKENS."""

    tokens: list[int]
    slots: list[int]
    """Where the cache holds each token of the sequence, up to the last of these."""

    @property
    def positions(self) -> range:
        return range(len(self.slots) - len(self.tokens), len(self.slots))


class CachedAttention:
    """For one pass. `cache` is (layer, slot, key heads then value heads, head width)."""

    def __init__(self, network: Llama, cache: Tensor, blocks: Sequence[Block]) -> None:
        self._network, self._cache = network, cache
        device, group = network.device, network.heads // network.key_heads
        self.new_slots = torch.tensor([block.slots[at] for block in blocks for at in block.positions], device=device)

        # Query heads that share a key head become more rows of that head, so that its keys are read once.
        rows: list[tuple[int, int]] = []  # A new token's number in the pass, and a head's in its group.
        ends, first = list[int](), 0
        for block in blocks:
            rows += [(first + token, head) for token in range(len(block.tokens)) for head in range(group)]
            rows += rows[-1:] * (-len(rows) % _ROW_MULTIPLE)
            ends, first = [*ends, len(rows)], first + len(block.tokens)
        tokens, heads = torch.tensor(rows, device=device).T
        heads = heads + torch.arange(0, network.heads, group, device=device)[:, None]
        self._into_rows = (tokens * (network.heads + 2 * network.key_heads) + heads).flatten()
        places = (tokens * network.heads + heads).flatten()
        self._out_of_rows = places.new_empty(first * network.heads)
        self._out_of_rows[places] = torch.arange(len(places), device=device)

        positions = torch.tensor([at for block in blocks for at in block.positions], device=device)[tokens, None]
        in_order = torch.empty(max(len(it.slots) for it in blocks) + BLOCK_TOKENS, *cache.shape[2:], device=device)
        self._steps = []
        previous: list[int] = []
        for block, start, end in zip(blocks, [0, *ends], ends, strict=False):
            slots = block.slots + block.slots[:1] * (-len(block.slots) % BLOCK_TOKENS)
            ready = shared_length(slots, previous)  # What the block before left in order.
            keys, values = in_order[None, : len(slots)].transpose(1, 2).chunk(2, dim=1)
            mask = torch.where(torch.arange(len(slots), device=device) <= positions[start:end], 0.0, -torch.inf)
            missing = torch.tensor(slots[ready:], dtype=torch.long, device=device)
            self._steps.append((missing, in_order[ready : len(slots)], slice(start, end), keys, values, mask))
            previous = slots

    def __call__(self, layer: int, heads: Tensor, cos: Tensor, sin: Tensor) -> Tensor:
        network, cache = self._network, self._cache[layer]
        heads, width = rotate(heads, cos, sin), network.head_width
        cache.index_copy_(0, self.new_slots, heads[:, network.heads :].to(cache.dtype))
        queries = heads.view(-1, width).index_select(0, self._into_rows).view(1, network.key_heads, -1, width)
        attended = []
        for missing, room, rows, keys, values, mask in self._steps:
            room.copy_(cache.index_select(0, missing))
            attended.append(
                functional.scaled_dot_product_attention(
                    queries[:, :, rows], keys, values, mask, scale=network.attention_scale
                )
            )
        rows = (torch.cat(attended, 2) if len(attended) > 1 else attended[0]).reshape(-1, width)
        return rows.index_select(0, self._out_of_rows).view(heads.shape[0], -1)
