"""The calls that work alike on the local model and on any server."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from numbers import Integral
from typing import Any, TypedDict, Unpack

from course.model.chat.messages import Prompt
from course.model.chat.tools import ToolDefinitions
from course.model.errors import RequestError


class ReplyOptions(TypedDict, total=False):
    prefill: str
    schema: Mapping[str, Any] | None
    regex: str | None
    choices: Iterable[str] | None
    tools: ToolDefinitions | None
    stop: Sequence[str] | str | None
    max_tokens: int
    temperature: float
    top_p: float
    seed: int | None


@dataclass
class Settings:
    """The options of one reply, with their defaults."""

    prefill: str = ""
    schema: Mapping[str, Any] | None = None
    regex: str | None = None
    choices: Iterable[str] | None = None
    tools: ToolDefinitions | None = None
    stop: Sequence[str] | str | None = ()
    max_tokens: int = 128
    temperature: float = 0.0
    top_p: float = 1.0
    seed: int | None = None

    def __post_init__(self) -> None:
        if sum(shape is not None for shape in (self.schema, self.regex, self.choices)) > 1:
            raise RequestError("Give only one of schema, regex and choices.")
        if not isinstance(self.prefill, str) or not isinstance(self.regex, str | None):
            raise RequestError("prefill and regex must be strings.")
        if self.choices is not None:
            self.choices = distinct_labels(self.choices)


class Speaker(ABC):
    """To put another model behind the lessons' roles and views, subclass this."""

    def chat(self, prompt: Prompt, **options: Unpack[ReplyOptions]) -> str:
        """The reply to a list of messages, or the continuation of a string. It is greedy unless given a temperature.

        prefill: the start of the reply, which is left out of the result. A word's token holds the space before it, so
            end without one.
        schema, regex or choices: the shape that the rest is held to, unless max_tokens cuts it short. A schema that
            cannot be enforced is an error. JSON has the spacing of json.dumps and the schema's order of keys. An object
            that lists properties gets no others, unless it sets additionalProperties or the schema has allOf or oneOf.
        tools: Chat Completions tools. Calls come back as raw text, such as <tool_call>...</tool_call>.
        stop, max_tokens (128), temperature (0), top_p (1), seed: as in Chat Completions.
        """
        return "".join(self.stream(prompt, **options))

    def chat_many(self, prompts: Sequence[Prompt], n: int = 1, **options: Unpack[ReplyOptions]) -> list[str]:
        """`n` replies to the first prompt, then `n` to the next, and so on. The local model writes them together.

        The options are those of `chat`. Given a seed, the replies have that one, the next, and so on.
        """
        return [self.chat(prompt, **own) for prompt, own in each_reply(prompts, n, options)]

    @abstractmethod
    def stream(self, prompt: Prompt, **options: Unpack[ReplyOptions]) -> Iterator[str]:
        """The same reply as `chat`, piece by piece."""

    @abstractmethod
    def label_scores(self, prompt: Prompt, labels: Iterable[str], prefill: str = "") -> dict[str, float]:
        """The summed log-probability of each label's tokens, as the reply's next ones."""

    @abstractmethod
    def choose(self, prompt: Prompt, options: Iterable[str], prefill: str = "") -> str:
        """The option with the best score. If its tokens begin another's (F1, F12), that one's share is taken out."""


def each_reply(prompts: Sequence[Prompt], n: int, options: Mapping[str, Any]) -> list[tuple[Prompt, dict[str, Any]]]:
    if not isinstance(prompts, list | tuple) or any(isinstance(prompt, Mapping) for prompt in prompts):
        raise RequestError("Give a list of prompts, each a string or a list of messages. For one, write [prompt].")
    if not isinstance(n, Integral) or n < 1:
        raise RequestError(f"n must be a whole number from 1 up, not {n!r}.", "n")
    options, seed = vars(read_settings(options)), options.get("seed")
    repeated = enumerate(prompt for prompt in prompts for _ in range(n))
    return [(it, {**options, "seed": seed + at if isinstance(seed, Integral) else seed}) for at, it in repeated]


def read_settings(options: Mapping[str, Any]) -> Settings:
    if unknown := options.keys() - ReplyOptions.__optional_keys__:
        known = ", ".join(ReplyOptions.__annotations__)
        raise RequestError(f"There is no option {min(unknown)!r}. The options are {known}.")
    return Settings(**options)


def distinct_labels(labels: Iterable[str]) -> list[str]:
    listed = list(labels) if isinstance(labels, Iterable) and not isinstance(labels, str) else []
    if not listed or not all(isinstance(label, str) and label for label in listed):
        raise RequestError(f"Give a list of one or more strings to choose from, none empty, not {labels!r}.")
    return list(dict.fromkeys(listed))
