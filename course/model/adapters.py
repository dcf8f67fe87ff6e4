"""Reads and writes LoRA adapters, in the folder that PEFT uses.

A layer's weight W becomes W + scale * B @ A, where A is (rank, inputs), B is (outputs, rank) and scale is alpha / rank.
The safetensors metadata adds our format's version, the tools that the adapter was trained on, and a checksum.
"""

import hashlib
import json
import math
import os
import re
import tempfile
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import safetensors.torch
import torch
from safetensors import SafetensorError, safe_open
from torch import Tensor

from course.errors import CourseError
from course.model.download import is_hub_name

FORMAT = 1
CONFIG_FILE = "adapter_config.json"
WEIGHTS_FILE = "adapter_model.safetensors"
CHECKPOINT_FILE = "checkpoint.safetensors"

_TENSOR_NAME = re.compile(r"base_model\.model\.(?P<layer>.+)\.lora_(?P<half>[AB])\.weight")
# PEFT gains options often, each off by default. These are applied here, or change nothing once training is over.
_KNOWN_OPTIONS = {
    *("peft_type", "r", "lora_alpha", "use_rslora", "fan_in_fan_out", "bias", "init_lora_weights"),
    *("base_model_name_or_path", "revision", "task_type", "inference_mode", "auto_mapping", "peft_version"),
    *("target_modules", "exclude_modules", "layers_to_transform", "layers_pattern", "lora_dropout"),
    *("megatron_core", "qalora_group_size", "eva_config", "runtime_config"),
}
# The other ways to start an adapter, such as PiSSA, also change the base model's weights.
_PLAIN_VALUES: dict[str, list[object]] = {
    "peft_type": ["LORA"],
    "bias": ["none"],
    "init_lora_weights": [True, False, "gaussian", "eva", "orthogonal"],
}


class AdapterError(CourseError):
    pass


@dataclass(frozen=True, eq=False)
class Adapter:
    folder: Path
    base: str
    weights: dict[str, tuple[Tensor, Tensor]]
    rank: int
    scale: float
    transposed: bool
    """Whether the base stores each weight as (inputs, outputs), as GPT-2 does."""
    tools: tuple[str, ...]
    digest: str

    def check_base(self, name: str) -> None:
        """A folder's name says nothing of what it holds, so there only the layers' shapes can tell."""
        if is_hub_name(name) and is_hub_name(self.base) and name.lower() != self.base.lower():
            raise self._for_another_model(f"not for {name}")

    def check_layers(self, shapes: Mapping[str, tuple[int, ...]]) -> None:
        """`shapes` has the weight's shape for each linear layer of the model."""
        for layer, (down, up) in self.weights.items():
            shape = (len(up), down.shape[1])
            if shapes.get(layer) != (shape[::-1] if self.transposed else shape):
                raise self._for_another_model(f"and this one has no linear layer {layer} of {shape[0]} by {shape[1]}")

    def merge(self, layer: str, weight: Tensor) -> None:
        """Adds the layer's update, if it has one, to the float32 `weight` in place."""
        if layer in self.weights:
            down, up = (half.to(weight) for half in self.weights[layer])
            (weight.T if self.transposed else weight).addmm_(up, down, alpha=self.scale)

    def _for_another_model(self, clash: str) -> AdapterError:
        return AdapterError(
            f"The adapter in {self.folder} is for {self.base or 'another model'}, {clash}. "
            "Name the model that it was trained on (or unset COURSE_MODEL), or train an adapter for this one."
        )


def save_adapter(
    folder: str | os.PathLike[str],
    weights: Mapping[str, tuple[Tensor, Tensor]],
    *,
    base: str,
    rank: int,
    alpha: float,
    tools: Iterable[str],
) -> None:
    """`weights` is like {"model.layers.0.self_attn.q_proj": (A, B)}. A failure leaves an earlier adapter whole."""
    folder = Path(folder).expanduser()
    if problem := _fault_in(weights, rank):
        raise AdapterError(f"The adapter was not saved: {problem}.")
    tensors = {
        f"base_model.model.{layer}.lora_{half}.weight": tensor.detach().cpu().contiguous().clone()
        for layer, pair in weights.items()
        for half, tensor in zip("AB", pair, strict=True)
    }
    # One key, since safetensors writes several in a random order, and the same weights should give the same bytes.
    checksum = _checksum(safetensors.torch.save(tensors))
    metadata = {"course": json.dumps({"format": FORMAT, "tools": list(tools), "sha256": checksum})}
    config = {
        "peft_type": "LORA",
        "task_type": "CAUSAL_LM",
        "base_model_name_or_path": base,
        "r": rank,
        "lora_alpha": alpha,
        "target_modules": sorted(weights),  # In full, or PEFT would expect every block to have each kind.
    }
    files = {
        WEIGHTS_FILE: safetensors.torch.save(tensors, metadata),
        CONFIG_FILE: (json.dumps(config, indent=2) + "\n").encode(),
    }
    try:
        _replace_files(folder, files)
    except OSError as error:
        raise AdapterError(f"The adapter cannot be saved in {folder}: {error.strerror}.") from error


