"""The instructor's tests, tried on their own answers. A test that those fail would fail the whole class."""

from collections.abc import Sequence
from pathlib import Path

from course.errors import CourseError
from grader.classroom.handout import Handout, grade_id, source_of
from grader.classroom.own.plan import files_cell, plan_for
from grader.classroom.own.running import failed_tests
from grader.classroom.own.trusted import Trusted
from grader.classroom.submissions.contents import NeedsReview
from grader.classroom.submissions.reading import Cell, Work
from grader.engine.child import Runner

LIMITS = "Tests have no network, model or live cells."


def try_model_answer(source: Path, handout: Handout, trusted: Sequence[Trusted], run: Runner) -> dict[str, str]:
    """Why each test fails that does."""
    cells = tuple(
        Cell("code" if cell["cell_type"] == "code" else "prose", source_of(cell), grade_id(cell))
        for cell in Handout(source, handout.lesson).cells
    )
    try:
        return failed_tests(plan_for(Work(source.name, cells), handout, trusted, files_cell(source.parent)), run)
    except NeedsReview as cause:
        raise CourseError(f"Your own tests could not be tried on your answers in {source}. {cause}") from None
