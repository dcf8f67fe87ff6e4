"""Which student, or which team, each of the downloads' names stands for."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from itertools import count
from typing import TYPE_CHECKING

from grader.classroom.lms.file_names import safe_name
from grader.classroom.lms.grade_files.roster import Person, Roster
from grader.classroom.lms.people import is_garbled, name_of, names_agree, rename
from grader.classroom.lms.records import ANONYMOUS, Ledger, Member, Upload

if TYPE_CHECKING:
    from nbgrader.api import Gradebook


@dataclass
class Sender:
    """Whoever handed in under one identifier of one system."""

    system: str
    key: str
    uploads: list[Upload]
    name: str = ""  # As their latest upload spells it.
    row: Person | None = None  # Their own row in a list of the class.
    teammates: list[Person] = field(default_factory=list)  # Every member's row, if they are a team.
    student: str = ""  # Their folder in submitted/.
    members: list[Member] = field(default_factory=list)
    team: str = ""

    @property
    def last_upload(self) -> float:
        return max(upload.order or 0 for upload in self.uploads)


def find_senders(uploads: Sequence[Upload], rosters: Sequence[Roster[Person]]) -> list[Sender]:
    revealed, by_key = _revealed(uploads), defaultdict(list)
    for upload in uploads:
        by_key[upload.system, revealed.get(upload.key, upload.key)].append(upload)
    senders = [Sender(system, key, own) for (system, key), own in sorted(by_key.items())]
    for sender in senders:
        sender.name = max(reversed(sender.uploads), key=lambda one: (bool(one.name), one.order or 0)).name
        sender.row, sender.teammates = look_up(sender.system, sender.key, sender.name, rosters)
    shared = Counter(sender.last_upload for sender in senders if sender.system == "canvas")
    for sender in senders:
        if sender.system == "canvas" and sender.last_upload and shared[sender.last_upload] > 1:
            sender.team = f"upload {sender.last_upload:.0f}"
        elif sender.system == "moodle" and sender.row and sender.name.startswith(f"{sender.row.group}-"):
            sender.team = sender.row.group  # Older Moodles give each member a copy, named "Team-Full Name".
    return senders


def look_up(system: str, key: str, name: str, rosters: Sequence[Roster[Person]]) -> tuple[Person | None, list[Person]]:
    """A sender's own row, or else the rows of the team that they are."""
    names = [name, name + key] if name else [key]  # Canvas leaves the number of "team_3" where a user's would be.
    if teammates := next((team for roster in rosters for each in names if (team := roster.team(each))), None):
        return None, teammates
    return next((row for roster in rosters for row in roster.with_key(system, key) if row.could_be(name)), None), []


def _revealed(uploads: Sequence[Upload]) -> dict[str, str]:
    """Canvas keeps an upload's number when it stops hiding who made it. Teammates share one, so any pairing will do."""
    keys = defaultdict(set)
    for upload in uploads:
        if upload.system == "canvas" and upload.order:
            keys[upload.order].add(upload.key)
    revealed: dict[str, str] = {}
    for _, sharing in sorted(keys.items()):
        hidden = {key for key in sharing if key.startswith(ANONYMOUS)}
        revealed |= zip(sorted(hidden), sorted(sharing - hidden), strict=False)
    return revealed


