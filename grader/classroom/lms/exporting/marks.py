"""The one rule for what leaves, by `export` or by `return`: a mark that is complete, and for the present work.

Marks come from nbgrader's gradebook, so that those given by hand and late penalties count.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace
from datetime import datetime
from typing import TYPE_CHECKING, Any, Literal

from grader.classroom.folder import ClassFolder
from grader.classroom.grading.gradebook import is_flagged_outdated
from grader.classroom.grading.hand_marks import HandMarkTable
from grader.classroom.grading.upkeep import bring_up_to_date, listed
from grader.classroom.handout import Handout
from grader.classroom.lms.due_dates import due_date
from grader.classroom.lms.people import name_of
from grader.classroom.lms.records import ANONYMOUS, Member, awaits_grading, load_record

if TYPE_CHECKING:
    from nbgrader.api import Gradebook

Status = Literal["graded", "needs_marking", "needs_time", "needs_review", "not_graded", "not_submitted"]


@dataclass(frozen=True)
class Mark:
    student: str
    lesson: str
    status: Status
    max_score: float
    raw_score: float | None = None  # None unless it is graded.
    late_penalty: float = 0
    lateness: str = ""  # In words, or what is not known of it.
    unmarked: int | None = None  # Written answers that still wait for a person.
    timestamp: datetime | None = None
    name: str = ""
    email: str = ""
    lms_user_id: str = ""
    system: str = ""  # Where the work came from, and who the student is there.
    key: str = ""
    lms_name: str = ""
    login: str = ""
    members: tuple[Member, ...] = ()  # Whose mark it is, if `student` is a team.
    marked_as: str = ""  # For a member, that team.
    comments: tuple[tuple[str, str], ...] = ()  # What each comment is on, and its text.

    @property
    def score(self) -> float | None:
        return None if self.raw_score is None else max(0, self.raw_score - self.late_penalty)

    @property
    def label(self) -> str:
        return f"{self.student} ({self.name})" if self.name else self.student

    @property
    def is_anonymous(self) -> bool:
        return self.system == "canvas" and self.key.startswith(ANONYMOUS)

    def of_each_member(self) -> list["Mark"]:
        shared = replace(self, lms_user_id="", lms_name="", login="", members=(), marked_as=self.student)
        return [
            replace(shared, student=one.student, name=one.name, email=one.email, key=one.key, system=one.system)
            for one in self.members
        ] or [self]


def spell(number: float) -> str:
    return f"{number:.2f}".rstrip("0").rstrip(".")


def current_marks(folder: ClassFolder, gradebook: "Gradebook", lesson: str) -> tuple[list[Mark], list[str]]:
    """A mark for everybody in the gradebook or in submitted/, and lines on what is held back or taken off.

    The caller holds the lock.
    """
    upkeep = bring_up_to_date(folder, gradebook, lesson)
    maximum = next((float(item.max_score) for item in gradebook.assignments if item.name == lesson), 0)
    grades, handed_in = _grades(gradebook, lesson), set(folder.students(lesson))
    people = _people(gradebook, {*handed_in, *grades})
    comments, tied = _comments(folder, gradebook, lesson), HandMarkTable(gradebook.db).notebooks()
    by_hand, marks = _marked_by_hand(gradebook, lesson), []
    for student in sorted({*people, *handed_in}):
        details, late = _identity(folder, student, lesson, people.get(student)), upkeep.late.get(student)
        is_ours = folder.result_file(student, lesson).exists()
        unmarked = [
            grade for grade in grades[student] if _is_unmarked(grade, is_ours and grade.notebook_id not in tied)
        ]
        status: Status = "graded"
        if student in upkeep.withdrawn or not (grades[student] or student in handed_in):
            status = "not_submitted"
        elif not grades[student] or student in upkeep.changed or awaits_grading(folder, student, lesson):
            status = "not_graded"
        else:
            written = sum(grade.cell_id in by_hand for grade in unmarked)
            details |= {"unmarked": written, "timestamp": grades[student][0].timestamp}
            details |= {"lateness": late.lateness} if late else {}
            if unmarked:
                status = "needs_marking" if written == len(unmarked) else "needs_review"
            elif late and late.needs_time:
                status = "needs_time"
            else:
                details |= _scores(grades[student]) | {"comments": tuple(comments[student])}
        marks.append(Mark(student, lesson, status, maximum, **details))
    lines = _penalties(marks, due_date(gradebook, lesson)) + _held_back(lesson, marks, upkeep.withdrawn)
    return marks, [f"{lesson}: {line}" if line[0] != " " else line for line in lines]


def some(marks: Iterable[Mark]) -> str:
    return listed([mark.label for mark in marks], most=10)


def _penalties(marks: list[Mark], due: datetime | None) -> list[str]:
    """Every one, however many."""
    lines = [
        f"  {mark.label}: {spell(mark.raw_score or 0)} becomes {spell(mark.score or 0)}"
        + (f", {mark.lateness}" if mark.lateness else "")
        for mark in marks
        if mark.late_penalty
    ]
    against = f", for work after {due:%Y-%m-%d %H:%M:%S} UTC" if due else ""
    return [f"late penalties{against}: {len(lines)}.", *lines] if lines else []


def _held_back(lesson: str, marks: list[Mark], withdrawn: Collection[str]) -> list[str]:
    members = {member.student for mark in marks for member in mark.members}
    causes = {
        "not_graded": f"no mark until you run `grader grade {lesson}`",
        "needs_review": "no mark until reviewed",
        "needs_marking": "no mark until the written answer is marked in marking.ipynb",
    }
    groups = defaultdict(list)
    for mark in marks:
        if mark.status in causes:
            groups[causes[mark.status]].append(mark)
        elif mark.status == "needs_time":
            groups[f"no mark until the late penalty is known, and {mark.lateness}"].append(mark)
        elif mark.student in withdrawn and mark.student not in members:
            groups["no longer in submitted/, so no mark"].append(mark)
    lines = [f"{cause}: {some(group)}." for cause, group in groups.items()]
    if untimed := [mark for mark in marks if mark.status == "needs_time"]:
        again = "Collect again with --timezone, and from Moodle with --worksheet. Or give"
        hint = "Give" if untimed[0].system == "canvas" else again
        example = f'--time "{untimed[0].student}=2030-01-31 17:20 America/Chicago"'
        lines.append(f"  {hint} each one's time from the LMS, as in `grader collect {lesson} {example}`.")
    return lines


def _people(gradebook: "Gradebook", with_work: Collection[str]) -> dict[str, Any]:
    """By id. A roster that came after the work may spell an id in another case, and is still the same student."""
    people = {student.id: student for student in gradebook.students}
    folders = {student.casefold(): student for student in with_work}
    for student in [student for student in people if student not in with_work and student.casefold() in folders]:
        twin = people.pop(student)
        if name_of(twin) or twin.email or twin.lms_user_id:
            people[folders[student.casefold()]] = twin
    return people


def _of_lesson(query: Any, table: Any, lesson: str) -> Any:
    """One query for the whole class: nbgrader's objects take several a student."""
    from nbgrader.api import Assignment, SubmittedAssignment, SubmittedNotebook

    query = query.select_from(table).join(SubmittedNotebook, table.notebook_id == SubmittedNotebook.id)
    query = query.join(SubmittedAssignment, SubmittedNotebook.assignment_id == SubmittedAssignment.id)
    return query.join(Assignment, SubmittedAssignment.assignment_id == Assignment.id).filter(Assignment.name == lesson)


