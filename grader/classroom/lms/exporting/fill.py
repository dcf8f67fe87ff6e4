"""Writing marks into a system's own grade file, on its scale, and over no grade but our own."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from itertools import chain

from course.errors import CourseError
from grader.classroom.lms.exporting import moodle
from grader.classroom.lms.exporting.cells import decimal_marks, number, stated_maximum
from grader.classroom.lms.exporting.columns import choose_columns
from grader.classroom.lms.exporting.filler import ColumnFiller
from grader.classroom.lms.exporting.history import History, column_name
from grader.classroom.lms.exporting.marks import Mark, some
from grader.classroom.lms.exporting.matching import Entry, Match, could_match, describe, match_rows, normal_id
from grader.classroom.lms.grade_files.layouts import Column
from grader.classroom.lms.grade_files.roster import Person
from grader.classroom.lms.grade_files.template import Template

_TEAM_MENDS = {
    "canvas": "If it is a team, collect again with --groups and the group set's CSV. ",
    "moodle": "If it is a team, no group in the worksheet has its name: collect a new download. ",
}


@dataclass(frozen=True)
class Options:
    column: str | None = None
    matches: tuple[str, ...] = ()
    scale: bool = False
    out_of: float | None = None
    replace: bool = False
    decimal: str | None = None
    encoding: str | None = None


@dataclass(frozen=True)
class Filled:
    content: bytes
    notes: list[str]  # What changes, for the instructor to read before uploading it.
    lessons: list[str]  # Those that have a column.
    entries: list[Entry]


@dataclass
class _Survey:
    """All that is kept of a grade file's rows."""

    entries: list[Entry] = field(default_factory=list)  # Those that a mark may take, or that we have written to.
    rows: int = 0
    decimal_marks: set[str] = field(default_factory=set)
    others_grades: defaultdict[int, set[str]] = field(default_factory=lambda: defaultdict(set))  # By column.
    participants: dict[str, Person] = field(default_factory=dict)  # Moodle's, by number.


def fill(
    template: Template, lessons: dict[str, list[Mark]], options: Options, histories: Mapping[str, History]
) -> Filled:
    """The histories learn what is written."""
    chosen = _chosen_rows(options.matches, lessons)
    columns = choose_columns(template, lessons, options.column, histories)
    notes = [f"{lesson} has no column in this file." for lesson in lessons if lesson not in columns]
    handed_in = {name: [mark for mark in lessons[name] if mark.status != "not_submitted"] for name in columns}
    survey = _survey(template, columns, handed_in, chosen, histories)
    separator = _separator(template, survey, options.decimal)
    changes: dict[int, dict[int, str]] = defaultdict(dict)
    for lesson, column in columns.items():
        matches = match_rows(template, survey.entries, handed_in[lesson], chosen)
        unmatched = _notes_on_unmatched(template, [match for match in matches if not match.rows])
        if matches and not any(match.rows for match in matches):
            raise _nobody_fits(template, lesson, unmatched)
        history, ours = histories[lesson], lessons[lesson][0].max_score
        maximum = _maximum(column, ours, options, history, survey)
        filler = ColumnFiller(template, column, history, maximum, separator, options.replace)
        marks = {entry: match.mark for match in matches for entry in match.rows}
        # While a mark has no row, one that we filled may be its row, found last time by --match.
        lacks_a_row = any(not match.rows and match.mark.score is not None for match in matches)
        for entry in marks if lacks_a_row else survey.entries:
            changes[entry.line] |= filler.cells_for(entry, marks.get(entry))
        notes += [*filler.summary(lesson, ours, survey.rows), *unmatched]
        history.column, history.participants = column_name(column), history.participants | survey.participants
    if template.system == "moodle":
        if template.layout.comments is None and any(mark.comments for marks in handed_in.values() for mark in marks):
            notes.append("The worksheet has no column for your comments. Turn on the assignment's Feedback comments.")
        notes.append(moodle.UPLOAD_ORDER)
    return Filled(template.sheet.edited(changes), notes, list(columns), survey.entries)


