"""What the lessons run on: the model, the worlds and the views."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from course.model import connect, load_embedder, load_model, load_reader

__all__ = ["connect", "load_embedder", "load_model", "load_reader"]


def __getattr__(name: str) -> Any:
    # Checks import the worlds and must start quickly, so the model's code loads only when it is asked for.
    if name in __all__:
        return getattr(import_module("course.model"), name)
    raise AttributeError(f"module 'course' has no attribute {name!r}")
