"""The page for marking written answers. A class folder's marking.ipynb calls `marking_page`, so that name is stable."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from grader.classroom.written.widget import MarkingPage


def marking_page(lesson: str | int | None = None) -> "MarkingPage":
    """Opens at `lesson`, or where the marker left off, or at the lesson that was graded since."""
    from grader.classroom.folder import ClassFolder
    from grader.classroom.written.answers import WrittenAnswers
    from grader.classroom.written.widget import MarkingPage

    folder = ClassFolder.find()
    return MarkingPage(WrittenAnswers(folder), folder.resolve(str(lesson)) if lesson else None)
