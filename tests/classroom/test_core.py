"""`grader release --core`."""

import json

from grader.classroom.handout import Handout
from grader.classroom.scope import set_scope
from grader.classroom.setup import init_class
from grader.engine import catalog
from tests.classroom.handing_in import FILE, LESSON, cell, hand_in, released, solved, write_files

CORE = {name: cell(solved(), name)["source"] for name in catalog.core_names(LESSON)}


def edit_source(folder, change):
    notebook = json.loads(folder.source(LESSON).read_text(encoding="utf-8"))
    change(notebook)
    folder.source(LESSON).write_text(json.dumps(notebook), encoding="utf-8")


def test_only_the_core_is_marked_and_no_answer_goes_out(folder, grader):
    assert "worth 8 points. Supplied, and not marked: top_p, sample." in grader("release", 1, "--core")
    assert "worth 8 points" in grader("release", 1, "--due", "2030-01-31 17:00 UTC")
    text = folder.release(LESSON).read_text(encoding="utf-8")
    assert "top_p = mine.top_p" in text and "def top_p" not in text and "np.max(logits)" not in text
    hand_in(folder, "core", released(folder, **CORE))
    hand_in(folder, "public", solved())
    hand_in(folder, "blank", released(folder))
    write_files(hand_in(folder, "script", released(folder)), {"work.py": "\n".join(CORE.values())})
    results = {row["student"]: row for row in json.loads(grader("grade", 1, "--json"))}
    assert {name: row["points"] for name, row in results.items()} == {
        "core": 6,
        "public": 6,
        "blank": 0,
        "script": None,
    }
    assert results["core"]["max_points"] == 6
    assert "6 of 6 automatic points" in grader("check", folder.submitted("core", LESSON) / FILE)

    assert "nothing was changed" in grader("release", 1, "--whole", status=1)
    assert "worth 8 points" in grader("release", 1, "--core")


def test_a_class_that_has_begun_keeps_its_points(folder, grader):
    hand_in(folder, "ada", solved())
    before = folder.source(LESSON).read_bytes(), folder.release(LESSON).read_bytes()
    assert "has been handed in" in grader("release", 1, "--core", status=1)
    assert (folder.source(LESSON).read_bytes(), folder.release(LESSON).read_bytes()) == before
    assert "worth 14 points" in grader("release", 1)


def test_whole_brings_back_the_cells_as_the_instructor_had_them(folder, grader):
    edit_source(folder, lambda notebook: cell(notebook, "check_top_p")["metadata"]["nbgrader"].update(points=10))
    grader("release", 1)
    before = Handout(folder.release(LESSON), LESSON).cells
    grader("release", 1, "--core")
    assert "worth 21 points" in grader("release", 1, "--whole")
    assert Handout(folder.release(LESSON), LESSON).cells == before


def test_a_core_that_cannot_be_released_leaves_the_source_as_it_was(folder, grader):
    edit_source(folder, lambda notebook: cell(notebook, "softmax").update(source="### BEGIN SOLUTION"))
    before = folder.source(LESSON).read_bytes()
    grader("release", 1, "--core", status=1)
    assert folder.source(LESSON).read_bytes() == before


def test_an_exercise_named_like_a_check_comes_back_and_so_does_a_line_of_the_instructors(folder):
    lesson = "04_structure"
    init_class(folder.root, [lesson])
    before = Handout(folder.source(lesson), lesson)
    set_scope(folder, lesson, "core")
    assert Handout(folder.source(lesson), lesson).exercises == ["extract_json", "validate"]
    text = folder.source(lesson).read_text(encoding="utf-8")
    folder.source(lesson).write_text(text.replace("= mine.to_booking", "= mine.to_booking\\nx = 1"), encoding="utf-8")
    set_scope(folder, lesson, "whole")
    after = Handout(folder.source(lesson), lesson)
    assert [cell["source"] for cell in after.cells if cell not in before.cells] == [["x = 1"]]
    assert after.worth == before.worth
