"""Which output of a kept run belongs under which of today's cells."""

import ast
from difflib import SequenceMatcher
from typing import Literal

import nbformat
from nbformat import NotebookNode

from course.errors import CourseError
from course.model.download import DEFAULT_MODEL
from course.setup.exits import say
from grader.engine.source.statements import statements_of
from grader.lessons.build import learner_notebook
from grader.lessons.runs import kept_path, run_and_keep, view_errors


def run_for(lesson: str, to_run: Literal["changed", "all", "none"]) -> NotebookNode | None:
    """The solved run to show. Only with "none" can it be missing, or lack some cells."""
    run = None if to_run == "all" else _kept_run(lesson)
    today = learner_notebook(lesson)
    lacking = len(given_cells(today)) - len(matched_outputs(today, run))
    if lacking and to_run == "none":
        say(f"{lesson}: {lacking} of {len(given_cells(today))} cells have no kept run.")
    elif lacking:
        say(f"Running {lesson} ...")
        run = run_and_keep(lesson, blank=False, live=True)
        if errors := _errors(run):
            raise CourseError(f"{lesson} failed ({errors[0]}). `python -m tests.lessons.running {lesson}` shows where.")
    return run


def given_cells(notebook: NotebookNode) -> list[NotebookNode]:
    """Those whose output suits any reader. An exercise's, a check's and that of `progress()` are about one learner."""
    code = (cell for cell in notebook.cells if cell.cell_type == "code")
    return [cell for cell in code if "nbgrader" not in cell.metadata and cell.source.strip() != "progress()"]


def matched_outputs(notebook: NotebookNode, run: NotebookNode | None) -> dict[str, list[NotebookNode]]:
    """By the ids of the notebook's cells. The same code can stand twice in a lesson, so order counts too."""
    cells, ran = given_cells(notebook), given_cells(run) if run else []
    matcher = SequenceMatcher(a=list(map(_code, cells)), b=list(map(_code, ran)), autojunk=False)
    return {
        cells[first + step].id: ran[first_ran + step].outputs
        for first, first_ran, length in matcher.get_matching_blocks()
        for step in range(length)
    }


def _code(cell: NotebookNode) -> tuple[str, ...]:
    """Without comments and layout. Imports show nothing, so a change to them costs no run."""
    return tuple(ast.dump(statement.node) for statement in statements_of(cell.source) if not statement.is_import)


def _kept_run(lesson: str) -> NotebookNode | None:
    try:
        run: NotebookNode = nbformat.read(kept_path(lesson, blank=False, live=True), as_version=4)
    except (FileNotFoundError, ValueError):  # One that was cut off while it was written is run again.
        return None
    return run if run.metadata.get("course", {}).get("model") == DEFAULT_MODEL and not _errors(run) else None


def _errors(run: NotebookNode) -> list[str]:
    """A traceback would also show an answer's code."""
    outputs = (output for cell in run.cells for output in cell.get("outputs", []))
    return [f"{it.ename}: {it.evalue}" for it in outputs if it.output_type == "error"] + view_errors(run)
