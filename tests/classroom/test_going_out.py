"""No mark goes out wrong in silence, whatever happens to the class folder between grading and export."""

import csv
import errno
import shutil
import subprocess
from pathlib import Path

import pytest

from grader.classroom.folder import ClassFolder
from grader.classroom.grading import pending, session
from grader.classroom.setup import init_class
from grader.classroom.submissions.contents import NeedsReview
from grader.engine.catalog import exercise_names
from grader.engine.verdict import Verdict
from tests.classroom.handing_in import (
    FULL,
    LESSON,
    SCRIPTS,
    blank,
    cell,
    hand_in,
    mark_by_hand,
    page_of,
    released,
    run,
    set_points,
    softmax_that,
    solved,
    store_as_passed,
)
from tests.lms.exports import EXPORTS


@pytest.fixture
def marked(folder):
    """Ada and Bo have every point."""
    store_as_passed(folder, {name: solved(question_01="Because.") for name in ("ada", "bo")})
    for name in ("ada", "bo"):
        mark_by_hand(folder, name, "question_01", 2)
    return folder


def test_a_mark_and_its_comment_belong_to_the_answer_that_they_were_given_for(marked, grader, exported):
    mark_by_hand(marked, "ada", "question_01", 1.5, "Say who.")
    hand_in(marked, "ada", solved(question_01="I have changed my mind."))
    hand_in(marked, "bo", solved(question_01="Because.\n") | {"metadata": {}})
    assert exported()[0] == {"ada": "not_graded", "bo": "not_graded"}
    assert "the answer or its points changed: 1.\n  ada: Written question" in grader("grade", 1)
    assert exported()[0] == {"ada": "needs_marking", "bo": f"{FULL + 2}"} and "Say who." not in page_of(marked, "ada")
    mark_by_hand(marked, "ada", "question_01", 1)
    assert exported()[0]["ada"] == f"{FULL + 1}"
    hand_in(marked, "ada", solved(question_01="Because."))
    assert "set aside" not in grader("grade", 1)
    assert exported()[0]["ada"] == f"{FULL + 1.5}" and "Say who." in page_of(marked, "ada")


def test_zeros_for_a_pdf_do_not_stick_to_the_notebook_that_follows(folder, grader, exported):
    hand_in(folder, "ada", b"%PDF-1.7", "work.pdf")
    grader("grade", 1)
    for name in ("question_01", *(f"check_{name}" for name in exercise_names(LESSON))):
        mark_by_hand(folder, "ada", name, 0)
    hand_in(folder, "ada", "2030-02-01 09:00:00 UTC", "timestamp.txt")
    grader("grade", 1)
    assert exported()[0] == {"ada": "0"}
    store_as_passed(folder, {"ada": solved(question_01="Because.")})
    assert exported()[0] == {"ada": "needs_marking"}
    mark_by_hand(folder, "ada", "question_01", 2)
    assert exported()[0] == {"ada": f"{FULL + 2}"}


@pytest.mark.parametrize(("name", "points"), [("question_01", 1), ("question_01", 4), ("check_top_p", 5)])
def test_a_mark_out_of_other_points_is_asked_for_again(marked, grader, exported, name, points):
    mark_by_hand(marked, "ada", name, 1)
    set_points(marked, name, points)
    grader("release", 1)
    assert "points of 01_next_token have changed" in grader("export", status=1)
    store_as_passed(marked, {student: solved(question_01="Because.") for student in ("ada", "bo")})
    assert exported()[0]["ada"] in ("needs_marking", "needs_review")
    mark_by_hand(marked, "ada", name, points + 1)
    assert "above their maximum: ada" in grader("export", status=1)
    mark_by_hand(marked, "ada", name, 0)
    assert exported()[0]["ada"] == f"{FULL if name == 'question_01' else FULL - 1}"


def test_a_late_penalty_follows_a_mark_given_after_grading(folder, exported):
    with (folder.root / "nbgrader_config.py").open("a", encoding="utf-8") as config:
        config.write('c.LateSubmissionPlugin.penalty_method = "zero"\n')
    hand_in(folder, "ada", "2030-02-01 09:00:00 UTC", "timestamp.txt")
    store_as_passed(folder, {"ada": solved(question_01="Because.")})
    mark_by_hand(folder, "ada", "question_01", 2)
    for due, score in {"2030-01-31 17:00:00 UTC": "0", "2030-02-02 17:00:00 UTC": f"{FULL + 2}"}.items():
        with folder.gradebook() as book:
            book.update_or_create_assignment(LESSON, duedate=due)
        assert exported()[0] == {"ada": score}


def test_nbgraders_own_export_holds_back_the_same_marks(marked):
    store_as_passed(marked, {"ada": solved(question_01="I have changed my mind.")})
    _, notes = run("nbgrader", "export", cwd=marked.root)
    with (marked.root / "grades.csv").open(encoding="utf-8") as file:
        assert {row["student_id"]: row["score"] for row in csv.DictReader(file)} == {"ada": "", "bo": f"{FULL + 2}.0"}
    assert "marking.ipynb: ada." in notes


