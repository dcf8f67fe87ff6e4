"""Which column of a grade file takes each lesson's marks."""

import re
from collections.abc import Mapping, Sequence

from course.errors import CourseError
from grader.classroom.lms.exporting.cells import holds_a_grade
from grader.classroom.lms.exporting.history import History
from grader.classroom.lms.exporting.marks import Mark
from grader.classroom.lms.grade_files.layouts import Column
from grader.classroom.lms.grade_files.roster import Person, Roster
from grader.classroom.lms.grade_files.template import Template

# Words that a column for a lesson may have beside the lesson's name. Any other, such as "quiz", makes it doubtful.
_COURSEWORK = {
    *("lesson", "lab", "homework", "hw", "assignment", "exercise", "exercises", "notebook", "problem", "set", "ps"),
    *("grade", "score", "mark", "points", "ipynb"),
}


def choose_columns(
    template: Template, lessons: dict[str, list[Mark]], wanted: str | None, histories: Mapping[str, History]
) -> dict[str, Column]:
    names = list(lessons)
    if template.system == "moodle" and len(names) > 1:  # A worksheet is for one assignment, and does not name it.
        roster = Roster(person for person, _ in template.people())
        names = [name for name in names if any(_is_in(roster, mark) for mark in lessons[name])] or names
    if len(names) > 1 and (wanted or template.system == "moodle"):
        raise CourseError("That column takes one lesson. Say which, as in `grader export 01 --template ...`.")
    if wanted:
        return {names[0]: _named_column(template, wanted)}
    found = {name: _column_for(template, name, histories[name], alone=len(names) == 1) for name in names}
    columns = {name: column for name, column in found.items() if column}
    if not columns or len(set(columns.values())) < len(columns):
        raise _which_column(template, f"It is not clear which column is for {names[0]}", [])
    return columns


def _is_in(worksheet: Roster[Person], mark: Mark) -> bool:
    rows = (row for one in mark.of_each_member() for row in worksheet.with_key(one.system, one.key))
    return any(row.could_be(mark.lms_name) or mark.members for row in rows)


def _column_for(template: Template, lesson: str, history: History, alone: bool) -> Column | None:
    columns = template.layout.columns
    if template.system == "moodle" and len(columns) == 1:
        return columns[0]
    named = _named_for(lesson, columns)
    if len(used := [column for column in columns if history.was_filled_last(column)]) == 1:
        return used[0]
    if len(named) == 1 and _says_nothing_else(named[0], lesson):
        return named[0]
    if named:
        raise _which_column(template, f"It is not clear which column is for {lesson}", [])
    is_only = alone and len(columns) == 1 and _says_nothing_else(columns[0], lesson)
    is_only = is_only and not any(holds_a_grade(row[columns[0].index]) for _, row in template.people())
    return columns[0] if is_only else None


def _named_for(lesson: str, columns: Sequence[Column]) -> list[Column]:
    number, _, topic = _words(lesson).strip().partition(" ")
    if not number.isdigit():  # A notebook of the instructor's own.
        exact = [column for column in columns if _words(lesson) == _words(column.title)]
        return exact or [column for column in columns if _words(lesson) in _words(column.title)]
    for test in (f"^ {number} {topic} $", f" {number} {topic} ", f" lesson {number} ", f" {topic} "):
        fitting = [column for column in columns if re.search(test, _words(column.title))]
        if fitting := [column for column in fitting if _lesson_number(column) in (None, number)]:
            return fitting
    return []


def _says_nothing_else(column: Column, lesson: str) -> bool:
    return set(_words(column.title).split()) <= {*_words(lesson).split(), *_COURSEWORK}


def _lesson_number(column: Column) -> str | None:
    match = re.search(r"^ (\d+) | lesson (\d+) ", _words(column.title))
    return match and (match[1] or match[2])


def _words(text: str) -> str:
    """The words of "Lesson01_Next" as " lesson 1 next "."""
    words = re.findall(r"[^\W\d_]+|\d+", text.casefold())
    return f" {' '.join(word.lstrip('0') or '0' for word in words)} "


def _named_column(template: Template, wanted: str) -> Column:
    known = {column.index: column for column in template.layout.columns}
    columns = [
        known.get(index, Column(index, heading, heading)) for index, heading in enumerate(template.header.values)
    ]
    fitting = [column for column in columns if wanted.strip() in (column.heading, str(column.index + 1))]
    fitting = fitting or [column for column in columns if _words(wanted) == _words(column.title)]
    if len(fitting) != 1:
        raise _which_column(template, f"{len(fitting) or 'No'} columns are called {wanted!r}", fitting)
    if fitting[0].index in (template.layout.key, *template.layout.ids, *template.layout.names):
        raise _which_column(template, f"{fitting[0].heading!r} says who a student is", [])
    return fitting[0]


def _which_column(template: Template, cause: str, columns: Sequence[Column]) -> CourseError:
    listed = "".join(f"\n  {column.index + 1}: {column.heading}" for column in columns or template.layout.columns)
    if not listed:
        return CourseError(f"{template.path} has no column for grades. Create the assignment, and export it again.")
    return CourseError(f"{cause} in {template.path}. Give --column one of these numbers or headings:{listed}")
