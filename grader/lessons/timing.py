"""How long a lesson takes, estimated from what is in it. Nobody has been timed."""

import re
from collections.abc import Iterator, Sequence

from nbformat import NotebookNode

WORDS_A_MINUTE = 150  # Technical prose, perhaps in a second language.
CELL_MINUTES = 0.5  # To read a given cell, run it and read its result. A longer one says `minutes=N`.
VIEW_MINUTES = 3
DIAGRAM_MINUTES = 1
QUESTION_MINUTES = 5


def stated_time(cells: Sequence[NotebookNode]) -> str:
    whole, core = minutes(cells), minutes(cells, optional=False)
    return f"about {core} minutes" + (f" for the core, or {whole} with the optional parts" if core < whole else "")


def minutes(cells: Sequence[NotebookNode], optional: bool = True) -> int:
    """To the nearest five."""
    total = sum(cost for cost, skippable in _costs(cells) if optional or not skippable)
    return 5 * max(round(total / 5), 1)


def _costs(cells: Sequence[NotebookNode]) -> Iterator[tuple[float, bool]]:
    """Each piece's minutes, and whether it lies under a heading that says "optional" in brackets."""
    optional_level = 0
    for cell in cells:
        if "written" in cell.metadata.get("tags", []):
            yield QUESTION_MINUTES, bool(optional_level)
        elif cell.cell_type == "code":
            usual = VIEW_MINUTES if re.search(r"^\w+_view\(", cell.source, re.MULTILINE) else CELL_MINUTES
            yield cell.metadata.get("minutes", 0 if "exercise" in cell.metadata else usual), bool(optional_level)
        else:
            for line in re.sub(r"(?s)```.*?```", lambda code: code[0].replace("#", ""), cell.source).splitlines():
                if heading := re.match(r"(#+) ", line):
                    level = len(heading[1])
                    if not optional_level or level <= optional_level:
                        optional_level = level if re.search(r"\(.*\boptional\b.*\)", line) else 0
                stated = re.search(r"(\d+) minutes\b.*\)", line) if heading else None
                drawn = DIAGRAM_MINUTES if line.startswith("{diagram ") else 0
                yield int(stated[1]) if stated else drawn + len(line.split()) / WORDS_A_MINUTE, bool(optional_level)
