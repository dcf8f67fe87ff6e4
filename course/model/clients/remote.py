"""A server of the learner's choosing. What it cannot give, the local model gives, and the learner is told."""

import json
import os
import sys
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping
from functools import cached_property
from typing import Any, Unpack

import jsonschema

from course.errors import CourseError
from course.model.chat.families import PromptedFormat
from course.model.chat.messages import Messages, Prompt
from course.model.chat.tools import Tool, ToolDefinitions
from course.model.clients.adapting import AdaptingClient, after_thought, says_something, shows_thought, without_thought
from course.model.clients.connection import Connection
from course.model.clients.extras import ExtrasClient
from course.model.clients.sdk import Json
from course.model.clients.settings import client_for
from course.model.decoding.grammar import to_json
from course.model.endpoint import extras
from course.model.speaker import ReplyOptions, Settings, Speaker, distinct_labels, read_settings

_IGNORES_TOOLS = "does not show tools to its model"
_IGNORES_CHOICE = "did not keep to tool_choice"
_IGNORES_SCHEMA = "did not keep to a JSON schema"


class RemoteConnection(Connection):
    client: AdaptingClient

    def __init__(self, address: str, local_name: str, connect_locally: Callable[[str], Connection]) -> None:
        super().__init__(client_for(address), os.environ.get("COURSE_API_MODEL", "").strip())
        self.model = self.model or self.client.only_model(self._cards, local_name)
        self._local_name, self._connect_locally = local_name, connect_locally
        self._told: set[str] = set()

    def reply(self, messages: Messages, tools: ToolDefinitions | None = None, **options: Any) -> Json:
        if tools and _IGNORES_TOOLS in self._told:  # The server's reply would take time or money, and be thrown away.
            return self._local(_IGNORES_TOOLS).reply(messages, tools, **options)
        try:
            response = super().reply(messages, tools, **options)
        except CourseError:
            if tools and self.client.refuses_tools:
                return self._local(_IGNORES_TOOLS).reply(messages, tools, **options)
            raise
        choice = response["choices"][0]
        called = _called(choice["message"])
        if tools and not called and not self._shows_tools:
            return self._local(_IGNORES_TOOLS).reply(messages, tools, **options)
        if tools and not _keeps_to(options.get("tool_choice"), called, choice.get("finish_reason")):
            return self._local(_IGNORES_CHOICE).reply(messages, tools, **options)
        return response

    def reply_chunks(
        self, messages: Messages, tools: ToolDefinitions | None = None, **options: Any
    ) -> Generator[Json, None, None]:
        chunks: Iterable[Json] = self._chunks_with_room_to_think(messages, tools, options)
        if tools and not self._shows_tools:
            chunks = self._local(_IGNORES_TOOLS).reply_chunks(messages, tools, **options)
        elif tools and options.get("tool_choice") not in (None, "auto"):
            chunks = list(chunks)  # Only the whole reply shows whether the server kept to it.
            choices = [choice for chunk in chunks for choice in chunk.get("choices") or []]
            called = [name for choice in choices for name in _called(choice.get("delta") or {})]
            if not _keeps_to(options["tool_choice"], called, choices[-1].get("finish_reason") if choices else None):
                chunks = self._local(_IGNORES_CHOICE).reply_chunks(messages, tools, **options)
        yield from chunks

    def stream(self, prompt: Prompt, **options: Unpack[ReplyOptions]) -> Iterator[str]:
        settings = read_settings(options)
        if settings.choices is not None:
            options["choices"] = settings.choices  # An iterator of them has now been used up.
        if isinstance(prompt, str) or settings.prefill or settings.regex is not None:
            return self._beyond_chat("cannot go on from given text or keep to a pattern").stream(prompt, **options)
        if self._extras:
            return self._extras.stream(prompt, **options)
        return filter(None, self._pieces(prompt, settings, options))

    def label_scores(self, prompt: Prompt, labels: Iterable[str], prefill: str = "") -> dict[str, float]:
        return self._beyond_chat("gives no label scores").label_scores(prompt, labels, prefill)

    def choose(self, prompt: Prompt, options: Iterable[str], prefill: str = "") -> str:
        options = distinct_labels(options)
        if isinstance(prompt, str) or prefill or self._extras:
            return self._beyond_chat("gives no label scores").choose(prompt, options, prefill)
        return self._one_of(prompt, Settings(choices=options)) or self._local(_IGNORES_SCHEMA).choose(prompt, options)

    def _pieces(self, messages: Messages, settings: Settings, options: ReplyOptions) -> Iterator[str]:
        if settings.choices is not None:
            yield self._one_of(messages, settings) or self._local(_IGNORES_SCHEMA).chat(messages, **options)
        elif settings.tools or settings.schema is not None:
            choice = self.reply(messages, settings.tools, **_api_options(settings))["choices"][0]
            text, calls = _text(choice), [call["function"] for call in choice["message"].get("tool_calls") or []]
            is_whole_answer = not calls and choice.get("finish_reason") != "length"
            if settings.schema is not None and is_whole_answer and not _fits(text, settings.schema):
                yield from self._local(_IGNORES_SCHEMA).stream(messages, **options)
            else:
                yield text + PromptedFormat().write_calls([(call["name"], _arguments(call)) for call in calls])
        else:
            chunks = self.reply_chunks(messages, **_api_options(settings))
            deltas = (choice.get("delta") or {} for chunk in chunks for choice in chunk.get("choices") or [])
            yield from after_thought(delta.get("content") or "" for delta in deltas)

    def _one_of(self, messages: Messages, settings: Settings) -> str | None:
        """One of the choices, carried in a JSON object, as a schema's root must be one. None if it gives another."""
        answer = {"type": "string", "enum": settings.choices}
        schema = {"type": "object", "properties": {"answer": answer}, "required": ["answer"]}
        options = _api_options(settings) | _response_format({**schema, "additionalProperties": False}, strict=True)
        options["max_tokens"] += 32
        options.pop("stop", None)
        text = _text(self.reply(messages, **options)["choices"][0]).strip()
        if _fits(text, schema):
            return str(json.loads(text)["answer"])
        return text if text in (settings.choices or ()) else None

    def _chunks_with_room_to_think(
        self, messages: Messages, tools: ToolDefinitions | None, options: Json
    ) -> Iterator[Json]:
        """Holds the first chunks back until the model says something, and starts again if it needs room to think."""
        chunks, held, so_far = super().reply_chunks(messages, tools, **options), [], Json()
        for chunk in chunks:
            held.append(chunk)
            choice = (chunk.get("choices") or [{}])[0]
            delta = choice.get("delta") or {}
            so_far = delta | {"content": so_far.get("content", "") + (delta.get("content") or "")}
            has_begun = says_something(so_far)
            cut_before_a_word = choice.get("finish_reason") == "length" and not has_begun
            if cut_before_a_word or (shows_thought(so_far) and not self.client.thinks):
                chunks.close()
                self.client.make_room_to_think()
                yield from self._chunks_with_room_to_think(messages, tools, options)
                return
            if has_begun:
                break
        if not held:
            raise self.client.no_message()
        yield from held
        yield from chunks

    def _beyond_chat(self, lack: str) -> Speaker:
        return self._extras or self._local(lack)

    def _local(self, lack: str) -> Connection:
        if lack not in self._told:
            self._told.add(lack)
            notice = f"{self.client.server} {lack}, so the local {self._local_name} answers such requests."
            print(notice, file=sys.stderr)
        return self._connect_locally(self._local_name)

    @cached_property
    def _shows_tools(self) -> bool:
        """A server may take tools that its model's template then drops. Only the count of prompt tokens shows it."""

        def count(text: str, **fields: object) -> int | None:
            return self.client.prompt_tokens(
                {"model": self.model, "messages": [{"role": "user", "content": text}], **fields}
            )

        with_tool = count("Hi", tools=[Tool("wait", "Waits.", {"type": "object", "properties": {}}).definition()])
        # The second text is longer, so that a server whose count never changes is not suspected.
        return not self.client.refuses_tools and (with_tool is None or with_tool >= (count("Hi, say hi.") or 0))

    @cached_property
    def _extras(self) -> ExtrasClient | None:
        is_offered = any(card.get(extras.CARD_FIELD) == extras.VERSION for card in self._cards)
        return ExtrasClient(self.client) if is_offered else None

    @cached_property
    def _cards(self) -> list[Json]:
        return self.client.model_cards(is_needed=not self.model)


