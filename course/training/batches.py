"""Packs episodes into batches of about one length, with next to no padding. A shared beginning is read once."""

import itertools
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import torch
from torch import Tensor

from course.errors import CourseError

Encoded = tuple[list[int], Sequence[int]]  # An episode's token ids, and a mask that is 0 where none is scored.

LONGEST_EPISODE = 2048
ROW_MULTIPLE = 32  # oneDNN compiles code for each new shape, so row counts come in steps.
_WAITING = 24  # How many trees a batch may choose from, to fill itself.


class Batch(NamedTuple):
    """A scored token always comes straight after the one before it in its episode, as in a single sequence."""

    ids: Tensor
    positions: Tensor
    mask: Tensor


class _Token(NamedTuple):
    id: int
    position: int
    scored: int


def pack(conversations: Iterable[Sequence[Encoded]], length: int, *, whole: bool = False) -> Iterator[Batch]:
    """Each conversation is one episode, or several that begin alike. Tokens that they share are scored once.

    With `whole`, a conversation's episodes stay together though they overfill a batch.
    """
    trees = (tree for episodes in conversations for tree in _trees(episodes, LONGEST_EPISODE if whole else length))
    waiting: list[list[_Token]] = []
    while waiting := waiting + list(itertools.islice(trees, _WAITING - len(waiting))):
        tokens = waiting.pop(0)  # The oldest, so that none waits for ever.
        while fitting := [tree for tree in waiting if len(tokens) + len(tree) <= length]:
            tokens = _joined(tokens, waiting.pop(waiting.index(max(fitting, key=len))))
        tokens += [_Token(0, 0, False)] * (-len(tokens) % ROW_MULTIPLE)
        yield Batch(*(torch.tensor(column) for column in zip(*tokens, strict=True)))


def _joined(tokens: list[_Token], tree: list[_Token]) -> list[_Token]:
    """Conversations begin alike too, if only with the system message."""
    in_sight: list[_Token] = []
    for token in tokens:
        in_sight[token.position :] = [token]
    shared = 0
    while shared < len(in_sight) and tree[shared] == in_sight[shared] and not tree[shared + 1].scored:
        shared += 1
    return tokens + tree[shared:]


def _trees(episodes: Sequence[Encoded], length: int) -> Iterator[list[_Token]]:
    tree: list[_Token] = []
    last: list[int] = []
    for ids, mask in episodes:
        if len(ids) > LONGEST_EPISODE:
            raise CourseError(f"An episode has {len(ids):,} tokens. Shorten it to {LONGEST_EPISODE:,} at most.")
        if not any(mask):
            raise CourseError("An episode has no assistant's message, so there is nothing in it to learn.")
        shared = sum(1 for _ in itertools.takewhile(lambda pair: pair[0] == pair[1], zip(last, ids, strict=False)))
        while 0 < shared < len(ids) and mask[shared]:
            shared -= 1  # A scored token needs the one before it beside it.
        if tree and len(tree) + len(ids) - shared > length:
            yield tree
            tree, shared = [], 0
        tree += [_Token(ids[at], at, mask[at]) for at in range(shared, len(ids))]
        last = ids
    if tree:
        yield tree
