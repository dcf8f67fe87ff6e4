"""Telling that a download is another assignment's, before it replaces anybody's work."""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from functools import cache, partial
from pathlib import Path

from course.errors import CourseError
from grader.classroom.folder import ClassFolder
from grader.classroom.handout import Handout, defined_names
from grader.classroom.submissions.contents import NeedsReview
from grader.classroom.submissions.finding import readable_work
from grader.engine.catalog import exercise_names, lesson_names

_SAMPLE = 9  # Attempts, spread over the download.


def other_assignment(folder: ClassFolder, lesson: str, attempts: Sequence[Path]) -> str | None:
    """The assignment that most of the readable work is for, if that is not `lesson`."""
    asked_for = cache(partial(_asked_for, folder))
    votes: Counter[str] = Counter()
    for names in filter(None, map(_names_in, attempts[:: 1 + len(attempts) // (_SAMPLE + 1)])):
        is_ours = _share(names, asked_for(lesson)) > 0.5
        shares = {} if is_ours else {other: _share(names, asked_for(other)) for other in folder.assignments()}
        votes[max((other for other in shares if shares[other] > 0.5), key=shares.__getitem__, default=lesson)] += 1
    return next((other for other, count in votes.items() if other != lesson and 2 * count > votes.total()), None)


def _share(names: set[str], asked_for: set[str]) -> float:
    return len(names & asked_for) / len(asked_for) if asked_for else 0


def _names_in(attempt: Path) -> set[str]:
    with suppress(NeedsReview):
        cells = [cell for work in readable_work(attempt)[0] for cell in work.cells]
        return {name for cell in cells for name in (cell.grade_id, *defined_names(cell.source))}
    return set()


def _asked_for(folder: ClassFolder, assignment: str) -> set[str]:
    if assignment in lesson_names():
        return set(exercise_names(assignment))
    with suppress(CourseError):
        parts = Handout(folder.source(assignment), assignment).parts
        return {name for part in parts for name in part.defines or [part.name]}
    return set()
