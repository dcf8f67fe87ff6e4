"""The record of who handed in what for one lesson, and when.

Its facts are what each `grader collect` brought, and they are only ever added or taken back. Who is who, which attempt
counts and what lies in submitted/ are worked out from all of them, so the order of collecting does not matter.
"""

import json
from dataclasses import asdict, dataclass, field, replace
from datetime import timedelta
from functools import lru_cache
from pathlib import Path
from typing import Any

from grader.classroom.files import read_versioned, write_atomically
from grader.classroom.folder import ClassFolder
from grader.classroom.lms.grade_files.roster import Person, Roster
from grader.classroom.lms.times import read_timestamp

FORMAT = 3  # Formats 1 and 2 were a file for each student, which knew only the attempt in submitted/.
ANONYMOUS = "anon_"  # How Canvas's key begins while it hides who a student is.


@dataclass(frozen=True)
class Upload:
    """One attempt, as one download showed it."""

    system: str
    key: str  # The system's own identifier for whoever handed it in.
    digest: str  # Of its files, as they arrived.
    name: str = ""
    login: str = ""
    order: float | None = None  # Greater for a later attempt in the same system.
    modified: float = 0  # The date of its files.
    local_time: str = ""  # On the system's clocks, in ISO form.
    timestamp: str = ""  # Already in nbgrader's form.
    late: bool = False  # All that Canvas says of the time.
    due: str = ""  # Our due date when Canvas said so, in UTC and ISO form.
    file_name: str = ""  # The name under which Canvas or Brightspace takes feedback back.
    student: str = ""  # For work that was in submitted/ before this record, its folder there.

    @property
    def attempt(self) -> str:
        """The same in every download that has these files."""
        return f"{self.system} {self.key} {self.digest}"


@dataclass
class Collection:
    """What one run of `grader collect` added."""

    source: str = ""
    uploads: list[Upload] = field(default_factory=list)
    groups: list[Person] = field(default_factory=list)
    worksheet: list[Person] = field(default_factory=list)
    timezone: str = ""
    times: dict[str, str] = field(default_factory=dict)  # By attempt, as the instructor gave them.


@dataclass(frozen=True)
class Member:
    student: str
    system: str = ""  # Of the list that named them.
    key: str = ""
    name: str = ""
    email: str = ""


@dataclass
class Record:
    """What is in one folder of submitted/, and whose it is."""

    upload: Upload
    attempt: str  # Which copy of those files it is: teammates may each hand in the same ones.
    timestamp: str = ""  # What was written to timestamp.txt.
    zone_is_a_guess: bool = False
    outdated: bool = False  # Marks were given to an attempt that has since been replaced.
    team: str = ""  # The same for teammates who each have a copy of one upload.
    members: list[Member] = field(default_factory=list)  # Whose mark it is, if the folder is a team's.


@dataclass
class Ledger:
    # The first holds what was here before, and is never taken back.
    collections: list[Collection] = field(default_factory=lambda: [Collection()])
    records: dict[str, Record] = field(default_factory=dict)  # By folder in submitted/.
    places: dict[str, str] = field(default_factory=dict)  # By attempt, where it is kept while another one counts.
    enrolled: list[str] = field(default_factory=list)  # Students whom collecting added to the gradebook.

    @property
    def uploads(self) -> list[Upload]:
        return [upload for collection in self.collections for upload in collection.uploads]

    @property
    def timezone(self) -> str:
        return next((each.timezone for each in reversed(self.collections) if each.timezone), "")

    @property
    def times(self) -> dict[str, str]:
        return {attempt: time for collection in self.collections for attempt, time in collection.times.items()}

    def rosters(self) -> list[Roster[Person]]:
        """The list of groups and then the worksheet, each with every correction."""
        groups, worksheet = Roster[Person]([]), Roster[Person]([])
        for collection in self.collections:
            groups = groups.corrected_by(collection.groups)
            worksheet = worksheet.corrected_by(collection.worksheet)
        return [groups, worksheet]


