"""A learner's work on a lesson of an earlier release, put into today's lesson."""

import re
import uuid
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from grader.engine.migration.imports import migrated
from grader.engine.migration.released import cell_digest, is_released_cell
from grader.engine.source.extract import needed_by
from grader.engine.source.scopes import Definition
from grader.engine.source.statements import statements_of
from grader.lessons.build import stable_id

Cell = dict[str, Any]

_GIVEN_ID = re.compile(r"[0-9a-f]{12}")  # Jupyter's own ids are shorter or longer.
_FROM_THE_OLD_LESSON = "# Your code below uses this, which an earlier version of the lesson gave you."


def source_of(cell: Cell) -> str:
    return "".join(cell["source"])


def with_imports_migrated(cells: Sequence[Cell]) -> list[Cell]:
    sources = iter(migrated([source_of(cell) for cell in cells if _is_code(cell)]))
    return [cell | {"source": next(sources).splitlines(keepends=True)} if _is_code(cell) else cell for cell in cells]


def merged(old: Sequence[Cell], lesson: Sequence[Cell]) -> list[Cell]:
    """Today's cells, with each that the learner wrote or changed in its place or as near to it as can be."""
    cells, work = list(lesson), []
    added: defaultdict[int, list[Cell]] = defaultdict(list)  # By the place of the cell that they go above.
    waiting: list[Cell] = []  # Their surroundings have changed, so they go above the next cell that has not.
    given, taken = [], set[int]()
    below: int | None = 0
    for written, cell in zip(old, with_imports_migrated(old), strict=True):
        is_given = _is_as_given(written)
        places = _places_for(cell, lesson) + _places_it_answers(cell, old, lesson)
        place = next((place for place in places if place not in taken), None)
        if is_given and _is_code(cell):
            given.append(source_of(cell))
        if place is not None:
            taken.add(place)
            added[place] += waiting
            waiting, below = [], place + 1
            if not is_given and cell_digest(source_of(cell)) != cell_digest(source_of(lesson[place])):
                metadata = cell["metadata"] | lesson[place]["metadata"]
                cells[place] = cell | {"id": lesson[place]["id"], "metadata": metadata}
                work.append(cells[place])
        elif is_given:
            below = None
        elif source_of(cell).strip():
            if _GIVEN_ID.fullmatch(str(cell.get("id"))):  # An edit of theirs must run after today's version.
                below = None
            work.append(_as_their_own(cell))
            (waiting if below is None else added[below]).append(work[-1])
    added[len(cells)] += waiting
    cells = [cell for place in range(len(cells) + 1) for cell in [*added[place], *cells[place : place + 1]]]
    return _with_what_is_missing(cells, work, given)


def _is_as_given(cell: Cell) -> bool:
    """The id tells even for a copy that was made between two releases, but some editors replace ids."""
    source = source_of(cell)
    return is_released_cell(source) or cell.get("id") == stable_id(source) or "diagram" in cell["metadata"]


def _places_it_answers(cell: Cell, old: Sequence[Cell], lesson: Sequence[Cell]) -> list[int]:
    """An answer whose cell has lost its metadata would otherwise be undone by the blank one below it."""
    statements = statements_of(source_of(cell)) if _is_code(cell) else ()
    defined = {one.node.name for one in statements if isinstance(one.node, Definition)} - set(map(_grade_id, old))
    return [place for place, other in enumerate(lesson) if _grade_id(other) in defined]


def _places_for(cell: Cell, lesson: Sequence[Cell]) -> list[int]:
    """Which of today's cells this one is: by nbgrader's id, by its own, or by its text."""
    keys = (_grade_id, lambda one: one.get("id"), lambda one: "".join(source_of(one).split()))
    return [place for key in keys if (own := key(cell)) for place, other in enumerate(lesson) if key(other) == own]


def _with_what_is_missing(cells: list[Cell], work: Sequence[Cell], given: Sequence[str]) -> list[Cell]:
    """Adds the old lesson's imports and helpers that the work uses and that today's lesson no longer has above it."""
    old_code = "\n".join(statement.text for source in given for statement in statements_of(source))
    complete: list[Cell] = []
    bound: set[str] = set()
    for cell in cells:
        statements = statements_of(source_of(cell)) if _is_code(cell) else ()
        bound.update(*(statement.binds for statement in statements))
        missing = {name for statement in statements for name in statement.reads} - bound
        if missing and cell in work:
            needed = [one for one in statements_of(needed_by(sorted(missing), old_code)) if not one.binds & bound]
            if needed:
                bound.update(*(statement.binds for statement in needed))
                source = "\n".join([_FROM_THE_OLD_LESSON, *(statement.text for statement in needed)])
                blank: Cell = {"cell_type": "code", "execution_count": None, "metadata": {}, "outputs": []}
                complete.append(_as_their_own(blank | {"source": source}))
        complete.append(cell)
    return complete


def _as_their_own(cell: Cell) -> Cell:
    """nbgrader's ids and the cells' own must each be unique."""
    metadata = {key: value for key, value in cell["metadata"].items() if key != "nbgrader"}
    return cell | {"id": str(uuid.uuid4()), "metadata": metadata}


def _grade_id(cell: Cell) -> object:
    return cell["metadata"].get("nbgrader", {}).get("grade_id")


def _is_code(cell: Cell) -> bool:
    return bool(cell["cell_type"] == "code")
