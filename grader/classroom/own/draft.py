"""A lesson as source/ has it now, worked out in memory so that its tests can be tried before anyone is given it."""

import json
import logging
import math
from contextlib import ExitStack, chdir
from dataclasses import dataclass

import nbformat
from nbgrader import preprocessors

from course.errors import CourseError
from grader.classroom.folder import ClassFolder
from grader.classroom.handout import Handout, grade_id
from grader.classroom.own.model_answer import LIMITS, try_model_answer
from grader.classroom.own.trusted import Trusted, trusted_in
from grader.classroom.sandbox.client import Sandbox, SandboxUnavailable
from grader.engine.child import Runner, run_in_child

_BEFORE_HIDING = ["IncludeHeaderFooter", "InstantiateTests", "LockCells", "ClearSolutions", "CheckCellMetadata"]
_HIDING = ["ClearOutput", "ClearHiddenTests", "ClearMarkScheme"]


@dataclass(frozen=True)
class Draft:
    handout: Handout
    trusted: tuple[Trusted, ...]


def tried_draft(folder: ClassFolder, lesson: str) -> Draft:
    """Stops unless the instructor's own answers pass their tests."""
    draft, source = _draft(folder, lesson), folder.source(lesson)
    if not draft.handout.is_python:
        raise CourseError(f"{source} is not in Python, the only language that `grader` marks.")
    for cell, points in draft.handout.worth.items():
        if not math.isfinite(points):
            raise CourseError(f"In {source}, {draft.handout.labels[cell]} is worth {points} points. Give it a number.")
    if not draft.trusted:
        return draft
    with ExitStack() as stack:
        run: Runner
        try:
            run = stack.enter_context(Sandbox(hide=[folder.root]))
        except SandboxUnavailable:
            run = run_in_child  # The code is the instructor's own, and a lesson may be written on any system.
        failures = try_model_answer(source, draft.handout, draft.trusted, run)
    if failures:
        raise CourseError(
            f"Your own answer in {source} fails your tests, so every student would:\n"
            + "".join(f"  {draft.handout.labels[test]}: {why}\n" for test, why in failures.items())
            + f"Mend the answer or the test. {LIMITS} To mark a test by hand, tag its cell `skip-execution`."
        )
    return draft


def _draft(folder: ClassFolder, lesson: str) -> Draft:
    """By nbgrader's own steps, less those that write to the gradebook."""
    source, quiet = folder.source(lesson), logging.Logger("draft", logging.CRITICAL)
    resources = {"metadata": {"path": str(source.parent)}}

    def after(steps: list[str], notebook: nbformat.NotebookNode) -> nbformat.NotebookNode:
        for step in steps:
            notebook, _ = getattr(preprocessors, step)(config=folder.config, log=quiet)(notebook, resources)
        return notebook

    try:
        with chdir(folder.root):  # nbgrader looks for a header and for autotests.yml there.
            notebook = after(_BEFORE_HIDING, nbformat.read(source, as_version=4))
        released = {grade_id(cell): cell.source for cell in notebook.cells}
        handout = Handout(json.loads(json.dumps(after(_HIDING, notebook))), lesson)
    except Exception as error:  # Its steps raise RuntimeError, ValueError and jsonschema's errors.
        cause = str(error).partition("\n")[0].rstrip(".") or "It is not a valid notebook"
        raise CourseError(f"nbgrader cannot release {source}. {cause}. Mend it there.") from None
    return Draft(handout, trusted_in(handout, released))
