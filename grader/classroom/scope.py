"""Whether a class is given a lesson whole, or its core alone.

The choice is made in source/, so that nbgrader's own commands and a Gradescope zip follow it, and it lasts.
"""

from pathlib import Path
from typing import Any, Literal

import nbformat

from course.errors import CourseError
from grader.classroom.files import write_atomically
from grader.classroom.folder import ClassFolder
from grader.classroom.handout import Handout, grade_id, source_of
from grader.engine import catalog
from grader.engine.supplied import supplied_cell, supplied_in
from grader.lessons.build import instructor_notebook, stable_id

Scope = Literal["core", "whole"]
_Cell = dict[str, Any]


def set_scope(folder: ClassFolder, lesson: str, scope: Scope) -> None:
    """The caller holds the lock."""
    if lesson not in catalog.lesson_names():
        raise CourseError(f"--{scope} is for the course's lessons. {lesson} is released as you wrote it: leave it out.")
    source = Handout(folder.source(lesson), lesson)
    aside = _set_aside(folder, lesson)
    cells = _core_of(source.cells, lesson) if scope == "core" else _whole_of(source.cells, aside)
    if cells == source.cells:
        return
    if folder.students(lesson):
        raise CourseError(
            f"Work on {lesson} has been handed in, and --{scope} would change what it is worth, so nothing was "
            f"changed. To change its points all the same, edit them in {folder.source(lesson)} and release it again."
        )
    aside |= {grade_id(cell): cell for cell in source.cells if cell not in cells and grade_id(cell)}
    _write(_aside_file(folder, lesson), source.notebook | {"cells": list(aside.values())})
    _write(folder.source(lesson), source.notebook | {"cells": cells})


def _core_of(cells: list[_Cell], lesson: str) -> list[_Cell]:
    further = catalog.further_names(lesson)
    checks = [f"check_{name}" for name in further]
    return [
        _supplied(grade_id(cell)) if grade_id(cell) in further else cell
        for cell in cells
        if grade_id(cell) not in checks
    ]


def _whole_of(cells: list[_Cell], aside: dict[str, _Cell]) -> list[_Cell]:
    whole = []
    for cell in cells:
        names = sorted(supplied_in(source_of(cell)))
        ours = [line for name in names for line in supplied_cell(name).splitlines()]
        whole += [aside[key] for key in _ids_of(names)]
        if not names:
            whole.append(cell)
        elif added := "\n".join(line for line in source_of(cell).splitlines() if line not in ours).strip():
            whole.append(cell | {"source": added, "id": stable_id(added)})
    return whole


def _ids_of(names: list[str]) -> list[str]:
    return [key for name in names for key in (name, f"check_{name}")]


def _supplied(name: str) -> _Cell:
    return dict(nbformat.v4.new_code_cell(supplied_cell(name), id=stable_id(name)))


def _set_aside(folder: ClassFolder, lesson: str) -> dict[str, _Cell]:
    """The further exercises' cells as the instructor last had them, or else as the course has them."""
    path, wanted = _aside_file(folder, lesson), _ids_of(catalog.further_names(lesson))
    cells = [*instructor_notebook(lesson).cells, *(Handout(path, lesson).cells if path.is_file() else [])]
    return {grade_id(cell): cell for cell in cells if grade_id(cell) in wanted}


def _aside_file(folder: ClassFolder, lesson: str) -> Path:
    return folder.state / "source" / f"{lesson}.further.ipynb"


def _write(path: Path, notebook: dict[str, Any]) -> None:
    write_atomically(path, nbformat.writes(nbformat.from_dict(notebook)) + "\n")
