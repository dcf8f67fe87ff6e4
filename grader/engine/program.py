"""What a child process runs before it tries the answer: a slice, or a notebook's cells."""

import ast
from collections.abc import Sequence
from dataclasses import dataclass

from grader.engine import catalog
from grader.engine.source import scopes
from grader.engine.source.statements import Statement, statements_of


@dataclass(frozen=True)
class Part:
    statement: Statement
    cell: int  # An error ends its cell.
    is_live: bool = False  # It is passed over.
    is_test: bool = False  # If it loops or crashes, the rest of its cell is passed over too.
    wants_value: bool = False


@dataclass(frozen=True)
class Program:
    parts: Sequence[Part]
    is_replay: bool = False  # It runs as `__main__`, and passes over a statement that loops or crashes.
    is_guarded: bool = False  # It may not reach outside its scratch folder.
    # Replays of one origin share what they learn of runaway statements. A child's word binds no other student.
    origin: int = 0


def module_of(code: str) -> Program:
    """A slice or a reference. Each statement counts as a cell, so one that fails does not stop the rest."""
    return Program([Part(statement, number) for number, statement in enumerate(statements_of(code))])


def replay_of(cells: Sequence[str], origin: int) -> Program:
    """Of a lesson's own live cells only the imports and definitions run. Any other stops where it needs the model."""
    parts = [
        Part(statement, number, is_live=cell.strip() in catalog.live_cells() and not _only_defines(statement))
        for number, cell in enumerate(filter(str.strip, cells), 1)  # As a kernel counts them.
        for statement in statements_of(cell)
    ]
    return Program(parts, is_replay=True, is_guarded=True, origin=origin)


def _only_defines(statement: Statement) -> bool:
    return isinstance(statement.node, scopes.Definition | ast.Import | ast.ImportFrom)
