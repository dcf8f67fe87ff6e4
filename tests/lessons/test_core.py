"""The core of the course is short, and stands without the optional sections."""

import ast
import builtins

import pytest

from grader.engine import catalog
from grader.engine.source.scopes import bound_names, free_names
from grader.lessons.build import learner_notebook, source_cells
from grader.lessons.timing import _costs

every_graded_lesson = pytest.mark.parametrize("lesson", catalog.lesson_names())


def cells_of_the_core(lesson):
    """The cells other than prose that the estimator counts."""
    cells = source_cells(lesson)
    pieces, core = iter(_costs(cells)), []
    for cell in cells:
        is_optional = [next(pieces)[1] for _ in _costs([cell])]
        if (cell.cell_type == "code" or "written" in cell.metadata.get("tags", [])) and not is_optional[0]:
            core.append(cell)
    return core


@every_graded_lesson
def test_the_core_exercises_are_those_that_the_estimator_counts_and_their_headings_say_so(lesson):
    core = [cell.metadata.exercise for cell in cells_of_the_core(lesson) if "exercise" in cell.metadata]
    assert catalog.core_names(lesson) == core != []
    text = "\n".join(cell.source for cell in learner_notebook(lesson).cells)
    for name in catalog.exercise_names(lesson):
        assert f"Exercise: `{name}` ({'core' if name in core else 'further'}, " in text


@every_graded_lesson
def test_the_written_question_is_in_the_core(lesson):
    assert any("written" in cell.metadata.get("tags", []) for cell in cells_of_the_core(lesson))


@every_graded_lesson
def test_no_cell_of_the_core_needs_an_optional_cell_to_have_run(lesson):
    cells = [cell for cell in cells_of_the_core(lesson) if cell.cell_type == "code"]
    trees = [ast.parse(cell.source) for cell in cells]
    bound = {"display", *dir(builtins)}.union(*map(bound_names, trees))
    for cell, tree in zip(cells, trees, strict=True):
        supplied = catalog.find_exercise(cell.metadata.exercise).uses if "exercise" in cell.metadata else ()
        assert free_names(tree) - bound - set(supplied) == set(), cell.source
