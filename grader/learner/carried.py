"""`mine`: the learner's passed answers, for live cells to run."""

import ast
import io
import linecache
import sys
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, redirect_stdout
from types import ModuleType
from typing import Any

from course.errors import CourseError
from grader.engine import catalog
from grader.learner import kept, notebook

_ELSEWHERE = "If your answers are elsewhere, run this from the folder that holds my_answers/."
_NO_SOURCE = "<supplied>"  # A class may mark the exercise, so no traceback or debugger shows its code.


class Unfinished(CourseError):
    """A live cell in a class's notebook needs a core exercise that has not been passed."""


class Mine:
    """`mine.softmax` is your passed `softmax`. It is looked up when called, so it follows your latest pass."""

    def __init__(self) -> None:
        self._loaded: dict[tuple[str, str], Callable[..., Any]] = {}
        self._current: dict[str, Callable[..., Any]] = {}
        self._replacements: dict[str, Callable[..., Any]] = {}
        self._cell = -1
        self._stand_ins: list[str] = []

    def __getattr__(self, name: str) -> Callable[..., Any]:
        if name.startswith("_"):
            raise AttributeError(name)
        catalog.lesson_of(name)

        def call(*args: Any, **kwargs: Any) -> Any:
            return self._resolve(name)(*args, **kwargs)

        call.__name__ = call.__qualname__ = name
        return call

    def __dir__(self) -> list[str]:
        return [name for lesson in catalog.lesson_names() for name in catalog.exercise_names(lesson)]

    @contextmanager
    def _replaced_by(self, functions: dict[str, Callable[..., Any]]) -> Iterator[None]:
        self._replacements = functions
        try:
            yield
        finally:
            self._replacements = {}

    def _resolve(self, name: str) -> Callable[..., Any]:
        if name in self._replacements:
            return self._replacements[name]
        # Once a cell: another notebook may have passed the exercise since, and each cell says what stood in.
        if self._cell != notebook.cell_number():
            self._cell, self._current, self._stand_ins = notebook.cell_number(), {}, []
        if name not in self._current:
            self._current[name] = self._find(name)
        return self._current[name]

    def _find(self, name: str) -> Callable[..., Any]:
        if (code := kept.read(name)) is not None:
            try:
                return self._load(name, code, str(kept.path_of(name)), {})
            except Exception as error:
                problem = f"{kept.path_of(name)} does not load ({type(error).__name__}: {error})"
                raise CourseError(f'{problem}. Mend the file, or pass check("{name}") again.') from None
        lesson = catalog.lesson_of(name)
        if notebook.in_class() and not catalog.is_further(name):
            raise Unfinished(f'This cell runs your {name}. Pass check("{name}") in {lesson}, then run it again.')
        self._stand_ins.append(name)
        notice = f"[Not passed yet, so the reference stands in: {', '.join(self._stand_ins)}]"
        if notebook.shell() is None:
            notice = f"[{kept.path_of(name)} does not exist, so the reference stands in. {_ELSEWHERE}]"
        notebook.show_notice(notice, replacing=len(self._stand_ins) > 1)
        earlier = {used: getattr(self, used) for used in catalog.find_exercise(name).uses}
        filename = _NO_SOURCE if notebook.in_class() else f"reference_{name}.py"
        return self._load(name, catalog.reference_code(name), filename, earlier)

    def _load(self, name: str, code: str, filename: str, supplied: dict[str, Any]) -> Callable[..., Any]:
        if (name, code) not in self._loaded:
            module = sys.modules[f"mine_{name}"] = ModuleType(f"mine_{name}")
            vars(module).update(supplied)
            if filename != _NO_SOURCE:
                linecache.cache[filename] = (len(code), None, code.splitlines(keepends=True), filename)
            with redirect_stdout(io.StringIO()):
                _run_module(code, filename, vars(module))
            self._loaded[name, code] = getattr(module, name)
        return self._loaded[name, code]


def _run_module(code: str, filename: str, names: dict[str, Any]) -> None:
    """It came from a notebook, where `await` may stand outside a function."""
    if waiting := eval(compile(code, filename, "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT), names):
        import asyncio

        with ThreadPoolExecutor() as thread:  # The kernel's own thread already runs an event loop.
            thread.submit(asyncio.run, waiting).result()


mine = Mine()