def _comments(folder: ClassFolder, gradebook: "Gradebook", lesson: str) -> defaultdict[str, list[tuple[str, str]]]:
    from nbgrader.api import BaseCell, Comment, SubmittedAssignment

    labels = Handout(folder.release(lesson), lesson).labels if folder.release(lesson).is_file() else {}
    query = gradebook.db.query(SubmittedAssignment.student_id, BaseCell.name, Comment.manual_comment)
    query = _of_lesson(query, Comment, lesson).join(BaseCell, Comment.cell_id == BaseCell.id)
    comments = defaultdict(list)
    for student, cell, text in query.filter(Comment.manual_comment != "").order_by(BaseCell.name):
        comments[student].append((labels.get(cell, cell), text))
    return comments


def _grades(gradebook: "Gradebook", lesson: str) -> defaultdict[str, list[Any]]:
    from nbgrader.api import Grade, SubmittedAssignment, SubmittedNotebook

    submission = (SubmittedAssignment.student_id, SubmittedAssignment.timestamp)
    notebook = (Grade.notebook_id, SubmittedNotebook.late_submission_penalty)
    cell = (Grade.cell_id, Grade.auto_score, Grade.manual_score, Grade.score.label("points"))
    flag = Grade.needs_manual_grade
    grades = defaultdict(list)
    for grade in _of_lesson(gradebook.db.query(*submission, *notebook, *cell, flag), Grade, lesson):
        grades[grade.student_id].append(grade)
    return grades


def _is_unmarked(grade: Any, by_flag: bool) -> bool:
    return (grade.auto_score is None and grade.manual_score is None) or (by_flag and is_flagged_outdated(grade))


def _marked_by_hand(gradebook: "Gradebook", lesson: str) -> set[str]:
    """The ids of the cells that no test marks."""
    from nbgrader.api import Assignment, GradeCell, Notebook, SolutionCell, TaskCell

    def cells(kind: Any) -> list[Any]:
        query = gradebook.db.query(kind).join(Notebook, kind.notebook_id == Notebook.id).join(Assignment)
        return list(query.filter(Assignment.name == lesson))

    answers = {cell.name for cell in cells(SolutionCell)}
    return {cell.id for cell in cells(GradeCell) + cells(TaskCell) if cell.cell_type != "code" or cell.name in answers}


def _scores(grades: list[Any]) -> dict[str, Any]:
    penalties = {grade.notebook_id: grade.late_submission_penalty or 0 for grade in grades}
    return {"raw_score": sum(grade.points for grade in grades), "late_penalty": sum(penalties.values())}


def _identity(folder: ClassFolder, student: str, lesson: str, person: Any) -> dict[str, Any]:
    identity: dict[str, Any] = {}
    if person:
        identity = {"name": name_of(person), "email": person.email or "", "lms_user_id": person.lms_user_id or ""}
    if record := load_record(folder, student, lesson):
        upload = record.upload
        identity |= {"system": upload.system, "key": upload.key, "name": identity.get("name") or upload.name}
        identity |= {"lms_name": upload.name, "login": upload.login, "members": tuple(record.members)}
    return identity
