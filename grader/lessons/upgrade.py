"""Brings a notebook's file up to today's format. The old file is whole on the disk before the new takes its name."""

import itertools
import json
import os
from pathlib import Path
from typing import Any

from course.errors import CourseError
from course.setup.workspace import BEFORE_UPGRADE
from grader.classroom.files import write_atomically
from grader.lessons.build import FORMAT
from grader.lessons.merge import merged, source_of, with_imports_migrated

Notebook = dict[str, Any]


def read_outdated(path: Path) -> Notebook | None:
    """None if it is up to date, or is no notebook that Jupyter could open."""
    try:
        notebook = json.loads(path.read_bytes())
    except (ValueError, RecursionError):
        return None
    match notebook:
        case {"metadata": {"course": {"format": int(stated)}}} if stated > FORMAT:
            raise CourseError(f"{path} is from a newer version of the course. Upgrade the course to use it.")
        case {"metadata": {"course": {"format": int(stated)}}} if stated == FORMAT:
            return None
        case {"metadata": dict(), "cells": list(cells)} if all(map(_is_cell, cells)):
            return dict(notebook)
    return None


def upgrade_imports(path: Path, keep_in: Path) -> Path | None:
    """For a notebook whose text is an instructor's or a learner's own. Returns the old file, if anything changed."""
    if (notebook := read_outdated(path)) is None:
        return None
    cells = with_imports_migrated(notebook["cells"])
    if list(map(source_of, cells)) == list(map(source_of, notebook["cells"])):
        return None
    if isinstance(about := notebook["metadata"].get("course"), dict):
        about["format"] = FORMAT
    return _replace(path, notebook | {"cells": cells}, keep_in)


def upgrade_lesson(path: Path, notebook: Notebook, shipped: Path) -> Path:
    """Moves the work in `notebook` into today's lesson. Returns the old file."""
    lesson = json.loads(shipped.read_bytes())
    metadata = notebook["metadata"] | {"course": lesson["metadata"]["course"]}
    cells = merged(notebook["cells"], lesson["cells"])
    return _replace(path, lesson | {"cells": cells, "metadata": metadata}, path.parent)


def _replace(path: Path, notebook: Notebook, keep_in: Path) -> Path:
    old, dates = path.read_bytes(), path.stat()
    numbers = (f"_{number}" if number > 1 else "" for number in itertools.count(1))
    places = (keep_in / f"{path.stem}{BEFORE_UPGRADE}{number}{path.suffix}" for number in numbers)
    # A run that was cut short may have kept this very file already.
    kept = next(place for place in places if not os.path.lexists(place) or _holds(place, old))
    write_atomically(kept, old)
    with kept.open("rb+") as file:
        os.fsync(file.fileno())
    write_atomically(path, json.dumps(notebook, indent=1, ensure_ascii=False) + "\n")
    for file_path in (kept, path):  # The dates tell which lesson was used last.
        os.utime(file_path, ns=(dates.st_atime_ns, dates.st_mtime_ns))
    return kept


def _holds(path: Path, data: bytes) -> bool:
    return path.is_file() and path.read_bytes() == data


def _is_cell(cell: object) -> bool:
    match cell:
        case {"cell_type": str(), "metadata": dict(metadata), "source": str(lines) | list(lines)}:
            return all(isinstance(line, str) for line in lines) and isinstance(metadata.get("nbgrader", {}), dict)
    return False
