"""The core of the course is short, and stands without the optional sections."""

import ast
import builtins
import re
from functools import cache

import pytest

from grader.engine import catalog
from grader.engine.source.scopes import bound_names, free_names
from grader.lessons.build import learner_notebook, source_cells
from grader.lessons.timing import _costs, minutes

every_graded_lesson = pytest.mark.parametrize("lesson", catalog.lesson_names())


@cache
def core_minutes(lesson):
    return minutes(source_cells(lesson), optional=False)


@cache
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


@every_graded_lesson
def test_a_lessons_core_takes_at_most_75_minutes(lesson):
    assert core_minutes(lesson) <= 75


def test_the_core_of_the_first_three_parts_takes_at_most_18_hours():
    assert sum(core_minutes(lesson) for lesson in catalog.lesson_names() if lesson < "20") <= 18 * 60


@every_graded_lesson
def test_no_further_reference_holds_a_core_answer(lesson):
    for name in catalog.further_names(lesson):
        defined = bound_names(ast.parse(catalog.reference_code(name)))
        assert set(filter(catalog.is_exercise, defined)) == {name}


def test_the_weekend_path_is_the_core_of_its_lessons_and_takes_the_time_that_it_says():
    path = catalog.lesson_source("00_welcome").partition("one weekend")[2]
    rows = dict(re.findall(r"\]\((\w+)\.ipynb\) \| (`.*) \|", path))
    for lesson, names in rows.items():
        assert re.findall(r"`(\w+)`", names) == catalog.core_names(lesson)
    assert "about nine hours" in path and round(sum(map(core_minutes, rows)) / 60) == 9
