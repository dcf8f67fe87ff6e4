"""`grader check`, `init` and `release`, and what each command says about a mistake."""

import json
import sys

import pytest

from grader.classroom import limits
from grader.classroom.folder import ClassFolder
from grader.classroom.grading import marking
from grader.classroom.setup import init_class
from grader.cli import main
from grader.engine.catalog import lesson_names
from tests.classroom.handing_in import FILE, FULL, LESSON, ONE_WRONG, blank, hand_in, solved, write_files


@pytest.mark.parametrize("has_sandbox", [True, False])
def test_check_marks_one_notebook(tmp_path, capsys, monkeypatch, has_sandbox):
    if not has_sandbox:
        monkeypatch.setattr("course.bubblewrap.program", lambda: None)
    notebook = solved(softmax="def softmax(*_): return 1", top_p="def top_p(*_): raise NotImplementedError")
    assert main(["check", str(write_files(tmp_path, {"mine.ipynb": notebook}) / "mine.ipynb"), "--json"]) == 0
    result = json.loads(capsys.readouterr().out)
    assert (result["lesson"], result["status"], result["points"]) == (LESSON, "graded", ONE_WRONG - 3)
    assert [(each["id"], each["status"], each["points"]) for each in result["exercises"][:3]] == [
        ("softmax", "failed", 0),
        ("top_p", "not_attempted", 0),
        ("sample", "passed", 3),
    ]


def test_check_prints_cards_or_the_cause(tmp_path, capsys):
    write_files(tmp_path, {FILE: blank(), "cut.ipynb": '{"cells": ['})
    assert main(["check", str(tmp_path / FILE)]) == 0
    output = capsys.readouterr().out
    assert "softmax: not attempted" in output and f"0 of {FULL}" in output
    assert main(["check", str(tmp_path / "cut.ipynb"), "--json"]) == 1
    result = json.loads(capsys.readouterr().out)
    assert (result["status"], result["points"]) == ("needs_review", None) and "cut off" in result["reason"]


@pytest.mark.skipif(sys.platform == "win32", reason="the limit needs signals")
@pytest.mark.parametrize(
    ("fault", "cause"), [(lambda: [None for _ in range(10**10) if False], "over the limit"), (lambda: 1 / 0, "broke")]
)
def test_work_that_stalls_or_breaks_the_engine_needs_review(tmp_path, monkeypatch, fault, cause):
    monkeypatch.setattr(limits, "READING_SECONDS", 0.05)
    monkeypatch.setattr(marking, "mark", lambda *_, **__: fault())
    assert cause in marking.mark_submission(write_files(tmp_path, {FILE: blank()})).reason


def test_init_again_adds_what_is_missing_and_changes_nothing(new_class):
    folder = new_class()
    folder.source(LESSON).write_text("edited", encoding="utf-8")
    before = {path: path.read_bytes() for path in folder.root.rglob("*") if path.is_file()}
    assert main(["init", str(folder.root)]) == 0
    assert all(path.read_bytes() == content for path, content in before.items())
    assert all(folder.source(lesson).is_file() for lesson in lesson_names())


def test_init_adds_to_an_existing_config_and_each_class_has_its_own_seed(tmp_path, new_class):
    folder = init_class(write_files(tmp_path, {"nbgrader_config.py": "# Ours.\n"}), [])
    assert (tmp_path / "nbgrader_config.py").read_bytes().startswith(b"# Ours.\n")
    assert ClassFolder(tmp_path).config.Autograde.exporter_class.endswith("CourseAutograde")
    assert folder.seed() != new_class().seed()


@pytest.mark.parametrize(
    ("damage", "arguments", "words"),
    [
        ({}, ["check", "absent.ipynb"], "There is no file"),
        ({}, ["init", "gradebook.db"], "gradebook.db"),
        ({}, ["release", "99"], "Choose one of: 01_next_token"),
        ({f"source/{LESSON}/{FILE}": "{"}, ["release", "1"], "does not appear to be JSON"),
        ({"nbgrader_config.py": "c."}, ["release", "1"], "nbgrader_config.py does not run"),
        ({"gradebook.db": "x" * 4096}, ["release", "1"], "not a database"),
        ({}, ["grade", "1", "--scheduler", "http://127.0.0.1"], "Dask"),
        ({".grader/seed": ""}, ["grade", "1", "--no-sandbox"], "seed"),
        ({f"release/{LESSON}/{FILE}": "{"}, ["grade", "1", "--no-sandbox"], "grader release"),
    ],
)
def test_a_mistake_gets_one_message(new_class, monkeypatch, capsys, damage, arguments, words):
    folder = new_class()
    hand_in(folder, "ada", blank())
    monkeypatch.chdir(write_files(folder.root, damage))
    assert main(arguments) == 1
    printed = capsys.readouterr()
    assert words in printed.err.splitlines()[-1] and not printed.out and "Traceback" not in printed.err


def test_grade_says_what_must_come_first(new_class, tmp_path, monkeypatch, capsys):
    for place, mend in [(tmp_path, "grader init"), (new_class().root / "source", "grader collect")]:
        monkeypatch.chdir(place)
        assert main(["grade", "1"]) == 1
        assert mend in capsys.readouterr().err
