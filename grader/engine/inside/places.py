"""Names the learner's cells as a kernel does, and keeps other code out of their warnings and tracebacks."""

import linecache
import sys
import traceback
import warnings
from collections.abc import Iterable
from types import FrameType

_CELL = "Cell In["


def register(text: str, cell_number: int, line: int) -> str:
    """Puts a statement at its line of its cell, where tracebacks look for it. Returns the cell's name as a file."""
    file = f"{_CELL}{cell_number}]"
    lines, own = linecache.getlines(file), [f"{part}\n" for part in text.split("\n")]
    lines = lines + ["\n"] * (line - 1 - len(lines))
    lines[line - 1 : line - 1 + len(own)] = own
    linecache.cache[file] = (0, None, lines, file)
    return file


def last_learners_line(frames: Iterable[tuple[FrameType, int]]) -> str:
    """`frames` has the outermost first."""
    place = _last_place(frames)
    return linecache.getline(*place).strip()[:200] if place else ""


def show_only_learners_code() -> None:
    format_frame = traceback.StackSummary.format_frame_summary

    def format_if_theirs(stack: traceback.StackSummary, frame: traceback.FrameSummary, **options: object) -> str | None:
        return format_frame(stack, frame, **options) if frame.filename.startswith(_CELL) else None

    traceback.StackSummary.format_frame_summary = format_if_theirs  # type: ignore[assignment, method-assign]
    warnings.showwarning = _show_warning


def _show_warning(message: Warning | str, category: type[Warning], *_where: object, **_more: object) -> None:
    """A warning from inside a library is shown at the learner's line that led there."""
    if place := _last_place(reversed(list(traceback.walk_stack(sys._getframe())))):
        print(f"{place[0]}, line {place[1]}: {category.__name__}: {message}\n  {linecache.getline(*place).strip()}")


def _last_place(frames: Iterable[tuple[FrameType, int]]) -> tuple[str, int] | None:
    places = [(frame.f_code.co_filename, number) for frame, number in frames if number]
    return next((place for place in reversed(places) if place[0].startswith(_CELL)), None)
