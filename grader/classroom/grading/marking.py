"""From what one student handed in to a result. It needs no class folder and no nbgrader."""

import signal
import sys
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from course.errors import CourseError
from grader.classroom import limits
from grader.classroom.grading.result import Result
from grader.classroom.submissions.contents import NeedsReview
from grader.classroom.submissions.finding import Found, find_work
from grader.engine.catalog import exercises_of
from grader.engine.child import Runner, run_in_child
from grader.engine.marking import mark
from grader.engine.supplied import supplied_in
from grader.engine.verdict import CheckBroke, Verdict


class _TookTooLong(BaseException):
    """Not an Exception, which the engine would take for a wrong answer."""


class OurFault(NeedsReview):
    """Nothing that the student could mend."""


def mark_submission(path: Path, lesson: str | None = None, *, run: Runner = run_in_child) -> Result:
    """Marks a file, or the work in a folder or zip, on the visible cases. What cannot be marked needs review."""
    try:
        found = find_work(path, lesson)
        lesson = found.lesson
        found = replace(found, supplied=tuple(supplied_in("\n".join(found.work.code))))
        verdicts = mark_work(found, None, run)
    except NeedsReview as cause:
        return Result(None, lesson, _max_points(lesson) if lesson else None, reason=str(cause))
    return Result(None, found.lesson, _max_points(found.lesson, found.supplied), verdicts, file=found.work.file)


def mark_work(found: Found, hidden_seed: str | None, run: Runner) -> tuple[Verdict, ...]:
    verdicts = []
    for exercise in exercises_of(found.lesson):
        if exercise.name in found.supplied:
            continue
        try:
            with _processor_limit(limits.READING_SECONDS):
                verdicts.append(mark(exercise, found.work.code, hidden_seed=hidden_seed, run=run))
        except _TookTooLong:
            raise NeedsReview(
                f"Reading the code of {exercise.name} took over the limit of {limits.READING_SECONDS} seconds."
            ) from None
        except CheckBroke as fault:
            raise OurFault(str(fault)) from fault
        except (CourseError, OSError):
            raise  # The machine's fault, not this student's.
        except Exception as error:
            # One odd notebook must not stop the class. The error's own words could quote a hidden case.
            raise OurFault(f"The check of {exercise.name} broke on this work ({type(error).__name__}).") from error
    _refuse_a_doubtful_zero(found, verdicts)
    return tuple(verdicts)


@contextmanager
def _processor_limit(seconds: float) -> Iterator[None]:
    """Extracting and judging happen in this process, where the limits on an answer do not reach."""
    if sys.platform == "win32" or threading.current_thread() is not threading.main_thread():
        yield
        return

    def stop(*_: object) -> None:
        raise _TookTooLong

    before = signal.signal(signal.SIGVTALRM, stop)
    signal.setitimer(signal.ITIMER_VIRTUAL, seconds)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, before)


def _refuse_a_doubtful_zero(found: Found, verdicts: Sequence[Verdict]) -> None:
    flags = [verdict.flag for verdict in verdicts if verdict.flag]
    if flags and not any(verdict.points for verdict in verdicts):
        raise NeedsReview(f"Nothing in {found.work.file} passes. {flags[0]}")
    if found.doubt and any(verdict.status != "passed" for verdict in verdicts):
        raise NeedsReview(found.doubt)
    if found.scripts and all(verdict.status == "not_attempted" for verdict in verdicts):
        raise NeedsReview(f"{found.work.file} is blank, but the work may be in {', '.join(found.scripts)}.")


def _max_points(lesson: str, supplied: Sequence[str] = ()) -> int:
    return sum(exercise.points for exercise in exercises_of(lesson) if exercise.name not in supplied)
