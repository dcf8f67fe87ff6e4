"""A checkpoint's weights, read one at a time."""

from pathlib import Path

import torch
from safetensors import safe_open
from torch import Tensor

from course.model.adapters import Adapter
from course.model.download import weight_files


class Weights:
    def __init__(self, folder: Path, adapter: Adapter | None = None) -> None:
        self._adapter = adapter
        self._files: dict[str, Path] = {}
        for path in weight_files(folder):
            with safe_open(path, framework="pt") as file:
                self._files |= dict.fromkeys(file.keys(), path)

    def stored(self, layer: str, shape: tuple[int, ...]) -> Tensor:
        """Mapped from the file, which is opened anew, so that what was read before does not stay in memory."""
        name = f"{layer}.weight"
        with safe_open(self._files[name], framework="pt") as file:
            weight: Tensor = file.get_tensor(name)
        if weight.shape != shape:
            raise ValueError(f"{name} does not have the shape that config.json gives")
        return weight

    def merged(self, layer: str, shape: tuple[int, ...], stored_as: str | None = None) -> Tensor:
        """A copy in float32, with the adapter's update."""
        weight = self.stored(stored_as or layer, shape).to(torch.float32, copy=True)
        if self._adapter:
            self._adapter.merge(layer, weight)
        return weight
