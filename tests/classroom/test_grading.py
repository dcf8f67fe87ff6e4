"""`grader grade` over a term: reruns, kills, resubmissions, marks given by hand and late work."""

import shutil
import signal
import sqlite3
import time
from contextlib import closing, nullcontext

import psutil
import pytest

from course.errors import CourseError
from grader.classroom.folder import ClassFolder
from grader.classroom.grading import batch, gradebook, session, workers
from grader.classroom.setup import release
from grader.engine import catalog
from grader.engine.child import Output
from tests.classroom.handing_in import (
    FILE,
    FULL,
    LESSON,
    ONE_WRONG,
    automatic_marks,
    blank,
    by_student,
    cell,
    code_cell,
    finish,
    hand_in,
    page_of,
    prose_cell,
    run,
    softmax_that,
    solved,
    start,
    stripped,
)

WRONG = "return logits"


@pytest.fixture
def grade(folder, warm_worker, monkeypatch):
    """Grades in this process, and returns the students whose code was run."""
    monkeypatch.setattr(batch, "local_workers", lambda count: nullcontext(warm_worker))
    return lambda **options: {
        entry.result.student
        for entry in batch.grade_class(ClassFolder(folder.root), LESSON, **options)
        if entry.is_fresh
    }


def fill_class(folder, size, seconds=0):
    """Returns the right marks."""
    for number in range(size):
        notebook = softmax_that(f"{WRONG}  # {number}") if number % 2 else solved()
        # A statement that the answer needs, so that it runs once a job.
        answer = cell(notebook, "generate")
        answer["source"] = f"import time\npause = time.sleep({seconds})\n" + answer["source"] + "\n    pause"
        hand_in(folder, f"s{number}", notebook)
    return {f"s{number}": ONE_WRONG if number % 2 else FULL for number in range(size)}


def wait_for_a_result(folder, process):
    while not list(folder.result_file("any", LESSON).parent.glob("*.json")):
        assert process.poll() is None, process.communicate()
        time.sleep(0.02)


def assert_finished(folder, output, right):
    assert {student: result["points"] for student, result in by_student(output).items()} == right
    assert automatic_marks(folder) == right
    assert all(folder.feedback(s, LESSON).is_file() and folder.autograded(s, LESSON).is_file() for s in right)
    with closing(sqlite3.connect(folder.root / "gradebook.db")) as database:
        assert database.execute("pragma integrity_check").fetchall() == [("ok",)]


def test_a_rerun_finishes_after_kill_9(folder):
    right = fill_class(folder, 6, seconds=0.3)
    process = start("grader", "grade", LESSON, "--jobs", 1, cwd=folder.root)
    wait_for_a_result(folder, process)
    helpers = psutil.Process(process.pid).children(recursive=True)
    process.kill()
    finish(process, -signal.SIGKILL)
    done = {result.student for result in folder.results(LESSON)}
    assert 0 < len(done) < len(right)
    output, _ = run("grader", "grade", LESSON, "--json", cwd=folder.root)
    assert_finished(folder, output, right)
    assert {student for student, result in by_student(output).items() if not result["marked_now"]} == done
    assert helpers and not [p for p in helpers if p.is_running() and p.status() != psutil.STATUS_ZOMBIE]


@pytest.mark.parametrize(
    ("module", "step"),
    [(gradebook, "Standing"), (session, "save_result"), (session, "autograded_notebook"), (batch, "feedback_page")],
)
def test_a_rerun_finishes_a_resubmission_that_stopped_between_any_two_writes(folder, grade, monkeypatch, module, step):
    hand_in(folder, "ada", blank())
    grade()
    hand_in(folder, "ada", softmax_that(WRONG))
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(module, step, lambda *_: 1 / 0)
        grade()
    grade()
    assert automatic_marks(folder) == {"ada": ONE_WRONG}
    assert WRONG in page_of(folder, "ada") and WRONG in folder.autograded("ada", LESSON).read_text(encoding="utf-8")


def test_two_runs_at_once_mark_each_student_once(folder):
    right = fill_class(folder, 4, seconds=0.2)
    runs = [start("grader", "grade", LESSON, "--json", "--jobs", 1, cwd=folder.root) for _ in range(2)]
    outputs = [finish(process)[0] for process in runs]
    for output in outputs:
        assert_finished(folder, output, right)
    assert sum(result["marked_now"] for output in outputs for result in by_student(output).values()) == len(right)


