"""The instructor's own answers and rubrics, from the notebook in source/."""

import re

from course.errors import CourseError
from grader.classroom.folder import ClassFolder
from grader.classroom.submissions.archives import Unreadable
from grader.classroom.submissions.reading import decode, read_notebook
from grader.engine.catalog import lesson_names

_NBGRADERS_MARK = re.compile(r"^.*(?:BEGIN|END) (?:SOLUTION|MARK SCHEME).*\n?", re.MULTILINE)


def model_answers(folder: ClassFolder, lesson: str, required: list[str]) -> dict[str, str]:
    """The text of each graded cell, by its id. `required` are the cells that must be there."""
    path = folder.source(lesson)
    try:
        if not path.is_file():
            raise Unreadable("is missing")
        cells = read_notebook(path.name, decode(path.read_bytes())).cells
        answers = {cell.grade_id: _NBGRADERS_MARK.sub("", cell.source) for cell in cells if cell.grade_id}
        if lost := [name for name in required if name not in answers]:
            raise Unreadable(f"has lost the cell {', '.join(lost)}, which the class was given")
    except Unreadable as cause:
        anew = ", or remove it and get the course's with `grader init .`" if lesson in lesson_names() else "."
        raise CourseError(f"{path} {cause}. It holds the model answers. Restore it from a backup{anew}") from None
    return answers
