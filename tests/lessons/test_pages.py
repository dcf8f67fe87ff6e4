"""How a lesson reads: its pictures, its stated time, its links and the width of its code."""

import base64
import re
from itertools import pairwise
from xml.etree import ElementTree

import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell

from course.errors import CourseError
from grader import demo
from grader.engine import catalog
from grader.lessons.build import instructor_notebook, learner_notebook
from grader.lessons.diagrams import diagrams_of
from grader.lessons.drawing import Diagram
from grader.lessons.timing import stated_time

every_lesson = pytest.mark.parametrize("lesson", catalog.all_lessons())
every_graded_lesson = pytest.mark.parametrize("lesson", catalog.lesson_names())
PROCESSES = ["01_next_token", "05_constrained_decoding", "07_the_boundary", "08_the_loop", "11_approval", "13_memory"]


def pictures(cells):
    return {cell.metadata.diagram: cell.source for cell in cells if "diagram" in cell.metadata}


@every_graded_lesson
def test_a_diagram_comes_before_the_first_exercise_and_goes_with_a_class_copy(lesson):
    cells = learner_notebook(lesson).cells
    first_exercise = next(place for place, cell in enumerate(cells) if "nbgrader" in cell.metadata)
    assert pictures(cells[:first_exercise])
    assert pictures(instructor_notebook(lesson).cells) == pictures(cells)


@every_lesson
def test_every_diagram_is_shown_whole_with_alt_text_and_a_dark_theme(lesson):
    shown = pictures(learner_notebook(lesson).cells)
    assert shown.keys() == diagrams_of(lesson).keys()
    for markdown in shown.values():
        alt, data = re.fullmatch(r"!\[([^]]+)\]\(data:image/svg\+xml;base64,(\S+)\)", markdown).groups()
        assert len(alt.split()) >= 10
        assert "prefers-color-scheme:dark" in ElementTree.fromstring(base64.b64decode(data)).findtext("{*}style")


@pytest.mark.parametrize("lesson", PROCESSES)
def test_a_process_is_animated_unless_the_reader_asks_for_less_motion(lesson):
    styles = [
        diagram.svg().partition("prefers-reduced-motion:no-preference") for diagram in diagrams_of(lesson).values()
    ]
    assert any("animation:" in moving for _, _, moving in styles)
    assert not any("animation:" in always for always, _, _ in styles)


def test_a_diagram_refuses_what_would_be_cut_off():
    with pytest.raises(ValueError, match="does not fit"):
        Diagram("", height=100).model(630, 50)
    with pytest.raises(ValueError, match="too long"):
        Diagram("", height=100).step("word " * 40)


@every_graded_lesson
def test_the_stated_time_leaves_room_for_more_than_the_exercises(lesson):
    cells = learner_notebook(lesson).cells
    stated = int(re.search(r"\*\*Time:\*\* about (?:\d+ minutes for the core, or )?(\d+)", cells[0].source)[1])
    exercises = re.findall(r"^# #+ Exercise: .*?(\d+) minutes", catalog.lesson_source(lesson), re.MULTILINE)
    assert len(exercises) == len(catalog.exercise_names(lesson))
    assert stated >= sum(map(int, exercises)) + 15


def test_an_optional_section_ends_at_the_next_heading_of_its_level():
    cells = [
        new_markdown_cell("## More (optional)\n### Exercise: `a` (easy, 20 minutes)"),
        new_code_cell("train()", metadata={"minutes": 10}),
        new_markdown_cell("## Then\n" + "word " * 1500),
    ]
    assert stated_time(cells) == "about 10 minutes for the core, or 40 with the optional parts"


def test_the_welcome_page_links_to_every_lesson_and_each_lesson_to_the_next():
    welcome, *lessons = catalog.all_lessons()
    assert [lesson for lesson in lessons if f"]({lesson}.ipynb)" not in catalog.lesson_source(welcome)] == []
    for lesson, following in pairwise([welcome, *lessons]):
        if int(following[:2]) == int(lesson[:2]) + 1:
            assert f"]({following}.ipynb)" in catalog.lesson_source(lesson).partition("**Next:**")[2]


@every_lesson
def test_its_code_fits_a_laptops_window(lesson):
    code = "\n".join(cell.source for cell in learner_notebook(lesson).cells if cell.cell_type == "code")
    assert [line for line in code.splitlines() if len(line) > 100] == []


@every_lesson
def test_it_imports_the_helpers_that_the_welcome_page_promises(lesson):
    first_code = next(cell.source for cell in learner_notebook(lesson).cells if cell.cell_type == "code")
    imported = re.search(r"^from grader import (.*)", first_code, re.MULTILINE)[1].split(", ")
    assert {"check", "hint", "progress", "replay", "reveal"} <= set(imported)


def test_demo_is_no_answer_outside_a_kernel():
    with pytest.raises(CourseError, match="do the work itself"):
        demo.softmax([1.0])
