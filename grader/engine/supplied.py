"""The cell that stands in a further exercise's place when a class is given the core alone."""

import re

from grader.engine import catalog

_NOTE = re.compile(r"# Supplied: your class does not mark (\w+)\.")


def supplied_cell(name: str) -> str:
    return f"# Supplied: your class does not mark {name}.\n{name} = mine.{name}"


def supplied_in(text: str) -> set[str]:
    """`text` is code, or a notebook's whole file. No note can excuse a core exercise."""
    return {name for name in _NOTE.findall(text) if catalog.is_exercise(name) and catalog.is_further(name)}
