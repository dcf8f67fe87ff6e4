"""From a plan to a verdict for each of the instructor's tests."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from grader.classroom.grading.marking import OurFault
from grader.classroom.own.plan import Plan
from grader.classroom.own.trusted import Trusted
from grader.engine.child import Runner
from grader.engine.migration.imports import migrated
from grader.engine.own_tests import Outcome, Step, Supplies, run_tests
from grader.engine.source.statements import read_cell
from grader.engine.verdict import CheckBroke, Verdict

_HIDDEN_FAILURE = (
    "It passes the tests that the notebook shows, but not the hidden ones. Read the exercise again, and make sure "
    "that nothing in the code depends on the visible tests."
)


@dataclass(frozen=True)
class _Run:
    cells: tuple[Step | Trusted, ...]
    supplies: Supplies
    runner: Runner

    @cached_property
    def outcomes(self) -> dict[str, Outcome]:
        steps = [c if isinstance(c, Step) else Step(c.source, "" if c.points is None else c.name) for c in self.cells]
        sources = migrated([step.source for step in steps])
        steps = [replace(step, source=source) for step, source in zip(steps, sources, strict=True)]
        try:
            return run_tests(steps, self.runner, supplies=self.supplies)
        except CheckBroke as error:
            raise OurFault(str(error)) from error

    @cached_property
    def shown(self) -> dict[str, Outcome]:
        """An answer could put a hidden test into its error. So what is shown comes from a run that holds none."""
        cells = tuple(_visible(cell) if isinstance(cell, Trusted) else cell for cell in self.cells)
        return self.outcomes if cells == self.cells else replace(self, cells=cells).outcomes


def mark_own_tests(plan: Plan, run: Runner) -> tuple[Verdict, ...]:
    return tuple(_verdict(test, best, plan) for test, best in _best_runs(plan, run).items())


def failed_tests(plan: Plan, run: Runner) -> dict[str, str]:
    """Why each test that does not earn all its points fails, hidden lines included."""
    return {
        test.name: best.outcomes[test.name].error or f"Its last line gives {best.outcomes[test.name].value}."
        for test, best in _best_runs(plan, run).items()
        if not best.outcomes[test.name].passed or _earned(test, best.outcomes) != test.points
    }


def _best_runs(plan: Plan, run: Runner) -> dict[Trusted, _Run]:
    """A test earns the better of what it does as the student saw it, and with the references that it is supplied."""
    tests = _tests(plan)
    best = _runs(plan, tests, plan.as_written, run)
    short = [test for test in tests if _earned(test, best[test].outcomes) < (test.points or 0)]
    for names in dict.fromkeys(filter(None, (plan.supplied[test.name] for test in short))):
        own = tuple(name for name in plan.as_written.students_own if name not in names)
        supplies = replace(plan.as_written, by_name=names, students_own=own)
        for test, other in _runs(plan, [t for t in short if plan.supplied[t.name] == names], supplies, run).items():
            if _earned(test, other.outcomes) >= _earned(test, best[test].outcomes):
                best[test] = other
    return best


def merged(course: Iterable[Verdict], own: Iterable[Verdict]) -> tuple[Verdict, ...]:
    """Lines that were added to one of the course's check cells must pass as well as the check."""
    verdicts, added = [], {verdict.exercise: verdict for verdict in own}
    for verdict in course:
        extra = added.pop(f"check_{verdict.exercise}", None)
        if extra and extra.status != "passed" and verdict.status == "passed":
            verdict = replace(extra, exercise=verdict.exercise, code=verdict.code)
        verdicts.append(verdict)
    return (*verdicts, *added.values())


def _visible(cell: Trusted) -> Trusted:
    """Taking out hidden tests can leave a block empty, which does not parse."""
    return replace(cell, source="pass" if isinstance(read_cell(cell.visible), SyntaxError) else cell.visible)


def _tests(plan: Plan) -> list[Trusted]:
    return [cell for cell in plan.cells if isinstance(cell, Trusted) and cell.points is not None]


def _runs(plan: Plan, tests: Sequence[Trusted], supplies: Supplies, run: Runner) -> dict[Trusted, _Run]:
    """The run that counts for each test. One that fails above its answer is tried again at the end."""
    in_place = _Run(plan.cells, supplies, run)
    again = [test for test in tests if test.name in plan.answered_later and not _earned(test, in_place.outcomes)]
    at_the_end = _Run((*(cell for cell in plan.cells if cell not in again), *again), supplies, run)
    return {test: at_the_end if test in again else in_place for test in tests}


def _earned(test: Trusted, outcomes: dict[str, Outcome]) -> float:
    """A test that ends on a number gives that many points, as in nbgrader. Unlike there, False and nan give none."""
    outcome, points = outcomes[test.name], test.points or 0
    if not outcome.passed or outcome.value is False:
        return 0
    if outcome.value is None or outcome.value is True:
        return points
    return min(outcome.value, points) if outcome.value > 0 else 0


def _verdict(test: Trusted, run: _Run, plan: Plan) -> Verdict:
    outcomes, points = run.outcomes, test.points or 0
    earned = _earned(test, outcomes)
    if outcomes[test.name].passed and earned == points:
        return Verdict(test.name, "passed", points, points)
    if test.name in plan.unanswered and not earned:
        return Verdict(test.name, "not_attempted", 0, points)
    if outcomes[test.name].passed:
        message = f"The tests gave it {earned:g} of {points:g} points."
    else:
        message = _HIDDEN_FAILURE if run.shown[test.name].passed else run.shown[test.name].error
    return Verdict(test.name, "failed", earned, points, message, message)
