"""A mark or a comment belongs to the work that it was given for.

When other work is graded, it is set aside, out of nbgrader's tables. When that work returns, so does it. What is set
aside is in a table of ours in the gradebook, so that one transaction and one backup cover both.
"""

import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, replace
from typing import Any

from nbgrader.api import Comment, Grade
from sqlalchemy import Column, MetaData, String, Table, Text, inspect, select

from course.errors import CourseError

FORMAT = 1
_TABLE = Table(
    "course_hand_marks",
    MetaData(),
    Column("notebook_id", String(32), primary_key=True),
    Column("content", Text, nullable=False),
)


@dataclass(frozen=True)
class HandMark:
    """A mark with its extra credit, or a comment. A comment outlasts a change of points, so each is kept alone."""

    cell: str
    answer: str  # The digest of the work that it was given for.
    out_of: float | None = None  # None for a comment.
    mark: float | None = None
    extra_credit: float | None = None
    comment: str = ""


@dataclass
class HandMarks:
    """What one submission's marks in nbgrader's tables are for, and those that are for other work."""

    work: str  # The digest of all its files.
    answers: dict[str, str]  # By cell.
    worth: dict[str, float]
    aside: list[HandMark] = field(default_factory=list)

    def take_over(self, old: "HandMarks", grades: Mapping[str, Grade], comments: Mapping[str, Comment]) -> set[str]:
        """Makes the rows, which are for `old`, true to this work. Returns the cells that lost a mark by it."""
        # The same files are the same work, even if a newer version reads them differently.
        answers = self.answers if old.work == self.work else old.answers
        self.aside, lost = list(old.aside), set()
        for cell, grade in grades.items():
            given_for = HandMark(cell, answers.get(cell, ""), old.worth.get(cell))
            wanted = HandMark(cell, self.answers.get(cell, ""), self.worth[cell])
            if given_for != wanted:
                if grade.manual_score is not None or grade.extra_credit:
                    self.aside.append(replace(given_for, mark=grade.manual_score, extra_credit=grade.extra_credit))
                    lost.add(cell)
                if (back := self._take(wanted)) != wanted:
                    lost.discard(cell)
                grade.manual_score, grade.extra_credit = back.mark, back.extra_credit
            if grade.manual_score is not None:  # It replaces what this answer got out of other points.
                self.aside = [one for one in self.aside if not self._is_out_of_other_points(one, cell)]
        for cell, row in comments.items():
            if answers.get(cell) != self.answers.get(cell):
                if row.manual_comment:
                    self.aside.append(HandMark(cell, answers.get(cell, ""), comment=row.manual_comment))
                row.manual_comment = self._take(HandMark(cell, self.answers.get(cell, ""))).comment or None
        return lost

    def is_overruled_out_of_other_points(self, cell: str) -> bool:
        return any(self._is_out_of_other_points(one, cell) for one in self.aside)

    def earlier(self) -> dict[str, HandMark]:
        """By cell, the last mark that was set aside, with the comment on the same work."""
        last = {one.cell: one for one in sorted(self.aside, key=lambda one: one.out_of is not None)}
        comments = {(one.cell, one.answer): one.comment for one in self.aside if one.comment}
        return {cell: replace(one, comment=comments.get((cell, one.answer), "")) for cell, one in last.items()}

    def _is_out_of_other_points(self, one: HandMark, cell: str) -> bool:
        return one.cell == cell and one.answer == self.answers.get(cell) and one.out_of is not None

    def _take(self, wanted: HandMark) -> HandMark:
        """What was set aside for the cell, answer and points of `wanted`, or else that blank itself."""
        for one in reversed(self.aside):
            if HandMark(one.cell, one.answer, one.out_of) == wanted:
                self.aside.remove(one)
                return one
        return wanted


class HandMarkTable:
    def __init__(self, db: Any) -> None:
        self._db = db
        self._exists = inspect(db.connection()).has_table(_TABLE.name)

    def notebooks(self) -> set[str]:
        return set(self._db.scalars(select(_TABLE.c.notebook_id))) if self._exists else set()

    def load(self, notebook_id: str) -> HandMarks | None:
        query = select(_TABLE.c.content).where(_TABLE.c.notebook_id == notebook_id)
        if not (self._exists and (content := self._db.scalar(query))):
            return None
        stored = json.loads(content)
        if stored.pop("format") > FORMAT:
            raise CourseError("The gradebook is from a newer version of the course. Upgrade this one.")
        return HandMarks(**stored | {"aside": [HandMark(**one) for one in stored["aside"]]})

    def save(self, notebook_id: str, marks: HandMarks) -> None:
        """The caller commits."""
        if not self._exists:
            _TABLE.create(self._db.connection(), checkfirst=True)
            self._exists = True
        content = json.dumps({"format": FORMAT, **asdict(marks)})
        if not self._db.execute(
            _TABLE.update().where(_TABLE.c.notebook_id == notebook_id), {"content": content}
        ).rowcount:
            self._db.execute(_TABLE.insert(), {"notebook_id": notebook_id, "content": content})
