"""Runs the learner's statements in one namespace, as a notebook's kernel does."""

import __future__

import ast
import builtins
import inspect
import sys
import warnings
from functools import partial
from types import ModuleType
from typing import Any

from grader.engine import codec
from grader.engine.inside import magics, places, side_effects
from grader.engine.inside.reporting import describe
from grader.engine.scripted import Halt

# In the learner's kernel such a statement may well have run: it had the model, their files and the network.
_LACKS_SOMETHING = (Halt, ImportError, OSError)


class Kernel:
    def __init__(self, module_name: str, answer_name: str, supplied: dict[str, Any], *, is_guarded: bool) -> None:
        module = sys.modules[module_name] = ModuleType(module_name)  # Dataclasses and type hints look it up.
        self._names = vars(module)
        self._names.update(supplied)
        vars(builtins)["get_ipython"] = partial(magics.shell, module)
        self._answer_name, self._supplied, self._is_guarded = answer_name, supplied, is_guarded
        self._answer: Any = None
        self._flags = ast.PyCF_ALLOW_TOP_LEVEL_AWAIT
        self._stopped_cell: int | None = None
        self._absent: set[str] = set()  # Names whose statements were passed over.

    def run(
        self, text: str | None, cell: int, line: int, binds: list[str], reads: list[str], wants_value: bool
    ) -> dict[str, Any]:
        """One statement's record. Without `text` it is passed over."""
        if cell == self._stopped_cell:
            return {"skipped": True}
        if text is None:
            self._absent.update(binds)
            return {"skipped": True}
        record: dict[str, Any]
        with side_effects.watched(is_guarded=self._is_guarded) as effects:
            try:
                value = self._execute(text, cell, line, wants_value)
                record = {"value": codec.encode(value) if wants_value and _is_number(value) else None, "changed": []}
                self._absent.difference_update(binds)
            except BaseException as error:
                record = {"error": describe(error)}
                if isinstance(error, _LACKS_SOMETHING) or self._absent & {*reads, record["error"]["missing"]}:
                    self._absent.update(binds)
                else:
                    self._stopped_cell = cell
        self._names.update(self._supplied)  # So that a mistake in an earlier exercise costs its points once.
        return record | {"has_effects": bool(effects), "defines": self._take_answer(is_star_import="*" in binds)}

    def answer(self) -> Any:
        if self._answer is None:
            raise NameError(f"{self._answer_name} was never defined", name=self._answer_name)
        self._names[self._answer_name] = self._answer  # It may call itself.
        return self._answer

    def _take_answer(self, *, is_star_import: bool) -> bool:
        """Neither `top_p = 0.9` nor `from random import *` unseats an answer."""
        latest = self._names.get(self._answer_name)
        is_new = callable(latest) and latest is not self._answer
        if is_new and is_star_import:
            self._names[self._answer_name] = self._answer
        elif is_new:
            self._answer = latest
        return is_new and not is_star_import

    def _execute(self, text: str, cell: int, line: int, wants_value: bool) -> Any:
        file = places.register(text, cell, line)
        with warnings.catch_warnings(action="ignore"):
            code = compile("\n" * (line - 1) + text, file, "eval" if wants_value else "exec", self._flags)
        self._flags |= code.co_flags & __future__.annotations.compiler_flag
        value = eval(code, self._names)
        if code.co_flags & inspect.CO_COROUTINE:
            import asyncio

            return asyncio.run(value)
        return value


def _is_number(value: object) -> bool:
    numpy = sys.modules.get("numpy")
    return isinstance(value, int | float) or bool(numpy and isinstance(value, numpy.number | numpy.bool_))
