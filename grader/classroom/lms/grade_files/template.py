"""A system's own grade file: where its headings are, and who is in each row."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from course.errors import CourseError
from grader.classroom import limits
from grader.classroom.lms.grade_files.layouts import PARTICIPANT, RECOGNISERS, Layout
from grader.classroom.lms.grade_files.roster import Person
from grader.classroom.lms.grade_files.sheet import DELIMITERS, FILE_BYTES, Row, Sheet, encoding_of

_TITLE_ROWS = 30
# A layout is told from the top of the file: this many rows, or fewer if they are long.
_SAMPLE_ROWS, _SAMPLE_CHARACTERS, _LEAST_ROWS = 500, 100_000, 8


@dataclass(frozen=True)
class Template:
    path: Path
    sheet: Sheet
    header: Row
    layout: Layout

    @property
    def system(self) -> str:
        return self.layout.system

    def people(self) -> Iterator[tuple[Person, Row]]:
        """Read afresh each time, so that a large file is never in memory as cells."""
        for row in self.sheet.rows():
            if row.line >= self.header.line:
                self._check_shape(row)
                person = _person(self.layout, row)
                if (person.key or person.ids) and row.cells != self.header.cells:
                    yield person, row

    def _check_shape(self, row: Row) -> None:
        """In a row whose cells have slipped, a grade would land in the wrong column."""
        if self.sheet.has_open_quote(row):
            cause = "a quotation mark that is never closed"
        elif any(cell.strip() for cell in row.cells[len(self.header.cells) :]):
            cause = "more cells than there are headings"
        else:
            return
        raise CourseError(f"Line {row.line} of {self.path} has {cause}. Mend that line, or export the file again.")


def read_template(path: Path, encoding: str | None = None) -> Template:
    data = _read(path)
    sheets = [Sheet(data, encoding_of(data, encoding), delimiter) for delimiter in DELIMITERS]
    tables = [(sheet, _top_rows(sheet)) for sheet in sheets if sheet.delimiter.encode() in data]
    for recognise in RECOGNISERS:
        for sheet, rows in tables:
            for position, header in enumerate(rows[:_TITLE_ROWS]):
                if len(header.cells) > 1 and (layout := recognise(header.values, rows[position + 1 :])):
                    return Template(path, sheet, header, layout)
    next(sheets[0].rows(), None)  # Damaged text is a likelier cause, and has a message of its own.
    raise CourseError(
        f"{path} has no headings that identify students, such as ID, Username, OrgDefinedId or Moodle's Identifier. "
        "Give the grade file as your LMS exported it."
    )


def _top_rows(sheet: Sheet) -> list[Row]:
    rows, size = [], 0
    for row in sheet.rows():
        if any(row.values):
            rows.append(row)
            size += len(row.text)
        if len(rows) == _SAMPLE_ROWS or (size > _SAMPLE_CHARACTERS and len(rows) >= _LEAST_ROWS):
            break
    return rows


def _read(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            data = file.read(min(path.stat().st_size or FILE_BYTES, FILE_BYTES) + 1)  # A pipe has no size.
    except OSError as error:
        raise CourseError(f"{path} cannot be read: {error.strerror}. Give the grade file of your LMS.") from error
    if len(data) > FILE_BYTES:
        raise CourseError(f"{path} is over the limit of {limits.megabytes(FILE_BYTES)}. Export fewer columns.")
    if data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        raise CourseError(f"{path} is a workbook or a zip, not CSV. Save the grade file as CSV UTF-8.")
    return data


def _person(layout: Layout, row: Row) -> Person:
    key, alias = row[layout.key], ""
    if layout.system == "moodle":
        key, alias = (match[1], key[: match.start(1)]) if (match := PARTICIPANT.fullmatch(key)) else ("", "")
    ids = tuple(value for column in layout.ids if (value := row[column].lstrip("#")))
    name = " ".join(row[column] for column in layout.names).strip()
    email = next((value for value in ids if "@" in value), "")
    return Person(layout.system, key, ids, name, email, row[layout.group], alias)
