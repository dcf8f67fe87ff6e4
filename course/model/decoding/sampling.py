"""Picks one token from a row of logits."""

import numpy as np
from numpy.typing import NDArray

from course.model.errors import RequestError


class Sampler:
    def __init__(self, temperature: float = 0.0, top_p: float = 1.0, seed: int | None = None) -> None:
        if not isinstance(temperature, int | float | np.number) or not 0 <= temperature < np.inf:
            raise RequestError(f"temperature must be a number from 0 up, not {temperature!r}.", "temperature")
        if not isinstance(top_p, int | float | np.number) or not 0 <= top_p <= 1:
            raise RequestError(f"top_p must be a number from 0 to 1, not {top_p!r}.", "top_p")
        if not isinstance(seed, int | np.integer | None):
            raise RequestError(f"seed must be a whole number, not {seed!r}.", "seed")
        self._temperature, self._top_p = float(temperature), float(top_p)
        self._random = np.random.default_rng(None if seed is None else int(seed) % 2**64)

    def pick(self, logits: NDArray[np.float32]) -> int:
        if self._temperature == 0:
            return int(logits.argmax())
        with np.errstate(over="ignore"):
            weights = np.exp((logits.astype(np.float64) - logits.max()) / self._temperature)
        if self._top_p < 1:
            # Sorting is slow, and the tokens under this weight cannot add up to what is left out.
            likely = np.flatnonzero(weights >= min(1, (1 - self._top_p) * weights.sum() / len(weights)))
            order = likely[np.argsort(-weights[likely], kind="stable")]
            kept = order[: np.searchsorted(weights[order].cumsum(), self._top_p * weights.sum()) + 1]
            weights = np.bincount(kept, weights[kept])
        mass = weights.cumsum()
        return int(mass.searchsorted(self._random.random() * mass[-1], side="right"))
