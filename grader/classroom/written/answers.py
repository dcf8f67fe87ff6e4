"""The written answers of a class, and the marks that they are given, as plain data for the page."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

from nbgrader.api import Assignment, Comment, Grade, SubmittedAssignment, SubmittedNotebook

from course.errors import CourseError
from grader.classroom.folder import ClassFolder
from grader.classroom.grading.gradebook import Recorder, Standing
from grader.classroom.grading.result import Result, load_result
from grader.classroom.grading.upkeep import changed_since_grading, require_whole_gradebook
from grader.classroom.handout import RUBRIC, Handout, Part
from grader.classroom.lms.records import load_record
from grader.classroom.pages.page import fragment
from grader.classroom.pages.prose import render_prose
from grader.classroom.written.model_answers import model_answers

Entry = dict[str, Any]  # One answer to one question.
State = dict[str, Any]  # Its mark, whether that is outdated, and its comment.

_SENT_AT_ONCE = 20_000  # Characters. A longer answer, which holds a picture, is sent when the marker comes near it.
_CHANGED = "This work has changed since it was loaded. Press Reload, and read it again."


class WrittenAnswers:
    def __init__(self, folder: ClassFolder) -> None:
        self._folder = folder
        self._open = ExitStack()  # The gradebook stays open: opening it takes ten times as long as saving a mark.
        self._gradebook = self._open.enter_context(folder.gradebook())
        self._read: dict[tuple[str, str], tuple[object, list[Entry]]] = {}  # By lesson and student, with its stamp.

    def close(self) -> None:
        self._open.close()

    def overview(self) -> dict[str, Any]:
        lessons = [name for name in self._folder.assignments() if any(self._folder.results(name))]
        if not lessons:
            raise CourseError("Nothing is graded yet. Run `grader grade LESSON`, then this cell again.")
        latest = max(lessons, key=lambda name: self._folder.results_folder(name).stat().st_mtime)
        return {"folder": str(self._folder.root), "lessons": lessons, "latest": latest}

    def of_lesson(self, lesson: str) -> dict[str, Any]:
        """Every answer to every question, a question at a time."""
        if not any(self._folder.results(lesson)):
            raise CourseError(f"Nothing of {lesson} is graded yet. Run `grader grade {lesson}`, then this cell again.")
        handout = self._handout(lesson)
        guides = model_answers(self._folder, lesson, required=list(handout.questions))
        with self._recording(lesson):
            require_whole_gradebook(self._folder, self._gradebook, lesson)
        self._read.clear()
        answers = self._entries(lesson)
        questions = {name: _question(handout, part, guides[name], answers) for name, part in handout.questions.items()}
        return {"lesson": lesson, "questions": questions, "answers": answers, "absent": self._absent(lesson, handout)}

    def states(self, lesson: str) -> dict[str, State]:
        """By each entry's key. The page asks every few seconds, to learn what other markers have done."""
        return {entry["key"]: entry["stored"] for entry in self._entries(lesson)}

    def html(self, lesson: str, question: str, student: str, version: str) -> str:
        part = self._handout(lesson).questions[question]
        return str(fragment("written", part, self._unchanged(lesson, question, student, version)))

    def save(
        self, lesson: str, question: str, students: list[str], version: str, seen: State, change: State
    ) -> dict[str, Any]:
        """`change` has a mark, a comment or both. It replaces only what the marker has `seen`."""
        with self._recording(lesson) as recorder:
            mark, most = change.get("mark"), recorder.max_scores[question]
            if mark is not None and not (isinstance(mark, int | float) and 0 <= mark <= most):
                raise CourseError(f"A mark here is a number from 0 to {most:g}.")
            for student in students:
                self._unchanged(lesson, question, student, version)
            stored, *teammates = (_state(question, recorder.standing(student)) for student in students)
            if any(state != stored for state in teammates):
                raise CourseError(_CHANGED)
            if stored != seen:
                return {"stored": stored, "is_saved": False}
            for student in students:
                if "mark" in change:
                    recorder.give(student, question, mark)
                if "comment" in change:
                    recorder.comment(student, question, change["comment"].strip())
            standings = [recorder.standing(student) for student in students]  # The first commits the whole team.
        return {"stored": _state(question, standings[0]), "is_saved": True}

    def _absent(self, lesson: str, handout: Handout) -> str:
        """Without this, "0 left" would seem to say that the class is done."""
        ungraded = changed_since_grading(self._folder, lesson)
        with self._recording(lesson) as recorder:
            unread = [
                result
                for result in self._folder.results(lesson)
                if result.reason and result.student not in ungraded and handout.questions.keys() - result.written.keys()
                if None in recorder.standing(str(result.student)).scores.values()
            ]
        counts = {"not graded yet": len(ungraded), "to review": len(unread)}
        absent = " and ".join(f"{count} {state}" for state, count in counts.items() if count)
        return absent and f"Work that is not here: {absent}. Run `grader grade {lesson}`, which says more."

    def _entries(self, lesson: str) -> list[Entry]:
        """Teammates share an entry, as long as they share the work, the mark and the comment."""
        shared: defaultdict[str, list[Entry]] = defaultdict(list)
        for entry in self._of_each_student(lesson):
            shared[ascii([entry[field] for field in ("question", "team", "version", "stored")])].append(entry)
        entries = []
        for alike in sorted(shared.values(), key=lambda alike: alike[0]["number"]):
            first, students = alike[0], [entry["student"] for entry in alike]
            people = {"students": students, "names": [entry["name"] for entry in alike]}
            fields = {field: first[field] for field in ("question", "version", "html", "stored", "earlier")}
            entries.append(fields | people | {"key": ascii([first["question"], first["version"], students])})
        return entries

    def _of_each_student(self, lesson: str) -> list[Entry]:
        """Reading a class takes seconds, so a student is read again only when their stamp has changed."""
        stamps = self._stamps(lesson)
        if changed := [s for s, stamp in stamps.items() if self._read.get((lesson, s), [None])[0] != stamp]:
            handout = self._handout(lesson)
            with self._recording(lesson) as recorder:
                stamps = self._stamps(lesson)  # Again: the lock may have taken a while.
                for student in stamps.keys() & changed:
                    self._read[lesson, student] = stamps[student], list(self._of_student(handout, recorder, student))
        return [entry for student in stamps for entry in self._read.get((lesson, student), (None, []))[1]]

    def _of_student(self, handout: Handout, recorder: Recorder, student: str) -> Iterator[Entry]:
        if not (result := load_result(self._folder.result_file(student, handout.lesson))):
            return
        standing, record = recorder.standing(student), load_record(self._folder, student, handout.lesson)
        for number, question in enumerate(handout.questions.values()):
            if question.name in result.written or question.is_task:
                html = str(fragment("written", question, result))
                yield {
                    "question": question.name,
                    "number": number,
                    "student": student,
                    "name": standing.name or student,
                    "team": ("team", record.team) if record and record.team else ("alone", student),
                    "version": _version(question.name, result),
                    "html": html if len(html) <= _SENT_AT_ONCE else None,
                    "stored": _state(question.name, standing),
                    "earlier": _earlier(question.name, standing),
                }

    def _stamps(self, lesson: str) -> dict[str, object]:
        """For each graded student, a value that changes with their result, their marks and their comments."""
        rows = defaultdict(set)
        watched = {Grade: (Grade.manual_score, Grade.needs_manual_grade), Comment: (Comment.manual_comment,)}
        with self._folder.gradebook_errors():
            for table, columns in watched.items():
                query = self._gradebook.db.query(SubmittedAssignment.student_id, table.id, *columns).select_from(table)
                query = query.join(SubmittedNotebook, table.notebook_id == SubmittedNotebook.id)
                query = query.join(SubmittedAssignment, SubmittedNotebook.assignment_id == SubmittedAssignment.id)
                query = query.join(Assignment, SubmittedAssignment.assignment_id == Assignment.id)
                for student, *values in query.filter(Assignment.name == lesson):
                    rows[student].add(tuple(values))
            self._gradebook.db.rollback()
        files = {student: self._folder.result_file(student, lesson) for student in self._folder.students(lesson)}
        return {student: (file.stat().st_mtime_ns, rows[student]) for student, file in files.items() if file.is_file()}

    @contextmanager
    def _recording(self, lesson: str) -> Iterator[Recorder]:
        with self._folder.lock(), self._folder.gradebook_errors():
            try:
                yield Recorder(self._folder, self._gradebook, lesson)
            finally:
                self._gradebook.db.rollback()  # Nothing is held between two marks, and the next one reads afresh.

    def _handout(self, lesson: str) -> Handout:
        return Handout(self._folder.release(lesson), lesson)

    def _unchanged(self, lesson: str, question: str, student: str, version: str) -> Result:
        result = load_result(self._folder.result_file(student, lesson))
        if result is None or _version(question, result) != version:
            raise CourseError(_CHANGED)
        return result


