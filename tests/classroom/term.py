"""An invented LMS and its class, and a simple model of what each student has earned. Neither asks the grader."""

import csv
import io
import math
import zipfile
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from itertools import count

from nbgrader.plugins import BasePlugin

from tests.classroom.handing_in import FULL, as_bytes, code_cell, solved

DUE = datetime(2030, 1, 31, 17)
MOST = FULL + 2
NAMES = {"ada": "Ada Lovelace", "jose": "Jose Nunez", "lucja": "Lucja Zak"}
NUMBERS = {"ada": "1001", "jose": "1002", "lucja": "1003", "Blue": "40"}
WRONG_SOFTMAX = "def softmax(logits, temperature=1.0):\n    return logits"
_IMPORTS = code_cell("from collections.abc import Callable\n\nimport numpy as np")
_ANSWER_CELLS = [cell for cell in solved()["cells"] if cell["metadata"].get("nbgrader", {}).get("solution")]
POLICIES = {
    "none": "",
    "zero": 'c.LateSubmissionPlugin.penalty_method = "zero"',
    "daily": f'c.AssignLatePenalties.plugin_class = "{__name__}.TwoPointsADay"',
}


class TwoPointsADay(BasePlugin):
    def late_submission_penalty(self, student_id, score, total_seconds_late):
        return 2 * math.ceil(total_seconds_late / 86_400)


@dataclass(frozen=True)
class Attempt:
    number: int
    owner: str  # A student, or the team Blue.
    uploader: str
    time: datetime
    is_right: bool | None  # None for a PDF.
    answer: str

    def content(self):
        if self.is_right is None:
            return b"%PDF-1.7 " + str(self.number).encode()
        typed = {"question_01": self.answer} | ({} if self.is_right else {"softmax": WRONG_SOFTMAX})
        cells = [c | {"source": typed.get(c["metadata"]["nbgrader"]["grade_id"], c["source"])} for c in _ANSWER_CELLS]
        return as_bytes({"cells": [_IMPORTS, *cells], "metadata": {}, "nbformat": 4, "nbformat_minor": 5})

    def work_in(self, cell):
        """What a mark in this cell is given for."""
        if self.is_right is None:
            return f"PDF {self.number}"
        return self.answer if cell in ("question_01", "comment") else self.is_right


@dataclass(frozen=True)
class Download:
    attempts: tuple[Attempt, ...]
    late: frozenset[Attempt]  # As Canvas sees it.
    made: datetime


@dataclass
class Lms:
    system: str
    teams: dict[str, list[str]]  # A student who works alone is a team of one, with their own name.
    out_of: int
    attempts: list[Attempt] = field(default_factory=list)
    excused: set[str] = field(default_factory=set)  # From the due date, in Canvas.
    grades: dict[str, str] = field(default_factory=lambda: dict.fromkeys(NAMES, ""))
    now: datetime = DUE - timedelta(hours=40)
    numbers: count = field(default_factory=lambda: count(5001))

    def attempt(self, random, owner):
        self.now += timedelta(hours=random.choice([1, 7, 13]), minutes=1)
        work = random.choice([True, True, False, False, None]), random.choice(["", "One.", "One.", "Another."])
        return Attempt(next(self.numbers), owner, random.choice(self.teams[owner]), self.now, *work)

    def download(self, attempts):
        self.now += timedelta(minutes=1)
        shown = attempts if self.system == "blackboard" else {one.owner: one for one in attempts}.values()
        late = frozenset(one for one in shown if one.time > DUE and one.owner not in self.excused)
        return Download(tuple(shown), late, self.now)

    def zipped(self, download):
        buffer = io.BytesIO()
        with zipfile.ZipFile(buffer, "w") as archive:
            for one in download.attempts:
                name = self._file_name(one, one in download.late)
                archive.writestr(zipfile.ZipInfo(name, download.made.timetuple()[:6]), one.content())
        return buffer.getvalue()

    def _file_name(self, one, is_late):
        name, file = NAMES.get(one.owner, one.owner), f"work-{one.number}.{'pdf' if one.is_right is None else 'ipynb'}"
        return {
            "canvas": f"{name.lower().replace(' ', '')}{'_LATE' * is_late}_{NUMBERS[one.uploader]}_{one.number}_{file}",
            "moodle": f"{name}_{NUMBERS[one.owner]}_assignsubmission_file/{file}",
            "blackboard": f"Lesson_{one.owner}_attempt_{one.time:%Y-%m-%d-%H-%M-%S}_{file}",
        }[self.system]

    def group_of(self, student):
        return "Blue" if student in self.teams.get("Blue", ()) else ""

    def groups(self):
        rows = ([name, NUMBERS[student], self.group_of(student)] for student, name in NAMES.items())
        return _csv(["name", "canvas_user_id", "group_name"], *rows)

    def grade_file(self, attempts=()):
        """With the grade in the fourth column."""
        rows = [(student, name, NUMBERS[student], self.grades[student]) for student, name in NAMES.items()]
        if self.system == "canvas":
            top = ["Student", "ID", "Section", "Lesson 01 (7)"], ["Points Possible", "", "", self.out_of]
            return _csv(*top, *([name, number, "A", grade] for _, name, number, grade in rows))
        if self.system == "blackboard":
            top = ["Last Name", "First Name", "Username", f"Lesson 01 [Total Pts: {self.out_of} Score] |7"]
            return _csv(top, *([*name.split()[::-1], student, grade] for student, name, _, grade in rows))
        times = {who: f"{one.time}.0 UTC" for one in attempts for who in self.teams[one.owner]}
        top = ["Identifier", "Full name", "Email address", "Grade", "Maximum Grade", "Last modified (submission)"]
        body = (
            [f"Participant {key}", name, f"{who}@x.edu", grade, self.out_of, times.get(who, "-"), self.group_of(who)]
            for who, name, key, grade in rows
        )
        return _csv([*top, "Group"], *body)

    @staticmethod
    def grades_in(grade_file):
        return dict(zip(NAMES, (row[3] for row in list(csv.reader(io.StringIO(grade_file)))[-3:]), strict=True))


