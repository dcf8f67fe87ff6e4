"""`grader grade`: every submission of a lesson, marked in parallel."""

import sys
from collections.abc import Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Executor, Future, wait
from dataclasses import dataclass, replace
from typing import Any

from tqdm import tqdm

from course.errors import CourseError
from grader.classroom.files import write_atomically
from grader.classroom.folder import ClassFolder
from grader.classroom.grading.gradebook import Standing
from grader.classroom.grading.pending import Verdicts
from grader.classroom.grading.receipts import copy_receipts
from grader.classroom.grading.result import Result
from grader.classroom.grading.session import Session, Submission, open_session
from grader.classroom.grading.workers import cluster_workers, local_workers
from grader.classroom.lms.records import load_record
from grader.classroom.pages.feedback import feedback_page
from grader.classroom.sandbox.client import require_sandbox

_IN_FLIGHT = 128  # Enough to keep a cluster busy, while memory stays the same for any size of class.


@dataclass(frozen=True)
class Graded:
    result: Result
    is_fresh: bool  # Its code was run this time.
    standing: Standing
    changed: dict[str, tuple[float, float]]  # By test cell, the points before and now for the same code.
    labels: dict[str, str]  # What each cell is called.

    @property
    def unmarked(self) -> set[str]:
        return {cell for cell, score in self.standing.scores.items() if score is None}

    @property
    def awaits_marks(self) -> bool:
        return bool(self.unmarked)

    def to_json(self) -> dict[str, Any]:
        changed = [{"id": t.removeprefix("check_"), "was": old, "is": new} for t, (old, new) in self.changed.items()]
        return self.result.to_json() | {"marked_now": self.is_fresh, "changed": changed}


def grade_class(
    folder: ClassFolder,
    lesson: str,
    *,
    isolate: bool = True,
    force: bool = False,
    rebuild: bool = False,
    jobs: int | None = None,
    scheduler: str | None = None,
) -> list[Graded]:
    if not folder.students(lesson):
        place = folder.submitted("STUDENT", lesson)
        raise CourseError(f"Nothing is in {place}. Fetch the work with `grader collect {lesson} DOWNLOAD.zip`.")
    if isolate and not scheduler:
        require_sandbox(hide=[folder.root])
    graded = []
    with (
        open_session(folder, lesson, isolate, rebuild) as session,
        cluster_workers(scheduler) if scheduler else local_workers(jobs) as workers,
    ):
        for note in session.notes:
            print(note, file=sys.stderr)
        students = folder.students(lesson)  # Again: a collect may have held the lock.
        marked = _marked(session, (session.read(student, force) for student in students), workers)
        for submission, is_fresh in tqdm(marked, lesson, len(students), file=sys.stderr, disable=None):
            result, kept = submission.result, session.keep(submission)
            page = folder.feedback(str(result.student), lesson)
            record = load_record(folder, str(result.student), lesson)
            write_atomically(page, feedback_page(session.handout, result, kept.standing, record))
            copy_receipts(folder.submitted(str(result.student), lesson), page.parent)
            marks = replace(result, cells=(), pictures={}, outputs={})
            graded.append(Graded(marks, is_fresh, kept.standing, kept.changed, session.handout.labels))
    return sorted(graded, key=lambda entry: str(entry.result.student))


def _marked(
    session: Session, submissions: Iterable[Submission], workers: Executor
) -> Iterator[tuple[Submission, bool]]:
    """Each submission with its whole result, as soon as it has one."""
    running: dict[Future[Verdicts], Submission] = {}

    def drain(down_to: int) -> Iterator[tuple[Submission, bool]]:
        while len(running) > down_to:
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                yield session.complete(running.pop(future), future.result), True

    for submission in submissions:
        if submission.marking:
            running[workers.submit(submission.marking)] = submission
            yield from drain(_IN_FLIGHT)
        else:
            yield submission, False
    yield from drain(0)
