"""`grader export`: the gradebook as plain CSV, or written into a system's own grade file."""

import csv
import io
import re
from collections import Counter
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path

from course.errors import CourseError
from grader.classroom.folder import ClassFolder
from grader.classroom.lms.exporting.fill import Options, fill
from grader.classroom.lms.exporting.history import History
from grader.classroom.lms.exporting.marks import Mark, current_marks, spell
from grader.classroom.lms.exporting.matching import Entry
from grader.classroom.lms.grade_files.roster import Roster
from grader.classroom.lms.grade_files.template import Template, read_template
from grader.classroom.lms.people import is_garbled, name_of, rename

# Scripts read these by name and by place: add columns at the end only.
_HEADINGS = (
    *("student", "name", "email", "lesson", "status", "score", "max_score"),
    *("raw_score", "late_penalty", "unmarked_answers", "submitted_utc", "marked_as"),
)


def export(
    folder: ClassFolder,
    lesson: str | None,
    template: Path | None,
    options: Options,
    show: Callable[[list[str]], None],
    write: Callable[[bytes], None],
) -> None:
    """Shows what will change, and then writes the file."""
    if not template and options != Options():
        raise CourseError("That option is for filling in your LMS's grade file, and needs --template.")
    lessons, notes = _lessons_with_work(folder, lesson)
    if not template:
        content = _plain_csv(lessons)
        show([*map(_count, lessons.values()), *(line for lines in notes.values() for line in lines)])
        write(content)
        return
    grade_file, histories = read_template(template, options.encoding), {name: History(folder, name) for name in lessons}
    filled = fill(grade_file, lessons, options, histories)
    show(filled.notes + [line for name in filled.lessons for line in notes[name]])
    write(filled.content)
    with suppress(CourseError, OSError):  # A class folder that cannot be written to can still be exported.
        for name in filled.lessons:
            histories[name].save()
        _learn_names(folder, grade_file, filled.entries, [mark for marks in lessons.values() for mark in marks])


def _count(marks: list[Mark]) -> str:
    handed_in = [one for mark in marks if mark.status != "not_submitted" for one in mark.of_each_member()]
    ready = sum(mark.status == "graded" for mark in handed_in)
    return f"{marks[0].lesson}: {ready} of the {len(handed_in)} who handed in have a mark."


def _lessons_with_work(folder: ClassFolder, lesson: str | None) -> tuple[dict[str, list[Mark]], dict[str, list[str]]]:
    lessons, notes = {}, {}
    with folder.lock(), folder.gradebook() as gradebook:
        graded = {assignment.name for assignment in gradebook.assignments if assignment.num_submissions}
        for name in [lesson] if lesson else folder.assignments():
            if name in graded or folder.students(name):
                lessons[name], notes[name] = current_marks(folder, gradebook, name)
    if not lessons:
        raise CourseError(
            f"Nobody has handed in {lesson or 'any lesson'}. Run `grader collect`, then `grader grade`, first."
        )
    return lessons, notes


def _learn_names(folder: ClassFolder, template: Template, entries: list[Entry], marks: list[Mark]) -> None:
    """Canvas's download says "lovelaceada", and its grade file "Lovelace, Ada". Feedback should use the second."""
    roster = Roster(entries)
    real = {
        mark.student: (mark.lms_name, person.name)
        for mark in marks
        if mark.system == template.system == "canvas" and mark.lms_name and not mark.members
        for person in roster.with_key("canvas", mark.key)
        if person.name and person.could_be(mark.lms_name) and not is_garbled(person.name)
    }
    if real:
        with folder.lock(), folder.gradebook() as gradebook:
            for student in gradebook.students:
                if student.id in real and name_of(student) == real[student.id][0]:
                    rename(student, real[student.id][1])
            gradebook.db.commit()


def _plain_csv(lessons: dict[str, list[Mark]]) -> bytes:
    everyone = [mark for marks in lessons.values() for mark in marks]
    # A team, an anonymous id or a Moodle participant number belongs to one assignment, so it has not missed the others.
    passing = {mark.student for mark in everyone if mark.members or mark.is_anonymous}
    passing |= {one.student for mark in everyone for one in mark.of_each_member() if _is_participant_number(one)}
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(_HEADINGS)
    for marks in lessons.values():
        rows = [one for mark in marks if mark.status != "not_submitted" for one in mark.of_each_member()]
        _require_one_each(rows)
        counted = passing | {mark.student for mark in rows}
        rows += [mark for mark in marks if mark.status == "not_submitted" and mark.student not in counted]
        writer.writerows(map(_row, sorted(rows, key=lambda mark: mark.student)))
    # Without a byte order mark Excel garbles accents. With one, some scripts misread the first heading.
    return text.getvalue().encode("utf-8" if text.getvalue().isascii() else "utf-8-sig")


def _require_one_each(marks: list[Mark]) -> None:
    counts = Counter(mark.student for mark in marks)
    if twice := [mark for mark in marks if counts[mark.student] > 1]:
        folders = sorted({mark.marked_as or mark.student for mark in twice if mark.student == twice[0].student})
        raise CourseError(
            f"Nothing was exported: {twice[0].label} has work on {twice[0].lesson} in {' and in '.join(folders)}. "
            "Collect again with the right --groups, or take one of those out of submitted/."
        )


def _is_participant_number(mark: Mark) -> bool:
    return mark.system == "moodle" and mark.student.partition("-")[0] == mark.key


def _row(mark: Mark) -> Iterable[str]:
    penalty = mark.late_penalty if mark.status == "graded" else None
    numbers = (mark.score, mark.max_score, mark.raw_score, penalty, mark.unmarked)
    return (
        *map(_as_text, (mark.student, mark.name, mark.email)),
        *(mark.lesson, mark.status),
        *("" if number is None else spell(number) for number in numbers),
        f"{mark.timestamp:%Y-%m-%d %H:%M:%S}" if mark.timestamp else "",
        _as_text(mark.marked_as),
    )


def _as_text(value: str) -> str:
    """An apostrophe stops a formula. Some spreadsheets cut at semicolons and tabs, so those begin a cell too."""
    return re.sub(r"""(^|[;\t\r\n])(?=[\s"]*[=+\-@])""", r"\1'", value)