class Register:
    """Gives each sender an id. A student keeps the one that they have here; otherwise it is the system's."""

    def __init__(self, gradebook: "Gradebook", ledger: Ledger) -> None:
        self.notes: list[str] = []
        self._db, self._ledger = gradebook.db, ledger
        self._students = {student.id: student for student in gradebook.students}
        # Where a roster was imported after collecting, its spelling of an id wins over the download's.
        people = sorted(self._students.values(), key=lambda student: student.id not in ledger.enrolled)
        self._ids = {student.id.casefold(): student.id for student in people}
        self._known = {student.email.casefold(): student.id for student in people if student.email}
        self._known |= {student.lms_user_id.casefold(): student.id for student in people if student.lms_user_id}
        self._settled = {(record.upload.key, student) for student, record in ledger.records.items()}
        self._settled |= {(one.key, one.student) for record in ledger.records.values() for one in record.members}
        self._spellings = defaultdict(set)
        for upload in [*ledger.uploads, *(record.upload for record in ledger.records.values())]:
            self._spellings[upload.key].add(upload.name)
        self._emails: Counter[str] = Counter()
        self._team_names: set[str] = set()

    def enrol(self, senders: Sequence[Sender]) -> None:
        """Settle each sender's id and members, and put their names in the gradebook in one commit."""
        self._emails = Counter(
            row.email for row in {row for one in senders for row in [one.row, *one.teammates]} if row
        )
        self._team_names = {sender.name for sender in senders if sender.teammates}
        for sender in senders:
            name = _readable(sender.row) or sender.name
            sender.student = self._id_of(sender, name)
            self._name(sender.student, name, replacing=self._spellings[sender.key])
            sender.members = [self._member(row) for row in sender.teammates]
        self._db.commit()

    def _id_of(self, sender: Sender, name: str) -> str:
        if sender.teammates and sender.system in ("canvas", "moodle"):  # Its number is a member's, or anybody's.
            return self._id(f"team-{sender.teammates[0].group}", name)
        if email := self._email(sender.row):
            return self._id(email, name)
        for login in {upload.login for upload in sender.uploads} - {""}:
            if (student := self._existing(login)) and (not login.isdigit() or self._may_be(student, login, name)):
                return student
        before = next((upload.student for upload in sender.uploads if upload.student), sender.key)
        return self._id(sender.key, name) if before == sender.key else before

    def _member(self, row: Person) -> Member:
        name = _readable(row)
        student = self._id(self._email(row) or row.identity, name)
        self._name(student, name, replacing=self._spellings[row.key] | self._team_names)
        return Member(student, row.system, row.key, name, row.email)

    def _email(self, row: Person | None) -> str:
        """Moodle's numbers change with each assignment, and an address does not."""
        return row.email if row and row.system == "moodle" and self._emails[row.email] == 1 else ""

    def _id(self, key: str, name: str) -> str:
        student = self._existing(key) or _folder_name(key)
        if key.isdigit() and not self._may_be(student, key, name):
            holder = name_of(self._students[student])
            others = (key if number == 1 else f"{key}-{number}" for number in count(1))
            student = next(other for other in others if self._may_be(other, key, name))
            if (key, student) not in self._settled:
                self.notes.append(f"The number {key} is {holder}'s here, so {name} is kept apart as {student}.")
        return student

    def _existing(self, key: str) -> str | None:
        """Systems differ in the letter case of one username."""
        exact = key if key in self._students and key not in self._ledger.enrolled else None
        return self._known.get(key.casefold()) or exact or self._ids.get(_folder_name(key).casefold())

    def _may_be(self, student: str, key: str, name: str) -> bool:
        if student not in self._students or (key, student) in self._settled:
            return True
        holder = name_of(self._students[student])
        # Before it was known as a team, a team may have been enrolled under a member's number.
        return names_agree(holder, name) or (student in self._ledger.enrolled and holder in self._team_names)

    def _name(self, student: str, name: str, replacing: Collection[str]) -> None:
        """A name that is there stays, unless it is only a download's spelling."""
        from nbgrader.api import Student

        if student not in self._students:
            self._students[student] = Student(id=student, first_name="", last_name=student)
            self._db.add(self._students[student])
            self._ids[student.casefold()] = student
            self._ledger.enrolled.append(student)
        if name and (known := name_of(self._students[student])) != name and (not known or known in replacing):
            rename(self._students[student], name)


def _readable(row: Person | None) -> str:
    return row.name if row and not is_garbled(row.name) else ""


def _folder_name(key: str) -> str:
    safe = safe_name(key.encode("utf-8", "replace").decode()).lstrip(".")
    return key if safe == key else f"{safe}-{hashlib.sha256(key.encode('utf-8', 'surrogateescape')).hexdigest()[:6]}"
