"""A download goes in and a filled grade file comes out, through the real commands and the real sandbox."""

import shutil

import pytest

from grader.classroom.folder import ClassFolder
from grader.classroom.setup import init_class, release
from grader.cli import main
from tests.classroom.handing_in import FULL, ONE_WRONG
from tests.lms.samples import LESSON, SYSTEMS, make_zip, notebook

WRONG_TOP_P = "def top_p(probs, p):\n    return probs"


@pytest.fixture(scope="module")
def _released(tmp_path_factory):
    folder = init_class(tmp_path_factory.mktemp("released"), [LESSON])
    release(folder, LESSON)
    return folder.root


@pytest.fixture
def folder(_released, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(_released, tmp_path / "class"))
    return ClassFolder.find()


def run(*arguments):
    assert main([str(argument) for argument in arguments]) == 0


def collect(folder, files):
    run("collect", "1", make_zip(folder.root / "download.zip", files), "--timezone", "UTC")


def export(folder, sample):
    (folder.root / "lms.csv").write_bytes(sample.filled().encode())
    run("export", "--template", "lms.csv", "-o", "filled.csv")
    return (folder.root / "filled.csv").read_bytes().decode()


@pytest.mark.parametrize("system", SYSTEMS)
def test_download_to_grade_file(folder, system):
    sample = SYSTEMS[system]
    wrong = notebook(top_p=WRONG_TOP_P, question_01="")
    collect(folder, dict(zip(sample.files, (notebook(), wrong, notebook()[:900]), strict=True)))
    run("grade", "1", "--jobs", "1")
    with folder.gradebook() as gradebook:
        gradebook.find_grade("question_01", LESSON, LESSON, sample.students[0]).manual_score = 1.5
        gradebook.db.commit()
    assert export(folder, sample) == sample.filled(f"{FULL + 1.5}", f"{ONE_WRONG}", "")


def test_a_late_resubmission_has_no_mark_until_graded_and_then_its_penalty(folder):
    sample = SYSTEMS["blackboard"]
    with (folder.root / "nbgrader_config.py").open("a", encoding="utf-8") as config:
        config.write('c.LateSubmissionPlugin.penalty_method = "zero"\n')
    with folder.gradebook() as gradebook:
        gradebook.update_or_create_assignment(LESSON, duedate="2026-09-05 00:00:00 UTC")
    collect(folder, {sample.files[0]: notebook(top_p=WRONG_TOP_P, question_01="")})
    run("grade", "1", "--jobs", "1")
    assert export(folder, sample) == sample.filled(f"{ONE_WRONG}", "", "")
    collect(folder, {sample.files[0].replace("09-04", "09-06"): notebook(question_01="")})
    assert export(folder, sample) == sample.filled()
    run("grade", "1", "--jobs", "1")
    assert export(folder, sample) == sample.filled("0", "", "")
