"""Grading one lesson in a class folder, a student at a time: find the work, then keep its result.

The stored result is written after the gradebook, and all else is made from those two on every run. So a run may be
killed anywhere, and the next one mends what it left.
"""

import hashlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path

from nbgrader.api import Gradebook

from grader.classroom.files import write_atomically
from grader.classroom.folder import ClassFolder
from grader.classroom.grading.autograded import autograded_notebook
from grader.classroom.grading.changes import changed_marks
from grader.classroom.grading.gradebook import Recorder, Standing
from grader.classroom.grading.own_words import with_own_words
from grader.classroom.grading.pending import Marking, Verdicts
from grader.classroom.grading.receipts import copy_receipts, files_digest, handed_in_at
from grader.classroom.grading.result import Result, load_result, save_result
from grader.classroom.grading.upkeep import require_whole_gradebook
from grader.classroom.grading.workers import Task
from grader.classroom.handout import Handout
from grader.classroom.own.finding import find_assigned_work, scripts_beside
from grader.classroom.own.running import merged
from grader.classroom.own.suite import Suite
from grader.classroom.own.trusted import require_released
from grader.classroom.setup import release_if_needed, write_config, write_marking_notebook
from grader.classroom.submissions.contents import NeedsReview
from grader.classroom.submissions.finding import readable_work
from grader.classroom.submissions.reading import Work
from grader.engine.catalog import fingerprint

_MOST_SHOWN = 5  # Files of a submission that needs review.


@dataclass(frozen=True)
class Submission:
    result: Result
    handed_in: datetime | None = None
    marking: Marking | None = None  # What the result still lacks.


@dataclass(frozen=True)
class Kept:
    standing: Standing
    changed: dict[str, tuple[float, float]]  # By test cell, the points before and now for the same code.


class Session:
    def __init__(self, folder: ClassFolder, lesson: str, gradebook: Gradebook, isolate: bool) -> None:
        self._folder, self._lesson, self._isolate = folder, lesson, isolate
        self._seed = folder.seed()
        self.handout = Handout(folder.release(lesson), lesson)
        self._beside = scripts_beside(folder.source(lesson))
        self._recorder = Recorder(folder, gradebook, lesson)
        require_released(folder, gradebook, lesson)
        self._suite = Suite(folder, gradebook, self.handout, isolate)
        self.notes = self._suite.notes

    def read(self, student: str, force: bool) -> Submission:
        path, handed_in = self._folder.submitted(student, self._lesson), None
        result = Result(student, self._lesson, self.handout.automatic_points, worth=self.handout.worth)
        result = replace(result, files_digest=files_digest(path), tests_digest=self._suite.digest)
        try:
            handed_in = handed_in_at(path)
            found = find_assigned_work(path, self.handout, self._beside)
        except NeedsReview as cause:
            return Submission(with_own_words(replace(result, reason=str(cause)), _works(path), self.handout), handed_in)
        checks = fingerprint(self._lesson) if self.handout.is_lesson else ""
        # Prose is left out, so that a new written answer runs no code. Its place counts only to the instructor's tests.
        cells = tuple(cell for cell in found.work.cells if cell.kind == "code")
        code = _digest(replace(found, work=replace(found.work, cells=cells, file="")))
        own_tests = self._suite.task(found.work)
        key = _digest([code, checks, self._seed, self.handout.worth, own_tests and own_tests.inputs])
        result = replace(result, file=found.work.file, key=key, code_digest=_digest([cell.source for cell in cells]))
        result = with_own_words(result, [found.work], self.handout)
        stored = load_result(self._folder.result_file(student, self._lesson))
        if stored and stored.key == key and not force:
            return Submission(replace(result, verdicts=stored.verdicts), handed_in)
        task = Task(found, self._seed, checks, str(self._folder.root), self._isolate) if checks else None
        return Submission(result, handed_in, Marking(task, own_tests))

    def complete(self, submission: Submission, verdicts: Callable[[], Verdicts]) -> Submission:
        try:
            course, own = verdicts()
            result = replace(submission.result, verdicts=merged(self.handout.weigh(course), own))
        except NeedsReview as cause:
            # With no key it is marked again at every run, since the fault may be this machine's.
            result = replace(submission.result, reason=str(cause), key="")
        return Submission(result, submission.handed_in)

    def keep(self, submission: Submission) -> Kept:
        result, student = submission.result, str(submission.result.student)
        result_file = self._folder.result_file(student, self._lesson)
        notebook = self._folder.autograded(student, self._lesson)
        previous = load_result(result_file)
        standing = self._recorder.record(result, previous, self.handout, submission.handed_in)
        save_result(result_file, result)
        write_atomically(notebook, autograded_notebook(self.handout, result))
        copy_receipts(self._folder.submitted(student, self._lesson), notebook.parent)
        return Kept(standing, changed_marks(previous, result, self.handout) if previous else {})


@contextmanager
def open_session(folder: ClassFolder, lesson: str, isolate: bool, rebuild: bool = False) -> Iterator[Session]:
    with folder.lock():
        if not rebuild:
            with folder.gradebook() as gradebook:
                require_whole_gradebook(folder, gradebook, lesson)
        release_if_needed(folder, lesson)
        write_config(folder)
        write_marking_notebook(folder)
        with folder.gradebook() as gradebook:
            yield Session(folder, lesson, gradebook, isolate)


def _works(path: Path) -> list[Work]:
    with suppress(NeedsReview):
        return readable_work(path)[0][:_MOST_SHOWN]
    return []


def _digest(value: object) -> str:
    return hashlib.sha256(ascii(value).encode("ascii")).hexdigest()
