"""Results into nbgrader's gradebook, one transaction a student. It holds marks for the work last graded, only."""

from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Any

from nbgrader.api import (
    Assignment,
    Comment,
    Grade,
    Gradebook,
    GradeCell,
    SolutionCell,
    Student,
    SubmittedAssignment,
    SubmittedNotebook,
    TaskCell,
)

from grader.classroom.folder import ClassFolder
from grader.classroom.grading.changes import answer_digests, unchanged_cells
from grader.classroom.grading.hand_marks import HandMark, HandMarks, HandMarkTable
from grader.classroom.grading.penalties import LatePolicy
from grader.classroom.grading.receipts import work_digest
from grader.classroom.grading.result import Result
from grader.classroom.handout import Handout
from grader.classroom.lms.people import name_of


@dataclass(frozen=True)
class Standing:
    """What the gradebook holds for one submission, by cell name."""

    name: str  # The student's, if it is known.
    scores: dict[str, float | None]  # None until it has a mark.
    marks: dict[str, float | None]  # The same without extra credit.
    max_scores: dict[str, float]
    by_hand: set[str]
    outdated: set[str]  # Where a mark was given by hand to other work, or out of other points, and does not count.
    comments: dict[str, str]
    late_penalty: float
    lateness: str = ""  # How late the work is, in words. Empty unless a penalty applies or may.
    needs_time: bool = False  # The penalty depends on a time that is not known.
    earlier: dict[str, HandMark] = field(default_factory=dict)  # What was last given to other work.


class Recorder:
    """Uses nbgrader's tables directly: its helpers take 41 commits a student, and a kill could fall between any two."""

    def __init__(self, folder: ClassFolder, gradebook: Gradebook, lesson: str) -> None:
        self._db = gradebook.db
        notebook = gradebook.find_notebook(folder.notebook_name(lesson), lesson)
        self._notebook_id, self._assignment_id = notebook.id, notebook.assignment_id
        self._folder, self._lesson = folder, lesson
        tests, tasks, answers = (
            self._db.query(kind).filter_by(notebook_id=notebook.id).all()
            for kind in (GradeCell, TaskCell, SolutionCell)
        )  # Through the notebook, each cell would cost a query.
        self._graded = {cell.id: cell.name for cell in tests + tasks}
        self.max_scores: dict[str, float] = {cell.name: cell.max_score for cell in tests + tasks}
        self._commented = {cell.id: cell.name for cell in answers + tasks}
        self._hand_marks = HandMarkTable(self._db)
        self.late_policy = LatePolicy(folder, lesson, notebook.assignment.duedate)

    def record(self, result: Result, previous: Result | None, handout: Handout, handed_in: datetime | None) -> Standing:
        submission, notebook = self._submission(str(result.student))
        submission.timestamp = handed_in
        grades, comments = self._cells(notebook)
        work = work_digest(self._folder.submitted(str(result.student), self._lesson))
        now = HandMarks(work, answer_digests(result, handout, work), self.max_scores)
        given = self._hand_marks.load(notebook.id) or _before_digests(now, previous, result, handout, grades)
        set_aside = now.take_over(given, grades, comments)
        self._hand_marks.save(notebook.id, now)
        for name, grade in grades.items():
            verdict = result.verdict_of(name)
            grade.auto_score = 0 if result.written.get(name) == "" else verdict.points if verdict else None
            if now.is_overruled_out_of_other_points(name):
                grade.auto_score = None  # A person disagreed with it, so it must not count in silence.
            grade.needs_manual_grade = _mark(grade) is None
        for name, comment in comments.items():
            comment.auto_comment = "No response." if result.written.get(name) == "" else None
        if result.reason:
            notebook.flagged = None in map(_score, grades.values())
        elif result.flags != (previous.flags if previous else []) or (previous and previous.reason):
            notebook.flagged = bool(result.flags)  # Otherwise it is the instructor's to set and to clear.
        standing = self._settle(submission, notebook, grades, comments, now)
        return replace(standing, outdated=standing.outdated | set_aside)

    def standing(self, student: str) -> Standing:
        """Also puts the late penalty right, which depends on marks that may have been given since grading."""
        submission, notebook = self._submission(student)
        return self._settle(submission, notebook, *self._cells(notebook), self._hand_marks.load(notebook.id))

    def give(self, student: str, cell: str, mark: float | None) -> None:
        """As the formgrader does. The next `standing` commits it."""
        grade = self._cells(self._submission(student)[1])[0][cell]
        grade.manual_score, grade.needs_manual_grade = mark, mark is None and grade.auto_score is None

    def comment(self, student: str, cell: str, text: str) -> None:
        self._cells(self._submission(student)[1])[1][cell].manual_comment = text or None

    def _settle(
        self,
        submission: SubmittedAssignment,
        notebook: SubmittedNotebook,
        grades: dict[str, Grade],
        comments: dict[str, Comment],
        given: HandMarks | None,
    ) -> Standing:
        stale = {name for name, grade in grades.items() if not given and is_flagged_outdated(grade)}
        scores = {name: None if name in stale else _score(grade) for name, grade in grades.items()}
        penalty = self.late_policy.penalty(submission, sum(filter(None, scores.values())))
        notebook.late_submission_penalty = penalty.points
        earlier = given.earlier() if given else {}
        waiting = {name for name in earlier if earlier[name].mark is not None and scores.get(name, 0) is None}
        standing = Standing(
            name_of(submission.student),
            scores,
            {name: None if name in stale else _mark(grade) for name, grade in grades.items()},
            self.max_scores,
            {name for name, grade in grades.items() if grade.manual_score is not None or grade.extra_credit} - stale,
            stale | waiting,
            {name: comment.manual_comment for name, comment in comments.items() if comment.manual_comment},
            penalty.points or 0,
            penalty.lateness,
            penalty.needs_time,
            earlier,
        )
        self._db.commit()
        return standing

    def _submission(self, student: str) -> tuple[SubmittedAssignment, SubmittedNotebook]:
        # Without a name, the formgrader lists a student as "None, None".
        person = self._row(Student, {"first_name": "", "last_name": student}, id=student)
        submission = self._row(SubmittedAssignment, {}, assignment_id=self._assignment_id, student_id=student)
        submission.student = person  # Or its name would cost another query.
        return submission, self._row(SubmittedNotebook, {}, notebook_id=self._notebook_id, assignment_id=submission.id)

    def _row(self, table: Any, if_new: dict[str, str], **key: str) -> Any:
        row = self._db.query(table).filter_by(**key).one_or_none()
        if row is None:
            self._db.add(row := table(**key, **if_new))
            self._db.flush()
        return row

    def _cells(self, notebook: SubmittedNotebook) -> tuple[dict[str, Grade], dict[str, Comment]]:
        return self._rows(Grade, self._graded, notebook.id), self._rows(Comment, self._commented, notebook.id)

    def _rows(self, table: Any, cells: dict[str, str], notebook_id: str) -> dict[str, Any]:
        # The only index starts with the cell. Without it, each student would cost a scan of the whole class.
        with self._db.no_autoflush:
            found = self._db.query(table).filter(table.cell_id.in_(cells), table.notebook_id == notebook_id)
            rows = {row.cell_id: row for row in found}
        for cell_id in cells.keys() - rows.keys():
            rows[cell_id] = table(cell_id=cell_id, notebook_id=notebook_id)
            self._db.add(rows[cell_id])
        return {name: rows[cell_id] for cell_id, name in cells.items()}


