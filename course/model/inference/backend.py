"""What the rest of the package asks of a network. A backend knows only token ids."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple, Protocol, TypeVar

from torch import Tensor

Item = TypeVar("Item")

PASS_TOKENS = 256
"""The most tokens in one pass: it bounds the wait for an interrupt."""


class Query(NamedTuple):
    """For the logits after each of the `last` tokens; then, if they come cheaply, after each token of the guess."""

    ids: list[int]
    last: int = 1
    guess: Sequence[int] = ()


class Backend(Protocol):
    def known(self, ids: list[int]) -> int:
        """How many of the first tokens need no reading."""

    def logits(self, queries: Sequence[Query]) -> Sequence[Tensor]:
        """The rows for each query."""


def shared_length(first: Sequence[int], second: Sequence[int]) -> int:
    differences = (index for index, (one, other) in enumerate(zip(first, second, strict=False)) if one != other)
    return next(differences, min(len(first), len(second)))


def batches(items: Sequence[Item], sizes: Sequence[int], most: int) -> Iterator[list[Item]]:
    """Runs of items whose sizes add up to `most` or less. A larger item is a run of its own."""
    batch: list[Item] = []
    total = 0
    for item, size in zip(items, sizes, strict=True):
        if batch and total + size > most:
            yield batch
            batch, total = [], 0
        batch.append(item)
        total += size
    if batch:
        yield batch


def batches_within(room: int, sequences: Sequence[list[int]], lengths: Sequence[int]) -> Iterator[list[int]]:
    """The numbers of sequences that a cache has room for together, when they have grown to these lengths."""
    shared = shared_length(min(sequences), max(sequences))
    return batches(range(len(sequences)), [length - shared for length in lengths], room - shared)