def read_adapter(folder: str | os.PathLike[str]) -> Adapter:
    folder = Path(folder).expanduser().absolute()
    for name in (CONFIG_FILE, WEIGHTS_FILE):
        if not os.path.isfile(folder / name):
            if os.path.isfile(folder / CHECKPOINT_FILE):
                raise AdapterError(
                    f"In {folder}, training is unfinished. Run the same training cell or `course train` command "
                    "again, and let it end: it goes on from where it stopped."
                )
            raise AdapterError(f"There is no {name} in {folder}. Name the folder that an adapter was saved in.")
    try:
        return _read(folder)
    except (OSError, ValueError, RecursionError, SafetensorError) as error:
        raise AdapterError(f"The adapter in {folder} is damaged ({error}). Train it or copy it again.") from error


def _read(folder: Path) -> Adapter:
    config_bytes, weight_bytes = (folder / CONFIG_FILE).read_bytes(), (folder / WEIGHTS_FILE).read_bytes()
    with safe_open(folder / WEIGHTS_FILE, framework="pt") as file:
        ours = _our_metadata(folder, file.metadata() or {})
    if "sha256" in ours and ours["sha256"] != _checksum(weight_bytes):
        raise ValueError("its weights are not those that were saved")
    config = json.loads(config_bytes)
    match config:
        case {"peft_type": str()} if unapplied := _unapplied_options(config):
            raise _unsupported(folder, f"uses {', '.join(unapplied)}")
        case {"r": int(rank), "lora_alpha": int(alpha) | float(alpha)} if rank > 0 and math.isfinite(alpha):
            # From the bytes, since tensors that map the file would stop Windows from replacing it.
            weights = _pairs(folder, safetensors.torch.load(weight_bytes))
        case _:
            raise ValueError(f"{CONFIG_FILE} needs the numbers r and lora_alpha")
    if problem := _fault_in(weights, rank):
        raise ValueError(problem)
    return Adapter(
        folder=folder,
        base=str(config.get("base_model_name_or_path") or ""),
        weights=weights,
        rank=rank,
        scale=alpha / (math.sqrt(rank) if config.get("use_rslora") else rank),
        transposed=bool(config.get("fan_in_fan_out")),
        tools=tuple(ours["tools"]),
        digest=hashlib.sha256(config_bytes + weight_bytes).hexdigest(),
    )


def _checksum(file: bytes) -> str:
    """Of the numbers in a safetensors file. They follow its header, whose length is in the first 8 bytes."""
    return hashlib.sha256(file[8 + int.from_bytes(file[:8], "little") :]).hexdigest()


def _our_metadata(folder: Path, metadata: dict[str, str]) -> dict[str, Any]:
    if "course" not in metadata:
        return {"tools": []}
    match json.loads(metadata["course"]):
        case {"format": int(version)} if version > FORMAT:
            raise AdapterError(f"The adapter in {folder} has format {version}, newer than {FORMAT}. Update the course.")
        case {"format": int(), "tools": list(tools)} as ours if all(isinstance(name, str) for name in tools):
            return dict(ours)
    raise ValueError("its metadata needs a format and a list of tools")


def _unapplied_options(config: dict[str, Any]) -> list[str]:
    return [
        f"{option}={json.dumps(value)[:40]}"
        for option, value in config.items()
        if (value not in _PLAIN_VALUES[option] if option in _PLAIN_VALUES else value and option not in _KNOWN_OPTIONS)
    ]


def _unsupported(folder: Path, what: str) -> AdapterError:
    return AdapterError(
        f"The adapter in {folder} {what}, and the course applies only plain LoRA on linear layers. "
        "Merge it with PEFT's merge_and_unload(), save that model, and set COURSE_MODEL to its folder."
    )


def _pairs(folder: Path, tensors: dict[str, Tensor]) -> dict[str, tuple[Tensor, Tensor]]:
    halves: dict[str, dict[str, Tensor]] = {}
    for name, tensor in sorted(tensors.items()):
        if match := _TENSOR_NAME.fullmatch(name):
            halves.setdefault(match["layer"], {})[match["half"]] = tensor
        elif not name.endswith("lm_head.base_layer.weight"):  # PEFT saves a copy of a frozen output layer.
            raise _unsupported(folder, f"holds {name.removeprefix('base_model.model.')}")
    if lone := [layer for layer, pair in halves.items() if len(pair) < 2]:
        raise ValueError(f"{lone[0]} has only one of lora_A and lora_B")
    return {layer: (pair["A"], pair["B"]) for layer, pair in halves.items()}


def _fault_in(weights: Mapping[str, tuple[Tensor, Tensor]], rank: int) -> str | None:
    for layer, (down, up) in weights.items():
        if not (down.ndim == up.ndim == 2 and len(down) == up.shape[1] == rank):
            shapes = f"{tuple(down.shape)} and {tuple(up.shape)}"
            return f"A and B of {layer} must be ({rank}, inputs) and (outputs, {rank}), not {shapes}"
        if not all(half.is_floating_point() and torch.isfinite(half.float()).all() for half in (down, up)):
            return f"{layer} holds values that are not finite numbers, as after too high a learning rate"
    return None if weights else "it has no weights"


def _replace_files(folder: Path, files: dict[str, bytes]) -> None:
    """All are on the disk before the first takes its place."""
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder, prefix=".saving-") as staging:
        for name, data in files.items():
            with Path(staging, name).open("wb") as file:
                file.write(data)
                file.flush()
                os.fsync(file.fileno())
        for name in files:
            Path(staging, name).replace(folder / name)
