"""What each system's bulk upload wants one student's feedback to be called, and to be."""

import io
import json
import zipfile
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path

from grader.classroom.lms.file_names import safe_name
from grader.classroom.lms.records import Upload
from grader.classroom.submissions.archives import Unreadable, on_disk
from grader.classroom.submissions.reading import decode

_NOTEBOOK = {"cells": [], "metadata": {}, "nbformat": 4, "nbformat_minor": 4}
_RENAME = b"<!-- Your feedback is a web page. Give this file a name that ends in .html, and open it. -->\n"


@dataclass(frozen=True)
class Feedback:
    upload: Upload
    lesson: str
    page: bytes
    as_cell: Callable[[], str]  # The same, as the source of a Markdown cell.
    work: Path  # The student's file, in submitted/.

    @property
    def file_name(self) -> str:
        return f"{self.lesson}-feedback.html"


Entry = tuple[str, bytes]


@dataclass(frozen=True)
class BulkUpload:
    entry: Callable[[Feedback], Entry | None]  # None if the system could not tell whose it is.
    how: str


def zipped(entries: Mapping[str, bytes]) -> bytes:
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in entries.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def _canvas(feedback: Feedback) -> Entry | None:
    """From `infer_comment_context_from_filename`, in Canvas's app/models/abstract_assignment.rb.

    It reads the user's and the upload's numbers, and then gives the file the name that the student's own had. So a
    notebook must come back as a notebook, and a zip as a zip.
    """
    upload = feedback.upload
    if not upload.order:  # Text or a link: there is no upload to answer.
        return None
    name = upload.file_name or f"{upload.name}_{upload.key}_{upload.order:.0f}_{feedback.work.name}"  # Format 1.
    if name.lower().endswith(".ipynb"):
        return name, _under_the_feedback(feedback)
    if name.lower().endswith(".zip"):
        return name, zipped({feedback.file_name: feedback.page})
    return (name, feedback.page) if name.lower().endswith(".html") else (f"{name}.html", _RENAME + feedback.page)


def _under_the_feedback(feedback: Feedback) -> bytes:
    """The student's own notebook, so that one who saves it over theirs loses nothing that they handed in."""
    try:
        notebook = json.loads(decode(on_disk(feedback.work, ()).read()), strict=False)
    except (Unreadable, OSError, ValueError, RecursionError):
        notebook = None
    if not (isinstance(notebook, dict) and isinstance(notebook.get("cells"), list)):
        notebook = _NOTEBOOK
    cell = {"cell_type": "markdown", "metadata": {}, "source": feedback.as_cell()}
    if any(isinstance(own, dict) and "id" in own for own in notebook["cells"]):  # Older formats forbid one.
        cell["id"] = f"feedback-{len(notebook['cells'])}"
    return json.dumps(notebook | {"cells": [cell, *notebook["cells"]]}, indent=1).encode("ascii")


def _moodle(feedback: Feedback) -> Entry | None:
    """From `is_valid_filename_for_import`, in Moodle's mod/assign/feedback/file/importziplib.php.

    It cuts a name at its underscores and reads only the number, a participant's or a group's. It passes over a name
    that starts with a dot or a tilde.
    """
    upload = feedback.upload
    if not upload.key.isdigit():  # The team of those who are in no group.
        return None
    name = safe_name(upload.name[:60] or "Participant").replace("_", " ").lstrip(".~")
    return f"{name}_{upload.key}_assignsubmission_file_{feedback.file_name}", feedback.page


def _brightspace(feedback: Feedback) -> Entry | None:
    return (f"{feedback.upload.file_name}/{feedback.file_name}", feedback.page) if feedback.upload.file_name else None


UPLOADS = {
    "canvas": BulkUpload(_canvas, "On the assignment's page in Canvas, choose Re-Upload Submissions."),
    "moodle": BulkUpload(
        _moodle,
        "In Moodle, upload the grading worksheet first. Then choose Upload multiple feedback files in a zip.",
    ),
    "brightspace": BulkUpload(
        _brightspace, "On the assignment's submissions in Brightspace, choose Add Feedback Files."
    ),
}
