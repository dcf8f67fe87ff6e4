"""Where the trusted cells go among a student's own, which may have been moved, deleted or stripped of metadata."""

import base64
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from course.errors import CourseError
from grader.classroom import limits
from grader.classroom.grading.own_words import answers_in
from grader.classroom.handout import Handout, grade_id, is_live, source_of, words
from grader.classroom.own.supplies import lesson_exercises, references_for, supplied_to, withheld
from grader.classroom.own.trusted import Trusted
from grader.classroom.submissions.reading import Cell, Work
from grader.engine.own_tests import Step, Supplies

_FILES_BYTES = 16 * limits.MB  # They travel with every job, and must leave room in its scratch folder.
_NEVER_GIVEN = ("__pycache__", "my_answers")  # The second holds the answers that a run of the notebook has kept.
_WRITE_FILES = """\
import base64 as _base64, pathlib as _pathlib
for _name, _data in {files!a}.items():
    _pathlib.Path(_name).parent.mkdir(parents=True, exist_ok=True)
    _pathlib.Path(_name).write_bytes(_base64.b64decode(_data))
"""


@dataclass(frozen=True)
class Plan:
    cells: tuple[Step | Trusted, ...]  # In the order to run them.
    answered_later: tuple[str, ...]  # Tests whose answer is defined again, or only, further down.
    unanswered: tuple[str, ...]  # Tests whose answer is as it was handed out.
    as_written: Supplies  # With the student's own answer to each of the lesson's exercises.
    supplied: dict[str, tuple[str, ...]]  # By test, the lesson's exercises that it may have the references of.


def plan_for(work: Work, handout: Handout, trusted: Sequence[Trusted], files_cell: str) -> Plan:
    by_name = {cell.name: cell for cell in trusted}
    located = _locate(work.cells, handout)
    before: defaultdict[int, list[Trusted]] = defaultdict(list)
    for number, given in enumerate(handout.cells):
        if cell := by_name.get(grade_id(given)):
            # One that was deleted goes as late as it can if it is a test, and otherwise as early.
            later = [located[n] for n in range(number, len(handout.cells)) if n in located]
            earlier = [located[n] + 1 for n in range(number) if n in located]
            is_late = number in located or cell.points is not None
            before[[*later, len(work.cells)][0] if is_late else [0, *earlier][-1]].append(cell)

    replaced = [c for c in handout.cells if grade_id(c) in by_name or _is_never_run(c, handout)]
    names, texts = set(map(grade_id, replaced)) - {""}, {words(source_of(cell)) for cell in replaced}
    cells: list[Step | Trusted] = [Step(files_cell)] if files_cell else []
    answered_at: dict[str, int] = {}
    exercises = lesson_exercises(handout)
    for place, own in enumerate(work.cells):
        cells += before[place]
        answers = answers_in(own, handout)
        is_code = own.kind == "code" or own.grade_id in answers  # One stray key turns a cell into Markdown.
        if is_code and (answers or not (own.grade_id in names or words(own.source) in texts)):
            answered_at |= dict.fromkeys(() if handout.gave(own.source) else answers, len(cells))
            # A helper in one of the instructor's exercises may share its name with one of the lesson's.
            is_the_lessons = own.grade_id in exercises or set(answers) <= set(exercises)
            cells.append(Step(own.source, defines=tuple(n for n in answers if is_the_lessons and n in exercises)))
    cells += before[len(work.cells)]

    tests = {test: part for part in handout.parts for test in part.tests if test in by_name}
    return Plan(
        tuple(cells),
        tuple(test for test, part in tests.items() if answered_at.get(part.name, 0) > cells.index(by_name[test])),
        tuple(test for test, part in tests.items() if part.stub and part.name not in answered_at),
        Supplies(references_for((cell.source for cell in cells), handout), (), exercises + withheld(handout)),
        {test: supplied_to(by_name[test], part, handout) for test, part in tests.items()},
    )


def files_cell(source: Path) -> str:
    """Code that lays out the data and modules which lie beside the notebook in source/."""
    paths = [
        path
        for path in sorted(source.rglob("*"))
        if path.is_file()
        and path.suffix != ".ipynb"
        and not any(part.startswith(".") or part in _NEVER_GIVEN for part in path.relative_to(source).parts)
    ]
    if sum(path.stat().st_size for path in paths) > _FILES_BYTES:
        raise CourseError(
            f"The files in {source} are over the limit of {limits.megabytes(_FILES_BYTES)} that your tests can be "
            "given. Move out those that they do not need."
        )
    files = {path.relative_to(source).as_posix(): base64.b64encode(path.read_bytes()).decode("ascii") for path in paths}
    return _WRITE_FILES.format(files=files) if files else ""


def _locate(cells: Sequence[Cell], handout: Handout) -> dict[int, int]:
    """For each cell of the handout that the work still has, its place there."""
    by_id = {cell.grade_id: place for place, cell in reversed(list(enumerate(cells))) if cell.grade_id}
    by_text = defaultdict(list)
    for place, cell in enumerate(cells):
        if cell.source.strip() and not cell.grade_id:
            by_text[words(cell.source)].append(place)
    located = {}
    for number, given in enumerate(handout.cells):
        if grade_id(given) in by_id:
            located[number] = by_id[grade_id(given)]
        elif alike := by_text[words(source_of(given))]:
            located[number] = alike.pop(0)
    return located


def _is_never_run(cell: dict[str, Any], handout: Handout) -> bool:
    """The course's checks are marked apart, and its live cells need a model."""
    is_check = grade_id(cell) in {"class_mode", *(f"check_{name}" for name in handout.exercises)}
    return is_check or is_live(cell)
