"""Writing a file so that a kill leaves the old one or the new one, never a part."""

import json
import os
import threading
from pathlib import Path
from typing import Any

from course.errors import CourseError


def write_atomically(path: Path, content: str | bytes) -> None:
    # JSON can spell half of a surrogate pair, which UTF-8 cannot.
    data = content.encode("utf-8", "replace") if isinstance(content, str) else content
    if path.is_file() and path.stat().st_size == len(data) and path.read_bytes() == data:
        return  # An unchanged file keeps its date, which shows what a run changed.
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{os.getpid()}-{threading.get_ident()}.tmp")
    try:
        draft.write_bytes(data)
        draft.replace(path)
    except OSError as error:  # A full disk names no file, and the draft's name would mean nothing.
        raise OSError(error.errno, error.strerror, str(path)) from error
    finally:
        draft.unlink(missing_ok=True)


def write_output(path: Path, content: str | bytes) -> None:
    """To a file that the user has named."""
    try:
        # Links and pipes must not be replaced, and a file in a read-only folder cannot be.
        if path.is_symlink() or (path.exists() and not (path.is_file() and os.access(path.parent, os.W_OK))):
            path.write_bytes(content.encode("utf-8", "replace") if isinstance(content, str) else content)
        else:
            write_atomically(path, content)
    except OSError as error:
        raise CourseError(
            f"{path} cannot be written: {error.strerror}. Close it if a spreadsheet has it open, or choose another -o."
        ) from error


def read_versioned(path: Path, newest_format: int) -> dict[str, Any]:
    """A JSON file of our own that has a `format`. Empty if there is none."""
    try:
        stored: dict[str, Any] = json.loads(path.read_text(encoding="utf-8"))
        is_newer = stored["format"] > newest_format
    except FileNotFoundError:
        return {}
    except (ValueError, KeyError, TypeError) as error:
        raise CourseError(f"{path} is damaged ({error}). Restore it from a backup, or delete it.") from None
    if is_newer:
        raise CourseError(f"{path} is from a newer version of the course. Upgrade this one.")
    return stored
