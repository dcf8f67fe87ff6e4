"""Late penalties, from nbgrader's plugin. Where a time is not known, the plugin is asked whether that matters."""

from dataclasses import dataclass
from datetime import datetime, timedelta

from nbgrader.api import SubmittedAssignment
from nbgrader.preprocessors import AssignLatePenalties

from grader.classroom.folder import ClassFolder
from grader.classroom.lms.records import Record, load_record
from grader.classroom.lms.times import read_timestamp

_SECOND, _HOUR, _YEAR = 1, 3600, 365 * 86_400
_ZONES = (-14 * _HOUR, 12 * _HOUR)  # What the furthest time zones add to a time that was taken for UTC.
_TIMED_SYSTEMS = ("moodle", "blackboard", "brightspace")  # In a plain folder, work with no time is on time.


@dataclass(frozen=True)
class Penalty:
    points: float | None = None
    lateness: str = ""  # In words. With `needs_time`, what is not known.
    needs_time: bool = False


class LatePolicy:
    def __init__(self, folder: ClassFolder, lesson: str, due: datetime | None) -> None:
        self._folder, self._lesson, self.due = folder, lesson, due
        penalties = AssignLatePenalties(config=folder.config)
        penalties.init_plugin()
        self._plugin = penalties.plugin_inst
        self._plugin.log.setLevel("WARNING")

    def is_on(self, student: str) -> bool:
        return bool(self.due and self._points(student, 100, _YEAR))

    def may_be_late(self, submission: SubmittedAssignment) -> bool:
        return bool(self.due and any(self._seconds_late(submission)[0]))

    def penalty(self, submission: SubmittedAssignment, score: float) -> Penalty:
        if not self.due:
            return Penalty()
        bounds, lateness = self._seconds_late(submission)
        least, most = (self._points(submission.student_id, score, seconds) for seconds in bounds)
        if (least or 0) != (most or 0):
            return Penalty(None, lateness, needs_time=True)
        return (
            Penalty(least, _in_words(bounds[0]) if bounds[0] == bounds[1] else "handed in late") if least else Penalty()
        )

    def _points(self, student: str, score: float, seconds: float) -> float | None:
        penalty = self._plugin.late_submission_penalty(student, score, seconds) if seconds else None
        return None if penalty is None else float(max(0, min(penalty, score)))

    def _seconds_late(self, submission: SubmittedAssignment) -> tuple[tuple[float, float], str]:
        """The least and the most that it may be, and why those differ."""
        assert self.due
        due, time = self.due + (submission.extension or timedelta()), submission.timestamp
        record = load_record(self._folder, submission.student_id, self._lesson)
        if time and not (record and _is_made_up(time, record)):
            seconds = (time - due).total_seconds()
            if record and record.zone_is_a_guess and time == read_timestamp(record.timestamp):
                return (max(0, seconds + _ZONES[0]), max(0, seconds + _ZONES[1])), "the time has no zone"
            return (max(0, seconds),) * 2, ""
        if record and record.upload.late:
            due_then = datetime.fromisoformat(record.upload.due) if record.upload.due else self.due
            return (_SECOND if due <= due_then else 0, _YEAR), "Canvas calls it late, and gives no time"
        if record and record.upload.system in _TIMED_SYSTEMS:
            return (0, _YEAR), "the download gives no time"
        return (0, 0), ""


def _is_made_up(time: datetime, record: Record) -> bool:
    """Records before format 3 dated late work from Canvas one second after the due date."""
    return bool(record.upload.due) and time == datetime.fromisoformat(record.upload.due) + timedelta(seconds=1)


def _in_words(seconds: float) -> str:
    minutes = -(-int(seconds) // 60) or 1
    parts = {"d": minutes // 1440, "h": minutes // 60 % 24, "min": minutes % 60}
    return " ".join([*(f"{count} {unit}" for unit, count in parts.items() if count), "late"])
