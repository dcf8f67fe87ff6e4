"""The loop around the learner's training step: batches, a schedule, a checkpoint, and the adapter at the end."""

import hashlib
import itertools
import json
import math
import os
import time
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import nullcontext
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Any

import psutil
import torch
from filelock import FileLock, Timeout
from safetensors import SafetensorError, safe_open
from safetensors.torch import load, save_file
from torch import Tensor
from torch.utils.weak import WeakTensorKeyDictionary

from course.errors import CourseError
from course.model import load_chat_format
from course.model.adapters import CHECKPOINT_FILE, WEIGHTS_FILE, Adapter, read_adapter as read_adapter, save_adapter
from course.model.chat.messages import Messages
from course.model.download import fetch_model
from course.model.inference.threads import ThreadChooser
from course.model.inference.worker import worker
from course.training.batches import Batch, pack
from course.training.network import AdaptedNetwork
from course.training.optimizer import Muon
from course.training.products import quickest_dtype
from course.training.recipe import Recipe

_FORMAT = 1
_MOST_LOGIT_ROWS = 128  # A whole batch's logits are so large that their memory would be mapped anew at every step.
_SECONDS_BETWEEN_CHECKPOINTS = 60
_BATCHES_IN_DIGEST = 4
_MOST_TOKENS_IN_32_BITS = 1024


class TrainingInterrupted(KeyboardInterrupt):
    def _render_traceback_(self) -> list[str]:
        # IPython shows these lines in place of a traceback.
        return [str(self)]


def train(
    parts: Any,
    conversations: Iterable[Sequence[Messages]],
    recipe: Recipe,
    folder: str | os.PathLike[str],
    *,
    start: str | os.PathLike[str] | None = None,
) -> Generator[list[float], None, None]:
    """Yields the losses so far after each step, and leaves an adapter in `folder` at the end.

    `parts` has lesson 17's `adapted`, `assistant_loss` and `train_step`. Each conversation is a list of episodes.
    Called again with the same recipe and conversations, it goes on from where it stopped. With `start`, the folder of
    an adapter that `train` made, it teaches a copy of that one more.
    """
    chat = load_chat_format(recipe.base)
    batches = pack(([chat.episode_ids(episode) for episode in it] for it in conversations), recipe.batch_tokens)
    yield from train_on(batches, lambda: Trainer(parts, recipe), recipe, folder, start=start)


def train_on(
    batches: Iterator[Batch],
    new_trainer: Callable[[], "Trainer"],
    recipe: Recipe,
    folder: str | os.PathLike[str],
    *,
    start: str | os.PathLike[str] | None = None,
    source: str = "",
) -> Generator[list[float], None, None]:
    """A checkpoint is this training's if it has the same recipe, first batches, `start` and `source`."""
    folder, first_weights = Path(folder).expanduser(), None if start is None else read_adapter(start)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with FileLock(folder / ".training.lock", blocking=False):
            yield from _train(batches, new_trainer, recipe, folder, first_weights, source)
    except KeyboardInterrupt:
        raise TrainingInterrupted(
            f"Stopped, so training is unfinished. Run it again to go on from the checkpoint in {folder}."
        ) from None
    except Timeout:
        raise CourseError(
            f"Another kernel or command is training into {folder}. Stop it, or name another folder."
        ) from None
    except OSError as error:
        raise CourseError(f"Training cannot write to {folder}: {error.strerror}. Name another folder.") from error
    finally:
        # glibc would keep training's 2 GB for this thread, where the models, on a thread of their own, cannot reuse it.
        psutil.heap_trim()


class Trainer:
    """A network, its optimiser, and one step at a time."""

    def __init__(self, parts: Any, recipe: Recipe, dtype: torch.dtype | None = None) -> None:
        self._assistant_loss, self._train_step = parts.assistant_loss, parts.train_step
        folder, dtype = fetch_model(recipe.base), dtype or quickest_dtype()
        self.network = AdaptedNetwork(folder, parts.adapted, rank=recipe.rank, seed=recipe.seed, dtype=dtype)
        self._parameters = list(self.network.parameters.values())
        self._optimizer = Muon(self._parameters)

    def loss(self, batch: Batch) -> Tensor:
        with _saved_in_16_bits() if len(batch.ids) > _MOST_TOKENS_IN_32_BITS else nullcontext():
            states = self.network.states(batch.ids, batch.positions)
        # Each part's gradient is taken as far as the states at once, so that its logits need not be kept.
        scored, loose, total = batch.mask.nonzero().flatten(), states.detach().requires_grad_(), 0.0
        for places in scored.tensor_split(math.ceil(len(scored) / _MOST_LOGIT_ROWS)):
            part = self._loss_at(places, loose, batch)
            part.backward()
            total += part.item()
        return ((states - states.detach()) * loose.grad).sum().float() + total

    def _loss_at(self, places: Tensor, states: Tensor, batch: Batch) -> Tensor:
        """The share of the batch's loss that some neighbouring scored tokens have."""
        span = slice(places[0] - 1, places[-1] + 1)
        mask = batch.mask[span].clone()
        mask[0] = False  # It is here only to predict the next.
        mean = self._assistant_loss(states[span], self.network.head, batch.ids[span], mask)
        return mean * len(places) / batch.mask.count_nonzero()

    def step(self, batch: Batch, learning_rate: float) -> float:
        self._optimizer.param_groups[0]["lr"] = learning_rate
        return float(self._train_step(partial(self.loss, batch), self._parameters, self._optimizer))

    def state(self) -> dict[str, Tensor]:
        state = {name: weight.detach() for name, weight in self.network.parameters.items()}
        for name, weight in self.network.parameters.items():
            state |= {f"{name}:{key}": value for key, value in self._optimizer.state[weight].items()}
        return state

    def restore(self, state: dict[str, Tensor]) -> None:
        for name, weight in self.network.parameters.items():
            weight.data.copy_(state[name])
            self._optimizer.state[weight] = {"average": state[f"{name}:average"]}


