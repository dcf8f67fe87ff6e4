"""`nbgrader export` under our rule for what leaves. A class's nbgrader_config.py names this plugin."""

from pathlib import Path

from nbgrader.api import Gradebook
from nbgrader.plugins import CsvExportPlugin

from course.errors import CourseError
from grader.classroom.folder import ClassFolder
from grader.classroom.lms.exporting.marks import current_marks


class CourseExport(CsvExportPlugin):  # type: ignore[misc]
    def export(self, gradebook: Gradebook) -> None:
        """nbgrader's own file, with empty scores for work that was handed in and has no mark."""
        held_back, notes = self._held_back(gradebook)
        super().export(gradebook)
        path = Path(self.to or "grades.csv")
        lines = path.read_bytes().splitlines(keepends=True)
        for number, line in enumerate(lines):
            cells = line.split(b",")  # nbgrader quotes nothing, so the scores are counted from the end.
            if b",".join(cells[3:]).startswith(held_back.get(cells[0], ())):
                lines[number] = b",".join([*cells[:-4], b"", b"", b"", cells[-1]])
        path.write_bytes(b"".join(lines))
        for note in notes:
            self.log.warning("%s", note)

    def _held_back(self, gradebook: Gradebook) -> tuple[dict[bytes, tuple[bytes, ...]], list[str]]:
        """By lesson, how the rows go on from the student's column."""
        folder, wanted = ClassFolder(Path(self.parent.coursedir.root)), set(map(str, self.assignment))
        lessons = [item.name for item in gradebook.assignments if item.name in wanted or not wanted]
        held_back, notes = {}, []
        with folder.lock():
            for lesson in lessons:
                try:
                    marks, lines = current_marks(folder, gradebook, lesson)
                except CourseError as error:
                    self.parent.fail(str(error))
                handed_in = {each.student_id for each in gradebook.assignment_submissions(lesson)}
                waiting = [m for m in marks if m.score is None and (m.student in handed_in or m.status == "not_graded")]
                held_back[lesson.encode()] = tuple(f"{mark.student},".encode() for mark in waiting)
                notes += lines
        return held_back, notes
