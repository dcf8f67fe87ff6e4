"""The Llama network, for inference and for training. Granite is the same network with four constant factors.

This is the arithmetic of transformers' `LlamaForCausalLM`, and tests hold it to the same logits. Its user brings the
attention, which reads a cache or keeps a gradient. It leaves out biases, scaled rotary positions and checkpoints that
are already quantised: a model that has them runs through transformers.
"""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

from course.model.adapters import Adapter
from course.model.inference.products import Product, head_product, product
from course.model.inference.weights import Weights

Attend = Callable[[int, Tensor, Tensor, Tensor], Tensor]
"""Takes a layer's number, its (token, query heads then key heads then value heads, head width), cosines and sines."""


class Stack(NamedTuple):
    """Linear layers that read the same input, joined so that one product does the work of several."""

    outputs: dict[str, int]
    inputs: int
    norm: str | None = None


def is_plain_llama(config: dict[str, Any]) -> bool:
    extras = ("attention_bias", "mlp_bias", "rope_scaling", "quantization_config")
    return (
        (config.get("model_type") in ("llama", "granite") or _is_dense_granite_4(config))
        and config.get("hidden_act", "silu") == "silu"
        and (config.get("rope_parameters") or {}).get("rope_type", "default") == "default"
        and not any(config.get(extra) for extra in extras)
    )


def _is_dense_granite_4(config: dict[str, Any]) -> bool:
    """Its type allows for Mamba layers and experts, but the smallest Granite 4 models have neither."""
    return (
        config.get("model_type") == "granitemoehybrid"
        and set(config.get("layer_types") or ["mamba"]) <= {"attention", "full_attention"}
        and config.get("num_local_experts") == 0
        and config.get("position_embedding_type") == "rope"
    )


def norm_factors(rows: Tensor, epsilon: Tensor) -> Tensor:
    lengths = torch.linalg.vector_norm(rows, dim=-1, keepdim=True, dtype=torch.float32)
    return lengths.mul_(lengths).add_(epsilon).rsqrt_()


def normalise(rows: Tensor, epsilon: Tensor) -> Tensor:
    """To a length of 1. The rest of an RMS norm is constant, and is folded into the weights that follow it."""
    return rows * norm_factors(rows, epsilon)


def gate(rows: Tensor) -> Tensor:
    """From each row's gates and then its values, the values as far as their gates let them through."""
    gates, values = rows.chunk(2, dim=-1)
    return functional.silu(gates).mul_(values)


