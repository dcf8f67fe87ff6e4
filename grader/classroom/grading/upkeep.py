"""Before marks go out: is the gradebook still true to the work, the tests and the points?"""

from collections.abc import Collection
from dataclasses import dataclass, field

from nbgrader.api import Assignment, Gradebook, Student, SubmittedAssignment

from course.errors import CourseError
from grader.classroom.folder import ClassFolder
from grader.classroom.grading.gradebook import Recorder, Standing, grades_of
from grader.classroom.grading.receipts import files_digest
from grader.classroom.grading.result import Result
from grader.classroom.lms.due_dates import require_well_read
from grader.classroom.lms.people import name_of
from grader.classroom.lms.records import awaits_grading
from grader.classroom.own.trusted import require_released, tests_digest, trusted_cells


@dataclass(frozen=True)
class Upkeep:
    changed: set[str] = field(default_factory=set)  # Students whose files are not the ones that were graded.
    withdrawn: set[str] = field(default_factory=set)  # Graded once, but gone from submitted/.
    late: dict[str, Standing] = field(default_factory=dict)  # By student, for work that is late or may be.


def bring_up_to_date(folder: ClassFolder, gradebook: Gradebook, lesson: str) -> Upkeep:
    """Puts late penalties right, and stops at what only grading can mend. The caller holds the lock."""
    require_whole_gradebook(folder, gradebook, lesson)
    recorded = _submissions(gradebook, lesson)
    gone = recorded.keys() - set(folder.students(lesson))
    withdrawn = {s for s in gone if folder.result_file(s, lesson).exists()}
    if not any(folder.results(lesson)):
        return Upkeep(withdrawn=withdrawn)
    require_released(folder, gradebook, lesson)
    recorder, tests = Recorder(folder, gradebook, lesson), tests_digest(trusted_cells(folder, gradebook, lesson))
    changed, graded = set(), set()
    for result in folder.results(lesson):
        if _has_changed(folder, result):
            changed.add(str(result.student))
        else:
            _require_same_terms(result, recorder.max_scores, tests)
            graded.add(str(result.student))
    _require_marks_in_range(gradebook, lesson, graded)
    policy = recorder.late_policy
    if policy.due and any(map(policy.is_on, graded)):
        require_well_read(folder, lesson, policy.due)
    late = [s for s in graded if policy.may_be_late(recorded[s]) or recorded[s].late_submission_penalty]
    standings = {student: recorder.standing(student) for student in late}
    return Upkeep(changed, withdrawn, standings)


def changed_since_grading(folder: ClassFolder, lesson: str) -> set[str]:
    """The students whose files in submitted/ have not been graded as they stand."""
    current = {result.student for result in folder.results(lesson) if not _has_changed(folder, result)}
    return {student for student in folder.students(lesson) if student not in current}


def _has_changed(folder: ClassFolder, result: Result) -> bool:
    student, lesson = str(result.student), str(result.lesson)
    if not result.files_digest:  # Format 1.
        return awaits_grading(folder, student, lesson)
    return result.files_digest != files_digest(folder.submitted(student, lesson))


def require_whole_gradebook(folder: ClassFolder, gradebook: Gradebook, lesson: str) -> None:
    """A result is stored only after its marks are committed. So one without them shows that the gradebook lost them."""
    lessons = [lesson] if gradebook.db.query(SubmittedAssignment.id).first() else folder.assignments()
    for name in filter(lambda name: folder.results_folder(name).is_dir(), lessons):
        graded = {student for student in folder.students(name) if folder.result_file(student, name).exists()}
        if lost := graded - _submissions(gradebook, name).keys():
            raise CourseError(
                f"The gradebook has lost the marks of {name} for {listed(sorted(lost))}: gradebook.db was emptied, "
                "removed or replaced. Restore it from a backup. Or go on without the marks, comments and due dates "
                f"that were given by hand: `grader grade {name} --rebuild`."
            )


def listed(names: Collection[str], most: int = 20) -> str:
    return ", ".join(list(names)[:most]) + (f" and {len(names) - most} more" if len(names) > most else "")


def _require_same_terms(result: Result, max_scores: dict[str, float], tests: str) -> None:
    points_changed = any(max_scores.get(cell) != points for cell, points in result.worth.items())
    if points_changed or result.tests_digest not in ("", tests):
        raise CourseError(
            f"The {'points' if points_changed else 'tests'} of {result.lesson} have changed since it was graded. "
            f"Run `grader grade {result.lesson}` first."
        )


def _submissions(gradebook: Gradebook, lesson: str) -> dict[str, SubmittedAssignment]:
    query = gradebook.db.query(SubmittedAssignment).join(Assignment).filter(Assignment.name == lesson)
    return {submission.student_id: submission for submission in query}


def _require_marks_in_range(gradebook: Gradebook, lesson: str, graded: set[str]) -> None:
    rows = [row for row in grades_of(gradebook, lesson) if row.student in graded]
    if wrong := {row.student for row in rows if not 0 <= (row.manual_score or 0) <= row.most}:
        raise CourseError(
            f"{lesson}: marks given by hand are below 0 or above their maximum: {_named(gradebook, wrong)}. "
            "Give them again, in marking.ipynb or the formgrader."
        )


def _named(gradebook: Gradebook, students: set[str]) -> str:
    names = {student.id: name_of(student) for student in gradebook.db.query(Student)}
    return ", ".join(f"{student} ({names[student]})" if names[student] else student for student in sorted(students))