def test_a_student_taken_out_of_submitted_has_no_mark(marked, exported):
    shutil.rmtree(marked.submitted("bo", LESSON))
    scores, notes = exported()
    assert scores["bo"] == "not_submitted" and "no longer in submitted/, so no mark: bo." in notes


@pytest.mark.parametrize("lose", [Path.unlink, lambda path: path.write_bytes(b"")], ids=["removed", "emptied"])
def test_a_lost_gradebook_stops_everything_until_told(marked, grader, exported, lose):
    lose(marked.root / "gradebook.db")
    for command in ("grade", "export", "return", "grade"):
        assert "lost the marks of 01_next_token for ada, bo" in grader(command, 1, status=1)
    assert "Written answers to mark: 2" in grader("grade", 1, "--rebuild")
    assert exported()[0] == {"ada": "needs_marking", "bo": "needs_marking"}


def test_a_fault_of_ours_is_no_zero_and_is_not_kept(folder, grader, exported, monkeypatch):
    def starved(task):
        raise NeedsReview("The machine was too busy.")

    hand_in(folder, "ada", solved())
    with monkeypatch.context() as patch:
        patch.setattr(pending, "mark_task", starved)
        assert "ada: The machine was too busy." in grader("grade", 1)
    assert exported()[0] == {"ada": "needs_review"}
    assert "(1 marked now" in grader("grade", 1)
    assert exported()[0] == {"ada": f"{FULL}"}


@pytest.mark.parametrize("program", EXPORTS)
def test_a_script_export_has_its_points_and_its_written_answer_waits(folder, grader, exported, program):
    timed = "%%time\n" + cell(solved(), "top_p")["source"]
    for student, answer in {"ada": "The program picks.", "bo": "YOUR ANSWER HERE"}.items():
        script = EXPORTS[program](solved(top_p=timed, question_01=answer))
        hand_in(folder, student, f"Here is my work, I hope.\n{script}", "work.py")
    assert "Written answers to mark: 1." in grader("grade", 1)
    scores, notes = exported()
    assert scores == {"ada": "needs_marking", "bo": f"{FULL}"} and "is marked in marking.ipynb: ada." in notes


def test_work_that_was_read_in_part_has_full_marks_or_none(folder, grader, exported):
    for student, notebook in {"right": solved(), "wrong": softmax_that("return logits")}.items():
        hand_in(folder, student, notebook)
        hand_in(folder, student, b"7z", "newer.7z")
    hand_in(folder, "undated", solved())
    hand_in(folder, "undated", "04.09.2026 21:05", "timestamp.txt")
    output = grader("grade", 1)
    assert "may not be all the work: newer.7z" in output and "either way round" in output
    assert exported()[0] == {"right": f"{FULL}", "wrong": "needs_review", "undated": "needs_review"}


def test_a_mark_that_a_newer_check_changes_is_listed_and_a_resubmission_is_not(marked, grader, monkeypatch):
    mark_by_hand(marked, "ada", "check_top_p", 3)
    hand_in(marked, "bo", blank())
    monkeypatch.setattr(session, "fingerprint", lambda lesson: "newer")
    stricter = (Verdict("softmax", "failed", 0, 3, flag="Cell 1 does not run."), Verdict("top_p", "passed", 3, 3))
    monkeypatch.setattr(pending, "mark_task", lambda task: stricter)
    output = grader("grade", 1)
    assert "a newer check, test or seed: 1.\n  ada: softmax was 3, is 0\n" in output
    assert "ada: top_p" not in output and "worth a look: 2.\n  ada: Cell 1 does not run." in output
    assert "newer check" not in grader("grade", 1)


def test_brackets_in_the_path(grader, folder, tmp_path, monkeypatch):
    moved = ClassFolder(shutil.copytree(folder.root, tmp_path / "[2030] agents" / "class"))
    shutil.rmtree(moved.root / "release")
    monkeypatch.chdir(moved.root)
    grader("release", 1)
    hand_in(moved, "ada", released(moved))
    assert "1 graded" in grader("grade", 1)
    init_class(moved.root, [])
    assert "square bracket" in grader("report")


def test_a_release_that_fails_keeps_the_handout(folder, grader):
    given = folder.release(LESSON).read_bytes()
    folder.source(LESSON).write_text("{", encoding="utf-8")
    grader("release", 1, status=1)
    assert folder.release(LESSON).read_bytes() == given


def test_a_full_disk_names_the_file(marked, grader, monkeypatch):
    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(Path, "write_bytes", full)
    assert f"{LESSON}.html: No space left on device." in grader("grade", 1, status=1)


@pytest.mark.skipif(not shutil.which("bwrap"), reason="root may write anywhere, so this takes a read-only mount")
def test_a_read_only_class_is_exported(marked, tmp_path):
    mounts = ["bwrap", "--dev-bind", "/", "/", "--ro-bind", marked.root, marked.root, "--chdir", marked.root]
    subprocess.run([*mounts, SCRIPTS / "grader", "export", "-o", tmp_path / "grades.csv"], check=True)
    assert f"graded,{FULL + 2}," in (tmp_path / "grades.csv").read_text(encoding="utf-8")