def _saved_in_16_bits() -> Any:
    """What the backward pass needs is most of training's memory. This halves it, for a little time."""
    halved = WeakTensorKeyDictionary()  # Two operations may save the same tensor.

    def saved(tensor: Tensor) -> tuple[Tensor, torch.dtype]:
        if tensor.dtype == torch.float32 and tensor not in halved:
            halved[tensor] = tensor.detach().bfloat16()
        return halved.get(tensor, tensor.detach()), tensor.dtype

    return torch.autograd.graph.saved_tensors_hooks(saved, lambda kept: kept[0].to(kept[1]))


def _train(
    batches: Iterator[Batch],
    new_trainer: Callable[[], Trainer],
    recipe: Recipe,
    folder: Path,
    start: Adapter | None,
    source: str,
) -> Iterator[list[float]]:
    first = list(itertools.islice(batches, _BATCHES_IN_DIGEST))
    identity = repr((asdict(recipe), [batch.ids.tolist() for batch in first])) + (start.digest if start else "")
    checkpoint = _Checkpoint(folder, hashlib.sha256((identity + source).encode()).hexdigest())
    losses, state = checkpoint.read()
    if len(losses) == recipe.steps and not state:
        yield losses
        return

    if not losses:
        checkpoint.write([], {})  # From now on, whoever loads the folder hears that training is unfinished.
    worker.rest()
    trainer, threads = new_trainer(), ThreadChooser()
    if state:
        trainer.restore(state)
    elif start:
        start.check_base(recipe.base)
        trainer.network.start_from(start)
    saved_steps, saved_at = len(losses), time.monotonic()
    try:
        for batch in itertools.islice(itertools.chain(first, batches), len(losses), recipe.steps):
            torch.set_num_threads(threads.choose())
            losses.append(trainer.step(batch, recipe.rate_at(len(losses))))
            if time.monotonic() - saved_at > _SECONDS_BETWEEN_CHECKPOINTS:
                checkpoint.write(losses, trainer.state())
                saved_steps, saved_at = len(losses), time.monotonic()
            yield losses
    finally:
        if len(losses) > saved_steps:
            checkpoint.write(losses, trainer.state())
    if len(losses) < recipe.steps:
        raise CourseError(
            f"The episodes ran out after {len(losses)} of {recipe.steps} steps. Give more, or repeat them."
        )
    weights = {layer: (a.half(), b.half()) for layer, (a, b) in trainer.network.adapter().items()}
    save_adapter(folder, weights, base=recipe.base, rank=recipe.rank, alpha=recipe.rank, tools=recipe.tools)
    checkpoint.write(losses, {})  # The optimiser's state is four times the adapter's size, and of no more use.


class _Checkpoint:
    def __init__(self, folder: Path, identity: str) -> None:
        self._folder, self._path, self._identity = folder, folder / CHECKPOINT_FILE, identity

    def read(self) -> tuple[list[float], dict[str, Tensor]]:
        mend = "Name another folder, or delete this one to start again."
        has_adapter = (self._folder / WEIGHTS_FILE).exists()
        if not self._path.exists():
            if has_adapter:
                raise CourseError(f"{self._folder} already holds an adapter. {mend}")
            return [], {}
        try:
            with safe_open(self._path, framework="pt") as file:
                about = json.loads(file.metadata()["course"])
            if about["format"] > _FORMAT:
                raise CourseError(
                    f"{self._path} has format {about['format']}, newer than {_FORMAT}. Update the course."
                )
            if (about["losses"] or has_adapter) and about["identity"] != self._identity:
                raise CourseError(f"{self._folder} holds a training with another recipe or other episodes. {mend}")
            state = load(self._path.read_bytes())
            return list(about["losses"]) if state or has_adapter else [], state
        except (SafetensorError, ValueError, LookupError, TypeError) as error:
            raise CourseError(f"{self._path} is damaged ({error}). {mend}") from error

    def write(self, losses: list[float], state: dict[str, Tensor]) -> None:
        about = {"format": _FORMAT, "identity": self._identity, "losses": losses}
        partial_file = self._path.with_suffix(".partial")
        try:
            save_file(state, partial_file, {"course": json.dumps(about)})
        except SafetensorError as error:
            raise CourseError(f"The checkpoint cannot be saved in {self._folder}: {error}") from error
        partial_file.replace(self._path)