def test_a_cluster_that_loses_a_worker_finishes(folder):
    distributed = pytest.importorskip("distributed")
    right = fill_class(folder, 8, seconds=0.3)
    loopback = {"host": "127.0.0.1", "protocol": "tcp", "dashboard_address": None, "silence_logs": 50}
    with distributed.LocalCluster(n_workers=0, **loopback) as cluster, distributed.Client(cluster) as observer:
        options = ["--nthreads", 1, "--no-nanny", "--no-dashboard", "--host", "127.0.0.1"]
        pair = [start("dask", "worker", cluster.scheduler_address, *options, "--name", n, cwd="/") for n in "ab"]
        try:
            observer.wait_for_workers(2, timeout=300)
            process = start("grader", "grade", 1, "--json", "--scheduler", cluster.scheduler_address, cwd=folder.root)
            wait_for_a_result(folder, process)
            assert next(worker for worker in cluster.scheduler.workers.values() if worker.name == "a").processing
            pair[0].kill()
            assert_finished(folder, finish(process)[0], right)
            assert [worker.name for worker in cluster.scheduler.workers.values()] == ["b"]
        finally:
            for worker in pair:
                worker.kill()
                worker.communicate()


def test_work_is_marked_again_exactly_when_it_the_checks_or_the_seed_changed(folder, grade, monkeypatch):
    hand_in(folder, "ada", softmax_that(WRONG))
    hand_in(folder, "bob", blank())
    assert grade() == {"ada", "bob"}
    resaved = blank()
    cell(resaved, "softmax")["execution_count"] = 7
    hand_in(folder, "bob", resaved)
    assert grade() == set()
    hand_in(folder, "ada", solved())
    assert grade() == {"ada"}
    assert automatic_marks(folder) == {"ada": FULL, "bob": 0}
    folder.seed_file.write_text("another", encoding="utf-8")
    assert grade() == {"ada", "bob"}
    monkeypatch.setattr(session, "fingerprint", lambda lesson: "new checks")
    with pytest.raises(CourseError, match="other checks than yours"):
        grade()
    monkeypatch.setattr(catalog, "fingerprint", lambda lesson: "new checks")
    assert grade() == {"ada", "bob"}
    assert grade(force=True) == {"ada", "bob"}


def test_lost_files_are_made_again_without_marking(folder, grade):
    hand_in(folder, "ada", solved())
    grade()
    for name in ("feedback", "autograded", "release"):
        shutil.rmtree(folder.root / name)
    (folder.root / "gradebook.db").unlink()
    assert grade(rebuild=True) == set()
    assert automatic_marks(folder) == {"ada": FULL} and f"{FULL} of {FULL + 2}" in page_of(folder, "ada")


def test_marks_and_comments_given_by_hand_survive(folder, grade):
    def by_hand():
        with folder.gradebook() as book:
            grades = [book.find_grade(name, LESSON, LESSON, "ada") for name in ("question_01", "check_softmax")]
            return [(each.manual_score, each.needs_manual_grade) for each in grades]

    hand_in(folder, "ada", solved(question_01="First thoughts.", softmax="def softmax(*_): return 1"))
    grade()
    assert by_hand() == [(None, True), (None, False)] and "not marked yet" in page_of(folder, "ada")
    with folder.gradebook() as book:
        for name, score in {"question_01": 1.5, "check_softmax": 1}.items():
            given = book.find_grade(name, LESSON, LESSON, "ada")
            given.manual_score, given.needs_manual_grade = score, False
        book.find_comment("question_01", LESSON, LESSON, "ada").manual_comment = "Say <why>."
        book.db.commit()
    grade(force=True)
    assert by_hand() == [(1.5, False), (1, False)]
    hand_in(folder, "ada", solved(question_01="Second thoughts.", softmax="def softmax(*_): return 1"))
    grade()
    assert by_hand() == [(None, True), (1, False)] and "Second" in page_of(folder, "ada")
    hand_in(folder, "ada", solved(question_01="First thoughts.", softmax="def softmax(*_): return 1"))
    grade()
    assert all(text in page_of(folder, "ada") for text in ["Say &lt;why&gt;.", f"{ONE_WRONG + 2.5} of"])


