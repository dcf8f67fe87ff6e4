"""Changing the record with no download: taking a collection back, giving a time, and setting the due date."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime

from course.errors import CourseError
from grader.classroom.folder import ClassFolder
from grader.classroom.lms.collecting.placing import Placement
from grader.classroom.lms.due_dates import set_due_date
from grader.classroom.lms.records import Collection, Ledger, load_ledger
from grader.classroom.lms.times import read_zoned_time, timestamp


def undo(folder: ClassFolder, lesson: str) -> str:
    with _changing(folder, lesson) as ledger:
        if len(ledger.collections) == 1:
            raise CourseError(f"No collection of {lesson} is left to undo.")
        undone, before = ledger.collections.pop(), {record.attempt for record in ledger.records.values()}
    now = {record.attempt for record in ledger.records.values()}
    return (
        f"Took back {undone.source}. Attempts that left submitted/: {len(before - now)}, which are kept in attempts/. "
        f"Earlier ones that count again: {len(now - before)}.\nNext: grader grade {lesson}"
    )


def give_times(folder: ClassFolder, lesson: str, times: Sequence[str]) -> str:
    """Each is STUDENT=TIME, and holds for the attempt that is in submitted/ now."""
    with _changing(folder, lesson) as ledger:
        collection, lines = Collection("the times that you gave"), []
        for given in times:
            student, _, text = given.rpartition("=")
            if student not in ledger.records:
                raise CourseError(f"--time {given} must be STUDENT=TIME, where STUDENT is a folder that was collected.")
            time = read_zoned_time(text, "--time")
            collection.times[ledger.records[student].attempt] = timestamp(time, UTC)
            lines.append(f"{student} handed in at {time.astimezone(UTC):%Y-%m-%d %H:%M} UTC.")
        ledger.collections.append(collection)
    return "\n".join([*lines, f"Next: grader grade {lesson}"])


def change_due_date(folder: ClassFolder, lesson: str, due: datetime) -> str:
    with folder.lock(), folder.gradebook() as gradebook:
        set_due_date(folder, gradebook, lesson, due)
        if (ledger := load_ledger(folder, lesson)).records:  # Their times may be read in its zone.
            Placement(folder, gradebook, lesson, ledger).settle({})
    return f"It is due on {due:%A, %d %B %Y at %H:%M %z}, which is {due.astimezone(UTC):%Y-%m-%d %H:%M} UTC."


@contextmanager
def _changing(folder: ClassFolder, lesson: str) -> Iterator[Ledger]:
    with folder.lock(), folder.gradebook() as gradebook:
        yield (ledger := load_ledger(folder, lesson))
        Placement(folder, gradebook, lesson, ledger).settle({})
