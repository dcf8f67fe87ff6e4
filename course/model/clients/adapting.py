"""A client that fits requests to a reasoning model, which refuses some parameters and spends tokens on thought.

It sits below `client.chat.completions.create`, so a lesson's direct calls are fitted too.
"""

import re
import sys
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from typing import Any

import openai
from openai.types.chat import ChatCompletion

from course.errors import CourseError
from course.model.clients.sdk import Client

THINKING_TOKENS = 2048

_LIMITS = ("max_tokens", "max_completion_tokens")
_DISPENSABLE = ("temperature", "max_tokens", "parallel_tool_calls")
_UNSUPPORTED = re.compile(r"unsupported|not support|unknown|unrecognized|not permitted", re.IGNORECASE)
_NO_TOOLS = re.compile(r"(not|no endpoints found that) support (tool|function)", re.IGNORECASE)


class AdaptingClient(Client):
    def __init__(self, **settings: Any) -> None:
        super().__init__(**settings)
        self.fixed_options: Mapping[str, Any] = {}
        self.thinks = self.refuses_tools = False
        self._refused: set[str] = set()

    def post(self, path: str, **request: Any) -> Any:
        if path != "/chat/completions":
            return super().post(path, **request)
        try:
            response = self._send(**{**request, "body": self._fitted(request["body"])})
        except openai.APIStatusError as error:
            named = [
                name for name in _DISPENSABLE if name == error.param or (not error.param and name in error.message)
            ]
            if not (refused := set(named) - self._refused) or not _UNSUPPORTED.search(f"{error.code} {error.message}"):
                raise
            self._refused |= refused
            return self.post(path, **request)
        whole: dict[str, Any] = response.to_dict(warnings=False) if isinstance(response, ChatCompletion) else {}
        match whole.get("choices"):
            case [{"finish_reason": "length", "message": dict(message)}, *_]:
                details = (whole.get("usage") or {}).get("completion_tokens_details") or {}
                thought = shows_thought(message) or details.get("reasoning_tokens")
                if not says_something(message) or (thought and not self.thinks):
                    self.make_room_to_think()
                    return self.post(path, **request)
        return response

    def make_room_to_think(self) -> None:
        """Lessons ask for replies of a few dozen tokens, and thought counts against that."""
        if self.thinks:
            raise CourseError(
                f"{self.server} used all of a reply's tokens, and {THINKING_TOKENS:,} more, before its model said "
                f"anything. Make it think less, as with {self.names.options} set to "
                f"""'{{"reasoning_effort": "low"}}', {self.names.otherwise}."""
            )
        self.thinks = True
        print(
            f"{self.server} spends tokens before it says anything, as for a model that thinks first. "
            f"From now on a reply may take {THINKING_TOKENS:,} more than was asked for.",
            file=sys.stderr,
        )

    def prompt_tokens(self, request: Mapping[str, Any]) -> int | None:
        """How long the server says that a request's prompt is."""
        with suppress(openai.APIError, LookupError, TypeError, ValueError):
            body = self._fitted(request) | {"max_tokens": 1}
            response: Any = self._send(cast_to=object, body=body)
            return int(response["usage"]["prompt_tokens"]) or None
        return None

    def _send(self, **request: Any) -> Any:
        try:
            return super().post("/chat/completions", **request)
        except openai.APIStatusError as error:
            self.refuses_tools |= bool(_NO_TOOLS.search(error.message))
            raise

    def _fitted(self, body: Mapping[str, Any]) -> dict[str, Any]:
        fitted = {"temperature": 0, **body}  # Greedy, like the local model.
        if self.thinks:
            fitted |= {name: fitted[name] + THINKING_TOKENS for name in _LIMITS if isinstance(fitted.get(name), int)}
        fitted |= self.fixed_options
        if "max_tokens" in self._refused and "max_tokens" in fitted:
            fitted["max_completion_tokens"] = fitted["max_tokens"]
        return {name: value for name, value in fitted.items() if name not in self._refused}


def shows_thought(message: Mapping[str, Any]) -> bool:
    """Of a message or a delta. Servers put thought in a field of either name, or leave it in the text."""
    in_text = str(message.get("content")).lstrip().startswith("<think>")
    return bool(message.get("reasoning_content") or message.get("reasoning") or in_text)


def says_something(message: Mapping[str, Any]) -> bool:
    text = str(message.get("content") or "")
    return bool(message.get("tool_calls") or not "<think>".startswith(without_thought(text).lstrip()))


def without_thought(text: str) -> str:
    return "".join(after_thought([text]))


def after_thought(pieces: Iterable[str]) -> Iterator[str]:
    """Leaves out a leading <think> block: "<thi", "nk>Hm.</think> Yes", "." gives "Yes", "."."""
    pieces, start = iter(pieces), ""
    for piece in pieces:
        start += piece
        if start.lstrip().startswith("<think>"):
            if answer := start.partition("</think>")[2].lstrip():
                start = answer
                break
        elif not "<think>".startswith(start.lstrip()):
            break
    if not start.lstrip().startswith("<think>"):
        yield start
    yield from pieces
