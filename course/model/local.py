"""The local model, as lessons see it."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import Unpack

import numpy as np
from numpy.typing import NDArray

from course.model.adapters import Adapter
from course.model.chat.format import ChatFormat
from course.model.chat.messages import Messages, Prompt
from course.model.chat.tools import ToolDefinitions, read_tools
from course.model.decoding.generation import Generation, together
from course.model.decoding.grammar import choices_grammar, regex_grammar, schema_grammar
from course.model.decoding.sampling import Sampler
from course.model.errors import RequestError
from course.model.inference.backend import PASS_TOKENS, Query
from course.model.inference.engine import Engine
from course.model.speaker import ReplyOptions, Settings, Speaker, distinct_labels, each_reply, read_settings


class Model(Speaker):
    together = staticmethod(together)  # For the endpoint, which takes its port before anything imports torch.

    def __init__(self, name: str, folder: Path, adapter: Adapter | None = None) -> None:
        self._engine = Engine(folder, adapter)
        self.trained_tools = adapter.tools if adapter else ()
        self._format = ChatFormat(folder, self.trained_tools)
        self._tokens = self._format.tokens
        self._adapter = adapter
        self.name = name
        self.tokenizer = self._tokens.tokenizer
        self.end_of_turn = self._format.template.end_of_turn
        self.tool_format = self._format.tool_format
        self.context_length, self.room = self._engine.context_length, self._engine.room

    def __repr__(self) -> str:
        return f"<Model {self.description}>"

    @property
    def description(self) -> str:
        return f"{self.name} with the adapter in {self._adapter.folder}" if self._adapter else self.name

    def free_memory(self) -> None:
        """Lets go of the weights and the caches. The next call loads them again."""
        self._engine.close_backend()

    def encode(self, text: str, control: bool = True) -> list[int]:
        """Token ids. With `control=False`, a marker such as <|im_end|> stays ordinary text."""
        if not isinstance(text, str):
            raise RequestError(f"encode takes a string, not a {type(text).__name__}. For messages, use prompt_ids.")
        return self._tokens.encode(text, control)

    def decode(self, ids: Iterable[int]) -> str:
        """The text of some tokens, control tokens included."""
        return b"".join(map(self._tokens.bytes_of, self._checked(ids))).decode("utf-8", "replace")

    def token_bytes(self, token_id: int) -> bytes:
        return self._tokens.bytes_of(self._checked([token_id])[0])

    @cached_property
    def vocabulary(self) -> list[str]:
        """Each token's text, by id. Part of a character shows as U+FFFD; `token_bytes` has the bytes."""
        return [
            self._tokens.bytes_of(token).decode("utf-8", "replace") for token in range(self._engine.vocabulary_size)
        ]

    def prompt_ids(self, prompt: Prompt, tools: ToolDefinitions | None = None, prefill: str = "") -> list[int]:
        """What the model reads: a string as it stands, or messages in the chat template with the assistant's cue."""
        _check_prefill(prefill)
        if not isinstance(prompt, str):
            return self._format.prompt_ids(prompt, tools, prefill)
        if tools:
            raise RequestError("Tools go in the system message, so give a list of messages, not a string.")
        return self._tokens.encode_document(prompt + prefill)

    def episode_ids(self, messages: Messages, tools: ToolDefinitions | None = None) -> tuple[list[int], list[bool]]:
        """A whole conversation's ids, and for each whether the assistant emits it. Its end-of-turn token counts."""
        return self._format.episode_ids(messages, tools)

    def logits(self, ids: Sequence[int]) -> NDArray[np.float64]:
        """One score for each token of the vocabulary as the next one."""
        row: NDArray[np.float64] = self.logits_at(ids, last=1)[0]
        return row

    def logits_at(self, ids: Sequence[int], last: int = 1) -> NDArray[np.float64]:
        """The next-token logits after each of the last tokens, one row each."""
        checked = _not_empty(self._checked(ids))
        if not isinstance(last, int | np.integer) or not 1 <= last <= len(checked):
            raise RequestError(f"last must be from 1 to the number of tokens, {len(checked)}, not {last!r}.")
        list(self._engine.read_ahead(checked))
        # Widened, since in float32 a whole vocabulary's probabilities miss 1 by more than NumPy's samplers allow.
        return self._engine.logits([Query(checked, int(last))])[0].astype(np.float64)

    def stream(self, prompt: Prompt, **options: Unpack[ReplyOptions]) -> Iterator[str]:
        settings = read_settings(options)
        return filter(None, self.generation(prompt, settings, self.grammar(settings)))

    def chat_many(self, prompts: Sequence[Prompt], n: int = 1, **options: Unpack[ReplyOptions]) -> list[str]:
        asked = [(prompt, Settings(**own)) for prompt, own in each_reply(prompts, n, options)]
        replies = [""] * len(asked)
        for number, piece in together([self.generation(prompt, it, self.grammar(it)) for prompt, it in asked]):
            replies[number] += piece
        return replies

    def label_scores(self, prompt: Prompt, labels: Iterable[str], prefill: str = "") -> dict[str, float]:
        labels = distinct_labels(labels)
        return dict(zip(labels, self._engine.scores(*self._ids_and_endings(prompt, labels, prefill)), strict=True))

    def choose(self, prompt: Prompt, options: Iterable[str], prefill: str = "") -> str:
        options = distinct_labels(options)
        ids, endings = self._ids_and_endings(prompt, options, prefill)
        return options[_likeliest(endings, self._engine.scores(ids, endings))]

    def grammar(self, settings: Settings) -> str | None:
        if settings.regex is not None:
            return regex_grammar(settings.regex)
        if settings.choices is not None:
            return choices_grammar(list(settings.choices))
        if settings.tools:
            return self.tool_format.grammar(read_tools(settings.tools), schema=settings.schema)
        return None if settings.schema is None else schema_grammar(settings.schema)

    def generation(self, prompt: Prompt, settings: Settings, grammar: str | None) -> Generation:
        """One reply with its counts and its reason for ending, which the endpoint reports."""
        return Generation(
            self._engine,
            self._tokens,
            _not_empty(self.prompt_ids(prompt, settings.tools, settings.prefill)),
            ends=self._format.template.ends,
            grammar=grammar,
            sampler=Sampler(settings.temperature, settings.top_p, settings.seed),
            stop=settings.stop,
            max_tokens=settings.max_tokens,
        )

    def _ids_and_endings(self, prompt: Prompt, labels: list[str], prefill: str) -> tuple[list[int], list[list[int]]]:
        _check_prefill(prefill)
        if isinstance(prompt, str):
            prompt, prefill = "", prompt + prefill
        # A word's token begins with its space, so a space that ends the prompt belongs to the labels.
        space = " " if prefill.endswith(" ") else ""
        ids = _not_empty(self.prompt_ids(prompt, prefill=prefill.removesuffix(space)))
        endings = [self.encode(space + label, control=False) for label in labels]
        if not all(0 < len(ending) <= PASS_TOKENS for ending in endings):
            raise RequestError(f"A label must have from 1 to {PASS_TOKENS} tokens. Use logits_at for longer text.")
        return ids, endings

    def _checked(self, ids: Iterable[int]) -> list[int]:
        size = self._engine.vocabulary_size
        listed = list(ids) if isinstance(ids, Iterable) else [None]
        if not all(isinstance(token, int | np.integer) and 0 <= token < size for token in listed):
            raise RequestError(f"Give a list of token ids, each from 0 to {size - 1}. model.encode(text) makes one.")
        return [int(token) for token in listed if token is not None]


def _check_prefill(prefill: object) -> None:
    if not isinstance(prefill, str):
        raise RequestError(f"prefill must be a string, not {prefill!r}.")


def _not_empty(ids: list[int]) -> list[int]:
    if not ids:
        raise RequestError("The prompt is empty. The model needs at least one token to go on from.")
    return ids


def _likeliest(endings: list[list[int]], scores: list[float]) -> int:
    """The score of "seat 1" includes every reply that goes on to "seat 12", so the longer one's share is taken out."""
    shares = np.exp(np.array(scores) - max(scores))
    for index in sorted(range(len(endings)), key=lambda index: -len(endings[index])):
        ending = endings[index]
        longer = [len(other) > len(ending) and other[: len(ending)] == ending for other in endings]
        shares[index] -= shares[longer].sum()
    return int(shares.argmax())
