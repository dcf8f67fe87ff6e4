"""What ties a mark to one upload: its time, nbgrader's receipt files, and a digest of everything in it."""

import hashlib
import os
from collections.abc import Collection
from datetime import datetime
from itertools import islice
from pathlib import Path

from grader.classroom import limits
from grader.classroom.files import write_atomically
from grader.classroom.lms.times import read_timestamp
from grader.classroom.submissions.contents import NBGRADER_FILES, NeedsReview

_DIGESTED_BYTES = 20 * limits.MB  # Of each file. Beyond that, its size must tell.


def handed_in_at(submitted: Path) -> datetime | None:
    text = _read(submitted / "timestamp.txt").decode("utf-8-sig", "replace").strip()
    try:
        return read_timestamp(text) if text else None
    except ValueError as error:
        raise NeedsReview(f"timestamp.txt cannot be read: {str(error).rstrip('.')}.") from None


def copy_receipts(submitted: Path, destination: Path) -> None:
    """nbgrader ties a graded notebook or a feedback page to one attempt by these files."""
    for name in NBGRADER_FILES:
        if receipt := _read(submitted / name):
            write_atomically(destination / name, receipt)
        else:
            (destination / name).unlink(missing_ok=True)


def work_digest(submitted: Path) -> str:
    """Of the student's own files, so that it stays when only the time is put right."""
    return files_digest(submitted, without=NBGRADER_FILES)


def files_digest(submitted: Path, without: Collection[str] = ()) -> str:
    """By content, so that a class folder can be copied. Hidden files come and go when someone only looks."""
    digest = hashlib.sha256()
    for place, folders, names in islice(os.walk(submitted), limits.SUBMISSION_FILES):
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        names = [name for name in sorted(names)[: limits.SUBMISSION_FILES] if name[0] != "." and name not in without]
        for path in (Path(place, name) for name in names):
            digest.update(f"{path.relative_to(submitted).as_posix()!a} {path.lstat().st_size}".encode("ascii"))
            digest.update(_read(path, _DIGESTED_BYTES) if os.access(path, os.R_OK) else b"")
    return digest.hexdigest()


def _read(path: Path, most: int = 1024) -> bytes:
    if path.is_symlink() or not path.is_file():
        return b""
    with path.open("rb") as file:
        return file.read(min(most, path.stat().st_size))
