"""A model that is held to a few short replies, as in lesson 5, in a form that can be trained.

The replies' tokens make a small tree. One pass reads a prompt with the whole tree, so it gives every reply's
probability, and its gradient too. Replies that cannot be listed would have to be generated first, and then read again.
"""

import copy
import os
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Self

import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from course.errors import CourseError
from course.model import load_chat_format
from course.model.adapters import WEIGHTS_FILE, save_adapter
from course.model.download import fetch_model
from course.model.inference.threads import ThreadChooser
from course.model.inference.worker import worker
from course.training.batches import ROW_MULTIPLE
from course.training.network import AdaptedNetwork
from course.training.products import quickest_dtype
from course.training.recipe import BASE_MODEL

LONGEST_PROMPT = 160  # A step reads a dozen at once, and keeps all their states for the gradient.
MOST_REPLIES = 32

_RANK = 16
_MESSAGES_A_PASS = 28
_FORBIDDEN = -1e9  # Minus infinity would become nan in a loss that multiplies by its mask.


class Policy:
    """The model reads `system` and one message, and emits one of `replies`. `parts` has lesson 17's `adapted`.

    Where only one token may follow, the model has no say. So a reply's *places* are only the forks on its way, and
    `tokens` and `mask` have a row of those for each reply. Tokens are numbered among those that the replies use.
    """

    def __init__(self, parts: Any, system: str, replies: Sequence[str], *, base: str = BASE_MODEL, seed: int = 0):
        if isinstance(replies, str) or not 2 <= len(set(replies)) == len(replies) <= MOST_REPLIES:
            raise CourseError(f"A policy needs a list of 2 to {MOST_REPLIES} replies, with none of them twice.")
        self.replies, self._system, self._base, self._chat = list(replies), system, base, load_chat_format(base)
        paths = [self._reply_ids(reply) for reply in replies]
        self._vocabulary = sorted({token for path in paths for token in path})
        following = defaultdict(set)
        for path in paths:
            for at, token in enumerate(path):
                following[path[:at]].add(token)
        self._forks = sorted(begun for begun, tokens in following.items() if len(tokens) > 1)
        self._forbidden = torch.tensor([[it not in following[fork] for it in self._vocabulary] for fork in self._forks])
        places = pad_sequence([self._places(path) for path in paths], batch_first=True)
        self._fork_at, self.tokens, self.mask = places[..., 0], places[..., 1], places[..., 2].bool()

        worker.rest()
        self._threads = ThreadChooser()
        self._network = AdaptedNetwork(fetch_model(base), parts.adapted, rank=_RANK, seed=seed, dtype=quickest_dtype())

    @property
    def parameters(self) -> list[Tensor]:
        return list(self._network.parameters.values())

    def copy(self) -> Self:
        """With an adapter of its own to train. The frozen weights are shared."""
        other = copy.copy(self)
        other._network = copy.copy(self._network)
        other._network.parameters = copy.deepcopy(self._network.parameters)
        return other

    def choose(self, messages: Sequence[str]) -> list[str]:
        """The likeliest reply to each message."""
        return [max(row, key=row.__getitem__) for row in self.probabilities(messages)]

    def probabilities(self, messages: Sequence[str]) -> list[dict[str, float]]:
        """For each message, the probability of each reply."""
        messages = listed_messages(messages)
        with torch.no_grad():
            passes = [messages[at : at + _MESSAGES_A_PASS] for at in range(0, len(messages), _MESSAGES_A_PASS)]
            return [row for some in passes for row in self.probabilities_from(self.logits(some))]

    def logits(self, messages: Sequence[str]) -> Tensor:
        """Of the shape (message, reply, place, token)."""
        ids, positions, rows = _tree(
            [[*prompt, *it] for prompt in map(self._prompt_ids, messages) for it in self._forks]
        )
        torch.set_num_threads(self._threads.choose())
        logits = self._network.head(self._network.states(ids, positions)[rows])[:, self._vocabulary]
        return logits.unflatten(0, (len(messages), -1)).masked_fill(self._forbidden, _FORBIDDEN)[:, self._fork_at]

    def probabilities_from(self, logits: Tensor) -> list[dict[str, float]]:
        of_tokens = logits.detach().softmax(-1).take_along_dim(self.tokens[None, :, :, None], -1)[..., 0]
        rows = of_tokens.masked_fill(~self.mask, 1).prod(-1).tolist()
        return [dict(zip(self.replies, row, strict=True)) for row in rows]

    def save(self, folder: str | os.PathLike[str]) -> None:
        """As an adapter for `load_model`."""
        if (Path(folder).expanduser() / WEIGHTS_FILE).exists():
            raise CourseError(f"{folder} already holds an adapter. Name another folder.")
        weights = {layer: (a.half(), b.half()) for layer, (a, b) in self._network.adapter().items()}
        save_adapter(folder, weights, base=self._base, rank=_RANK, alpha=_RANK, tools=())

    def _prompt(self, message: str) -> list[dict[str, str]]:
        return [{"role": "system", "content": self._system}, {"role": "user", "content": message}]

    def _prompt_ids(self, message: str) -> list[int]:
        ids = self._chat.prompt_ids(self._prompt(message))
        if len(ids) > LONGEST_PROMPT:
            raise CourseError(
                f"A prompt may have at most {LONGEST_PROMPT} tokens, and that for {message[:40]!r} has {len(ids):,}. "
                "Shorten that message, or the system message."
            )
        return ids

    def _reply_ids(self, reply: str) -> tuple[int, ...]:
        """With the token that ends the turn, so that no reply is the beginning of another."""
        ids, mask = self._chat.episode_ids([*self._prompt("Hello"), {"role": "assistant", "content": reply}])
        return tuple(token for token, emitted in zip(ids, mask, strict=True) if emitted)

    def _places(self, path: tuple[int, ...]) -> Tensor:
        """For each fork on a reply's way: its number, the token that is taken there, and a 1 for the mask."""
        passed = [(number, fork) for number, fork in enumerate(self._forks) if path[: len(fork)] == fork]
        return torch.tensor([(number, self._vocabulary.index(path[len(fork)]), 1) for number, fork in passed])


def listed_messages(messages: Sequence[str]) -> list[str]:
    if isinstance(messages, str) or not all(isinstance(message, str) for message in messages):
        raise CourseError('Give the messages as a list of strings, such as ["I am cold."].')
    return list(messages)


def _tree(texts: Sequence[list[int]]) -> tuple[Tensor, Tensor, list[int]]:
    """Ids and positions in which a text's beginning is shared with the text before it, and the row where each ends."""
    ids: list[int] = []
    positions: list[int] = []
    ends = []
    for before, text in zip([[], *texts], texts, strict=False):
        pairs = enumerate(zip(before, text[:-1], strict=False))
        shared = next((at for at, (old, new) in pairs if old != new), min(len(before), len(text) - 1))
        ids += text[shared:]
        positions += range(shared, len(text))
        ends.append(len(ids) - 1)
    padding = [0] * (-len(ids) % ROW_MULTIPLE)
    return torch.tensor(ids + padding), torch.tensor(positions + padding), ends