def _csv(*rows):
    text = io.StringIO()
    csv.writer(text).writerows(rows)
    return text.getvalue()


@dataclass
class Model:
    """A pile is one owner's attempts. Until Canvas's groups are given, each member of a team has a pile apart."""

    lms: Lms
    policy: str
    collected: set[Attempt] = field(default_factory=set)
    knows_groups: bool = False
    timed: set[Attempt] = field(default_factory=set)  # Whose time the instructor has.
    seen_late: set[Attempt] = field(default_factory=set)
    seen_on_time: set[Attempt] = field(default_factory=set)
    extended: set[str] = field(default_factory=set)  # Piles that have a day more, in the gradebook.
    graded: dict[str, Attempt] = field(default_factory=dict)  # By pile, what the marking page shows.
    by_hand: dict[tuple, object] = field(default_factory=dict)  # By pile, cell and work. A comment's cell is "comment".

    def pile(self, attempt):
        return attempt.uploader if self.lms.system == "canvas" and not self.knows_groups else attempt.owner

    def present(self):
        return {self.pile(one): one for one in sorted(self.collected, key=lambda one: one.number)}

    def collect(self, download, with_list):
        if with_list and self.lms.system == "canvas" and not self.knows_groups:
            self._join_piles()
        self.collected |= set(download.attempts)
        self.seen_late |= download.late
        self.seen_on_time |= set(download.attempts) - download.late
        if self.lms.system == "blackboard" or (self.lms.system == "moodle" and with_list):
            self.timed |= set(download.attempts)

    def _join_piles(self):
        """The team takes over what was given to the member with the latest work."""
        present, members = self.present(), self.lms.teams.get("Blue", ())
        self.knows_groups = True
        if marked := [pile for pile in members if pile in present and pile in self.graded]:
            latest = max(marked, key=lambda pile: present[pile].number)
            self.graded["Blue"] = self.graded[latest]
            self.extended |= {"Blue"} if latest in self.extended else set()
            self.by_hand |= {("Blue", *key[1:]): value for key, value in self.by_hand.items() if key[0] == latest}

    def given(self, pile, attempt, cell):
        return self.by_hand.get((pile, cell, attempt.work_in(cell)))

    def give(self, pile, attempt, cell, value):
        self.by_hand[pile, cell, attempt.work_in(cell)] = value

    def earned(self, pile):
        """The mark for the latest work that was collected, or None while any part of it is not known."""
        if (attempt := self.present().get(pile)) is None:
            return None
        written, softmax = self.given(pile, attempt, "question_01"), self.given(pile, attempt, "check_softmax")
        if attempt.is_right is not None:
            written = 0 if written is None and not attempt.answer else written
            softmax = 3 * attempt.is_right if softmax is None else softmax
        if written is None or softmax is None:
            return None
        score = written + softmax + (0 if attempt.is_right is None else FULL - 3)
        marks = {max(0, score - self._penalty(score, days)) for days in self._days_late(pile, attempt)}
        return marks.pop() if len(marks) == 1 else None

    def _days_late(self, pile, attempt):
        """Each that it may be, from what the instructor has."""
        if self.lms.system == "canvas" and attempt in self.seen_on_time & self.seen_late:
            return [0]
        if attempt in self.timed:
            return [max(0, math.ceil((attempt.time - DUE) / timedelta(days=1)) - (pile in self.extended))]
        if self.lms.system == "canvas" and attempt in self.seen_on_time:
            return [0]
        return [int(self.lms.system == "canvas" and pile not in self.extended), 100]

    def _penalty(self, score, days):
        return {"none": 0, "zero": score * bool(days), "daily": 2 * days}[self.policy]
