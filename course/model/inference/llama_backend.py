"""A backend that reads no prefix twice, and reads several sequences in one pass.

The cache has a slot for each token of many sequences, and holds a prefix that they share once. A slot has the token's
keys and values, and its final state too, so that logits at a cached position need no other pass.
"""

import itertools
from collections.abc import Iterator, Sequence

import torch
from torch import Tensor

from course.model.inference.attention import BLOCK_TOKENS, Block, CachedAttention
from course.model.inference.backend import PASS_TOKENS, Query, batches
from course.model.inference.llama import Llama
from course.model.inference.prefix_tree import PrefixTree


class LlamaBackend:
    def __init__(self, network: Llama, room: int) -> None:
        """The sequences of one call must fit in `room` tokens together."""
        self._network = network
        self._tree = PrefixTree(room)
        # Pages cost nothing until they are written.
        shape = (len(network.layers), room, 2 * network.key_heads, network.head_width)
        dtype = torch.float16 if network.dtype == torch.int8 else torch.float32
        self._keys_and_values = torch.empty(shape, dtype=dtype, device=network.device)
        self._states = torch.empty(room, network.width, device=network.device)

    def known(self, ids: list[int]) -> int:
        return len(self._tree.find(ids))

    def logits(self, queries: Sequence[Query]) -> Sequence[Tensor]:
        blocks: list[Block] = []
        wanted = []
        for ids, last, guess in queries:
            tokens = [*ids, *guess]
            known, slots = self._tree.add(tokens)
            blocks += _blocks(tokens, slots, known)
            wanted.append(slots[len(ids) - last :])
        for batch in batches(blocks, [len(block.tokens) for block in blocks], PASS_TOKENS):
            self._read(batch)
        rows = self._network.head(self._states[list(itertools.chain(*wanted))])
        return list(rows.split([len(slots) for slots in wanted]))

    def _read(self, blocks: Sequence[Block]) -> None:
        network = self._network
        ids = torch.tensor([token for block in blocks for token in block.tokens])
        positions = torch.tensor([position for block in blocks for position in block.positions])
        attention = CachedAttention(network, self._keys_and_values, blocks)
        self._states[attention.new_slots] = network.states(ids, positions, attention, network.layers)


def _blocks(tokens: list[int], slots: list[int], start: int) -> Iterator[Block]:
    while start < len(tokens):
        end = start - start % BLOCK_TOKENS + BLOCK_TOKENS
        yield Block(tokens[start:end], slots[:end])
        start = end
