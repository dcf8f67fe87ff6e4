"""Lesson 21's functions. They stand apart from `Parts`, so that a chat with no workspace starts without them."""

from collections.abc import Callable
from pathlib import Path
from typing import Protocol

from course.agent.parts import Parts


class CodingParts(Parts, Protocol):
    confine: Callable[[Path, str], Path]
    keep_ends: Callable[[str, int], str]
    is_green: Callable[[int | None, list[str]], bool]
    next_step: Callable[[list[str], int], str]
