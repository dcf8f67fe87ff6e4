"""A connection to the local model."""

import secrets
import weakref
from collections.abc import Iterable, Iterator, Sequence
from typing import Unpack

from course.model.chat.messages import Prompt
from course.model.clients.connection import Connection
from course.model.clients.sdk import Client, make_client
from course.model.endpoint.server import serve_in_background
from course.model.local import Model
from course.model.speaker import ReplyOptions


class LocalConnection(Connection):
    """The endpoint runs inside this process, on the model that `load_model()` returns."""

    def __init__(self, model: Model) -> None:
        self._local, self.trained_tools = model, model.trained_tools
        key = secrets.token_urlsafe()  # Every account on this computer can reach loopback.
        server = serve_in_background(model, key)
        client = make_client(Client, server.base_url, key, timeout=None, retries=0, use_proxy=False)
        super().__init__(client, model.name)
        weakref.finalize(self.client, server.stop).atexit = False  # The client may outlive this connection.

    def stream(self, prompt: Prompt, **options: Unpack[ReplyOptions]) -> Iterator[str]:
        return self._local.stream(prompt, **options)

    def chat_many(self, prompts: Sequence[Prompt], n: int = 1, **options: Unpack[ReplyOptions]) -> list[str]:
        return self._local.chat_many(prompts, n, **options)

    def label_scores(self, prompt: Prompt, labels: Iterable[str], prefill: str = "") -> dict[str, float]:
        return self._local.label_scores(prompt, labels, prefill)

    def choose(self, prompt: Prompt, options: Iterable[str], prefill: str = "") -> str:
        return self._local.choose(prompt, options, prefill)
