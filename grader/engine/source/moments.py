"""Where in a notebook an answer is looked at. A moment is the list of cells that have run by then."""

import ast
import re
from collections.abc import Sequence

from grader.engine.source import scopes
from grader.engine.source.statements import Statement, statements_of

_MOST_CHECKS = 4


def moments(name: str, cells: Sequence[str]) -> list[list[str]]:
    """At its checks, the last first. An answer that is defined below them is also looked at there and at the end."""
    checks = [(number, place) for number, cell in enumerate(cells) for place in _checks_in(name, cell)]
    if len(checks) > _MOST_CHECKS:
        checks = [checks[0], *checks[1 - _MOST_CHECKS :]]
    found = [_up_to(cells, *check) for check in reversed(checks)]
    definitions = [
        (number, place)
        for number, cell in enumerate(cells)
        for place, statement in enumerate(statements_of(cell))
        if name in statement.binds
    ]
    if definitions and (not checks or definitions[-1] > checks[-1]):
        found.append(list(cells[: definitions[-1][0] + 1]))
    elif checks:
        return found
    return found if list(cells) in found else [*found, list(cells)]


def present_moment(name: str, history: Sequence[str]) -> list[str]:
    """A kernel's history ends with the cell that is running, whose lines after the check are still to come."""
    checks = _checks_in(name, history[-1]) if history else []
    return _up_to(history, len(history) - 1, checks[-1]) if checks else list(history)


def _up_to(cells: Sequence[str], number: int, place: int) -> list[str]:
    start = ""
    for statement in statements_of(cells[number])[: place + 1]:  # Each keeps its line, which a card may name.
        gap = "\n" * (statement.line - 1 - start.count("\n"))
        start += (gap or "; " * bool(start)) + statement.text
    return [*cells[:number], start]


def _checks_in(name: str, cell: str) -> list[int]:
    return [place for place, statement in enumerate(statements_of(cell)) if _is_check(name, statement)]


def _is_check(name: str, statement: Statement) -> bool:
    if isinstance(statement.node, scopes.Definition) or not re.search(r"\bcheck\b", statement.text):
        return False
    nodes = list(scopes.in_scope(statement.node))
    listed = [item for node in nodes if isinstance(node, ast.List | ast.Tuple) for item in node.elts]  # For a loop.
    for node in nodes:
        match node:
            case ast.Call(func=ast.Name(id="check") | ast.Attribute(attr="check")):
                words = [*node.args, *(keyword.value for keyword in node.keywords), *listed]
                if any(name in (getattr(word, "value", None), getattr(word, "id", None)) for word in words):
                    return True
    return False
