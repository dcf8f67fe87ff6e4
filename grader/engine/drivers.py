"""Cuts a driver out of the checks' files, so that the child process gets it without any judge or expected result."""

import ast
import inspect
import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import cache
from graphlib import TopologicalSorter
from importlib import import_module
from typing import Any

from grader.engine import catalog
from grader.engine.source.extract import needed_by
from grader.engine.source.statements import statements_of

_CHECKS = "grader.exercises"


@cache
def driver_modules(drive: Callable[..., Any]) -> dict[str, str]:
    """The part of each module that the driver needs, with every module after those that it imports."""
    wanted: dict[str, set[str]] = defaultdict(set)
    imports: dict[str, set[str]] = defaultdict(set)
    code: dict[str, str] = {}
    waiting = [(drive.__module__, drive.__name__)]
    while waiting:
        module, name = waiting.pop()
        if name not in wanted[module]:
            wanted[module].add(name)
            code[module] = needed_by(wanted[module], inspect.getsource(import_module(module)))
            found = list(_imported_from_checks(code[module]))
            imports[module] |= {other for other, _ in found}
            waiting += found
    return {module: code[module] for module in TopologicalSorter(imports).static_order()}


def libraries_of(lesson: str) -> list[str]:
    """What a lesson's drivers and plain cells import, as `module` or `module:name`, to load once for a whole class."""
    drivers = [driver_modules(exercise.drive) for exercise in catalog.exercises_of(lesson) if exercise.drive]
    sources = [*(code for modules in drivers for code in modules.values()), *catalog.code_cells(lesson, live=False)]
    names = set()
    for node in (node for source in sources for top in statements_of(source) for node in ast.walk(top.node)):
        match node:
            case ast.Import(names=aliases):
                names |= {alias.name for alias in aliases}
            case ast.ImportFrom(module=str(module), names=aliases):  # The course's modules load each name lazily.
                names |= {f"{module}:{alias.name}" for alias in aliases}
    return sorted(name for name in names if not re.match(r"grader\b|course:", name))


def _imported_from_checks(code: str) -> Iterator[tuple[str, str]]:
    for node in ast.walk(ast.parse(code)):
        if isinstance(node, ast.ImportFrom) and node.module and node.module.startswith(_CHECKS):
            for alias in node.names:
                if inspect.ismodule(getattr(import_module(node.module), alias.name)):
                    raise TypeError(f"A driver cannot import the module {alias.name}. Import names from it.")
                yield node.module, alias.name
