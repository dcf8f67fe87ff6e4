"""The `openai` client, set up to use only what it is given and to fail in one line, with the server's own reason."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, TypeVar

import openai
from openai.types.chat import ChatCompletion

from course.errors import CourseError
from course.model.environment import hidden, unused_proxies

Json = dict[str, Any]


@dataclass(frozen=True)
class SettingNames:
    """What a message tells the person to change. A notebook has variables, and the terminal chat has flags."""

    address: str = "COURSE_BASE_URL"
    key: str = "COURSE_API_KEY"
    model: str = "COURSE_API_MODEL"
    timeout: str = "COURSE_TIMEOUT"
    options: str = "COURSE_API_OPTIONS"
    otherwise: str = "or unset COURSE_BASE_URL to use the local model"


class Client(openai.OpenAI):
    """Raises the SDK's own errors, which a notebook shows as one line."""

    names = SettingNames()

    def reply(self, messages: Any, tools: Any = None, **options: Any) -> Json:
        """One response as plain data, with a message that is text and a count that is whole or missing."""
        with self.plain_errors():
            offered: Json = {"tools": tools} if tools else {}  # OpenAI refuses an empty list.
            answer = self.chat.completions.create(messages=messages, **offered, **options)
        response: Json = answer.to_dict(warnings=False) if isinstance(answer, ChatCompletion) else {}
        if not all(isinstance((choice or {}).get("message"), dict) for choice in response.get("choices") or [{}]):
            raise self.no_message()
        for choice in response["choices"]:
            join_parts(choice["message"])
        return response if (response.get("usage") or {}).get("total_tokens") else response | {"usage": None}

    def model_cards(self, is_needed: bool) -> list[Json]:
        with self.plain_errors():
            try:
                return [card.to_dict(warnings=False) for card in self.models.list().data or []]
            except openai.APIStatusError as error:
                # A server need not list its models, and with one named, a key need not be allowed to.
                if is_needed and error.status_code not in (404, 405, 501):
                    raise
        return []

    def only_model(self, cards: list[Json], known: str = "") -> str:
        """The server's only model, or else the known one. Any other guess could be a dear one."""
        offered = sorted(str(card.get("id")) for card in cards)
        if len(offered) == 1:
            return offered[0]
        if known and (not offered or known in offered):
            return known
        some = ", ".join(offered[:8]) + (", ..." if len(offered) > 8 else "")
        listed = f"has several models ({some})" if offered else "lists no model"
        raise CourseError(f"{self.server} {listed}. Set {self.names.model} to one of its own.")

    def no_message(self) -> CourseError:
        return CourseError(f"{self.server} sent no message. Check {self.names.address}, or try again in a while.")

    def request(self, *args: Any, **options: Any) -> Any:
        try:
            return super().request(*args, **options)
        except openai.APIError as error:
            line = f"{type(error).__name__}: {self.explain(error)}"
            error._render_traceback_ = lambda: [line]  # type: ignore[attr-defined]
            raise

    @property
    def server(self) -> str:
        """Without any password or query that the address holds."""
        return f"The server at {self.base_url.netloc.decode()}"

    @contextmanager
    def plain_errors(self) -> Iterator[None]:
        try:
            yield
        except (CourseError, TypeError):  # A TypeError is a mistake in the call, which its traceback shows best.
            raise
        except UnicodeEncodeError as error:
            raise CourseError(f"The request holds half of a character, and cannot be sent: {error}.") from error
        except Exception as error:  # While a stream is being read, the SDK lets its HTTP library's errors through.
            raise CourseError(self.explain(error)) from error

    def explain(self, error: Exception) -> str:
        server, said, names = self.server, self._reason(error), self.names
        if isinstance(error, openai.APITimeoutError):
            return f"{server} did not answer in time. Try again, raise {names.timeout} (seconds), {names.otherwise}."
        if isinstance(error, openai.APIConnectionError):
            return f"{server} cannot be reached ({said}). Check {names.address} and that it runs, {names.otherwise}."
        if not isinstance(error, openai.APIError):
            broken = f"{server} sent a broken reply ({type(error).__name__}: {said})"
            return f"{broken}. Check {names.address} and {names.timeout}, {names.otherwise}."
        match getattr(error, "status_code", None):
            case 401 | 403:
                return f"{server} refused the key ({said}). Set {names.key} for it, {names.otherwise}."
            case 402 | 429:
                return f"{server} has a rate limit or a quota ({said}). Wait and try again, {names.otherwise}."
            case 404:
                return f"{server} said: {said}. Check {names.model}, and that {names.address} ends in /v1."
            case 400 | 413 | 422:
                return f"The request was refused: {said}."
        return f"{server} failed: {said}."

    def _reason(self, error: Exception) -> str:
        body = getattr(error, "body", None)
        cause = error.__cause__ if isinstance(error, openai.APIConnectionError) else None
        words = str(body.get("message", body) if isinstance(body, dict) else cause or error)
        words = words.replace(self.api_key, "[key]") if len(self.api_key) > 8 else words
        return " ".join(words.split())[:500].rstrip(".")


def join_parts(message: Json) -> None:
    """Some servers send a message's or a delta's text as a list of parts."""
    if isinstance(parts := message.get("content"), list):
        message["content"] = "".join(part if isinstance(part, str) else part.get("text") or "" for part in parts)


SomeClient = TypeVar("SomeClient", bound=Client)


def make_client(
    kind: type[SomeClient], address: str, key: str, *, timeout: float | None, retries: int, use_proxy: bool
) -> SomeClient:
    # The SDK would pick up keys, accounts and headers that were meant for other work, and send them.
    with hidden([*(name for name in os.environ if name.startswith("OPENAI_")), *unused_proxies(address)]):
        try:
            transport = openai.DefaultHttpxClient(trust_env=use_proxy)
        except (ValueError, ImportError) as error:
            raise CourseError(f"The proxy cannot be used ({error}). Check HTTPS_PROXY and ALL_PROXY.") from error
        return kind(base_url=address, api_key=key, timeout=timeout, max_retries=retries, http_client=transport)