def _survey(
    template: Template,
    columns: Mapping[str, Column],
    marks: Mapping[str, Sequence[Mark]],
    chosen: Mapping[str, Sequence[str]],
    histories: Mapping[str, History],
) -> _Survey:
    layout, survey = template.layout, _Survey()
    is_wanted = could_match(template, chain(*marks.values()), chain(*chosen.values()))
    written_to = {row for lesson in columns for row in histories[lesson].rows()}
    kept = [*(column.index for column in columns.values()), *filter(None, (layout.comments, layout.changeable))]
    survey.decimal_marks = decimal_marks(one.maximum for one in layout.columns if one.maximum not in one.heading)
    for person, row in template.people():
        survey.rows += 1
        survey.decimal_marks |= decimal_marks(row[column.index] for column in layout.columns)
        identity = normal_id(person.identity)
        if identity in written_to or is_wanted(person):
            survey.entries.append(Entry(**asdict(person), line=row.line, cells={at: row[at] for at in kept}))
        for lesson, column in columns.items():
            if not histories[lesson].recognises(column, identity, number(row[column.index])):
                survey.others_grades[column.index].add(row[column.index])
        if template.system == "moodle":
            survey.participants[person.key] = person
    return survey


def _separator(template: Template, survey: _Survey, wanted: str | None) -> str:
    """As the file's own grades and maxima have it. Failing those, semicolons go with decimal commas."""
    if wanted:
        return "," if wanted == "comma" else "."
    if len(survey.decimal_marks) > 1:
        raise CourseError(f"{template.path} has both decimal points and commas. Choose with --decimal point or comma.")
    return next(iter(survey.decimal_marks), "," if template.sheet.delimiter == ";" else ".")


def _maximum(column: Column, ours: float, options: Options, history: History, survey: _Survey) -> float | None:
    if options.out_of:
        history.out_of[column_name(column)] = options.out_of
        return options.out_of
    if not column.maximum and column_name(column) in history.out_of:
        return history.out_of[column_name(column)]
    maximum = stated_maximum(column, ours, sorted(survey.others_grades[column.index]))
    if options.scale and not maximum:
        raise CourseError(f"The file states no maximum for {column.heading!r}. Give it, as in --out-of 100.")
    return maximum


def _notes_on_unmatched(template: Template, matches: Sequence[Match]) -> list[str]:
    notes = []
    if hidden := [match.mark for match in matches if match.mark.is_anonymous]:
        notes.append(
            f"Canvas hid whose work these are, so no mark was written: {some(hidden)}. Turn anonymous grading off, "
            "download the submissions again, and collect them: your marks carry over."
        )
    for match in matches:
        mark, mend = match.mark, f"--match {match.mark.student}=ID"
        if match.strangers:
            notes.append(
                f"{mark.label} has the number of {describe(match.strangers[0])}, but that is "
                f"{match.strangers[0].name or 'somebody else'}, so no mark was written. "
                f"{_TEAM_MENDS.get(mark.system, '')}If a row is theirs: {mend}"
            )
        elif not mark.is_anonymous:
            notes.append(f"{mark.label} has no row, so no mark was written. If one is theirs: {mend}")
    if notes and not template.sheet.is_unicode:
        notes.append("The file is not UTF-8, so its names may be misread. Give its --encoding, such as cp1251.")
    return notes


def _nobody_fits(template: Template, lesson: str, notes: list[str]) -> CourseError:
    mends = {
        "moodle": "Moodle numbers participants afresh for each assignment: download this assignment's worksheet",
        "brightspace": "Brightspace's downloads give only names: export again with First Name and Last Name ticked",
    }
    if not any(template.people()):
        return CourseError(f"{template.path} has headings and no students. Export it again with the whole class.")
    mend = mends.get(template.system, "Check that it is this class's file")
    cause = f"No student of {lesson} has a row in {template.path}. {mend}, or use --match STUDENT=ID."
    return CourseError("\n".join([cause, *notes[:3], *notes[3:][-1:]]))


def _chosen_rows(matches: Sequence[str], lessons: dict[str, list[Mark]]) -> dict[str, list[str]]:
    students = {mark.student for marks in lessons.values() for mark in marks}
    chosen = defaultdict(list)
    for match in dict.fromkeys(matches):
        student, _, identifier = match.rpartition("=")
        if student not in students or not identifier:
            raise CourseError(f"--match {match} must be STUDENT=ID, where STUDENT is a folder's name in submitted/.")
        chosen[student].append(identifier)
    return dict(chosen)
