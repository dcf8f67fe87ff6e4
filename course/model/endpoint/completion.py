"""One Chat Completions response from the local model, whole or as chunks."""

import secrets
import time
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from course.model.chat.tool_format import Delta
from course.model.endpoint.request import Request

if TYPE_CHECKING:
    from course.model.local import Model

Json = dict[str, Any]


class Completion:
    """A bad request fails here, before anything is sent."""

    def __init__(self, model: "Model", request: Request) -> None:
        settings, grammar = request.settings(), request.grammar(model.tool_format)
        seeds = [None if request.seed is None else request.seed + at for at in range(request.n)]
        self._generations = [model.generation(request.messages, replace(settings, seed=it), grammar) for it in seeds]
        answer_is_json = settings.schema is not None
        self._splitters = [model.tool_format.splitter(answer_is_json) for _ in seeds] if request.calls_allowed else []
        self._called: set[int] = set()
        self._stream_usage = bool(request.stream_options and request.stream_options.include_usage)
        self._identity = {"id": f"chatcmpl-{secrets.token_hex(12)}", "created": int(time.time()), "model": model.name}
        self._pieces = model.together(self._generations)
        first = self._generations[0]
        self.most_tokens = first.prompt_tokens + request.n * (first.limit - first.prompt_tokens)

    def chunks(self) -> Iterator[Json]:
        """Some are empty: they let the caller give up between any two passes."""
        choices = range(len(self._generations))
        yield from (self._chunk(index, {"role": "assistant", "content": ""}) for index in choices)
        for index, piece in self._pieces:
            yield {}
            if self._splitters:
                yield from (self._chunk(index, delta) for delta in self._splitters[index].feed(piece))
            elif piece:
                yield self._chunk(index, {"content": piece})
        for index, splitter in enumerate(self._splitters):
            yield from (self._chunk(index, delta) for delta in splitter.flush())
        yield from (self._chunk(index, {}, self._finish_reason(index)) for index in choices)
        if self._stream_usage:
            yield {**self._chunk(0, {}), "choices": [], "usage": self._usage()}

    def whole(self, chunks: Iterable[Json]) -> Json:
        parts = [choice for chunk in chunks for choice in chunk["choices"]]
        choices = [
            {
                "index": index,
                "message": _message([part["delta"] for part in parts if part["index"] == index]),
                "logprobs": None,
                "finish_reason": self._finish_reason(index),
            }
            for index in range(len(self._generations))
        ]
        return {**self._identity, "object": "chat.completion", "choices": choices, "usage": self._usage()}

    def _chunk(self, index: int, delta: Delta, finish_reason: str | None = None) -> Json:
        if "tool_calls" in delta:
            self._called.add(index)
        choice = {"index": index, "delta": delta, "logprobs": None, "finish_reason": finish_reason}
        return {**self._identity, "object": "chat.completion.chunk", "choices": [choice]}

    def _finish_reason(self, index: int) -> str:
        generation = self._generations[index]
        return "tool_calls" if index in self._called and generation.ended_itself else generation.finish_reason

    def _usage(self) -> Json:
        prompt, completion = self._generations[0].prompt_tokens, sum(it.completion_tokens for it in self._generations)
        return {"prompt_tokens": prompt, "completion_tokens": completion, "total_tokens": prompt + completion}


def _message(deltas: list[Delta]) -> Json:
    content, calls = "".join(delta.get("content", "") for delta in deltas), list[Json]()
    for part in (part for delta in deltas for part in delta.get("tool_calls", [])):
        if "id" in part:
            calls.append({key: part[key] for key in ("id", "type", "function")})
        else:
            calls[-1]["function"]["arguments"] += part["function"]["arguments"]
    message: Json = {"role": "assistant", "content": content, "refusal": None}
    return message | {"content": content or None, "tool_calls": calls} if calls else message
