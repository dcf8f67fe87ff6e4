"""`grader report`: how the class did, on a page that names no student, and what work matches, on one that does."""

import os
import statistics
from collections import Counter, defaultdict
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from urllib.parse import quote

from nbgrader.api import Gradebook

from course.errors import CourseError
from grader.classroom.folder import ClassFolder
from grader.classroom.grading.gradebook import grades_of
from grader.classroom.grading.result import Result
from grader.classroom.grading.upkeep import changed_since_grading
from grader.classroom.handout import Handout
from grader.classroom.likeness.matches import Match, find_matches
from grader.classroom.lms.people import name_of
from grader.classroom.own.trusted import tests_digest, trusted_cells
from grader.classroom.pages.mistakes import Failure, Mistake, MistakeFinder
from grader.classroom.pages.page import page
from grader.engine.verdict import Verdict

LIKENESS_FILE = "likeness.html"
_MOST_ROWS = 40


@dataclass(frozen=True)
class Report:
    page: str
    likeness_page: str
    students_to_look_at: int
    notes: list[str]  # What the figures leave out.


@dataclass(frozen=True)
class _Exercise:
    name: str
    verdicts: list[Verdict]
    mistake: Mistake | None

    def count(self, status: str) -> int:
        return sum(verdict.status == status for verdict in self.verdicts)

    @property
    def pass_rate(self) -> float:
        return self.count("passed") / len(self.verdicts)


class _Section:
    def __init__(self, folder: ClassFolder, gradebook: Gradebook, lesson: str, matches: list[Match]) -> None:
        self.lesson, self.matches = lesson, len(_students_in(matches))
        self.points: list[float] = []
        self.most: float = 0
        handout = Handout(folder.release(lesson), lesson) if folder.release(lesson).is_file() else None
        names = {student.id: name_of(student) for student in gradebook.students}
        tests = tests_digest(trusted_cells(folder, gradebook, lesson)) if handout else ""
        new_work = changed_since_grading(folder, lesson)
        verdicts, failures, unread, changed = defaultdict(list), defaultdict(list), [], Counter[str]()
        for result in folder.results(lesson):
            if change := _change_since(result, new_work, handout, tests):
                changed[change] += 1
            elif result.points is None:
                unread.append(str(result.student))
            else:
                self.points.append(result.points)
                self.most = max(self.most, result.max_points or 0)
                for verdict in result.verdicts:
                    verdicts[verdict.exercise].append(verdict)
                    if verdict.status == "failed":
                        name = names.get(result.student, "")
                        failures[verdict.exercise].append(Failure.of(verdict, result, name))
        finder, labels = MistakeFinder(handout), handout.labels if handout else {}
        exercises = [
            _Exercise(labels.get(name, name), found, finder.most_common(failures[name]))
            for name, found in verdicts.items()
        ]
        self.exercises = sorted(exercises, key=lambda exercise: (exercise.pass_rate, -exercise.count("failed")))
        grades = grades_of(gradebook, lesson) if unread else []
        waiting = {grade.student for grade in grades if grade.manual_score is None and grade.auto_score is None}
        reviewed = len({grade.student for grade in grades}.intersection(unread) - waiting)
        left_out = {
            "to review": len(unread) - reviewed,
            "reviewed and marked by hand": reviewed,
            "not graded yet": len(folder.students(lesson)) - len(self.points) - len(unread) - changed.total(),
            **changed,
        }
        self.left_out = [f"{count} {state}" for state, count in left_out.items() if count]
        self.needs_grading = bool(changed or left_out["not graded yet"])

    @property
    def mean(self) -> float:
        return statistics.mean(self.points)

    @property
    def median(self) -> float:
        return statistics.median(self.points)

    @property
    def pass_rate(self) -> float:
        return statistics.mean(exercise.pass_rate for exercise in self.exercises)

    @cached_property
    def distribution(self) -> dict[float, int]:
        """A row for every score that could be earned, so that gaps show, unless those are too many."""
        possible: set[float] = {0}
        for exercise in self.exercises:
            if len(possible) <= _MOST_ROWS:
                possible |= {round(score + exercise.verdicts[0].max_points, 2) for score in possible}
        counts = Counter(round(points, 2) for points in self.points)
        scores = set(counts) | (possible if len(possible) <= _MOST_ROWS else set())
        return {score: counts[score] for score in sorted(scores, reverse=True)}


def _change_since(result: Result, new_work: set[str], handout: Handout | None, tests: str) -> str:
    """Why a result no longer holds, in words that follow a count."""
    if result.student in new_work:
        return "whose work has changed since it was graded"
    points_changed = handout and any(handout.worth.get(cell) != points for cell, points in result.worth.items())
    return "graded with earlier points or tests" if points_changed or result.tests_digest not in ("", tests) else ""


def report(folder: ClassFolder, lesson: str | None, output: Path) -> Report:
    """`output` is where the page will be, for its link to the page on likeness."""
    lessons = [name for name in ([lesson] if lesson else folder.assignments()) if folder.students(name)]
    if not any(any(folder.results(name)) for name in lessons):
        raise CourseError(f"Nothing is graded yet. Run `grader grade {lesson or 'LESSON'}` first.")
    matches = {name: find_matches(folder, name) for name in lessons if folder.release(name).is_file()}
    with folder.gradebook() as gradebook:
        names = {student.id: name_of(student) for student in gradebook.students}
        sections = [_Section(folder, gradebook, name, matches.get(name, [])) for name in lessons]
    link = quote(Path(os.path.relpath(folder.root / LIKENESS_FILE, output.absolute().parent)).as_posix())
    return Report(
        page("report", title="Class report", sections=sections, likeness_file=LIKENESS_FILE, likeness_link=link),
        page("likeness", title="Work that matches", lessons=matches, names=names),
        len(_students_in([match for found in matches.values() for match in found])),
        [
            f"{each.lesson}: left out {' and '.join(each.left_out)}. Run `grader grade {each.lesson}`, then this again."
            for each in sections
            if each.needs_grading
        ],
    )


def _students_in(matches: list[Match]) -> set[str]:
    return {author.name for match in matches for author in match.authors if author.is_student}
