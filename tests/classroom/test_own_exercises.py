"""Exercises and notebooks that the instructor adds in source/, in nbgrader's usual way."""

import json

import pytest
from nbgrader.apps import NbGraderAPI

from grader.classroom.handout import Handout
from grader.classroom.setup import init_class
from tests.classroom.handing_in import (
    FULL,
    LESSON,
    as_bytes,
    by_student,
    cell,
    code_cell,
    hand_in,
    page_of,
    prose_cell,
    released,
    solved,
    stripped,
    text_of,
    write_files,
)

MEAN = "def mean(xs):\n    ### BEGIN SOLUTION\n    return sum(xs) / len(xs)\n    ### END SOLUTION"
TEST = """assert mean([1, 3]) == 2, "the mean of 1 and 3"
### BEGIN HIDDEN TESTS
assert mean([7001, 7003, 7005]) == 7003, "a secret message"
### END HIDDEN TESTS"""
RIGHT, FITTED = "def mean(xs):\n    return sum(xs) / len(xs)", "def mean(xs):\n    return 2"


def graded(made, name, **roles):
    settings = {"schema_version": 3, "grade_id": name, "grade": False, "solution": False, "locked": False}
    return made | {"id": name, "metadata": {"nbgrader": settings | {"task": False} | roles}}


def answer_cell(name, source):
    return graded(code_cell(source), name, solution=True)


def tests_cell(name, source, points):
    return graded(code_cell(source), name, grade=True, locked=True, points=points)


tests_cell.__test__ = False


def add_to_lesson(folder, *cells, lesson=LESSON):
    source = json.loads(folder.source(lesson).read_text(encoding="utf-8"))
    source["cells"] += cells
    folder.source(lesson).write_bytes(as_bytes(source))


def solution(signature, body):
    return f"def {signature}:\n    ### BEGIN SOLUTION\n    {body}\n    ### END SOLUTION"


def earned(output):
    """By student, the points of each exercise that has any."""
    results = by_student(output[: output.rindex("\n]") + 2])
    return {name: {e["id"]: e["points"] for e in each["exercises"] if e["points"]} for name, each in results.items()}


def own_notebook(folder, *cells, **files):
    kernel = {"display_name": "Python 3", "language": "python", "name": "python3"}
    cells = [each | {"id": f"cell{number}"} for number, each in enumerate(cells)]
    notebook = {"cells": cells, "metadata": {"kernelspec": kernel}, "nbformat": 4, "nbformat_minor": 5}
    write_files(folder.root / "source" / "ps1", {"problem.ipynb": notebook, **files})


def points(output):
    return {student: result["points"] for student, result in by_student(output[: output.rindex("\n]") + 2]).items()}


def test_an_added_exercise_is_marked_from_the_trusted_tests(folder, grader, exported):
    add_to_lesson(folder, answer_cell("mean", MEAN), tests_cell("mean_tests", TEST, 2.5))
    grader("release", 1)
    assert "7003" not in folder.release(LESSON).read_text(encoding="utf-8")
    hand_in(folder, "right", released(folder, mean=RIGHT, softmax=cell(solved(), "softmax")["source"]))
    hand_in(folder, "fitted", released(folder, mean=FITTED, mean_tests="pass"))
    hand_in(folder, "wrong", released(folder, mean="def mean(xs):\n    return 0"))
    hand_in(folder, "tells", released(folder, mean="def mean(xs):\n    assert len(xs) == 2, xs\n    return 2"))
    hand_in(folder, "blank", released(folder))
    grader("grade", 1)

    assert exported()[0] == {"right": "5.5", "fitted": "0", "wrong": "0", "tells": "0", "blank": "0"}
    pages = {student: text_of(page_of(folder, student)) for student in folder.students(LESSON)}
    assert "mean_tests 2.5 of 2.5" in pages["right"] and f"5.5 of {FULL + 4.5}" in pages["right"]
    assert "not the hidden ones" in pages["fitted"] and "def mean(xs): return 2" in pages["fitted"]
    assert "the mean of 1 and 3" in pages["wrong"] and "mean_tests: not attempted" in pages["blank"]
    grader("report")
    report = text_of((folder.root / "report.html").read_text(encoding="utf-8"))
    assert "mean_tests 20% 3 1" in report
    assert not any(secret in page for secret in ("7003", "secret") for page in [*pages.values(), report])
    assert "(0 marked now" in grader("grade", 1)


