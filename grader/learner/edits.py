"""A kernel remembers code that has been edited away or deleted. A check must not, since a class never sees it."""

import re
from typing import Any

from grader.engine.source.statements import Statement, read_cell, statements_of
from grader.learner import notebook


class Edits:
    """Learns from JupyterLab's requests which cell each run was of, and which cells have been deleted."""

    def __init__(self) -> None:
        self._cell_of: dict[tuple[int, str], str] = {}  # By a run's place in the history, and its text.
        self._latest: dict[str, str] = {}  # Each cell's text when it last ran, or "" once it is deleted.

    def follow(self) -> None:
        if hasattr(notebook.shell(), "kernel"):
            notebook.shell().events.register("pre_run_cell", self._before_a_run)

    def _before_a_run(self, info: Any) -> None:
        request = notebook.shell().kernel.get_parent().get("metadata") or {}
        self._latest |= dict.fromkeys(request.get("deletedCells") or [], "")
        if info.store_history and (cell := request.get("cellId")):
            self._cell_of[len(notebook.history()), info.raw_cell.strip()] = cell
            self._latest[cell] = info.raw_cell

    def history(self) -> list[str]:
        """What the kernel has run, less what is no longer in the notebook. Every run keeps its place."""
        runs = []
        for place, source in enumerate(notebook.history()):
            if gone := self._gone(place, source):
                source = "\n".join(s.text for s in statements_of(source) if s not in gone) or "pass"
            runs.append(source)
        return runs

    def explain(self, message: str) -> str:
        """Says so if the message is about a name that only such code made."""
        gone = [s for place, source in enumerate(notebook.history()) for s in self._gone(place, source)]
        present = {name for source in self.history() for s in statements_of(source) for name in s.binds}
        for name in re.findall(r"(?:name '|function named )(\w+)", message):
            if name not in present and any(name in statement.binds for statement in gone):
                return f"`{name}` came from a cell that was edited or deleted since. Put it in a cell, and run that."
        return ""

    def _gone(self, place: int, source: str) -> list[Statement]:
        """A name that its cell still makes stays, since the cells that ran in between may have needed it."""
        cell = self._cell_of.get((place, source.strip()))
        if cell is None or isinstance(now := read_cell(self._latest[cell]), SyntaxError):
            return []
        texts, names = {s.text for s in now}, {name for s in now for name in s.binds}
        return [s for s in statements_of(source) if s.text not in texts and s.binds.isdisjoint(names)]


of_this_kernel = Edits()
