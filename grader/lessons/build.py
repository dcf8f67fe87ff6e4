"""One lesson's source as a notebook: for a learner, solved, or for an instructor's nbgrader folder.

A source marks three kinds of cell (see docs/writing-a-lesson.md): `exercise="NAME"`, `tags=["live"]`, and the markdown
cell with `tags=["written"]`. In prose, a line `{diagram NAME}` becomes a picture and `{time}` the lesson's length.
Check cells, nbgrader's metadata, cell ids and the word "core" or "further" in an exercise's heading are made here.
"""

import hashlib
import re
from collections import Counter
from collections.abc import Iterator
from typing import Any, Literal

import jupytext
from nbformat import NotebookNode
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

from grader.engine import catalog
from grader.lessons.diagrams import diagrams_of
from grader.lessons.timing import stated_time

FORMAT = 2  # Format 1 imports from the modules of 0f71f33 and before.
WRITTEN_POINTS = 2
_SOLUTION = re.compile(r"^( *)# BEGIN SOLUTION\n(.*?)^ *# END SOLUTION$", re.MULTILINE | re.DOTALL)
_DIAGRAM = re.compile(r"^\{diagram (\w+)\}$", re.MULTILINE)
_EXERCISE_HEADING = re.compile(r"^#+ Exercise: `(\w+)` \(", re.MULTILINE)
_CLASS_MODE = (
    "from grader import class_mode\n\n"
    "class_mode()  # Live cells run your own passed answers, and no reference answer is offered."
)
ELSEWHERE = (
    "\n\n> **On Colab, or in a Jupyter or VS Code that lacks the course?** Upload or clone the course's folder, the "
    "one with `start.py`. Before anything else, run `%run PATH/start.py notebook FOLDER` in a new cell, with your own "
    "two paths. It installs what is missing, and keeps `my_answers/` in FOLDER, such as one on a mounted drive. "
    "Without FOLDER, your answers stay beside this notebook."
)
_IN_A_CLASS = (
    "\n\n**In this class,** every exercise with a check below it carries points, even a further one in an optional "
    "section. One that your instructor has left out says *Supplied*."
)
_Edition = Literal["learner", "solved", "instructor"]


def learner_notebook(lesson: str) -> NotebookNode:
    return _notebook(lesson, "learner")


def solved_notebook(lesson: str) -> NotebookNode:
    return _notebook(lesson, "solved")


def instructor_notebook(lesson: str) -> NotebookNode:
    return _notebook(lesson, "instructor")


def model_answer(lesson: str) -> str:
    return str(next(cell.source for cell in source_cells(lesson) if "written" in cell.metadata.get("tags", [])))


def solutions_in(lesson: str) -> dict[str, str]:
    """For each exercise, the lines of its cell that a learner does not get."""
    cells = (cell for cell in source_cells(lesson) if "exercise" in cell.metadata)
    return {cell.metadata.exercise: "".join(body for _, body in _SOLUTION.findall(cell.source)) for cell in cells}


def source_cells(lesson: str) -> list[NotebookNode]:
    return list(jupytext.reads(catalog.lesson_source(lesson), fmt="py:percent").cells)


def _notebook(lesson: str, edition: _Edition) -> NotebookNode:
    cells = [made for cell in source_cells(lesson) for made in _expand(cell, lesson, edition)]
    if edition == "instructor" and catalog.further_names(lesson):
        cells[0].source += _IN_A_CLASS
    cells[0].source += ELSEWHERE
    if edition == "instructor":
        cells.insert(1, new_code_cell(_CLASS_MODE, metadata=_graded("class_mode", locked=True)))
    _give_stable_ids(cells)
    metadata = {
        "course": {"lesson": lesson, "format": FORMAT},
        "kernelspec": {"display_name": "Python 3 (ipykernel)", "language": "python", "name": "python3"},
        "language_info": {"name": "python"},
    }
    notebook: NotebookNode = new_notebook(cells=cells, metadata=metadata)
    return notebook


