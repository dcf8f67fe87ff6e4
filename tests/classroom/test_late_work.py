"""A penalty comes from a time that is known, against a due date that was read right. Each one is listed."""

import time
from pathlib import Path

import pytest

from grader.classroom.grading import pending
from grader.engine.catalog import exercise_names
from grader.engine.verdict import Verdict
from tests.classroom.handing_in import FULL, LESSON, solved, zipped
from tests.classroom.term import POLICIES
from tests.lms.samples import SYSTEMS

WORK = solved()
LATE, ON_TIME = "ada_LATE_7_99_work.ipynb", "ada_7_99_work.ipynb"
AT_FOUR, AT_SIX = (f"L_{who}_attempt_2030-01-31-{hour}-00-00_work.ipynb" for who, hour in [("ada", 16), ("bo", 18)])

pytestmark = pytest.mark.skipif(not hasattr(time, "tzset"), reason="sets the time zone")


@pytest.fixture
def policy(folder, monkeypatch):
    """Sets the penalty and the due date, on a computer whose clock is in UTC."""

    def choose(name, due="2030-01-31 17:00:00 UTC"):
        with (folder.root / "nbgrader_config.py").open("a", encoding="utf-8") as config:
            config.write(POLICIES[name] + "\n")
        with folder.gradebook() as book:
            book.update_or_create_assignment(LESSON, duedate=due)

    passed = tuple(Verdict(name, "passed", 3, 3) for name in exercise_names(LESSON))
    monkeypatch.setattr(pending, "mark_task", lambda task: passed)
    with monkeypatch.context() as patch:
        patch.setenv("TZ", "UTC")
        time.tzset()
        yield choose
    time.tzset()


@pytest.fixture
def marks(grader, exported):
    """Collects these files, if any, and grades and exports."""

    def run(*names, options=()):
        if names:
            Path("download.zip").write_bytes(zipped(dict.fromkeys(names, WORK)))
            grader("collect", 1, "download.zip", *options)
        run.graded = grader("grade", 1, "--no-sandbox")
        scores, run.notes = exported()
        return scores

    return run


@pytest.mark.parametrize("downloads", [(LATE, ON_TIME), (ON_TIME, LATE)])
def test_an_extension_in_canvas_lifts_the_penalty(policy, marks, downloads):
    policy("zero")
    assert marks(downloads[0]) == {"7": "0" if downloads[0] == LATE else f"{FULL}"}
    assert marks(downloads[1]) == {"7": f"{FULL}"} and "penalt" not in marks.notes


def test_late_work_is_penalised_although_the_due_date_came_after_collecting(policy, marks):
    assert marks(LATE) == {"7": f"{FULL}"}
    policy("zero")
    assert marks() == {"7": "0"} and f"7 (ada): {FULL} becomes 0, handed in late" in marks.notes


def test_a_penalty_by_the_day_asks_for_the_time_that_canvas_does_not_give(policy, marks, grader):
    policy("daily")
    assert marks(LATE) == {"7": "needs_time"} and f'grader collect {LESSON} --time "7=' in marks.notes
    assert "Nothing was returned" in grader("return", 1, status=1)
    grader("collect", 1, "--time", "7=2030-02-02 12:30 America/New_York")
    assert marks(LATE) == {"7": f"{FULL - 6}"} and "2 d 30 min late" in marks.notes
    assert marks(ON_TIME) == {"7": f"{FULL}"}


def test_moving_the_due_date_leaves_canvass_word_in_doubt(policy, marks):
    policy("zero")
    marks(LATE)
    policy("zero", "2030-02-07 17:00:00 UTC")
    assert marks() == {"7": "needs_time"}


def test_moodle_without_its_worksheet_has_no_times(policy, marks):
    policy("zero", "2026-09-05 00:00:00 UTC")
    sample = SYSTEMS["moodle"]
    assert set(marks(*sample.files[:2]).values()) == {"needs_time"} and "--worksheet" in marks.notes
    Path("sheet.csv").write_text(sample.filled(), encoding="utf-8")
    scores = marks(*sample.files[:2], options=["--worksheet", "sheet.csv", "--timezone", "UTC"])
    assert scores == {"ada@example.edu": f"{FULL}", "jose@example.edu": "0"}


def test_times_are_read_in_the_zone_of_the_due_date(policy, marks, grader):
    policy("zero")
    assert marks(AT_FOUR, AT_SIX) == {"ada": "needs_time", "bo": "needs_time"} and "has no zone" in marks.notes
    assert "which is 2030-01-31 22:00 UTC" in grader("release", 1, "--due", "2030-01-31 17:00:00 -0500")
    assert marks() == {"ada": f"{FULL}", "bo": "0"}
    assert f"after 2030-01-31 22:00:00 UTC: 1.\n  bo: {FULL} becomes 0, 1 h late" in marks.notes
    assert f"Late penalties: 1.\n  bo: {FULL} off, 1 h late" in marks.graded


def test_a_due_date_that_nbgrader_misread_stops_the_marks(policy, marks, grader):
    marks(AT_FOUR, options=["--timezone", "America/New_York"])
    for typed in ("17:00:00 -0500", "23:59:00 -0600", "17:00:00 +0100", "12:00:00 +0530", "17:00:00 +0900"):
        policy("zero", f"2030-01-31 {typed}")
        assert "looks misread" in grader("export", 1, status=1)
    assert "--due" in grader("return", 1, status=1)
    grader("release", 1, "--due", "2030-01-31 16:45 America/New_York")
    assert marks() == {"ada": f"{FULL}"}
