"""What earlier exports of a lesson wrote into grade files, so that a later one can tell its own grades from others'."""

import json
import re

from grader.classroom.files import read_versioned, write_atomically
from grader.classroom.folder import ClassFolder
from grader.classroom.lms.grade_files.layouts import Column
from grader.classroom.lms.grade_files.roster import Person

FORMAT = 1


class History:
    """Rows go by a person's identifier in the grade file."""

    def __init__(self, folder: ClassFolder, lesson: str) -> None:
        self._file = folder.state / "exported" / f"{lesson}.json"
        stored = read_versioned(self._file, FORMAT)
        self._grades: dict[str, dict[str, list[float]]] = stored.get("grades", {})  # By column and row, oldest first.
        self.column: str = stored.get("column", "")  # The one that was filled last.
        self.out_of: dict[str, float] = stored.get("out_of", {})  # By column, as --out-of gave it.
        self.comments: dict[str, list[str]] = stored.get("comments", {})  # By row.
        # Moodle's, by number. Returning feedback must know who has a team's number.
        self.participants = {
            key: Person("moodle", key, (), **row) for key, row in stored.get("participants", {}).items()
        }

    def was_filled_last(self, column: Column) -> bool:
        return column_name(column) == self.column

    def rows(self) -> set[str]:
        return {row for rows in self._grades.values() for row in rows}

    def recognises(self, column: Column, row: str, grade: float | None) -> bool:
        """Whether we wrote this grade. If so it was imported, and what we wrote before it cannot come back as ours."""
        written = self._grades.get(column_name(column), {}).get(row, [])
        if grade is None or grade not in written:
            return False
        del written[: written.index(grade)]
        return True

    def add(self, column: Column, row: str, grade: float) -> None:
        written = self._grades.setdefault(column_name(column), {}).setdefault(row, [])
        if written[-1:] != [grade]:
            written.append(grade)

    def save(self) -> None:
        stored = {"column": self.column, "grades": self._grades, "out_of": self.out_of, "comments": self.comments}
        rows = {key: {"name": p.name, "group": p.group, "alias": p.alias} for key, p in self.participants.items()}
        write_atomically(self._file, json.dumps({"format": FORMAT, **stored, "participants": rows}))


def column_name(column: Column) -> str:
    """Its heading without the points, which may change between exports."""
    return " ".join(re.sub(r"\[Total.*\]|<.*>", "", column.heading).casefold().split())
