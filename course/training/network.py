"""A Llama network with frozen weights, and a low-rank adapter on every linear layer, in a form that is quick to train.

This is the arithmetic of PEFT's LoRA on transformers' `LlamaForCausalLM`, and a test holds it to their gradients.
"""

from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path

import torch
from torch import Tensor
from torch.nn import functional

from course.errors import CourseError
from course.model.adapters import Adapter
from course.model.config import read_config
from course.model.inference.llama import Kernels, Llama, Stack, is_plain_llama
from course.model.inference.products import Product
from course.training.kernels import Attention, RmsNorm, SwiGlu, attention_blocks
from course.training.products import frozen_head, frozen_linear

# `adapted(x, frozen, a, b)`: one layer's output, with its adapter.
Adapted = Callable[[Tensor, Product, Tensor, Tensor], Tensor]

_KERNELS = Kernels(frozen_linear, frozen_head, RmsNorm.apply, SwiGlu.apply)


class AdaptedNetwork:
    def __init__(self, folder: Path, adapted: Adapted, *, rank: int, seed: int, dtype: torch.dtype) -> None:
        config = read_config(folder).fields
        if not is_plain_llama(config):
            raise CourseError(f"The course trains plain Llama and dense Granite networks, and {folder} holds another.")
        self._adapted = adapted
        self._network = network = Llama(folder, config, dtype, _KERNELS, torch.device("cpu"))
        self._scales = [torch.stack([network.input_scales(at, it) for at in network.prefixes]) for it in network.stacks]

        # One tensor holds a kind of weight for every layer: the optimiser then has 14 to update, and not hundreds.
        self.parameters: dict[str, Tensor] = {}
        generator, depth = torch.Generator().manual_seed(seed), len(network.layers)
        for stack in network.stacks:
            for name, outputs in stack.outputs.items():
                bound = stack.inputs**-0.5
                a = torch.empty(depth, rank, stack.inputs).uniform_(-bound, bound, generator=generator)
                self.parameters[f"{name}.a"] = a.requires_grad_()
                self.parameters[f"{name}.b"] = torch.zeros(depth, outputs, rank, requires_grad=True)

    def states(self, ids: Tensor, positions: Tensor) -> Tensor:
        """Each token's final state. `positions` also says which tokens each one sees: see `attention_blocks`."""
        network = self._network
        blocks = attention_blocks(positions, network.heads // network.key_heads, network.state_dtype)

        def attend(layer: int, heads: Tensor, cos: Tensor, sin: Tensor) -> Tensor:
            return Attention.apply(heads, cos, sin, network.key_heads, network.attention_scale, blocks)

        adapters = map(self._stacked_adapters, network.stacks, self._scales)
        layers = [
            [partial(self._with_adapter, it, *pair) for it, pair in zip(frozen, pairs, strict=True)]
            for frozen, *pairs in zip(network.layers, *adapters, strict=True)
        ]
        return network.states(ids, positions, attend, layers)

    def head(self, states: Tensor) -> Tensor:
        """The logits of some final states, in float32."""
        return self._network.head(states).float()

    def adapter(self) -> dict[str, tuple[Tensor, Tensor]]:
        """A and B for each linear layer, by the layer's name in the checkpoint."""
        return {
            prefix + name: tuple(self.parameters[f"{name}.{part}"][layer].detach() for part in "ab")
            for layer, prefix in enumerate(self._network.prefixes)
            for stack in self._network.stacks
            for name in stack.outputs
        }

    def start_from(self, adapter: Adapter) -> None:
        own = self.adapter()
        if _shapes(own) != _shapes(adapter.weights):
            raise CourseError(
                f"The adapter in {adapter.folder} has another rank or other layers than the recipe. "
                f"Give the recipe its base and rank={adapter.rank}, or start from an adapter that `train` made."
            )
        for layer, (a, b) in adapter.weights.items():
            own[layer][0].copy_(a)
            own[layer][1].copy_(b.float() * adapter.scale)

    def _with_adapter(self, frozen: Product, a: Tensor, b: Tensor, rows: Tensor) -> Tensor:
        return self._adapted(rows, frozen, a, b)

    def _stacked_adapters(self, stack: Stack, scales: Tensor) -> list[tuple[Tensor, Tensor]]:
        """For each layer, the adapters of a stack as one: the As end to end, and the Bs down a diagonal."""
        dtype = self._network.state_dtype
        a = (torch.cat([self.parameters[f"{name}.a"] for name in stack.outputs], 1) * scales[:, None]).to(dtype)
        bs = [self.parameters[f"{name}.b"].to(dtype) for name in stack.outputs]
        rank = bs[0].shape[-1]
        b = torch.cat([functional.pad(it, (at * rank, (len(bs) - 1 - at) * rank)) for at, it in enumerate(bs)], 1)
        return list(zip(a.unbind(), b.unbind(), strict=True))


def _shapes(weights: Mapping[str, tuple[Tensor, Tensor]]) -> dict[str, list[torch.Size]]:
    return {layer: [half.shape for half in pair] for layer, pair in weights.items()}
