"""`mine`, and the lesson's exercises by name, for the code that an instructor's own tests run."""

from collections.abc import Callable, Collection
from functools import cache, partial
from typing import Any, NoReturn

import grader
from grader.engine.inside import trusted
from grader.engine.scripted import Halt


class Mine:
    """`mine.softmax` is the reference, unless `softmax` is one of `students_own`."""

    def __init__(self, references: dict[str, Any], students_own: Collection[str], names: dict[str, Any]) -> None:
        self._references, self._students_own, self._names = references, students_own, names
        self._load = cache(partial(trusted.load_reference, references=references))  # When called: some import torch.
        self._answers: dict[str, Callable[..., Any]] = {}

    def __getattr__(self, name: str) -> Callable[..., Any]:
        if name.startswith("_"):
            raise AttributeError(name)

        def call(*args: Any, **kwargs: Any) -> Any:
            return self._resolve(name)(*args, **kwargs)

        call.__name__ = call.__qualname__ = name
        vars(self)[name] = call
        return call

    def _resolve(self, name: str) -> Any:
        if name in self._answers:
            return self._answers[name]
        if name in self._students_own or name not in self._references:
            raise Halt(f"mine.{name} is not available here: this test needs the notebook's own {name}.")
        return self._load(name)

    def _defined(self, name: str) -> None:
        """After a cell that may have defined one of the lesson's exercises."""
        if name not in self._students_own:
            self._names[name] = self._load(name)
        elif callable(answer := self._names.get(name)) and answer is not getattr(self, name):
            self._answers[name] = answer


def stand_in_for_mine(references: dict[str, Any], students_own: Collection[str], names: dict[str, Any]) -> Mine:
    mine = Mine(references, students_own, names)
    vars(grader).update(mine=mine, check=_check)
    return mine


def _check(*args: object, **kwargs: object) -> NoReturn:
    """If it did nothing, a test cell that relies on it would pass every student."""
    raise Halt("check() is marked only in its own lesson, in the cell that the course gives it.")