def test_a_whole_notebook_with_data_partial_credit_and_a_written_question(folder, grader, exported):
    own_notebook(
        folder,
        prose_cell("# Averages"),
        graded(code_cell("from loading import load\nLIMIT = 10"), "setup", locked=True),
        answer_cell("mean", MEAN),
        tests_cell("mean_tests", TEST + "\nassert mean(load()) == 5 < LIMIT", 2),
        answer_cell("count", "### BEGIN SOLUTION\nresult = 4\n### END SOLUTION"),
        tests_cell("count_tests", "result", 4),
        code_cell("result = 'used again'"),
        prose_cell("Why divide?"),
        graded(prose_cell("To share it out."), "why", solution=True, grade=True, points=1),
        **{"data.txt": "4 6", "loading.py": "def load(): return [int(n) for n in open('data.txt').read().split()]"},
    )
    grader("release", "PS1")

    def work(**sources):
        return released(folder, "ps1", **{"mean": RIGHT, "count": "result = 4"} | sources)

    moved, deleted = work(), work(setup="LIMIT = 0")
    moved["cells"].append(moved["cells"].pop(2))
    del deleted["cells"][3]
    prying = f"def mean(xs):\n    open({str(folder.source('ps1'))!r})\n    return sum(xs) / len(xs)"
    submissions = {
        "right": work(why="To *share*."),
        "part": work(count="result = 1.5"),
        "false": work(count="result = False"),
        "stripped": stripped(work()),
        "moved": moved,
        "deleted": deleted,
        "exits": work(mean="def mean(xs):\n    import os\n    os._exit(0)"),
        "prying": work(mean=prying),
        "other": solved(),
    }
    for student, notebook in submissions.items():
        hand_in(folder, student, notebook, "mine (1).ipynb", lesson="ps1")
    right = {"right": 6, "part": 3.5, "false": 2, "stripped": 6, "moved": 6, "deleted": 6, "exits": 4, "prying": 4}
    assert points(grader("grade", "ps1", "--json")) == right | {"other": None}
    waiting = {"right": "needs_marking", "other": "needs_review"}
    assert exported("ps1")[0] == {name: f"{score:g}" for name, score in right.items()} | waiting
    assert "<em>share</em>" in folder.feedback("right", "ps1").read_text(encoding="utf-8")
    assert "with feedback for 7" in grader("return", "ps1")