def rotate(heads: Tensor, cos: Tensor, sin: Tensor) -> Tensor:
    return (heads * cos).addcmul_(heads.roll(heads.shape[-1] // 2, dims=-1), sin)


class Kernels(NamedTuple):
    """Training has the same ones, with their gradients."""

    product: Callable[[Tensor, torch.dtype], Product] = product
    head_product: Callable[[Tensor, torch.dtype], Product] = head_product
    normalise: Callable[[Tensor, Tensor], Tensor] = normalise
    gate: Callable[[Tensor], Tensor] = gate


class Llama:
    def __init__(
        self,
        folder: Path,
        config: dict[str, Any],
        dtype: torch.dtype,
        kernels: Kernels,
        device: torch.device,
        adapter: Adapter | None = None,
    ) -> None:
        self.device, self.dtype, self._kernels = device, dtype, kernels
        self.state_dtype = dtype if dtype.is_floating_point else torch.float32  # int8 is for the products alone.
        self.width: int = config["hidden_size"]
        self.heads: int = config["num_attention_heads"]
        self.key_heads: int = config.get("num_key_value_heads") or self.heads
        self.head_width: int = config.get("head_dim") or self.width // self.heads
        self.attention_scale: float = config.get("attention_multiplier") or self.head_width**-0.5
        self.stacks = self._stacks(config)
        self._epsilon = torch.tensor(self.width * config.get("rms_norm_eps", 1e-6), device=device)
        self._embedding_scale: float = config.get("embedding_multiplier", 1)
        self._residual_scale: float = config.get("residual_multiplier", 1)

        base = (config.get("rope_parameters") or config).get("rope_theta", 10_000)
        frequencies = 1 / base ** (torch.arange(0, self.head_width, 2).float() / self.head_width)
        is_turned = torch.arange(self.heads + 2 * self.key_heads) < self.heads + self.key_heads  # Values are not.
        self._frequencies = (is_turned[:, None] * frequencies).to(device)

        self.prefixes = prefixes = [f"model.layers.{layer}." for layer in range(config["num_hidden_layers"])]
        table = (config["vocab_size"], self.width)
        if adapter:
            shapes = {name: (size, it.inputs) for it in self.stacks for name, size in it.outputs.items()}
            adapter.check_layers({"lm_head": table} | {at + name: shapes[name] for at in prefixes for name in shapes})
        self._weights = Weights(folder, adapter)
        self._embedding = self._weights.stored("model.embed_tokens", table)
        # Packing uses one core, and the other steps are too short to share out. So each thread takes whole weights.
        with ThreadPoolExecutor(2, initializer=torch.set_num_threads, initargs=(1,)) as pool:
            head = pool.submit(self._head, config, table)  # First, since it takes the most memory while it is made.
            self.layers = list(pool.map(lambda prefix: [self._product(prefix, it) for it in self.stacks], prefixes))
        self.head = head.result()

    def states(self, ids: Tensor, positions: Tensor, attend: Attend, layers: Sequence[Sequence[Product]]) -> Tensor:
        """Each token's final state, which `head` makes into logits. `layers` are its own, or those with adapters."""
        state = self._embedding[ids].to(self.device, self.state_dtype) * self._embedding_scale
        angles = positions.to(self.device)[:, None, None] * self._frequencies
        cos, sin = angles.cos().to(state.dtype), angles.sin().to(state.dtype)
        cos, sin = torch.cat([cos, cos], -1), torch.cat([-sin, sin], -1)
        normalise, gate = self._kernels.normalise, self._kernels.gate
        for number, (into_attention, out_of_attention, into_mlp, out_of_mlp) in enumerate(layers):
            heads = into_attention(normalise(state, self._epsilon)).view(cos.shape)
            state = state.add(out_of_attention(attend(number, heads, cos, sin)), alpha=self._residual_scale)
            state = state.add(out_of_mlp(gate(into_mlp(normalise(state, self._epsilon)))), alpha=self._residual_scale)
        return normalise(state, self._epsilon)

    def input_scales(self, prefix: str, stack: Stack) -> Tensor:
        return self._norm_scales(prefix + stack.norm) if stack.norm else torch.ones(1)

    def _norm_scales(self, norm: str) -> Tensor:
        return self._weights.merged(norm, (self.width,)) * self.width**0.5

    def _product(self, prefix: str, stack: Stack) -> Product:
        parts = [self._weights.merged(prefix + name, (size, stack.inputs)) for name, size in stack.outputs.items()]
        return self._kernels.product(
            torch.cat(parts).mul_(self.input_scales(prefix, stack)).to(self.device), self.dtype
        )

    def _head(self, config: dict[str, Any], table: tuple[int, int]) -> Product:
        weight = self._weights.merged(
            "lm_head", table, "model.embed_tokens" if config.get("tie_word_embeddings") else None
        )
        scales = self._norm_scales("model.norm") / config.get("logits_scaling", 1)
        return self._kernels.head_product(weight.mul_(scales).to(self.device), self.dtype)

    def _stacks(self, config: dict[str, Any]) -> list[Stack]:
        width, inner = self.width, config["intermediate_size"]
        queries, keys = self.heads * self.head_width, self.key_heads * self.head_width
        query_key_value = {"self_attn.q_proj": queries, "self_attn.k_proj": keys, "self_attn.v_proj": keys}
        gate_up, down = {"mlp.gate_proj": inner, "mlp.up_proj": inner}, {"mlp.down_proj": width}
        if _is_dense_granite_4(config):
            inner = config["shared_intermediate_size"]
            gate_up, down = {"shared_mlp.input_linear": 2 * inner}, {"shared_mlp.output_linear": width}
        return [
            Stack(query_key_value, width, "input_layernorm"),
            Stack({"self_attn.o_proj": width}, queries),
            Stack(gate_up, width, "post_attention_layernorm"),
            Stack(down, inner),
        ]
