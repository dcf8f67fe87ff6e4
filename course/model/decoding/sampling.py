"""Picks one token from a row of logits."""

import numpy as np
from numpy.typing import NDArray

from course.model.errors import RequestError

_RUN = 256
_COLDEST, _HOTTEST = 1e-30, 1e30  # float32 can divide by these.


class Sampler:
    def __init__(self, temperature: float = 0.0, top_p: float = 1.0, seed: int | None = None) -> None:
        if not isinstance(temperature, int | float | np.number) or not 0 <= temperature < np.inf:
            raise RequestError(f"temperature must be a number from 0 up, not {temperature!r}.", "temperature")
        if not isinstance(top_p, int | float | np.number) or not 0 <= top_p <= 1:
            raise RequestError(f"top_p must be a number from 0 to 1, not {top_p!r}.", "top_p")
        if not isinstance(seed, int | np.integer | None):
            raise RequestError(f"seed must be a whole number, not {seed!r}.", "seed")
        self._temperature = min(max(float(temperature), _COLDEST), _HOTTEST) if temperature else 0.0
        self._top_p = float(top_p)
        self._random = np.random.default_rng(None if seed is None else int(seed) % 2**64)

    def pick(self, logits: NDArray[np.float32]) -> int:
        if self._temperature == 0:
            return int(logits.argmax())
        with np.errstate(over="ignore"):
            weights = np.exp((logits - logits.max()) / self._temperature)
        if self._top_p < 1:
            total = weights.sum(dtype=np.float64)
            # Sorting is slow, and the tokens under this weight cannot add up to what is left out.
            likely = np.flatnonzero(weights >= min(1, (1 - self._top_p) * total / len(weights)))
            order = likely[np.argsort(-weights[likely], kind="stable")]
            kept = np.sort(order[: np.searchsorted(weights[order].cumsum(dtype=np.float64), self._top_p * total) + 1])
            return int(kept[_drawn(weights[kept], self._random.random())])
        return _drawn(weights, self._random.random())


def _drawn(weights: NDArray[np.float32], share: float) -> int:
    """Where the running total passes `share` of the whole. That total is slow to take, so its run is found first."""
    totals = np.add.reduceat(weights, np.arange(0, len(weights), _RUN)).cumsum(dtype=np.float64)
    run = int(totals.searchsorted(share * totals[-1], side="right"))
    before = totals[run - 1] if run else 0.0
    within = weights[run * _RUN : (run + 1) * _RUN].cumsum(dtype=np.float64)
    share_within = (share * totals[-1] - before) / (totals[run] - before)
    return run * _RUN + int(within.searchsorted(share_within * within[-1], side="right"))