def test_own_exercises_build_on_the_lesson_and_a_missed_one_costs_its_points_once(folder, grader):
    add_to_lesson(
        folder,
        answer_cell("best", solution("best(logits)", "return softmax(logits).max()")),
        tests_cell("best_tests", "sample = np.zeros(4)\nassert best(sample) == softmax(sample)[0] == 0.25", 2),
        answer_cell("halves", "### BEGIN SOLUTION\nhalves = mine.softmax(np.zeros(2))\n### END SOLUTION"),
        tests_cell("halves_tests", "assert list(halves) == list(softmax(np.ones(2)))", 2),
        tests_cell("more_softmax", "assert mine.softmax(np.zeros(1))[0] == 1", 1),
        tests_cell("more_top_p", "assert top_p(np.ones(1), 0.5)[0] == 1", 1),
    )
    grader("release", 1)
    softmax = cell(solved(), "softmax")["source"]
    by_name = {"best": "def best(logits):\n    return softmax(logits).max()", "halves": "halves = softmax(np.ones(2))"}
    by_mine = {name: source.replace("softmax", "mine.softmax") for name, source in by_name.items()}
    extended = softmax.replace("temperature: float = 1.0", "temperature=1.0, axis=0")
    deleted = released(folder, **by_name)
    deleted["cells"].remove(cell(deleted, "softmax"))
    submissions = {
        "mine": released(folder, softmax=softmax, **by_mine),
        "blank": released(folder, **by_name),
        "blank_mine": released(folder, **by_mine),
        "wrong": released(folder, softmax="def softmax(logits):\n    return logits", **by_name),
        "borrowed": released(folder, softmax="softmax = mine.softmax", **by_name),
        "deleted": deleted,
        "extended": released(folder, softmax=extended, best="def best(xs):\n    return softmax(xs, axis=0).max()"),
        "nothing": released(folder),
    }
    for student, notebook in submissions.items():
        hand_in(folder, student, notebook)
    own, lesson = {"best_tests": 2, "halves_tests": 2}, {"softmax": 3, "more_softmax": 1}
    assert earned(grader("grade", 1, "--json")) == {
        "mine": own | lesson,
        **dict.fromkeys(["blank", "blank_mine", "wrong", "borrowed", "deleted"], own),
        "extended": lesson | {"best_tests": 2},
        "nothing": {},
    }


def test_an_own_exercise_may_call_one_that_uses_an_earlier_lesson(folder, grader):
    lesson, body = "07_the_boundary", "return check_call(call, flight_schemas()) is None"
    init_class(folder.root, [lesson])
    test = "assert not is_fine({'name': 'get_flight', 'arguments': {}, 'id': '1', 'error': None})"
    add_to_lesson(folder, answer_cell("fine", solution("is_fine(call)", body)), tests_cell("t", test, 2), lesson=lesson)
    grader("release", 7)
    hand_in(folder, "ada", released(folder, lesson, fine=f"def is_fine(call):\n    {body}"), lesson=lesson)
    assert earned(grader("grade", 7, "--json")) == {"ada": {"t": 2}}


def test_an_own_notebook_has_mine_except_for_what_it_asks_for_again(folder, grader):
    own_notebook(
        folder,
        code_cell("import numpy as np\nfrom grader import mine"),
        answer_cell("first", solution("first(logits)", "return mine.softmax(logits)[0]")),
        tests_cell("first_tests", "assert first(np.zeros(2)) == 0.5", 1),
        answer_cell("top_p", solution("top_p(probs, p)", "return probs")),
        tests_cell("top_p_tests", "assert top_p(np.ones(1), 1)[0] == 1", 1),
    )
    grader("release", "ps1")
    work = released(folder, "ps1", first="first = lambda xs: mine.softmax(xs)[0]", top_p="top_p = mine.top_p")
    hand_in(folder, "ada", work, lesson="ps1")
    assert earned(grader("grade", "ps1", "--json")) == {"ada": {"first_tests": 1}}


def test_cells_with_the_panels_ids_are_named_for_what_they_ask(folder, grader):
    ids = [f"cell-{digit * 16}" for digit in "abcdef"]
    add_to_lesson(
        folder,
        answer_cell(ids[0], f"def helper(): pass\n{MEAN}"),
        tests_cell(ids[1], TEST, 1),
        answer_cell(ids[2], "### BEGIN SOLUTION\nresult = 4\n### END SOLUTION"),
        tests_cell(ids[3], "assert result > 0", 1),
        tests_cell(ids[4], "assert result == 4", 1),
        graded(prose_cell("Because."), ids[5], solution=True, grade=True, points=1),
    )
    grader("release", 1)
    labels = Handout(folder.release(LESSON), LESSON).labels
    names = ["mean", "mean", "Exercise 6", "Exercise 6, test 1", "Exercise 6, test 2", "Question 2"]
    assert [labels[name] for name in ids] == names
    hand_in(folder, "ada", released(folder, **{ids[0]: RIGHT}))
    grader("grade", 1)
    assert "mean: passed" in folder.autograded("ada", LESSON).read_text(encoding="utf-8")