def _called(message: Json) -> list[str]:
    return [name for call in message.get("tool_calls") or [] if (name := (call.get("function") or {}).get("name"))]


def _keeps_to(tool_choice: Any, called: list[str], finish_reason: str | None) -> bool:
    match tool_choice:
        case "none":
            return not called
        case "required":
            return bool(called) or finish_reason == "content_filter"
        case {"function": {"name": name}}:
            return set(called) == {name} or finish_reason == "content_filter"
    return True


def _text(choice: Json) -> str:
    return without_thought(choice["message"].get("content") or "")


def _arguments(call: Json) -> str:
    return call["arguments"] if isinstance(call["arguments"], str) else to_json(call["arguments"])


def _fits(text: str, schema: Mapping[str, Any]) -> bool:
    try:
        return jsonschema.Draft202012Validator(schema).is_valid(json.loads(text))
    except ValueError:
        return False


def _api_options(settings: Settings) -> Json:
    options: Json = {"max_tokens": settings.max_tokens, "temperature": settings.temperature}
    if settings.stop:
        options["stop"] = settings.stop
    if settings.top_p != 1:
        options["top_p"] = settings.top_p
    if settings.seed is not None:
        options["seed"] = settings.seed
    return options if settings.schema is None else options | _response_format(dict(settings.schema), strict=False)


def _response_format(schema: Json, strict: bool) -> Json:
    named = {"name": "reply", "schema": schema, "strict": strict}
    return {"response_format": {"type": "json_schema", "json_schema": named}}
