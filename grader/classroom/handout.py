"""The notebook that a class was given. It says what each cell is worth, and which text is not the student's."""

import json
import re
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from course.errors import CourseError
from grader.engine.catalog import exercise_names, lesson_names
from grader.engine.migration.imports import migrated
from grader.engine.migration.released import is_released_cell
from grader.engine.supplied import supplied_in
from grader.engine.verdict import Verdict

_DEFINITION = re.compile(r"^(?:(?:async +)?def|class) +(\w+)|^(\w+) *(?::[^=\n]+)?=(?!=)", re.MULTILINE)
_DEFAULT_ID = re.compile(r"cell-[0-9a-f]{8,}")  # What nbgrader's Create Assignment panel fills in.
RUBRIC = "**Rubric.**"  # In source/, it parts a written question's model answer from its rubric.
FEEDBACK_MARK = (
    "<!-- feedback -->"  # Begins the cell that `grader return` adds. Such a notebook may be handed in again.
)
_REVEAL_NOTE = "*Double-click the cell above"  # Every version of the public notebooks has one.


@dataclass(frozen=True)
class Part:
    """One thing that a student is asked for, with the tests that follow it."""

    name: str
    is_code: bool
    is_written: bool = False  # A person marks it.
    is_task: bool = False  # nbgrader's word: it has no answer cell, and the work may be anywhere.
    prompt: str = ""
    stub: str = ""
    defines: frozenset[str] = frozenset()
    tests: list[str] = field(default_factory=list)

    @property
    def question(self) -> str:
        """A lesson's prompt may begin with the end of the section before it."""
        heading = re.search(r"^#+ Question$", self.prompt, re.MULTILINE)
        return self.prompt[heading.start() :] if heading and not self.is_task else self.prompt


class Handout:
    def __init__(self, notebook: Path | dict[str, Any], lesson: str) -> None:
        self.notebook = _read(notebook, lesson) if isinstance(notebook, Path) else notebook
        self.cells: list[dict[str, Any]] = self.notebook["cells"]
        self.lesson, self.is_lesson = lesson, lesson in lesson_names()
        self.worth = {grade_id(cell): cell["metadata"]["nbgrader"]["points"] for cell in self.cells if _is_graded(cell)}
        exercises = exercise_names(lesson) if self.is_lesson else []
        self.exercises = [name for name in exercises if f"check_{name}" in self.worth]  # The course's own.
        supplied = supplied_in("\n".join(map(source_of, self.cells))) - set(self.exercises)
        self.supplied = tuple(name for name in exercises if name in supplied)
        self.parts = _parts(self.cells, self.exercises)
        self.questions = {part.name: part for part in self.parts if part.is_written}

    @property
    def automatic_points(self) -> float:
        total: float = sum(points for name, points in self.worth.items() if name not in self.questions)
        return total

    @property
    def is_python(self) -> bool:
        kernel = self.notebook.get("metadata", {}).get("kernelspec", {})
        return str(kernel.get("language", "python")).lower() == "python"

    def weigh(self, verdicts: Iterable[Verdict]) -> tuple[Verdict, ...]:
        """The instructor may have changed the points of one of the course's exercises, or taken it out."""
        return tuple(
            replace(verdict, max_points=worth, points=worth if verdict.status == "passed" else 0)
            for verdict in verdicts
            if (worth := self.worth.get(f"check_{verdict.exercise}")) is not None
        )

    @cached_property
    def labels(self) -> dict[str, str]:
        """What a reader is shown in place of a cell's id, for every answer and test."""
        labels: dict[str, str] = {}
        sources = {grade_id(cell): source_of(cell) for cell in self.cells}
        for part in self.parts:
            kind = [other for other in self.parts if other.is_written == part.is_written]
            label = labels[part.name] = self._label(part, kind.index(part) + 1, sources)
            for number, test in enumerate(part.tests, 1):
                if test == f"check_{part.name}" and part.name in self.exercises:
                    labels[test] = label
                elif _DEFAULT_ID.fullmatch(test):
                    labels[test] = label if len(part.tests) == 1 and not part.is_written else f"{label}, test {number}"
                else:
                    labels[test] = test
        return labels

    def labelled(self, verdict: Verdict) -> Verdict:
        """For its card. A verdict of the instructor's own tests goes by their cell's id."""
        return replace(verdict, exercise=self.labels.get(verdict.exercise, verdict.exercise))

    def _label(self, part: Part, number: int, sources: dict[str, str]) -> str:
        if self.is_lesson and part.name == f"question_{self.lesson[:2]}":
            return "Written question"
        if not _DEFAULT_ID.fullmatch(part.name):
            return part.name
        functions = [function for function, _ in _DEFINITION.findall(part.stub) if function and part.is_code]
        named = set(re.findall(r"\w+", " ".join(sources[test] for test in part.tests)))
        if asked_for := [function for function in functions if function in named] or functions:
            return ", ".join(dict.fromkeys(asked_for))
        return f"{'Question' if part.is_written else 'Exercise'} {number}"

    def gave(self, source: str) -> bool:
        if self.is_lesson and is_released_cell(source):  # From a public notebook of an earlier release.
            return True
        return words(source) in self._given or source.startswith((_REVEAL_NOTE, FEEDBACK_MARK))

    @cached_property
    def _given(self) -> set[str]:
        from grader.lessons.build import learner_notebook

        public = learner_notebook(self.lesson).cells if self.is_lesson else []  # Some students start from it instead.
        cells = [*self.cells, *public]
        # A script's prose is read a paragraph at a time.
        paragraphs = [text for c in cells if c["cell_type"] != "code" for text in re.split(r"\n\s*\n", source_of(c))]
        upgraded = migrated([source_of(cell) for cell in self.cells if cell["cell_type"] == "code"])
        return {"", *map(words, [*map(source_of, cells), *paragraphs, *upgraded])}


