"""A CSV file that is read a row at a time, and whose cells can be changed while every other byte stays."""

import codecs
import csv
import io
import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property

from course.errors import CourseError
from grader.classroom import limits

DELIMITERS = ",;\t|"
FILE_BYTES = 50 * limits.MB


@dataclass(frozen=True)
class Row:
    line: int
    text: str  # As it stands in the file, with its line end.
    cells: list[str]

    def __getitem__(self, column: int | None) -> str:
        return self.cells[column].strip() if column is not None and column < len(self.cells) else ""

    @property
    def values(self) -> list[str]:
        return [cell.strip() for cell in self.cells]


@dataclass(frozen=True)
class Sheet:
    data: bytes
    encoding: str
    delimiter: str

    def rows(self) -> Iterator[Row]:
        csv.field_size_limit(FILE_BYTES)  # Moodle puts a whole essay in one cell.
        read: list[str] = []

        def lines() -> Iterator[str]:
            for line in self._as_text(io.BytesIO(self.data)):
                read.append(line)
                yield line.removeprefix("\ufeff")

        reader = csv.reader(lines(), delimiter=self.delimiter, skipinitialspace=True)
        try:
            for cells in reader:
                yield Row(reader.line_num - len(read) + 1, "".join(read), cells)
                read.clear()
        except UnicodeError:
            raise CourseError(
                f"The grade file's text is damaged, or is not {self.encoding}. Save it as CSV UTF-8."
            ) from None

    @cached_property
    def is_unicode(self) -> bool:
        """False for a file in a code page that nobody named, whose accented letters are therefore unknown."""
        return all(line.encode("utf-8", "ignore").decode() == line for line in self._as_text(io.BytesIO(self.data)))

    def has_open_quote(self, row: Row) -> bool:
        """Such a cell swallows the lines after it, up to the next quotation mark."""
        if row.text.count('"') % 2 == 0 and len(row.text.splitlines()) == 1:
            return False
        try:
            next(csv.reader([row.text], delimiter=self.delimiter, skipinitialspace=True, strict=True))
        except csv.Error:
            return True
        return False

    def edited(self, changes: Mapping[int, Mapping[int, str]]) -> bytes:
        """The file with new values in some cells, given by line and then by column."""
        content = io.BytesIO()
        text = self._as_text(content)
        for row in self.rows():
            text.write(self._edited_row(row, changes[row.line]) if changes.get(row.line) else row.text)
        text.flush()
        return content.getvalue()

    def _edited_row(self, row: Row, values: Mapping[int, str]) -> str:
        """The csv module's writer would respell every quote, so the other cells are cut from the row's own text."""
        body = row.text.rstrip("\r\n")
        pieces = iter(body.split(self.delimiter))
        spelled = [self.delimiter.join(next(pieces) for _ in cell.split(self.delimiter)) for cell in row.cells]
        spelled += [""] * (max(values) + 1 - len(spelled))
        for column, value in values.items():
            quote = set(value) & set(f'"\r\n{self.delimiter}') or spelled[column].lstrip().startswith('"')
            spelled[column] = '"' + value.replace('"', '""') + '"' if quote else value
        return self.delimiter.join(spelled) + row.text[len(body) :]

    def _as_text(self, file: io.BytesIO) -> io.TextIOWrapper:
        """A code page's bytes are kept as escapes, which go back into the file as they came."""
        return io.TextIOWrapper(file, self.encoding, "surrogateescape", newline="")


def encoding_of(data: bytes, named: str | None) -> str:
    try:
        if named and not codecs.lookup(named).name.startswith("utf"):
            "".encode(named)  # Some codecs, such as hex, are not for text.
            return named
    except LookupError:
        raise CourseError(f"There is no encoding {named!r}. Give --encoding a name such as cp1250.") from None
    return json.detect_encoding(data[:8].removeprefix(codecs.BOM_UTF16_BE))  # So its byte order is kept too.
