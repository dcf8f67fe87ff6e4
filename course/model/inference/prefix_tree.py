"""Which prefixes are cached, and where: a tree with one node and one slot a token."""

from collections import OrderedDict
from collections.abc import Sequence

_ROOT = -1


class PrefixTree:
    """Sequences share the slots of the tokens that they begin with. When all are taken, the least recently used goes.

    After `add([5, 6, 7])` and `add([5, 6, 8])` four slots are in use, and `find([5, 6, 9])` gives the first two.
    """

    def __init__(self, capacity: int) -> None:
        self._capacity = capacity
        # (the parent's slot, token) -> slot, oldest first. A parent is always newer than its children,
        # so the oldest node is a leaf and no node outlives its parent.
        self._slots: OrderedDict[tuple[int, int], int] = OrderedDict()

    def find(self, tokens: Sequence[int]) -> list[int]:
        """The slots of the longest cached prefix."""
        slots = [_ROOT]
        for token in tokens:
            slot = self._slots.get((slots[-1], token))
            if slot is None:
                break
            slots.append(slot)
        return slots[1:]

    def add(self, tokens: Sequence[int]) -> tuple[int, list[int]]:
        """How many tokens were cached already, and every token's slot. The caller fills the new ones."""
        slots = self.find(tokens)
        known = len(slots)
        if len(self._slots) + len(tokens) - known > self._capacity:
            self._refresh(tokens, slots)  # Or its own beginning might go to make room.
        for token in tokens[known:]:
            slot = len(self._slots) if len(self._slots) < self._capacity else self._slots.popitem(last=False)[1]
            self._slots[slots[-1] if slots else _ROOT, token] = slot
            slots.append(slot)
        self._refresh(tokens, slots)
        return known, slots

    def _refresh(self, tokens: Sequence[int], slots: list[int]) -> None:
        for index in reversed(range(len(slots))):
            self._slots.move_to_end((slots[index - 1] if index else _ROOT, tokens[index]))
