"""The instructor's tests for one lesson, tried on their own answers before any student's."""

from contextlib import nullcontext
from dataclasses import dataclass
from typing import TYPE_CHECKING

from grader.classroom.folder import ClassFolder
from grader.classroom.grading.workers import runner_for
from grader.classroom.handout import Handout
from grader.classroom.own.model_answer import LIMITS, try_model_answer
from grader.classroom.own.plan import Plan, files_cell, plan_for
from grader.classroom.own.running import mark_own_tests
from grader.classroom.own.trusted import tests_digest, trusted_cells
from grader.classroom.sandbox.client import Sandbox
from grader.classroom.submissions.reading import Work
from grader.engine.catalog import fingerprint, lesson_names
from grader.engine.child import run_in_child
from grader.engine.verdict import Verdict

if TYPE_CHECKING:
    from nbgrader.api import Gradebook


@dataclass(frozen=True)
class OwnTask:
    plan: Plan
    lesson: str | None  # None for a whole notebook of the instructor's.
    class_root: str
    isolate: bool

    @property
    def inputs(self) -> object:
        """All that its verdicts depend on. Any lesson's fingerprint covers the engine."""
        return self.plan, fingerprint(self.lesson or lesson_names()[0])

    def __call__(self) -> tuple[Verdict, ...]:
        return mark_own_tests(self.plan, runner_for(self.lesson, self.class_root, self.isolate))


class Suite:
    def __init__(self, folder: ClassFolder, gradebook: "Gradebook", handout: Handout, isolate: bool) -> None:
        self._folder, self._handout, self._isolate = folder, handout, isolate
        self._trusted = trusted_cells(folder, gradebook, handout.lesson)
        self._files = files_cell(folder.source(handout.lesson).parent) if self._trusted else ""
        self.digest = tests_digest(self._trusted)
        failures = self._try_the_model_answer() if self._trusted else {}
        self._trusted = tuple(cell for cell in self._trusted if cell.name not in failures)
        self.notes = [
            f"{handout.lesson}: your own answer in source/ fails your tests of {handout.labels[name]} ({why}), so they "
            f"give no mark. Mend them and release again, or give that mark by hand. {LIMITS}"
            for name, why in failures.items()
        ]

    def task(self, work: Work) -> OwnTask | None:
        if all(cell.points is None for cell in self._trusted):
            return None
        lesson = self._handout.lesson if self._handout.is_lesson else None
        plan = plan_for(work, self._handout, self._trusted, self._files)
        return OwnTask(plan, lesson, str(self._folder.root), self._isolate)

    def _try_the_model_answer(self) -> dict[str, str]:
        with Sandbox(hide=[self._folder.root]) if self._isolate else nullcontext(run_in_child) as run:
            return try_model_answer(self._folder.source(self._handout.lesson), self._handout, self._trusted, run)
