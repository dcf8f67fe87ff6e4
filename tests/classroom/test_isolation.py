"""Every road to a student's code in a class is isolated or refuses, and the class folder is its owner's alone."""

import shutil
import stat
import sys

import pytest
from nbgrader.apps import NbGraderAPI
from nbgrader.validator import Validator

from grader.classroom.folder import CONFIG_FILE, ClassFolder
from grader.classroom.setup import init_class
from tests.classroom.handing_in import (
    FILE,
    FULL,
    LESSON,
    automatic_marks,
    code_cell,
    hand_in,
    released,
    run,
    softmax_that,
    solved,
    write_files,
)
from tests.classroom.test_own_exercises import MEAN, RIGHT, TEST, answer_cell, own_notebook, tests_cell


@pytest.fixture
def trace(tmp_path):
    """A file that only code outside the sandbox can write."""
    return tmp_path / "ran"


def writing(trace):
    return f"open({str(trace)!r}, 'w').close()"


def formgrader(folder):
    """What its buttons call."""
    fresh = ClassFolder(folder.root)
    return NbGraderAPI(fresh.coursedir, config=fresh.config)


def without_a_sandbox(monkeypatch):
    monkeypatch.setattr("course.bubblewrap.program", lambda: None)


def test_the_button_isolates_an_own_notebook_that_was_never_graded(folder, trace):
    own_notebook(folder, answer_cell("mean", MEAN), tests_cell("mean_tests", TEST, 2))
    assert formgrader(folder).generate_assignment("ps1")["success"]
    prying = f"def mean(xs):\n    open({str(folder.source('ps1'))!r})\n    return sum(xs) / len(xs)"
    for student, answer in {"ada": RIGHT, "eve": prying}.items():
        work = released(folder, "ps1", mean=answer)
        work["cells"].append(code_cell(writing(trace)))
        hand_in(folder, student, work, "renamed.ipynb", lesson="ps1")
        assert formgrader(folder).autograde("ps1", student)["success"]
    assert [result.points for result in folder.results("ps1")] == [2, 0] and not trace.exists()


def test_the_button_refuses_an_assignment_that_the_sandbox_cannot_mark(folder, trace):
    own_notebook(folder, answer_cell("mean", MEAN), tests_cell("mean_tests", TEST, 2))
    shutil.copy(folder.source("ps1"), folder.source("ps1").with_name("second.ipynb"))
    assert formgrader(folder).generate_assignment("ps1")["success"]
    hand_in(folder, "eve", released(folder, "ps1", mean=writing(trace)), "problem.ipynb", lesson="ps1")
    outcome = formgrader(folder).autograde("ps1", "eve")
    assert not outcome["success"] and "one Python notebook" in outcome["log"] and not trace.exists()


def test_the_button_refuses_without_a_sandbox_and_leaves_earlier_marks(folder, grader, monkeypatch):
    hand_in(folder, "ada", solved(), "renamed.ipynb")
    grader("grade", 1)
    without_a_sandbox(monkeypatch)
    outcome = formgrader(folder).autograde(LESSON, "ada")
    assert not outcome["success"] and "cannot be isolated" in outcome["log"]
    assert automatic_marks(folder) == {"ada": FULL} and folder.autograded("ada", LESSON).is_file()


def test_check_refuses_work_in_a_class_folder_without_a_sandbox(folder, grader, monkeypatch, tmp_path, trace):
    without_a_sandbox(monkeypatch)
    work = softmax_that(writing(trace))
    submitted = hand_in(folder, "eve", work)
    write_files(folder.root, {f"download/{FILE}": work})
    (tmp_path / "link.ipynb").symlink_to(submitted / FILE)
    (folder.root / "link.ipynb").symlink_to(write_files(tmp_path, {FILE: work}) / FILE)
    for path in [submitted, submitted / FILE, f"download/{FILE}", tmp_path / "link.ipynb", "link.ipynb"]:
        assert "cannot be isolated" in grader("check", path, status=1)
    monkeypatch.chdir(tmp_path)
    assert "cannot be isolated" in grader("check", submitted / FILE, status=1)
    assert not trace.exists()
    assert "softmax: not attempted" in grader("check", folder.release(LESSON))
    assert "softmax: not yet" in grader("check", submitted, "--no-sandbox") and trace.exists()


def test_validate_refuses_a_students_work(folder, trace):
    path = hand_in(folder, "eve", released(folder, softmax=writing(trace))) / FILE
    assert "`grader check`" in run("nbgrader", "validate", path, cwd=folder.root, status=1)[1]
    with pytest.raises(SystemExit, match="a student's work"):  # As JupyterLab's button calls it.
        Validator(config=folder.config).validate(str(path))
    assert not trace.exists()


def test_a_config_that_a_student_handed_in_is_not_run(folder, trace):
    theirs = write_files(folder.submitted("eve", LESSON), {CONFIG_FILE: writing(trace), ".grader/seed": "theirs"})
    assert ClassFolder.find(theirs).root == folder.root and not trace.exists()


@pytest.mark.skipif(sys.platform == "win32", reason="it has no modes")
def test_a_class_folder_is_its_owners_alone(folder, grader, tmp_path):
    def mode(path):
        return stat.S_IMODE(path.stat().st_mode)

    assert mode(init_class(tmp_path / "new", []).root) == 0o700
    folder.root.chmod(0o755)  # As earlier releases made it.
    grader("report", status=1)
    assert mode(folder.root) == 0o700
    with (folder.root / CONFIG_FILE).open("a", encoding="utf-8") as config:
        config.write("c.CourseDirectory.groupshared = True\n")
    folder.root.chmod(0o775)
    grader("report", status=1)
    assert mode(folder.root) == 0o770
    tmp_path.chmod(0o1777)
    assert "shared by every account" in grader("init", tmp_path, status=1) and mode(tmp_path) == 0o1777