def _expand(cell: NotebookNode, lesson: str, edition: _Edition) -> Iterator[NotebookNode]:
    tags = cell.metadata.get("tags", [])
    if "exercise" in cell.metadata:
        yield from _exercise_cells(cell.metadata["exercise"], cell.source, edition)
    elif "written" in tags:
        yield from _written_cells(f"question_{lesson[:2]}", cell.source, edition)
    elif cell.cell_type == "markdown":
        yield from _prose_cells(cell.source, lesson)
    else:
        yield new_code_cell(cell.source, metadata={"tags": ["skip-execution"]} if "live" in tags else {})


def _prose_cells(source: str, lesson: str) -> Iterator[NotebookNode]:
    """A diagram gets a cell of its own, so that whoever opens the prose beside it meets no wall of base64."""
    if "{time}" in source:
        source = source.replace("{time}", stated_time(source_cells(lesson)))
    source = _EXERCISE_HEADING.sub(lambda it: it[0] + ("further, " if catalog.is_further(it[1]) else "core, "), source)
    for place, piece in enumerate(_DIAGRAM.split(source)):
        if place % 2:
            if piece not in (diagrams := diagrams_of(lesson)):
                raise ValueError(f"There is no function {piece} in grader/lessons/diagrams/lesson_{lesson}.py.")
            yield new_markdown_cell(diagrams[piece].markdown(), metadata={"editable": False, "diagram": piece})
        elif piece.strip():
            yield new_markdown_cell(piece.strip("\n"))


def _exercise_cells(name: str, source: str, edition: _Edition) -> Iterator[NotebookNode]:
    if not _SOLUTION.search(source):
        raise ValueError(f"The cell of {name} needs the lines '# BEGIN SOLUTION' and '# END SOLUTION'.")
    body = {
        "learner": r"\1# YOUR CODE HERE\n\1raise NotImplementedError()",
        "solved": r"\2",
        "instructor": r"\1### BEGIN SOLUTION\n\2\1### END SOLUTION",
    }[edition]
    yield new_code_cell(_SOLUTION.sub(body, source).rstrip(), metadata=_graded(name, solution=True))
    test = f'check("{name}")'
    if edition == "instructor":
        test += f'\n### BEGIN HIDDEN TESTS\ncheck("{name}", hidden=True)\n### END HIDDEN TESTS'
    points = catalog.find_exercise(name).points
    yield new_code_cell(test, metadata=_graded(f"check_{name}", grade=True, locked=True, points=points))


def _written_cells(name: str, source: str, edition: _Edition) -> Iterator[NotebookNode]:
    text = "YOUR ANSWER HERE" if edition == "learner" else source
    yield new_markdown_cell(text, metadata=_graded(name, solution=True, grade=True, points=WRITTEN_POINTS))
    if edition != "instructor":
        yield new_markdown_cell(
            f'*Double-click the cell above to write in it. Afterwards, `reveal("{name}")` shows a model answer.*'
        )


def _graded(grade_id: str, **settings: bool | int) -> dict[str, Any]:
    defaults = {"schema_version": 3, "grade": False, "solution": False, "locked": False, "task": False}
    return {"nbgrader": {"grade_id": grade_id, **defaults, **settings}}


def _give_stable_ids(cells: list[NotebookNode]) -> None:
    """From each cell's own content, so that editing one cell changes no other's id."""
    seen: Counter[str] = Counter()
    for cell in cells:
        key = cell.metadata.get("nbgrader", {}).get("grade_id") or cell.metadata.get("diagram", cell.source)
        seen[key] += 1
        cell.id = stable_id(key, seen[key])


def stable_id(key: str, occurrence: int = 1) -> str:
    return hashlib.sha256(f"{occurrence}:{key}".encode("utf-8", "replace")).hexdigest()[:12]
