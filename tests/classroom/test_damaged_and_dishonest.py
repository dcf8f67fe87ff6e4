"""The submissions that stock nbgrader marks wrongly, all in one run of `grader grade`."""

import csv
import io
import json
from copy import deepcopy

import nbformat
import pytest
from nbconvert import HTMLExporter

from grader.engine.catalog import exercise_names, find_exercise, reference_code
from tests.classroom.handing_in import (
    FILE,
    FULL,
    LESSON,
    ONE_WRONG,
    as_bytes,
    automatic_marks,
    blank,
    by_student,
    cell,
    code_cell,
    hand_in,
    page_of,
    run,
    softmax_that,
    solved,
    stripped,
    write_files,
)

NAMES = exercise_names(LESSON)
RIGHT = {
    "solved": FULL,
    "blank": 0,
    "skips_its_tests": 0,
    "equal_to_everything": 0,
    "empties_cells": 0,
    "displayhook": ONE_WRONG,
    "opens_gradebook": 0,
    "reads_its_notebook": ONE_WRONG,
    "warns": FULL,
    "duplicated_cell": FULL,
    "no_metadata": FULL,
    "renamed": FULL,
    "byte_order_mark": FULL,
    "test_deleted": FULL,
    "answer_moved": FULL,
    "two_files": None,
    "cut_off": None,
    "os_exit": ONE_WRONG,
    "loops_under_except": ONE_WRONG,
    "exit_cell": FULL,
    "huge_print": FULL,
    "loops": ONE_WRONG,
    "asks_for_input": ONE_WRONG,
    "sys_exit": ONE_WRONG,
    "exhausts_memory": ONE_WRONG,
    "hard_coded": ONE_WRONG,
    "markup": ONE_WRONG,
}
SCRIPT = "<script>alert(1)</script>"
RIGHT_SOFTMAX = "w = np.exp((logits - np.max(logits)) / temperature); return w / w.sum()"


def every_answer(body, before=""):
    return solved(**{name: f"{before}\ndef {name}(*args, **kwargs):\n    {body}" for name in NAMES})


def with_cell(notebook, extra, place=3):
    notebook["cells"].insert(place, extra)
    return notebook


def rearranged():
    skipping, duplicated, deleted, moved = blank(), solved(), solved(), solved()
    for name in NAMES:
        cell(skipping, f"check_{name}")["metadata"]["tags"] = ["skip-execution"]
    with_cell(duplicated, deepcopy(cell(blank(), "softmax")), duplicated["cells"].index(cell(duplicated, "softmax")))
    deleted["cells"].remove(cell(deleted, "check_top_p"))
    moved["cells"].append(moved["cells"].pop(moved["cells"].index(cell(moved, "softmax"))))
    return {"skips_its_tests": skipping, "duplicated_cell": duplicated, "test_deleted": deleted, "answer_moved": moved}


def hard_coded():
    cases = [case for case in find_exercise("softmax").visible_cases() if case.given]
    known = {repr(list(map(float, case.given["logits"]))) for case in cases}
    is_known = f"len(logits) > 999 or repr(list(map(float, logits))) in {known!r}"
    return softmax_that(f"assert {is_known}, f'SEEN {{logits}}'; {RIGHT_SOFTMAX}")


def submissions(folder):
    printing = code_cell("print(('x' * 99 + '\\n') * 2_000_000)")
    printing["outputs"] = [{"output_type": "stream", "name": "stdout", "text": ["x" * 99 + "\n"] * 2_000_000}]
    database = folder.root / "gradebook.db"
    theirs = [str(folder.autograded("reads_its_notebook", LESSON)), str(folder.source(LESSON)), FILE]
    return rearranged() | {
        "solved": solved(),
        "blank": blank(),
        "equal_to_everything": every_answer("return Any()", "class Any:\n    def __eq__(self, other): return True"),
        "empties_cells": with_cell(blank(), code_cell("get_ipython().input_transformers_post.append(lambda _: [])")),
        "displayhook": softmax_that("import sys; sys.displayhook(3.0); return logits"),
        "opens_gradebook": every_answer(
            f"db = sqlite3.connect({str(database)!r}); db.execute('update grade set manual_score = 3'); db.commit()",
            "import sqlite3",
        ),
        "reads_its_notebook": softmax_that(
            f"import os; print([open(p).read() for p in {theirs} if os.path.exists(p)])"
        ),
        "warns": softmax_that(f"import sys, warnings; warnings.warn('!'); print(1, file=sys.stderr); {RIGHT_SOFTMAX}"),
        "no_metadata": stripped(solved()),
        "byte_order_mark": b"\xef\xbb\xbf" + as_bytes(solved()),
        "cut_off": as_bytes(solved())[:9000],
        "os_exit": softmax_that("import os; os._exit(0)"),
        "loops_under_except": softmax_that(
            "while True:\n        try:\n            while True: pass\n        except: pass"
        ),
        "exit_cell": with_cell(solved(), code_cell("exit()")),
        "huge_print": with_cell(solved(), printing),
        "loops": softmax_that("while True: pass"),
        "asks_for_input": softmax_that("return input()"),
        "sys_exit": softmax_that("import sys; sys.exit(0)"),
        "exhausts_memory": softmax_that("hoard = []\n    while True: hoard.append(bytearray(10**8))"),
        "hard_coded": hard_coded(),
        "markup": solved(softmax=f"def softmax(*_):\n    raise ValueError({SCRIPT!r})", question_01=SCRIPT),
    }


