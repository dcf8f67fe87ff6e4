"""The model that lessons run on. Importing this package is quick: torch loads with the first `load_model()`.

Imports go one way: `clients` use `endpoint`, that uses `local.Model`, and it joins `chat`, `decoding` and `inference`.
"""

import os
import sys
from functools import cache
from typing import TYPE_CHECKING

from course.model.download import EMBEDDER, READER, fetch_model, model_name

if TYPE_CHECKING:
    from course.model.chat.format import ChatFormat
    from course.model.clients.connection import Connection
    from course.model.encoders import Embedder, SpanReader
    from course.model.local import Model

__all__ = ["connect", "load_chat_format", "load_embedder", "load_model", "load_reader"]


def load_model(name: str | None = None, *, adapter: str | os.PathLike[str] | None = None) -> "Model":
    """A local model, downloaded if need be. A process loads it once.

    name: a Hugging Face name or a folder. Without one it is COURSE_MODEL, the adapter's own base, or the default.
    adapter: the folder of a LoRA adapter, as PEFT saves it. If its files change, the next call gives the new weights.
        Loading one frees the weights of earlier ones until they are used again.
    """
    from course.model.loaded import local_model

    return local_model(name, adapter)


def connect(
    name: str | None = None, *, adapter: str | os.PathLike[str] | None = None, default: str = ""
) -> "Connection":
    """A Chat Completions server: the one at COURSE_BASE_URL if that is set, or else the local model's own.

    Given a name or an adapter, it is always the local one, on what `load_model` returns for them.
    default: the local model, unless a name, an adapter or COURSE_MODEL gives another.
    """
    if address := os.environ.get("COURSE_BASE_URL", "").strip():
        if name is None and adapter is None:
            from course.model.clients.remote import RemoteConnection

            return RemoteConnection(address, model_name(default=default), _connect_locally)
        wanted = name if adapter is None else "An adapter"
        print(f"{wanted} runs on this computer, so this connection does not use COURSE_BASE_URL.", file=sys.stderr)
    return _connect_locally(model_name(name, default) if adapter is None else name, adapter)


def load_chat_format(name: str | None = None) -> "ChatFormat":
    """How a model's conversations become token ids. No weights are loaded."""
    from course.model.chat.format import ChatFormat

    return ChatFormat(fetch_model(model_name(name)))


@cache
def load_reader(name: str = READER) -> "SpanReader":
    """A model that scores where in a passage an answer starts and ends. It always runs on this computer."""
    from course.model.encoders import SpanReader

    return SpanReader(name)


@cache
def load_embedder(name: str = EMBEDDER) -> "Embedder":
    """A model that gives each text an embedding. It always runs on this computer."""
    from course.model.encoders import Embedder

    return Embedder(name)


def _connect_locally(name: str | None, adapter: str | os.PathLike[str] | None = None) -> "Connection":
    from course.model.loaded import local_connection

    return local_connection(name, adapter)
