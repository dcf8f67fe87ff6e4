"""A backend for any other causal language model: transformers' own forward pass, with one cached sequence."""

import inspect
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
from torch import Tensor
from transformers import AutoModelForCausalLM, Conv1D

from course.model.adapters import Adapter
from course.model.inference.backend import Query, shared_length


class TransformersBackend:
    def __init__(self, folder: Path, device: torch.device, adapter: Adapter | None) -> None:
        network: Any = AutoModelForCausalLM.from_pretrained(folder, dtype=torch.float32, trust_remote_code=False)
        if adapter:
            _merge(adapter, network)
        self._network = network.to(device)
        self._device = device
        parameters = inspect.signature(network.forward).parameters
        # transformers is renaming this argument.
        self._cache_name = "cache" if "cache" in parameters else "past_key_values"
        self._skips_logits = "logits_to_keep" in parameters
        self._cache: Any = None
        self._read: list[int] = []

    def known(self, ids: list[int]) -> int:
        return shared_length(ids, self._read)

    def logits(self, queries: Sequence[Query]) -> Sequence[Tensor]:
        return [self._logits(query.ids, query.last) for query in queries]

    def _logits(self, ids: list[int], last: int) -> Tensor:
        start = self._rewind(min(self.known(ids), len(ids) - last))
        cache, self._cache, self._read = self._cache, None, []  # A pass that fails leaves the cache half written.
        tokens = torch.tensor([ids[start:]], device=self._device)
        options = {self._cache_name: cache} | ({"logits_to_keep": last} if self._skips_logits else {})
        output = self._network(tokens, use_cache=True, **options)
        self._cache = output.get("cache", output.get("past_key_values"))
        self._read = [] if self._cache is None else list(ids)
        rows: Tensor = output.logits[0, -last:]
        return rows

    def _rewind(self, length: int) -> int:
        """Cuts the cache to `length` tokens, or to none if it is of a kind that cannot go back."""
        if 0 < length < len(self._read):
            if all(type(layer).__name__ == "DynamicLayer" for layer in getattr(self._cache, "layers", [None])):
                self._cache.crop(length - len(self._read))
            else:
                length = 0
        if length == 0:
            self._cache = None
        return length


def _merge(adapter: Adapter, network: Any) -> None:
    layers = {name: layer for name, layer in network.named_modules() if isinstance(layer, torch.nn.Linear | Conv1D)}
    adapter.check_layers({name: tuple(layer.weight.shape) for name, layer in layers.items()})
    for name in adapter.weights:
        weight = layers[name].weight.clone()  # The output layer may share its weight with the embedding.
        adapter.merge(name, weight)
        layers[name].weight = torch.nn.Parameter(weight, requires_grad=False)
