"""A lesson's due date. The gradebook holds it in UTC, and we remember the zone that it was given in."""

import json
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import TYPE_CHECKING

from course.errors import CourseError
from grader.classroom.files import read_versioned, write_atomically
from grader.classroom.folder import ClassFolder
from grader.classroom.lms.times import zone_name

if TYPE_CHECKING:
    from nbgrader.api import Gradebook

FORMAT = 1
_OFFSETS = (*range(-1200, 1500, 100), -330, -230, 330, 430, 530, 545, 630, 930, 1030)  # As they are typed: +0530.


def due_date(gradebook: "Gradebook", lesson: str) -> datetime | None:
    return next((assignment.duedate for assignment in gradebook.assignments if assignment.name == lesson), None)


def set_due_date(folder: ClassFolder, gradebook: "Gradebook", lesson: str, due: datetime) -> None:
    utc = due.astimezone(UTC).replace(tzinfo=None)
    gradebook.update_or_create_assignment(lesson, duedate=utc)
    given = {"format": FORMAT, "utc": utc.isoformat(), "zone": zone_name(due)}
    write_atomically(_file(folder, lesson), json.dumps(given))


def zone_of_due_date(folder: ClassFolder, lesson: str) -> str:
    return str(read_versioned(_file(folder, lesson), FORMAT).get("zone", ""))


def require_well_read(folder: ClassFolder, lesson: str, due: datetime) -> None:
    """nbgrader's own command and its formgrader take the offset -0500 for 500 seconds, and leave such an odd time."""
    is_ours = read_versioned(_file(folder, lesson), FORMAT).get("utc") == due.isoformat()
    if is_ours or (due.minute, due.second) in ((0, 0), (30, 0), (59, 0), (59, 59)):
        return
    typed = (due + timedelta(seconds=offset) for offset in _OFFSETS if offset)
    if any((time.minute, time.second) in ((59, 0), (59, 59)) or not (time.minute % 5 or time.second) for time in typed):
        raise CourseError(
            f"{lesson} is due at {due:%Y-%m-%d %H:%M:%S} UTC, which looks misread: nbgrader takes an offset such as "
            f"-0500 for a number of seconds. Penalties depend on it, so give it again with its zone, as in "
            f'`grader release {lesson} --due "{due:%Y-%m-%d} 17:00 America/Chicago"`.'
        )


def _file(folder: ClassFolder, lesson: str) -> Path:
    return folder.state / "due" / f"{lesson}.json"
