"""Which of one student's attempts counts, and when it was handed in."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime

from grader.classroom.folder import ClassFolder
from grader.classroom.lms.due_dates import zone_of_due_date
from grader.classroom.lms.records import Ledger, Record, Upload
from grader.classroom.lms.times import find_zone, timestamp


@dataclass(frozen=True)
class Clock:
    """The zone of a system's times, which its download does not state."""

    zone: str  # Empty for this computer's.
    is_a_guess: bool = False

    @classmethod
    def of(cls, folder: ClassFolder, lesson: str, ledger: Ledger) -> "Clock":
        """UTC says little: servers are set to it, and due dates converted to it, wherever the class is."""
        of_due_date = zone_of_due_date(folder, lesson)
        if zone := ledger.timezone or ("" if of_due_date == "+0000" else of_due_date):
            return cls(zone)
        return cls("", is_a_guess=not of_due_date and datetime.now().astimezone().tzname() == "UTC")

    def timestamp(self, upload: Upload) -> str:
        if upload.local_time:
            return timestamp(datetime.fromisoformat(upload.local_time), find_zone(self.zone))
        return upload.timestamp


def latest(uploads: Sequence[Upload], clock: Clock, given_times: Mapping[str, str]) -> Record:
    """`uploads` are one student's or team's, in the order of collecting, which decides only if nothing else does."""
    by_system = [[one for one in uploads if one.system == system] for system in {one.system for one in uploads}]
    upload = max((_latest_in_system(each) for each in by_system), key=lambda one: _first_seen(one, uploads))
    same_files = [one for one in uploads if one.digest == upload.digest and one.system == upload.system]
    # Canvas stops calling an upload late once its student has an extension. An older download does not undo that.
    showings = [one for one in same_files if one.order == upload.order]
    is_extended = len({one.late for one in showings}) > 1
    given = next((given_times[one.attempt] for one in same_files if one.attempt in given_times), "")
    if upload.system == "canvas":
        upload = max(reversed(showings), key=lambda one: (bool(one.name), not one.late))  # Names may have been hidden.
    if is_extended or given:
        return Record(replace(upload, late=False, due=""), upload.attempt, "" if is_extended else given)
    if upload.late:
        first_due = min(filter(None, (one.due for one in showings)), default="")
        return Record(replace(upload, due=first_due), upload.attempt)
    # A Moodle download that came without its worksheet takes nothing away.
    timed = max(reversed(same_files), key=lambda one: (bool(clock.timestamp(one)), one == upload, one.local_time))
    return Record(upload, upload.attempt, clock.timestamp(timed), clock.is_a_guess and bool(timed.local_time))


def _latest_in_system(uploads: Sequence[Upload]) -> Upload:
    is_ordered = all(upload.order is not None for upload in uploads)

    def rank(upload: Upload) -> tuple[object, ...]:
        return upload.order if is_ordered else 0, _first_seen(upload, uploads), upload.local_time

    newest = max(reversed(uploads), key=rank)
    if newest.local_time:  # Moodle's order is only the files' dates, which unpacking may change.
        return max((one for one in reversed(uploads) if one.local_time), key=lambda one: (one.local_time, rank(one)))
    return newest


def _first_seen(upload: Upload, uploads: Sequence[Upload]) -> tuple[float, int]:
    """A later download gives the same files a later date, which does not make them newer."""
    return min((one.modified, place) for place, one in enumerate(uploads) if one.digest == upload.digest)