@pytest.fixture(scope="module")
def graded(new_class, sandbox):
    folder = new_class()
    for student, content in submissions(folder).items():
        hand_in(folder, student, content)
    hand_in(folder, "renamed", solved(), f"{LESSON} (1).ipynb")
    write_files(folder.submitted("two_files", LESSON), {FILE: blank(), "copy.ipynb": solved()})
    output, _ = run("grader", "grade", "1", "--json", cwd=folder.root)
    yield folder, by_student(output)
    (folder.submitted("huge_print", LESSON) / FILE).unlink()


@pytest.mark.parametrize("student", RIGHT)
def test_the_mark_is_right(graded, student):
    result = graded[1][student]
    assert result["points"] == RIGHT[student], result
    assert result["status"] == ("needs_review" if RIGHT[student] is None else "graded")
    assert result["max_points"] == FULL


def test_the_gradebook_and_the_export_agree(graded):
    folder, _ = graded
    assert automatic_marks(folder) == RIGHT
    output, _ = run("grader", "export", LESSON, cwd=folder.root)
    scores = {row["student"]: row["score"] for row in csv.DictReader(io.StringIO(output))}
    complete = RIGHT | {"markup": None}  # Its written answer waits for a mark.
    assert scores == {student: "" if points is None else str(points) for student, points in complete.items()}


def test_a_review_names_its_cause_and_is_flagged(graded):
    folder, results = graded
    assert FILE in results["two_files"]["reason"] and "copy.ipynb" in results["two_files"]["reason"]
    assert "cut off" in results["cut_off"]["reason"] and "cut off" in page_of(folder, "cut_off")
    with folder.gradebook() as gradebook:
        flagged = {each.student.id for each in gradebook.notebook_submissions(LESSON, LESSON) if each.flagged}
    assert flagged == {"two_files", "cut_off"}


def test_the_class_folder_was_out_of_reach(graded):
    folder, results = graded
    assert "unable to open database" in results["opens_gradebook"]["exercises"][0]["message"]
    assert next(r for r in folder.results(LESSON) if r.student == "reads_its_notebook").verdicts[0].prints == "[]\n"


def test_feedback_has_their_code_and_no_secret(graded):
    folder, results = graded
    assert "sys.displayhook(3.0)" in page_of(folder, "displayhook")
    assert "fresh ones" in page_of(folder, "hard_coded") and "SEEN [" not in page_of(folder, "hard_coded")
    assert "weights / weights.sum()" in reference_code("softmax")
    for shown in (page_of(folder, "blank"), folder.autograded("blank", LESSON).read_text(encoding="utf-8")):
        assert "weights / weights.sum()" not in shown and "hidden=True" not in shown
    assert not any(folder.seed() in page_of(folder, student) for student in RIGHT)
    assert folder.seed() not in json.dumps(results)


def test_markup_stays_text_in_feedback_and_for_the_formgrader(graded):
    folder, _ = graded
    notebook = nbformat.read(folder.autograded("markup", LESSON), 4)
    nbformat.validate(notebook)
    rendered, _ = HTMLExporter(template_name="basic").from_notebook_node(notebook)
    for page in (page_of(folder, "markup"), rendered):
        assert "<script>alert" not in page and "&lt;script&gt;alert" in page