def test_a_test_that_the_instructors_answer_fails_is_not_released_and_gives_nobody_a_zero(folder, grader, exported):
    before = folder.release(LESSON).read_bytes()
    add_to_lesson(folder, answer_cell("mean", MEAN), tests_cell("mean_tests", "import not_installed_here", 1))
    output = grader("release", 1, status=1)
    assert "mean_tests: It raised ModuleNotFoundError" in output and folder.release(LESSON).read_bytes() == before

    assert NbGraderAPI(folder.coursedir, config=folder.config).generate_assignment(LESSON)["success"]
    hand_in(folder, "ada", released(folder, mean=RIGHT))
    assert "not_installed_here" in grader("grade", 1)
    assert exported()[0] == {"ada": "needs_review"}


def test_a_test_that_is_tagged_as_live_waits_for_a_mark_by_hand(folder, grader):
    test = tests_cell("mean_tests", "load_model()", 1)
    test["metadata"]["tags"] = ["skip-execution"]
    add_to_lesson(folder, answer_cell("mean", MEAN), test)
    grader("release", 1)
    hand_in(folder, "ada", released(folder, mean=RIGHT))
    assert "wait for your marks in the formgrader: mean_tests" in grader("grade", 1)


def test_a_check_outside_its_lesson_is_not_taken_for_a_test_that_all_pass(folder, grader):
    cells = [answer_cell("softmax", solution("softmax(logits)", "pass")), tests_cell("t", 'check("softmax")', 3)]
    own_notebook(folder, code_cell("from grader import check"), *cells)
    assert "only in its own lesson" in grader("release", "ps1", status=1)


def test_points_that_are_no_number_are_not_released(folder, grader):
    add_to_lesson(folder, answer_cell("mean", MEAN), tests_cell("mean_tests", TEST, float("nan")))
    assert "mean_tests is worth nan points" in grader("release", 1, status=1)


def test_answers_kept_in_source_are_not_released(folder, grader):
    write_files(folder.source(LESSON).parent, {"my_answers/softmax.py": "# Mine.", "data.txt": "4 6"})
    grader("release", 1)
    assert sorted(path.name for path in folder.release(LESSON).parent.iterdir()) == [f"{LESSON}.ipynb", "data.txt"]


def test_a_second_notebook_with_points_is_not_released_beside_a_lesson(folder, grader):
    write_files(folder.source(LESSON).parent, {"extra.ipynb": solved()})
    assert "Give each a folder of its own" in grader("release", 1, status=1)


def test_lines_added_to_a_check_count_once_released(folder, grader):
    source = json.loads(folder.source(LESSON).read_text(encoding="utf-8"))
    check = cell(source, "check_softmax")
    check["source"] = "".join(check["source"]) + "\nassert softmax.__doc__, 'It needs a docstring.'"
    bare = "def softmax(logits, temperature=1.0):\n"
    bare += "    w = np.exp((logits - logits.max()) / temperature)\n    return w / w.sum()"
    hand_in(folder, "ada", released(folder, softmax=bare))
    grader("grade", 1)
    folder.source(LESSON).write_bytes(as_bytes(source))
    for command in ("grade", "export"):
        assert "tests of softmax in" in grader(command, 1, status=1)
    grader("release", 1)
    assert "tests of 01_next_token have changed" in grader("export", status=1)
    assert "ada: softmax was 3, is 0" in grader("grade", 1)
    assert "It needs a docstring." in page_of(folder, "ada")


@pytest.mark.parametrize(("name", "words"), [("ps1", "Give each a folder of its own"), ("ps2", "Or one of yours: ps1")])
def test_what_cannot_be_released_says_why(folder, grader, name, words):
    own_notebook(folder, prose_cell("One."), **{"second.ipynb": solved()})
    assert words in grader("release", name, status=1)