def _before_digests(
    now: HandMarks, previous: Result | None, result: Result, handout: Handout, grades: dict[str, Grade]
) -> HandMarks:
    """What the marks of a submission were given for, where its last grading did not record that."""
    if previous is None:
        return now
    answers = answer_digests(previous, handout, previous.files_digest)
    unchanged = unchanged_cells(previous, result, handout)
    answers = {cell: now.answers[cell] if cell in unchanged else answers[cell] for cell in answers}
    answers |= {cell: "unknown" for cell, grade in grades.items() if is_flagged_outdated(grade)}
    return HandMarks("", answers, now.worth | previous.worth)


def grades_of(gradebook: Gradebook, lesson: str) -> list[Any]:
    """A row for each graded cell of each student, in one query: nbgrader's objects take several a student."""
    marks = (Grade.auto_score, Grade.manual_score, Grade.needs_manual_grade, Grade.max_score.label("most"))
    query = gradebook.db.query(SubmittedAssignment.student_id.label("student"), *marks).select_from(Grade)
    query = query.join(SubmittedNotebook, Grade.notebook_id == SubmittedNotebook.id)
    query = query.join(SubmittedAssignment, SubmittedNotebook.assignment_id == SubmittedAssignment.id)
    query = query.join(Assignment, SubmittedAssignment.assignment_id == Assignment.id)
    return list(query.filter(Assignment.name == lesson))


def is_flagged_outdated(grade: Any) -> bool:
    """Before hand marks had a table, one that was given to other work stayed in its place, with this flag."""
    return bool(grade.manual_score is not None and grade.needs_manual_grade)


def _mark(grade: Grade) -> float | None:
    mark: float | None = grade.auto_score if grade.manual_score is None else grade.manual_score
    return mark


def _score(grade: Grade) -> float | None:
    mark = _mark(grade)
    return None if mark is None else float(mark + (grade.extra_credit or 0))
