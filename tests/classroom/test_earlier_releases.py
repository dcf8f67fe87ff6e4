"""Class folders that earlier releases wrote open with their marks and comments, and their term goes on."""

import zipfile
from contextlib import closing
from pathlib import Path

import pytest

from grader.classroom.folder import ClassFolder
from grader.classroom.lms.records import load_record
from grader.classroom.written.answers import WrittenAnswers
from tests.classroom.handing_in import LESSON, mark_by_hand, page_of, text_of, zipped


@pytest.fixture
def opened(grader, tmp_path, monkeypatch):
    def open_class(name):
        with zipfile.ZipFile(Path(__file__).with_name(name)) as archive:
            archive.extractall(tmp_path)
        monkeypatch.chdir(tmp_path)
        return ClassFolder(tmp_path)

    return open_class


@pytest.fixture
def collect(grader):
    def run(files):
        Path("download.zip").write_bytes(zipped(files))
        return grader("collect", 1, "download.zip")

    return run


def work_of(folder, student):
    return next(folder.submitted(student, LESSON).glob("*.ipynb")).read_bytes()


def written_marks(folder):
    with closing(WrittenAnswers(folder)) as answers:
        return [(entry["stored"]["mark"], entry["stored"]["comment"]) for entry in answers.of_lesson(LESSON)["answers"]]


def test_a_class_from_the_first_release(opened, collect, grader, exported):
    """Written by db94d38: 11 is right, 12 has a wrong softmax, and 13's file is cut off."""
    folder, marks = opened("first_release_class.zip"), {"11": "14", "12": "10.5", "13": "needs_review"}
    assert exported()[0] == marks
    grader("report")
    assert [mark for mark, _ in written_marks(folder)] == [2, 0.5]
    upload = load_record(folder, "12", LESSON).upload
    assert "1 unchanged" in collect({f"{upload.name}_12_{upload.order:.0f}_work.ipynb": work_of(folder, "12")})
    assert exported()[0] == marks
    output = grader("grade", 1)
    assert "2 graded (2 marked now" in output and "set aside" not in output and "newer check" not in output
    assert exported()[0] == marks and (folder.root / "marking.ipynb").is_file()
    assert "Nothing <strong>wrote</strong> to the table." in page_of(folder, "12")
    assert "Your instructor set this mark: 1 of 3." in text_of(page_of(folder, "12"))
    assert "with feedback for 2" in grader("return", 1)


def test_a_class_from_the_second_release(opened, collect, grader, exported):
    """Written by 0f71f33, from Canvas, with a penalty of everything.

    11 has extra credit, 12 an overruled softmax, and 13 was late. 14 changed their answer after it was marked.
    15 is the team Blue, collected without its groups and then with them.
    """
    folder = opened("second_release_class.zip")
    marks = {"11": "14.5", "12": "10.5", "13": "0", "14": "needs_marking"}
    assert exported()[0] == marks | {"15-2": "13", "16": "13"}
    assert written_marks(folder)[:2] == [(2, "Well put."), (0.5, "Say **who**.")]
    assert "with feedback for 4" in grader("return", 1)

    first_answer = work_of(folder, "12")
    files = {
        "nunezjose_12_107_work-1.ipynb": first_answer.replace(b"'s answer.", b"'s better answer."),
        "zaklucja_13_103_work.ipynb": work_of(folder, "13"),
        "blue_16_108_ours.ipynb": work_of(folder, "15"),
    }
    assert "0 new, 2 updated, 1 unchanged" in collect(files)
    assert folder.students(LESSON) == ["11", "12", "13", "14", "team-blue"]
    assert "its points changed: 2." in grader("grade", 1)
    mark_by_hand(folder, "14", "question_01", 1)
    marks |= {"13": "14", "14": "13", "15": "13", "16": "13"}
    assert exported()[0] == marks | {"12": "needs_marking"}
    assert "Nearly." in page_of(folder, "12") and "For both of you." in page_of(folder, "team-blue")
    assert "On the first answer." not in page_of(folder, "14")

    grader("collect", 1, "--undo")
    grader("grade", 1)
    assert exported()[0] == marks | {"13": "0"} and "Say <strong>who</strong>." in page_of(folder, "12")
