"""Cases as large as the default model's vocabulary, so that an answer that passes also runs in the live cells."""

import time
from collections.abc import Callable
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

VOCABULARY_SIZE = 49_152
AT_REAL_SIZE = (
    f"# With {VOCABULARY_SIZE:,} tokens or more, as a real model has.\n"
    "# If time runs out, look for a sum, a max, a copy or a search inside the loop over the tokens."
)
_Result = TypeVar("_Result")


def real_sized_logits(size: int) -> NDArray[np.float64]:
    """All different, from 0 to 3, in no order."""
    return np.asarray(np.arange(size, dtype=np.int64) * 7919 % size * (3 / size), dtype=np.float64)


def in_linear_time(work: Callable[[int], _Result]) -> _Result:
    """`work(VOCABULARY_SIZE)`, for an answer that a lesson calls once for every token that it generates.

    A slow call may be a slow machine, so time alone fails nobody. It is made again at six times the size: work that
    grows with the size stays well within the check's limit, and work that grows with its square does not.
    """
    started = time.process_time()
    result = work(VOCABULARY_SIZE)
    if time.process_time() - started > 0.12:
        work(6 * VOCABULARY_SIZE)
    return result
