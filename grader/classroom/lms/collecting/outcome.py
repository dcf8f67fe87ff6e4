"""What `grader collect` says when it is done."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal

from grader.classroom.lms.collecting.placing import Placement
from grader.classroom.lms.collecting.students import Sender
from grader.classroom.lms.file_names import printable
from grader.classroom.lms.records import ANONYMOUS, Ledger, Upload

_SOURCES = {"exchange": "nbgrader's exchange", "folder": "a plain folder"}

Change = Literal["new", "updated", "unchanged"]


@dataclass
class Outcome:
    lesson: str
    system: str
    changes: dict[str, Change] = field(default_factory=dict)
    unclaimed: list[str] = field(default_factory=list)
    refused: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def describe(self, placement: Placement, ledger: Ledger, uploads: Sequence[Upload]) -> None:
        """After `uploads`, which are one download's, have been placed."""
        downloaded = set(uploads)
        senders = [sender for sender in placement.senders if downloaded.intersection(sender.uploads)]
        self.notes += placement.notes
        for student in dict.fromkeys(sender.student for sender in senders):
            theirs = [upload for one in placement.senders if one.student == student for upload in one.uploads]
            record, before = ledger.records[student], {one.attempt for one in theirs} & placement.placed.keys()
            self.changes[student] = "unchanged" if record.attempt in before else "updated" if before else "new"
            digests = {upload.digest for upload in theirs if upload in downloaded}
            if record.upload.digest not in digests:
                self.notes.append(f"{student}: submitted/ has a later attempt, which stays. This one is in attempts/.")
            elif self.system == "canvas" and len(digests) > 1 and record.attempt not in before:
                self.notes.append(f"{student} uploaded again, and the later one counts: {record.upload.file_name}.")
            elif len({upload.digest for upload in theirs}) > 1 and not placement.has_notebook(student):
                self.notes.append(f"{student}: the latest attempt has no notebook. Earlier ones are in attempts/.")
        self.notes += _on_people(senders, is_listed=any(roster.people for roster in ledger.rosters()))
        if late := [student for student in self.changes if ledger.records[student].upload.late]:
            self.notes.append(f"Canvas marks these as late: {', '.join(late)}.")
        if any(upload.local_time for upload in uploads):
            zone = placement.clock.zone or f"this computer's zone, {datetime.now().astimezone():%Z}. See --timezone"
            self.notes.append(f"Times were read in {zone}.")

    def summary(self) -> str:
        counts = Counter(self.changes.values())
        source = _SOURCES.get(self.system, self.system.title())
        lines = [
            f"Collected {self.lesson} from {source}: {counts['new']} new, {counts['updated']} updated, "
            f"{counts['unchanged']} unchanged.",
            *self.notes,
        ]
        if self.unclaimed:
            lines.append(f"These fit nobody. To have one graded, copy it into submitted/STUDENT/{self.lesson}/:")
            lines += [f"  {name}" for name in self.unclaimed]
        if self.refused:
            lines += ["These were refused, and their students' other files collected:"]
            lines += [f"  {line}" for line in self.refused]
        return "\n".join([*map(printable, lines), f"Next: grader grade {self.lesson}"])


def _on_people(senders: Sequence[Sender], is_listed: bool) -> list[str]:
    notes = []
    if teams := {sender.student: len(sender.teammates) for sender in senders if sender.teammates}:
        notes.append(
            f"Teams: {len(teams)}, with {sum(teams.values())} members. "
            "Each is marked once, and every member gets its mark."
        )
    if is_listed and (strangers := [one for one in senders if not (one.row or one.teammates)]):
        labels = (f"{one.student} ({one.name})" if one.name else one.student for one in strangers)
        notes.append(f"In no row or group of the list that you gave: {', '.join(labels)}.")
    if any(sender.key.startswith(ANONYMOUS) for sender in senders):
        notes.append("Canvas is hiding names. Grade and mark now, and before exporting collect a download with names.")
    return notes
