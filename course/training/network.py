"""A Llama network with frozen weights, and a low-rank adapter on every linear layer, in a form that is quick to train.

This is the arithmetic of PEFT's LoRA on transformers' `LlamaForCausalLM`, and a test holds it to their gradients.
"""

import json
from collections.abc import Callable, Mapping
from pathlib import Path

import torch
from safetensors.torch import load_file
from torch import Tensor
from torch.nn import functional

from course.errors import CourseError
from course.model.adapters import Adapter
from course.model.download import weight_files
from course.model.inference.llama import is_plain_llama
from course.training.kernels import Attention, RmsNorm, SwiGlu, attention_blocks
from course.training.products import FrozenLinear, frozen_head, frozen_linear

# `adapted(x, frozen, a, b)`: one layer's output, with its adapter.
Adapted = Callable[[Tensor, Callable[[Tensor], Tensor], Tensor, Tensor], Tensor]

# Layers that read the same input are stacked, so that one product does the work of several.
_STACKS = (
    ("input_layernorm", ("self_attn.q_proj", "self_attn.k_proj", "self_attn.v_proj")),
    (None, ("self_attn.o_proj",)),
    ("post_attention_layernorm", ("mlp.gate_proj", "mlp.up_proj")),
    (None, ("mlp.down_proj",)),
)


class AdaptedNetwork:
    def __init__(self, folder: Path, adapted: Adapted, *, rank: int, seed: int, dtype: torch.dtype) -> None:
        config = json.loads((folder / "config.json").read_text(encoding="utf-8-sig"))
        if not is_plain_llama(config):
            raise CourseError(f"The course trains plain Llama networks such as SmolLM2, and {folder} holds another.")
        # int8 is for the frozen products alone.
        self._adapted, self._dtype = adapted, dtype if dtype.is_floating_point else torch.float32
        self._epsilon: float = config.get("rms_norm_eps", 1e-6)
        heads = config["num_attention_heads"]
        self._key_heads: int = config.get("num_key_value_heads") or heads
        self._group = heads // self._key_heads
        self._head_width: int = config.get("head_dim") or config["hidden_size"] // heads
        base = (config.get("rope_parameters") or config).get("rope_theta", 10_000)
        self._frequencies = 1 / base ** (torch.arange(0, self._head_width, 2).float() / self._head_width)

        weights = {name: weight for path in weight_files(folder) for name, weight in load_file(path).items()}
        self._embedding = weights["model.embed_tokens.weight"].clone()
        head = weights.get("lm_head.weight", self._embedding)
        self._head = frozen_head(head.float() * weights["model.norm.weight"], dtype)
        self._depth: int = config["num_hidden_layers"]
        self._scales = [self._norm_scales(weights, norm) for norm, _ in _STACKS]
        self._frozen = [self._frozen_layer(weights, layer, dtype) for layer in range(self._depth)]

        # One tensor holds a kind of weight for every layer: the optimiser then has 14 to update, and not hundreds.
        self.parameters: dict[str, Tensor] = {}
        generator = torch.Generator().manual_seed(seed)
        for name in (name for _, names in _STACKS for name in names):
            outputs, inputs = weights[f"model.layers.0.{name}.weight"].shape
            a = torch.empty(self._depth, rank, inputs).uniform_(-(inputs**-0.5), inputs**-0.5, generator=generator)
            self.parameters[f"{name}.a"] = a.requires_grad_()
            self.parameters[f"{name}.b"] = torch.zeros(self._depth, outputs, rank, requires_grad=True)

    def states(self, ids: Tensor, positions: Tensor) -> Tensor:
        """Each token's final state. `positions` also says which tokens each one sees: see `attention_blocks`."""
        angles = positions[:, None, None] * self._frequencies
        cos = torch.cat([angles.cos(), angles.cos()], -1).to(self._dtype)
        sin = torch.cat([-angles.sin(), angles.sin()], -1).to(self._dtype)
        blocks = attention_blocks(positions, self._group, self._dtype)
        adapters = [
            self._stacked_adapters(names, scale) for (_, names), scale in zip(_STACKS, self._scales, strict=True)
        ]
        state = self._embedding[ids].to(self._dtype)
        for frozen, *pairs in zip(self._frozen, *adapters, strict=True):
            into_attention, out_of_attention, into_mlp, out_of_mlp = (
                (layer, *pair) for layer, pair in zip(frozen, pairs, strict=True)
            )
            heads = self._adapted(RmsNorm.apply(state, self._epsilon), *into_attention)
            attended = Attention.apply(heads.unflatten(1, (-1, self._head_width)), self._key_heads, cos, sin, blocks)
            state = state + self._adapted(attended, *out_of_attention)
            gated = SwiGlu.apply(self._adapted(RmsNorm.apply(state, self._epsilon), *into_mlp))
            state = state + self._adapted(gated, *out_of_mlp)
        return RmsNorm.apply(state, self._epsilon)

    def head(self, states: Tensor) -> Tensor:
        """The logits of some final states, in float32."""
        return self._head(states).float()

    def adapter(self) -> dict[str, tuple[Tensor, Tensor]]:
        """A and B for each linear layer, by the layer's name in the checkpoint."""
        return {
            f"model.layers.{layer}.{name}": tuple(self.parameters[f"{name}.{part}"][layer].detach() for part in "ab")
            for layer in range(self._depth)
            for _, names in _STACKS
            for name in names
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

    def _norm_scales(self, weights: Mapping[str, Tensor], norm: str | None) -> Tensor:
        if norm is None:
            return torch.ones(self._depth, 1, 1)
        return torch.stack([weights[f"model.layers.{at}.{norm}.weight"] for at in range(self._depth)]).float()[:, None]

    def _frozen_layer(self, weights: Mapping[str, Tensor], layer: int, dtype: torch.dtype) -> list[FrozenLinear]:
        stacked = (torch.cat([weights[f"model.layers.{layer}.{it}.weight"] for it in names]) for _, names in _STACKS)
        scaled = (weight.float() * scales[layer] for weight, scales in zip(stacked, self._scales, strict=True))
        return [frozen_linear(weight, dtype) for weight in scaled]

    def _stacked_adapters(self, names: tuple[str, ...], scales: Tensor) -> list[tuple[Tensor, Tensor]]:
        """For each layer, the adapters of a stack as one: the As end to end, and the Bs down a diagonal."""
        a = (torch.cat([self.parameters[f"{name}.a"] for name in names], 1) * scales).to(self._dtype)
        bs = [self.parameters[f"{name}.b"].to(self._dtype) for name in names]
        rank = bs[0].shape[-1]
        b = torch.cat([functional.pad(it, (at * rank, (len(bs) - 1 - at) * rank)) for at, it in enumerate(bs)], 1)
        return list(zip(a.unbind(), b.unbind(), strict=True))


def _shapes(weights: Mapping[str, tuple[Tensor, Tensor]]) -> dict[str, list[torch.Size]]:
    return {layer: [half.shape for half in pair] for layer, pair in weights.items()}
