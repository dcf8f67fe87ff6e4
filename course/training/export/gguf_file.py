"""Writes a SmolLM2 or a dense Granite 4 network in llama.cpp's format."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import gguf
from safetensors import safe_open
from torch import Tensor

from course.errors import CourseError
from course.model.adapters import Adapter
from course.model.chat.format import ChatFormat
from course.model.config import read_config
from course.model.download import weight_files
from course.model.inference.llama import is_plain_llama

# llama.cpp knows a way of splitting text before merging only by a name. These are by the tokenizer's steps.
_PRE_TOKENIZERS = {("ByteLevel",): "gpt-2", ("Digits", "ByteLevel"): "smollm", ("Split", "ByteLevel"): "dbrx"}
_Q8_BLOCK = 32


def write_gguf(
    folder: Path, target: Path, chat_template: str | None = None, adapter: Adapter | None = None, *, q8: bool = False
) -> None:
    """`folder` holds the base model, into which the adapter is merged. Without a template, the base's own is kept.

    Weights are in 32 bits. With `q8` they take a quarter of the room, and some replies change. 16 bits would make
    conda-forge's llama.cpp half as quick as either.
    """
    config = read_config(folder).fields
    if not is_plain_llama(config):
        raise CourseError(f"The course exports networks such as SmolLM2 and Granite 4, and {folder} holds another.")
    writer = gguf.GGUFWriter(target, "granite" if config["model_type"].startswith("granite") else "llama")
    head_width = config.get("head_dim") or config["hidden_size"] // config["num_attention_heads"]
    writer.add_file_type(gguf.LlamaFileType.MOSTLY_Q8_0 if q8 else gguf.LlamaFileType.ALL_F32)
    _describe_network(writer, config, head_width)
    _describe_tokenizer(writer, folder, config["vocab_size"])
    chat = ChatFormat(folder)
    writer.add_eos_token_id(chat.template.end_of_turn)
    writer.add_chat_template(chat_template or chat.tokens.tokenizer.chat_template)
    writer.add_float32("general.sampling.temp", 0)  # Greedy unless a request says otherwise, as `course serve` is.
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    for name, tensor in _llama_tensors(_merged_tensors(folder, adapter)):
        numbers = tensor.numpy()
        if name.endswith(("q_proj.weight", "k_proj.weight")):
            # transformers pairs the two halves of a head for rotary positions; llama.cpp pairs neighbours.
            numbers = numbers.reshape(-1, 2, head_width // 2, numbers.shape[1]).swapaxes(1, 2).reshape(numbers.shape)
        is_in_blocks = numbers.ndim == 2 and numbers.shape[1] % _Q8_BLOCK == 0
        kind = gguf.GGMLQuantizationType.Q8_0 if q8 and is_in_blocks else gguf.GGMLQuantizationType.F32
        writer.add_tensor(str(names.get_name(name, [".weight"])), gguf.quantize(numbers, kind), raw_dtype=kind)
    try:
        writer.write_header_to_file()
        writer.write_kv_data_to_file()
        writer.write_tensors_to_file()
    finally:
        writer.close()


def _merged_tensors(folder: Path, adapter: Adapter | None) -> Iterator[tuple[str, Tensor]]:
    files: list[Any] = [safe_open(path, framework="pt") for path in weight_files(folder)]
    file_of = {name: file for file in files for name in file.keys()}  # noqa: SIM118 (it is no dict)
    if adapter:
        shapes = {name: tuple(file.get_slice(name).get_shape()) for name, file in file_of.items()}
        adapter.check_layers({name.removesuffix(".weight"): it for name, it in shapes.items() if "embed" not in name})
    for name, file in file_of.items():
        tensor = file.get_tensor(name).float().clone()
        if adapter:
            adapter.merge(name.removesuffix(".weight"), tensor)
        yield name, tensor


def _llama_tensors(tensors: Iterator[tuple[str, Tensor]]) -> Iterator[tuple[str, Tensor]]:
    """Granite 4 keeps a block's gate and up projections in one tensor."""
    for name, tensor in tensors:
        if "shared_mlp.input_linear" in name:
            for part, half in zip(("mlp.gate_proj", "mlp.up_proj"), tensor.chunk(2), strict=True):
                yield name.replace("shared_mlp.input_linear", part), half
        else:
            yield name.replace("shared_mlp.output_linear", "mlp.down_proj"), tensor


def _describe_network(writer: gguf.GGUFWriter, config: dict[str, Any], head_width: int) -> None:
    writer.add_quantization_version(gguf.GGML_QUANT_VERSION)
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_feed_forward_length(config.get("shared_intermediate_size") or config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config.get("num_key_value_heads") or config["num_attention_heads"])
    writer.add_key_length(head_width)
    writer.add_value_length(head_width)
    writer.add_rope_freq_base((config.get("rope_parameters") or config).get("rope_theta", 10_000))
    writer.add_layer_norm_rms_eps(config.get("rms_norm_eps", 1e-6))
    if "logits_scaling" in config:
        writer.add_embedding_scale(config["embedding_multiplier"])
        writer.add_residual_scale(config["residual_multiplier"])
        writer.add_attention_scale(config["attention_multiplier"])
        writer.add_logit_scale(config["logits_scaling"])


def _describe_tokenizer(writer: gguf.GGUFWriter, folder: Path, size: int) -> None:
    definition = json.loads((folder / "tokenizer.json").read_text(encoding="utf-8-sig"))
    splitting = definition.get("pre_tokenizer") or {}
    steps = tuple(step.get("type") for step in splitting.get("pretokenizers", [splitting]))
    if steps not in _PRE_TOKENIZERS:
        raise CourseError(f"The tokenizer in {folder} cannot be exported. Those of SmolLM2 and Granite 4 can.")
    added = {it["content"]: it for it in definition["added_tokens"]}
    numbers = definition["model"]["vocab"] | {text: it["id"] for text, it in added.items()}
    texts = {number: text for text, number in numbers.items()}
    tokens = [texts.get(number, f"[PAD{number}]") for number in range(size)]
    kinds = gguf.TokenType
    kind_of = {text: kinds.CONTROL if it["special"] else kinds.USER_DEFINED for text, it in added.items()}
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre(_PRE_TOKENIZERS[steps])
    writer.add_token_list(tokens)
    writer.add_token_types([kind_of.get(token, kinds.NORMAL) for token in tokens])
    writer.add_token_merges([it if isinstance(it, str) else " ".join(it) for it in definition["model"]["merges"]])
    writer.add_add_bos_token(False)
