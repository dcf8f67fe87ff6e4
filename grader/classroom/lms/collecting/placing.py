"""Making submitted/ agree with the record: each student's latest attempt there, and the others in attempts/.

Work is only ever moved, so what an instructor has mended stays with its attempt. An attempt is in its own place in
attempts/ unless the record has it in submitted/. All that leaves submitted/ does so before the record is saved, and
all that enters does so after, so that a second run mends one that was killed.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import count
from pathlib import Path

from nbgrader.api import Gradebook

from grader.classroom.files import write_atomically
from grader.classroom.folder import ClassFolder
from grader.classroom.lms.collecting.latest import Clock, latest
from grader.classroom.lms.collecting.renaming import move_folder, move_marks, remove_unused
from grader.classroom.lms.collecting.staging import TIMESTAMP
from grader.classroom.lms.collecting.students import Register, Sender, find_senders
from grader.classroom.lms.records import Ledger, Record, Upload, save_ledger


class Placement:
    def __init__(self, folder: ClassFolder, gradebook: Gradebook, lesson: str, ledger: Ledger) -> None:
        self._folder, self._gradebook, self._lesson, self._ledger = folder, gradebook, lesson, ledger
        self.clock = Clock.of(folder, lesson, ledger)
        self.before = ledger.records
        # By attempt, the folder of submitted/ that holds it now.
        self.placed = {
            record.attempt: student
            for student, record in ledger.records.items()
            if self._submitted(student).is_dir() and not self._is_kept(record.attempt)
        }
        self.senders = find_senders(ledger.uploads, ledger.rosters())
        register = Register(gradebook, ledger)
        register.enrol(self.senders)
        self.notes = register.notes

    def settle(self, incoming: Mapping[str, Path]) -> None:
        """`incoming` has the files of a download's attempts."""
        by_student = defaultdict(list)
        for sender in self.senders:
            by_student[sender.student].append(sender)
            for upload in sender.uploads:
                if upload.attempt in incoming and not self._has(upload.attempt):
                    self._store(upload, incoming[upload.attempt], sender.student)
        records = self._choose(by_student, incoming)
        for student in records.keys() - self.placed.values():
            self._take_in_work_put_by_hand(student)
        for attempt, student in self.placed.items():
            if student not in records or records[student].attempt != attempt:
                move_folder(self._submitted(student), self._place(attempt, student))
        earlier = self._carry_marks(by_student, records)
        changed = [student for student in records if self._write_time(student, records[student], earlier.get(student))]
        self._ledger.records = records
        self._forget_unused_students()
        save_ledger(self._folder, self._lesson, self._ledger)
        for student in changed:
            self._folder.autograded(student, self._lesson).unlink(missing_ok=True)
        for student, record in records.items():
            if self._is_kept(record.attempt):
                move_folder(self._place(record.attempt, student), self._submitted(student))

    def has_notebook(self, student: str) -> bool:
        return any(path.suffix.lower() in (".ipynb", ".zip") for path in self._submitted(student).rglob("*"))

    def _choose(self, by_student: Mapping[str, Sequence[Sender]], incoming: Mapping[str, Path]) -> dict[str, Record]:
        order = {upload: number for number, upload in enumerate(self._ledger.uploads)}
        # Work that the instructor took out of submitted/ stays out, until a download has that student again.
        withdrawn = {record.attempt for record in self.before.values() if not self._has(record.attempt)}
        records, times = {}, self._ledger.times
        for student, senders in by_student.items():
            uploads = sorted((upload for sender in senders for upload in sender.uploads), key=order.__getitem__)
            stays_out = set() if any(upload.attempt in incoming for upload in uploads) else withdrawn
            if uploads := [one for one in uploads if self._has(one.attempt) or one.attempt in stays_out]:
                record = latest(uploads, self.clock, times)
                copies = (one.attempt for one in uploads if one.digest == record.upload.digest)
                record.attempt = next((copy for copy in copies if copy in self.placed), record.attempt)
                record.team = next((sender.team for sender in senders if sender.team), "")
                record.members = next((sender.members for sender in senders if sender.members), [])
                records[student] = record
        return records

    def _take_in_work_put_by_hand(self, student: str) -> None:
        """As an attempt older than any other, so that undoing brings it back."""
        if self._submitted(student).is_dir():
            upload = Upload("folder", student, f"by hand {len(self._ledger.places)}", order=0, student=student)
            self._ledger.collections[0].uploads.append(upload)
            move_folder(self._submitted(student), self._place(upload.attempt, student))

    def _carry_marks(self, by_student: Mapping[str, Sequence[Sender]], records: dict[str, Record]) -> dict[str, Record]:
        """Returns the earlier record of each folder, under the name that the folder has now."""
        owners = {one.attempt: student for student in records for each in by_student[student] for one in each.uploads}
        earlier = dict(self.before)
        # Where two folders become one, it takes the marks of the later work.
        for old, record in sorted(self.before.items(), key=lambda item: -(item[1].upload.order or 0)):
            if old not in records and (new := owners.get(record.attempt)):
                move_marks(self._folder, self._gradebook, self._lesson, old, new)
                earlier.setdefault(new, record)
        return earlier

    def _write_time(self, student: str, record: Record, earlier: Record | None) -> bool:
        """A timestamp.txt that was mended by hand stays until the record changes. True if marks are now out of date."""
        is_other_work = earlier is None or earlier.attempt != record.attempt
        is_retimed = earlier is not None and not is_other_work and earlier.timestamp != record.timestamp
        if self._has(record.attempt):
            work = self._place(record.attempt, student) if self._is_kept(record.attempt) else self._submitted(student)
            if record.timestamp and (is_other_work or is_retimed):
                write_atomically(work / TIMESTAMP, record.timestamp)
            elif is_retimed:
                (work / TIMESTAMP).unlink(missing_ok=True)
        is_outdated = (is_other_work or is_retimed) and self._folder.autograded(student, self._lesson).exists()
        record.outdated = is_outdated or bool(earlier and earlier.outdated)
        return is_outdated

    def _forget_unused_students(self) -> None:
        records = self._ledger.records
        in_use = {*records, *(member.student for record in records.values() for member in record.members)}
        enrolled = set(self._ledger.enrolled)
        self._ledger.enrolled = sorted(enrolled - remove_unused(self._folder, self._gradebook, enrolled - in_use))

    def _store(self, upload: Upload, files: Path, student: str) -> None:
        if time := self.clock.timestamp(upload):
            write_atomically(files / TIMESTAMP, time)
        move_folder(files, self._place(upload.attempt, student))

    def _place(self, attempt: str, student: str) -> Path:
        places = self._ledger.places
        if attempt not in places:
            numbered = (f"attempts/{student}/{self._lesson}/{number}" for number in count(1))
            free = (place for place in numbered if not (self._folder.root / place).exists())
            places[attempt] = next(place for place in free if place not in places.values())
        return self._folder.root / places[attempt]

    def _is_kept(self, attempt: str) -> bool:
        return attempt in self._ledger.places and (self._folder.root / self._ledger.places[attempt]).is_dir()

    def _has(self, attempt: str) -> bool:
        return attempt in self.placed or self._is_kept(attempt)

    def _submitted(self, student: str) -> Path:
        return self._folder.submitted(student, self._lesson)
