"""One column of a grade file: which cells take a mark, which keep what they have, and what is said of each."""

from collections import defaultdict
from dataclasses import dataclass, field

from course.errors import CourseError
from grader.classroom.grading.upkeep import listed
from grader.classroom.lms.exporting import moodle
from grader.classroom.lms.exporting.cells import holds_a_grade, is_excused, number
from grader.classroom.lms.exporting.history import History
from grader.classroom.lms.exporting.marks import Mark, spell
from grader.classroom.lms.exporting.matching import Entry, normal_id
from grader.classroom.lms.grade_files.layouts import Column
from grader.classroom.lms.grade_files.template import Template


@dataclass
class ColumnFiller:
    template: Template
    column: Column
    history: History
    maximum: float | None
    separator: str
    replace: bool
    new: int = 0
    unchanged: int = 0
    changed: list[str] = field(default_factory=list)
    others: list[str] = field(default_factory=list)  # Grades that stay, since they are not ours.
    remarks: defaultdict[str, list[str]] = field(default_factory=lambda: defaultdict(list))

    def cells_for(self, entry: Entry, mark: Mark | None) -> dict[int, str]:
        row, old = normal_id(entry.identity), entry.cells[self.column.index]
        who = entry.name or (mark.label if mark else entry.identity)
        is_ours = self.history.recognises(self.column, row, number(old))
        if mark is None or mark.score is None:
            if is_ours:
                self.remarks["emptied, since the mark that was exported no longer holds"].append(f"{who} had {old}")
            elif mark and holds_a_grade(old):
                self.remarks["no mark here yet, and the file's grade stays"].append(f"{who} has {old}")
            return ({self.column.index: ""} if is_ours else {}) | self._comments(entry, [])
        score = round(mark.score * (self.maximum / mark.max_score if self.maximum and mark.max_score else 1), 2)
        if is_excused(old):
            self.remarks["excused, and stays so"].append(who)
        elif number(old) == score:
            self.unchanged += 1
            return self._comments(entry, moodle.comment_lines(mark))
        elif holds_a_grade(old) and not (is_ours or self.replace):
            self.others.append(f"{who} has {old} and earned {spell(score)}")
        elif self.template.system == "moodle" and (
            cause := moodle.why_skipped(self.template, entry, score, number(self.column.maximum))
        ):
            self.remarks[cause].append(f"{who} with {spell(score)}")
            return {self.column.index: ""} if is_ours else {}
        else:
            if holds_a_grade(old):
                self.changed.append(f"{who} from {old} to {spell(score)}")
            else:
                self.new += 1
            self.history.add(self.column, row, score)
            grade = {self.column.index: spell(score).replace(".", self.separator)}
            return grade | self._comments(entry, moodle.comment_lines(mark))
        return {}

    def _comments(self, entry: Entry, lines: list[str]) -> dict[int, str]:
        if (column := self.template.layout.comments) is None:
            return {}
        row = normal_id(entry.identity)
        written = self.history.comments.get(row, [])
        if lines:
            self.history.comments[row] = list(dict.fromkeys([*written, *lines]))
        cell = moodle.comment_cell(self.template, entry.cells[column], lines, written)
        return {} if cell == entry.cells[column] else {column: cell}

    def summary(self, lesson: str, ours: float, rows: int) -> list[str]:
        heading = self.column.heading
        if self.others and not (self.new or self.changed or self.unchanged):
            raise CourseError(
                f"Nothing was exported: {heading!r} holds grades that `grader` did not write "
                f"({listed(self.others, 3)}). Give --column another column, or add --replace."
            )
        scale = f"in points out of {spell(ours)}"
        if self.maximum and self.maximum != ours:
            scale = f"scaled from {spell(ours)} to {spell(self.maximum)} points"
        others = "kept, since `grader` did not write them (see --replace)"
        remarks = {"changed": self.changed, others: self.others, **self.remarks}
        return [
            f"{lesson} goes into {heading!r}, {scale}. Of {rows} rows: {self.new} new, {len(self.changed)} changed, "
            f"{self.unchanged} unchanged.",
            *(f"  {what[0].upper()}{what[1:]}: {listed(who)}." for what, who in remarks.items() if who),
        ]
