"""From a folder to the text of each file in it."""

import io
import json
import logging
import os
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from course.errors import CourseError

MARKDOWN = (".md", ".markdown")
PAGE_BREAK = "\f"
LARGEST_FILE = 50_000_000
MOST_FILES = 20_000
MOST_TEXT = 50_000_000  # Characters. The index is in memory, and takes several times as much.


def read_folder(folder: str | os.PathLike[str]) -> tuple[dict[str, str], dict[str, str]]:
    """The text of each file, and why each of the others cannot be read. Both go by the path within the folder."""
    root = Path(os.path.expanduser(folder))
    if not root.is_dir():
        raise CourseError(f"There is no folder {root}. Name the folder that holds the documents.")
    paths = sorted(islice(_entries(root), MOST_FILES + 1))
    if len(paths) > MOST_FILES:
        raise CourseError(f"{root} holds more than {MOST_FILES:,} files. Name a smaller folder.")
    texts, unread, size = {}, {}, 0
    for path in paths:
        name = os.fsencode(path.relative_to(root).as_posix()).decode("utf-8", "backslashreplace")
        try:
            texts[name] = _text_of(path, root)
        except OSError as error:
            unread[name] = f"it cannot be opened ({error.strerror})"
        except CourseError as error:
            unread[name] = str(error)
        if (size := size + len(texts.get(name, ""))) > MOST_TEXT:
            raise CourseError(f"{root} holds more than {MOST_TEXT:,} characters of text. Name a smaller folder.")
    return texts, unread


def _entries(root: Path) -> Iterator[Path]:
    """All but hidden ones. A folder is among them only if it is not entered."""
    closed: list[OSError] = []
    for parent, folders, files in os.walk(root, onerror=closed.append):
        folders[:] = [name for name in folders if not name.startswith(".")]
        links = [name for name in folders if Path(parent, name).is_symlink()]
        yield from (Path(parent, name) for name in [*files, *links] if not name.startswith("."))
    yield from (Path(error.filename) for error in closed)


def _text_of(path: Path, root: Path) -> str:
    # What is read may be sent to a server, and the person agreed to that only for this folder.
    if not Path(os.path.realpath(path)).is_relative_to(root.resolve()):
        raise CourseError("it is a link that leaves the folder. Copy it in")
    if not path.is_file():
        raise CourseError("it is no ordinary file, nor a folder that can be entered")
    if path.suffix.lower() not in (".txt", *MARKDOWN, ".pdf"):
        raise CourseError("only .txt, .md and .pdf files are read. Save it as one of those")
    if path.stat().st_size > LARGEST_FILE:
        raise CourseError(f"it is larger than {LARGEST_FILE // 1_000_000} MB. Split it")
    text = (_pdf_text if path.suffix.lower() == ".pdf" else _plain_text)(path.read_bytes())
    if not text.strip():
        raise CourseError("it holds no text. If it is a scan, it needs text recognition (OCR) first")
    return text.replace("\r\n", "\n").replace("\r", "\n")


def _plain_text(data: bytes) -> str:
    try:
        return data.decode(json.detect_encoding(data))
    except UnicodeDecodeError:
        raise CourseError("it is not Unicode text. Save it as UTF-8") from None


def _pdf_text(data: bytes) -> str:
    import pypdf  # It is slow to import, and many folders have no PDF.

    logging.getLogger("pypdf").setLevel(logging.ERROR)  # Its warnings name no file.
    try:
        text = PAGE_BREAK.join(page.extract_text() for page in pypdf.PdfReader(io.BytesIO(data)).pages)
    except pypdf.errors.FileNotDecryptedError:
        raise CourseError("it needs a password. Save a copy that has none") from None
    except Exception as error:  # A damaged file can make the parser raise anything.
        raise CourseError(f"it cannot be read as a PDF ({error}). Save it again") from None
    return text.encode("utf-8", "replace").decode("utf-8")  # A font's table may give half of a character.
