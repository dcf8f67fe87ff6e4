"""Guesses the next tokens from earlier in the sequence (prompt lookup decoding).

Agents copy: names, ids, whole calls. A pass over a few tokens costs little more than a pass over one, so the guess is
read along with the last real token. The model still picks every token; a right guess only has its logits ready.
"""

import numpy as np

_GUESSED = (1, 3, 5, 7, 11)  # Tokens, by the length of the match: a longer one is a safer bet.


def guess_next(ids: list[int]) -> list[int]:
    """What followed the latest of the longest earlier matches of the ending: [1, 2, 3, 4, 1, 2] gives [3, 4, 1]."""
    tokens = np.array(ids)
    ends = np.flatnonzero(tokens[:-1] == tokens[-1])
    matched = 1
    while matched < min(len(_GUESSED), len(ids)):
        longer = ends[(ends >= matched) & (tokens[ends - matched] == tokens[-1 - matched])]
        if not longer.size:
            break
        ends, matched = longer, matched + 1
    if not ends.size:
        return []
    start = int(ends[-1]) + 1
    return ids[start : start + _GUESSED[matched - 1]]