def load_ledger(folder: ClassFolder, lesson: str) -> Ledger:
    return _read(_stored_at(folder, lesson))


def save_ledger(folder: ClassFolder, lesson: str, ledger: Ledger) -> None:
    write_atomically(_file(folder, lesson), json.dumps({"format": FORMAT, **asdict(ledger)}))
    _records.cache_clear()


def load_record(folder: ClassFolder, student: str, lesson: str) -> Record | None:
    if not (path := _stored_at(folder, lesson)).exists():
        return None
    status = path.stat()
    return _records(path, (status.st_ino, status.st_mtime_ns, status.st_size)).get(student)


def awaits_grading(folder: ClassFolder, student: str, lesson: str) -> bool:
    """Whether the gradebook's marks are for an earlier attempt. Grading writes the autograded notebook again."""
    record = load_record(folder, student, lesson)
    return bool(record and record.outdated and not folder.autograded(student, lesson).exists())


def _file(folder: ClassFolder, lesson: str) -> Path:
    return folder.state / "collected" / f"{lesson}.json"


def _stored_at(folder: ClassFolder, lesson: str) -> Path:
    return path if (path := _file(folder, lesson)).exists() else path.with_name(lesson)


@lru_cache(maxsize=4)
def _records(path: Path, version: object) -> dict[str, Record]:
    """Callers ask a student at a time."""
    return _read(path).records


def _read(path: Path) -> Ledger:
    if path.is_file():
        return _ledger(read_versioned(path, FORMAT))
    ledger = Ledger()
    for file in sorted(path.glob("*.json")):
        _add_earlier_format(ledger, file, read_versioned(file, FORMAT)["record"])
    return ledger


def _ledger(stored: dict[str, Any]) -> Ledger:
    def people(rows: list[dict[str, Any]]) -> list[Person]:
        return [replace(Person(**row), ids=tuple(row["ids"])) for row in rows]

    ledger = Ledger([], {}, stored["places"], stored["enrolled"])
    for each in stored["collections"]:
        lists = {"groups": people(each["groups"]), "worksheet": people(each["worksheet"])}
        ledger.collections.append(Collection(**each | lists | {"uploads": [Upload(**one) for one in each["uploads"]]}))
    for student, each in stored["records"].items():
        members = [Member(**member) for member in each["members"]]
        ledger.records[student] = Record(**each | {"upload": Upload(**each["upload"]), "members": members})
    return ledger


def _add_earlier_format(ledger: Ledger, file: Path, old: dict[str, Any]) -> None:
    student, members = file.stem, [Member(**member) for member in old.get("members", [])]
    # For work that Canvas called late, these formats made up a time one second after the due date.
    made_up = old["timestamp"] if old["system"] == "canvas" else ""
    file_name = old.get("upload", "")
    upload = Upload(
        *(old["system"], old["key"], old["current"], old["name"]),
        order=old["order"],
        modified=file.stat().st_mtime,
        timestamp="" if made_up else old["timestamp"],
        late=f"late_{old['key']}_".lower() in file_name.lower() if file_name else bool(made_up),
        due=(read_timestamp(made_up) - timedelta(seconds=1)).isoformat() if made_up else "",
        file_name=file_name,
        student="" if members or student.startswith(ANONYMOUS) else student,
    )
    before = ledger.collections[0]
    before.uploads.append(upload)
    if not student.startswith(ANONYMOUS):
        group = student.removeprefix("team-") if student.startswith("team-") else old["name"] or student
        people = [Person(one.system, one.key, (one.student,), one.name, one.email, group) for one in members]
        before.groups = Roster(before.groups).corrected_by(people).people
    ledger.enrolled += [student, *(member.student for member in members)]
    ledger.records[student] = Record(
        upload, upload.attempt, old["timestamp"], outdated=old["outdated"], team=old.get("team", ""), members=members
    )
