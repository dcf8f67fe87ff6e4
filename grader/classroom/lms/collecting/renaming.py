"""When work turns out to be a team's, or a named student's, its marks and comments follow it to its new folder."""

import json
import shutil
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from nbgrader.api import Assignment, Gradebook, Student, SubmittedAssignment

from grader.classroom.files import write_atomically
from grader.classroom.folder import ClassFolder


def move_marks(folder: ClassFolder, gradebook: Gradebook, lesson: str, old: str, new: str) -> None:
    """Where `new` has marks of its own, both stay as they are. A second call finishes one that was killed."""
    of_lesson = gradebook.db.query(SubmittedAssignment).join(Assignment).filter(Assignment.name == lesson)
    submissions = {each.student_id: each for each in of_lesson.filter(SubmittedAssignment.student_id.in_([old, new]))}
    if len(submissions) != 1:
        return
    if old in submissions:
        submissions[old].student_id = new
        gradebook.db.commit()
    if (result := folder.result_file(old, lesson)).exists():
        stored = json.loads(result.read_text(encoding="utf-8"))
        write_atomically(result, json.dumps(stored | {"student": new}, indent=1))
        result.replace(folder.result_file(new, lesson))
    for place in (folder.autograded, folder.feedback):
        if place(old, lesson).parent.is_dir() and not place(new, lesson).parent.exists():
            move_folder(place(old, lesson).parent, place(new, lesson).parent)


def remove_unused(folder: ClassFolder, gradebook: Gradebook, students: Collection[str]) -> set[str]:
    """Takes out of the gradebook those of them who have no work, no mark and no details from a roster."""
    unused = {
        student.id: student
        for student in gradebook.db.query(Student).filter(Student.id.in_(students))
        if not (student.submissions or student.email or student.lms_user_id)
        and not any(folder.submitted(student.id, lesson).exists() for lesson in folder.assignments())
    }
    for student in unused.values():
        gradebook.db.delete(student)
    gradebook.db.commit()
    return set(unused)


def move_folder(source: Path, target: Path) -> None:
    """Leaves no empty folders of a student behind."""
    target.parent.mkdir(parents=True, exist_ok=True)
    shutil.move(source, target)
    with suppress(OSError):
        source.parent.rmdir()
        if source.name.isdigit() and source.parents[2].name == "attempts":
            source.parents[1].rmdir()
