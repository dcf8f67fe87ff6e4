"""A notebook's bytes to its cells.

nbformat refuses a notebook over faults that do not touch the work (a byte order mark, a repeated cell id, a stray key).
Only the cells' text, pictures and outputs matter here, so this reads the JSON itself.
"""

import json
import re
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from grader.classroom import limits
from grader.classroom.submissions.archives import Unreadable
from grader.classroom.submissions.outputs import saved_outputs

_CONFLICT_START = re.compile(r"^<{7}(?: |$)", re.MULTILINE)
_PICTURE = re.compile(r"data:image/[\w.+-]+;base64,[\w+/=]*", re.ASCII)
_OTHER_FORMATS = {"%PDF": "a PDF", "<!doctype html": "a web page", "<html": "a web page", "{\\rtf": "an RTF document"}
_SURROGATE = re.compile("[\ud800-\udfff]")
_BAD_BYTE = re.compile("[\udc80-\udcff]")


@dataclass(frozen=True)
class Cell:
    kind: Literal["code", "prose"]
    source: str
    grade_id: str = ""
    attachments: dict[str, str] = field(default_factory=dict, hash=False)  # Pasted pictures, as data: addresses.
    # Each a text or a picture's data: address, for a marker to see. Running a cell again does not make it other work.
    outputs: tuple[str, ...] = field(default=(), compare=False, repr=False)


@dataclass(frozen=True)
class Work:
    """What a student wrote in one file."""

    file: str
    cells: tuple[Cell, ...]
    claimed_lesson: str = ""
    doubt: str = ""  # Why the code may not be all that they wrote.
    notice: str = ""  # What a person who reads the cells should know.

    @property
    def code(self) -> list[str]:
        return [cell.source for cell in self.cells if cell.kind == "code"]

    @property
    def has_conflict(self) -> bool:
        return any(_CONFLICT_START.search(source) for source in self.code)


def decode(data: bytes) -> str:
    """A byte that is not Unicode is kept as an escape, so that `checked` can tell which cells it spoils."""
    try:
        return data.decode(json.detect_encoding(data), "surrogateescape")
    except UnicodeDecodeError as error:
        raise Unreadable(f"is damaged or cut off at byte {error.start:,} of its {error.encoding} text") from None


def read_notebook(file: str, text: str) -> Work:
    notebook = _parse(text)
    cells = tuple(_cell(number, cell) for number, cell in enumerate(_cell_list(notebook), start=1))
    return checked(Work(file, cells, _word(_table(_table(notebook, "metadata"), "course"), "lesson")))


def checked(work: Work) -> Work:
    """The work as text that can be stored, with a word on what was lost. Raises Unreadable past a limit."""
    if len(work.cells) > limits.CELLS:
        raise Unreadable(f"has {len(work.cells):,} cells, over the limit of {limits.CELLS:,}")
    pictures = _length(_PICTURE.findall("\n".join(cell.source for cell in work.cells if cell.kind == "prose")))
    if _length(cell.source for cell in work.cells) - pictures > limits.TEXT_CHARACTERS:
        raise Unreadable(f"has more than the limit of {limits.TEXT_CHARACTERS:,} characters in its cells")
    if pictures + sum(_length(cell.attachments.values()) for cell in work.cells) > limits.PICTURE_BYTES:
        notice = (
            f"{work.file}'s pictures are over the limit of {limits.megabytes(limits.PICTURE_BYTES)}: none is shown."
        )
        work = replace(work, notice=notice, cells=tuple(map(_without_pictures, work.cells)))
    if spoiled := {cell.kind for cell in work.cells if _BAD_BYTE.search(cell.source)}:
        notice = f"{work.file} has bytes that are not UTF-8, shown as \ufffd. Save it again as UTF-8."
        work = replace(work, notice=notice, doubt=notice if "code" in spoiled else work.doubt)
    return replace(work, cells=tuple(replace(cell, source=_clean(cell.source)) for cell in work.cells))


def _length(texts: Iterable[str]) -> int:
    return sum(map(len, texts))


def _without_pictures(cell: Cell) -> Cell:
    return replace(cell, source=_PICTURE.sub("", cell.source), attachments={}) if cell.kind == "prose" else cell


def _parse(text: str) -> Any:
    if text.count("[") + text.count("{") > limits.JSON_BRACKETS:  # Each would take 20 times its size in memory.
        raise Unreadable(f"has more brackets than the limit of {limits.JSON_BRACKETS:,}. Clear its outputs")
    try:
        return json.loads(text, strict=False)
    except RecursionError:
        raise Unreadable("nests deeper than Python can read") from None
    except ValueError as error:
        raise Unreadable(_why_not_json(text, error)) from None


def _why_not_json(text: str, error: ValueError) -> str:
    text = text.strip(" \t\r\n\0")
    if not text:
        return "is empty"
    for start, kind in _OTHER_FORMATS.items():
        if text[:20].lower().startswith(start.lower()):
            return f"is {kind}, not a notebook"
    if _CONFLICT_START.search(text):
        return "holds git's conflict markers (<<<<<<<) from an unfinished merge"
    if not text.startswith("{"):
        return "is not a notebook: it is not JSON"
    if not text.endswith("\n}"):
        return f"is not valid JSON, and seems cut off ({error})"
    return f"is not valid JSON ({error})"


def _cell_list(notebook: Any) -> list[Any]:
    match notebook:
        case {"cells": list(cells)}:
            return cells
        case {"worksheets": [_, *_] as sheets}:  # nbformat 3
            return [cell for sheet in sheets for cell in _cell_list(sheet)]
    raise Unreadable("is JSON, but not a notebook: it has no list of cells")


def _cell(number: int, cell: Any) -> Cell:
    if not isinstance(cell, dict):
        raise Unreadable(f"is damaged: cell {number} is not a JSON object")
    source = _joined(cell.get("source") or cell.get("input") or "")  # nbformat 3 keeps code in "input".
    if source is None:
        raise Unreadable(f"is damaged: the source of cell {number} is not text")
    grade_id = _word(_table(_table(cell, "metadata"), "nbgrader"), "grade_id")
    # A cell of unknown type may hold an answer. If it is prose, it only fails to parse.
    is_prose = _word(cell, "cell_type").strip().lower() in ("markdown", "raw", "heading", "html")
    outputs = tuple(map(_clean, saved_outputs(cell.get("outputs"))))
    return Cell("prose" if is_prose else "code", source, grade_id, _pictures(_table(cell, "attachments")), outputs)


def _pictures(attachments: dict[str, Any]) -> dict[str, str]:
    addresses = (
        (name, f"data:{kind};base64,{''.join((_joined(data) or '').split())}")
        for name in attachments
        for kind, data in _table(attachments, name).items()
    )
    return {_clean(name): address for name, address in addresses if _PICTURE.fullmatch(address)}


def _joined(text: Any) -> str | None:
    if isinstance(text, list) and all(isinstance(line, str) for line in text):
        return ("" if any("\n" in line for line in text) else "\n").join(text)  # A few tools leave the line ends out.
    return text if isinstance(text, str) else None


def _clean(text: str) -> str:
    return _SURROGATE.sub("\ufffd", text.replace("\r\n", "\n"))


def _table(parent: dict[str, Any], key: str) -> dict[str, Any]:
    value = parent.get(key)
    return value if isinstance(value, dict) else {}


def _word(parent: dict[str, Any], key: str) -> str:
    value = parent.get(key)
    return _clean(value[:200]) if isinstance(value, str) else ""