def test_a_damaged_resubmission_keeps_no_old_mark_and_a_mended_one_clears_the_flag(folder, grade):
    for content, points in [(solved(), FULL), ("{", None), (blank(), 0)]:
        hand_in(folder, "ada", content)
        grade()
        assert automatic_marks(folder) == {"ada": points}
        with folder.gradebook() as book:
            assert book.find_submission_notebook(LESSON, LESSON, "ada").flagged == (points is None)


def test_a_blank_notebook_beside_a_solved_script_is_no_silent_zero(folder, grade):
    hand_in(folder, "ada", blank())
    hand_in(folder, "ada", catalog.reference_code("softmax"), "work.py")
    grade()
    [result] = folder.results(LESSON)
    assert FILE in result.reason and "work.py" in result.reason


def test_the_written_answer_is_found_wherever_it_was_put(folder, grade):
    def blank_with(extra, offset):
        notebook = blank()
        notebook["cells"].insert(notebook["cells"].index(cell(notebook, "question_01")) + offset, extra)
        return notebook

    answered = blank()
    cell(answered, "question_01")["source"] = "Because."
    hand_in(folder, "stripped", stripped(answered))
    hand_in(folder, "below", blank_with(prose_cell("Because."), 1))
    hand_in(folder, "above", blank_with(prose_cell("Because."), 0))
    hand_in(folder, "as_code", blank_with(code_cell("Because."), 1))
    hand_in(folder, "silent", stripped(blank()))
    grade()
    found = {result.student: result.written["question_01"] for result in folder.results(LESSON)}
    assert found == dict.fromkeys(["stripped", "below", "above", "as_code"], "Because.") | {"silent": ""}
    with folder.gradebook() as book:
        assert [book.find_grade("question_01", LESSON, LESSON, s).auto_score for s in ("below", "silent")] == [None, 0]


def test_late_penalties_are_nbgraders_own(folder, grade):
    def penalties():
        with folder.gradebook() as book:
            return [book.find_submission(LESSON, student).late_submission_penalty for student in ("early", "late")]

    with (folder.root / "nbgrader_config.py").open("a", encoding="utf-8") as config:
        config.write('c.LateSubmissionPlugin.penalty_method = "zero"\n')
    times = {"early": "2030-01-31 17:30:00 +0100", "late": "2030-01-31 17:30:00 UTC", "vague": "soon"}
    for student, handed_in in times.items():
        hand_in(folder, student, solved())
        hand_in(folder, student, handed_in, "timestamp.txt")
    with folder.gradebook() as book:
        book.update_or_create_assignment(LESSON, duedate="2030-01-31 17:00:00 UTC")
    grade()
    assert penalties() == [0, FULL] and "Late penalty" in page_of(folder, "late")
    assert automatic_marks(folder)["vague"] is None
    with folder.gradebook() as book:
        book.grant_extension(LESSON, "late", days=1)
    assert grade() == set() and penalties() == [0, 0]


def test_points_changed_in_the_source_count(folder, grade):
    source = folder.source(LESSON)
    source.write_text(source.read_text(encoding="utf-8").replace('"points": 3', '"points": 10', 1), encoding="utf-8")
    release(folder, LESSON)
    hand_in(folder, "ada", solved())
    grade()
    [result] = folder.results(LESSON)
    assert result.points == result.max_points == automatic_marks(folder)["ada"] == FULL + 7


def test_without_a_sandbox_it_runs_only_when_told(folder, grade, monkeypatch):
    monkeypatch.setattr("course.bubblewrap.program", lambda: None)
    hand_in(folder, "ada", softmax_that(WRONG))
    with pytest.raises(CourseError, match=r"bubblewrap is not installed.*--no-sandbox"):
        grade()
    assert automatic_marks(folder) == {}
    grade(isolate=False)
    assert automatic_marks(folder) == {"ada": ONE_WRONG}


def test_a_sandbox_that_fails_right_answers_is_refused():
    with pytest.raises(CourseError, match="right answer to softmax fails"):
        workers.require_references_pass(LESSON, lambda job: Output(b"", "exit"))