def _question(handout: Handout, part: Part, guide: str, answers: list[Entry]) -> dict[str, Any]:
    used = Counter(
        paragraph.strip()
        for answer in answers
        if answer["question"] == part.name
        for paragraph in answer["stored"]["comment"].split("\n\n")
    )
    model, *rubric = (f"~~~~\n{guide}\n~~~~",) if part.is_code else guide.partition(RUBRIC)
    return {
        "prompt": str(render_prose("" if part.is_task and guide else part.question)),
        "guide": str(render_prose(model)),
        "rubric": str(render_prose("".join(rubric))),
        "most": handout.worth[part.name],
        "phrases": [phrase for phrase, _ in used.most_common() if phrase],
    }


def _state(question: str, standing: Standing) -> State:
    return {
        "mark": standing.marks[question],
        "outdated": question in standing.outdated,
        "comment": standing.comments.get(question, "").replace("\r\n", "\n").strip(),  # As a text box gives it back.
    }


def _earlier(question: str, standing: Standing) -> str:
    given = standing.earlier.get(question)
    mark = f" of {given.mark:g} out of {given.out_of:g}" if given and given.mark is not None else ""
    comment = f" Its comment was: {given.comment}" if given and given.comment else ""
    return f"The answer or its points changed, so an earlier mark{mark} no longer counts.{comment}"


def _version(question: str, result: Result) -> str:
    """Changes with the answer and with its points, so that a mark cannot be saved against ones that were not seen."""
    shown = [result.written.get(question), result.outputs.get(question), result.worth.get(question)]
    return hashlib.sha256(ascii(shown).encode()).hexdigest()[:16]