def _read(path: Path, lesson: str) -> dict[str, Any]:
    try:
        notebook: dict[str, Any] = json.loads(path.read_text(encoding="utf-8"))
        notebook["cells"]
    except (ValueError, KeyError, TypeError, FileNotFoundError) as error:
        mend = "Mend or restore it" if "source" in path.parts[-3:] else f"Make it again with `grader release {lesson}`"
        raise CourseError(f"{path} is damaged ({error}). {mend}.") from None
    return notebook


def _parts(cells: list[dict[str, Any]], exercises: list[str]) -> list[Part]:
    parts: list[Part] = []
    prompt = ""
    for cell in cells:
        name, source, is_code = grade_id(cell), source_of(cell), cell["cell_type"] == "code"
        if has_role(cell, "task"):
            parts.append(Part(name, is_code=False, is_written=True, is_task=True, prompt=source))
        elif has_role(cell, "solution"):
            defines = frozenset([name] if name in exercises else defined_names(source) if is_code else [])
            parts.append(Part(name, is_code, has_role(cell, "grade"), False, prompt, source, defines))
        elif has_role(cell, "grade"):
            by_name = [part for part in parts if part.name in exercises and name == f"check_{part.name}"]
            if not parts:
                parts.append(Part(name, is_code))
            (by_name or parts)[-1].tests.append(name)
        elif not is_code:
            prompt = source
    return parts


def defined_names(source: str) -> set[str]:
    """The names that a cell binds at its top level. It goes by the text, since the code may not parse."""
    return {function or variable for function, variable in _DEFINITION.findall(source)}


def grade_id(cell: dict[str, Any]) -> str:
    return str(cell["metadata"].get("nbgrader", {}).get("grade_id", ""))


def has_role(cell: dict[str, Any], *roles: str) -> bool:
    """nbgrader's roles are solution, grade, task and locked."""
    return any(cell["metadata"].get("nbgrader", {}).get(role) for role in roles)


def is_live(cell: dict[str, Any]) -> bool:
    """It needs the model or the network, and is never run in marking."""
    return "skip-execution" in cell["metadata"].get("tags", [])


def source_of(cell: dict[str, Any]) -> str:
    return "".join(cell["source"])


def words(source: str) -> str:
    """Editors change white space as they save."""
    return "".join(source.split())


def _is_graded(cell: dict[str, Any]) -> bool:
    return has_role(cell, "grade", "task")
