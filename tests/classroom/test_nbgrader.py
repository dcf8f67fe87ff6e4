"""nbgrader's own commands and its formgrader in a class folder, by full path and with no environment activated."""

import csv
import io
import json
import secrets
import shutil
import time
from urllib.parse import urljoin
from urllib.request import ProxyHandler, Request, build_opener

import pytest

from grader.classroom.folder import ClassFolder
from grader.classroom.setup import init_class
from grader.engine.catalog import exercise_names, exercises_of, lesson_names
from tests.classroom.handing_in import (
    FULL,
    LESSON,
    ONE_WRONG,
    as_bytes,
    automatic_marks,
    blank,
    cell,
    hand_in,
    page_of,
    run,
    softmax_that,
    solved,
    start,
)


def released(folder, lesson, answers):
    """The class's notebook with another's answers typed in."""
    notebook = json.loads(folder.release(lesson).read_text(encoding="utf-8"))
    for name in exercise_names(lesson):
        cell(notebook, name)["source"] = cell(answers, name)["source"]
    return notebook


@pytest.fixture(scope="module")
def term(tmp_path_factory, sandbox):
    """Every lesson through each command at once, since a command takes seconds to start."""
    folder = init_class(tmp_path_factory.mktemp("term"))
    run("nbgrader", "generate_assignment", "*", cwd=folder.root)
    for lesson in lesson_names():
        complete = released(folder, lesson, solved(lesson))
        cell(complete, f"question_{lesson[:2]}")["source"] = "An answer."
        hand_in(folder, "solved", complete, lesson=lesson)
        hand_in(folder, "blank", folder.release(lesson).read_bytes(), lesson=lesson)
    run("nbgrader", "autograde", "*", cwd=folder.root)
    run("nbgrader", "generate_feedback", "*", cwd=folder.root)
    return folder


@pytest.mark.parametrize("lesson", lesson_names())
def test_solved_gets_full_marks_and_blank_gets_0(term, lesson):
    full = sum(exercise.points for exercise in exercises_of(lesson))
    assert automatic_marks(term, lesson) == {"solved": full, "blank": 0}
    for student, points in {"solved": full, "blank": 0}.items():
        page = term.feedback(student, lesson).read_text(encoding="utf-8")
        assert f"<b>{points} of {full + 2}</b>" in page and term.seed() not in page
    handout = term.release(lesson).read_text(encoding="utf-8")
    assert "hidden=True" not in handout and "SOLUTION" not in handout
    assert handout.count("YOUR CODE HERE") >= len(exercise_names(lesson))


def test_validate_passes_every_solved_lesson_and_fails_a_blank(term, tmp_path):
    handed_in = [term.submitted("solved", lesson) / f"{lesson}.ipynb" for lesson in lesson_names()]
    notebooks = [shutil.copy(path, tmp_path) for path in handed_in]  # As their student has them.
    output, _ = run("nbgrader", "validate", *notebooks, term.release(LESSON), cwd=term.root)
    assert output.count("Success!") == len(notebooks), output
    assert f"VALIDATION FAILED ON {len(exercise_names(LESSON)) + 1} CELL(S)" in output  # With the written answer.


def test_unconfigured_nbgrader_gives_our_marks_to_honest_work(folder):
    for student, answers in {"solved": solved(), "wrong": softmax_that("return logits"), "blank": blank()}.items():
        hand_in(folder, student, released(folder, LESSON, answers))
    stock = ClassFolder(shutil.copytree(folder.root, folder.root.with_name("stock")))
    (stock.root / "nbgrader_config.py").unlink()
    run("nbgrader", "autograde", LESSON, cwd=stock.root)
    run("grader", "grade", LESSON, cwd=folder.root)
    assert automatic_marks(stock) == automatic_marks(folder) == {"solved": FULL, "wrong": ONE_WRONG, "blank": 0}


@pytest.fixture
def formgrader(folder, tmp_path):
    """Calls the API of the formgrader in a real Jupyter server."""
    token, runtime = secrets.token_hex(), tmp_path / "runtime"
    options = ["--no-browser", "--allow-root", "--ip=127.0.0.1", "--port=0", "--log-level=ERROR"]
    server = start("jupyter-lab", *options, cwd=folder.root, JUPYTER_TOKEN=token, JUPYTER_RUNTIME_DIR=str(runtime))

    def call(path, method="GET", /, **body):
        request = Request(urljoin(f"{url}formgrader/", path), json.dumps(body).encode() if method != "GET" else None)
        request.method = method
        request.add_header("Authorization", f"token {token}")
        with build_opener(ProxyHandler({})).open(request, timeout=300) as response:
            return json.load(response) if path.startswith("api") else response.read().decode()

    try:
        while not list(runtime.glob("jpserver-*-open.html")):
            assert server.poll() is None, server.communicate()
            time.sleep(0.1)
        url = json.loads(next(runtime.glob("jpserver-*.json")).read_bytes())["url"]
        yield call
    finally:
        server.kill()
        server.communicate()


def test_the_formgraders_button_gives_our_marks_and_its_marks_reach_the_export(folder, formgrader):
    hand_in(folder, "ada", b"\xef\xbb\xbf" + as_bytes(solved(question_01="It only emits tokens.")), "mine (1).ipynb")
    hand_in(folder, "eve", softmax_that(f"return open({str(folder.seed_file)!r}).read()"))
    hand_in(folder, "cut", as_bytes(solved())[:5000])
    for student in ("ada", "eve", "cut"):
        outcome = formgrader(f"api/submission/{LESSON}/{student}/autograde", "POST")
        assert outcome["success"], outcome
    assert automatic_marks(folder) == {"ada": FULL, "eve": ONE_WRONG, "cut": None}
    validated = json.loads(formgrader("../assignments/validate", "POST", path=f"submitted/eve/{LESSON}/{LESSON}.ipynb"))
    assert not validated["success"] and "is a student's work" in validated["value"]
    assert "FileNotFoundError" in folder.autograded("eve", LESSON).read_text(encoding="utf-8")

    [ada] = [each for each in formgrader(f"api/submitted_notebooks/{LESSON}/{LESSON}") if each["student"] == "ada"]
    assert ada["needs_manual_grade"] and "It only emits tokens." in formgrader(f"submissions/{ada['id']}/")
    [written] = [each for each in formgrader(f"api/grades?submission_id={ada['id']}") if each["name"] == "question_01"]
    formgrader(f"api/grade/{written['id']}", "PUT", manual_score=1.5)
    assert formgrader(f"api/assignment/{LESSON}/generate_feedback", "POST")["success"]
    assert f"{FULL + 1.5} of" in page_of(folder, "ada") and "which is not a zero" in page_of(folder, "cut")
    output, _ = run("grader", "export", LESSON, cwd=folder.root)
    scores = {row["student"]: row["score"] for row in csv.DictReader(io.StringIO(output))}
    assert scores == {"ada": str(FULL + 1.5), "eve": str(ONE_WRONG), "cut": ""}
