"""From a plan to a verdict for each of the instructor's tests."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from grader.classroom.own.plan import Plan
from grader.classroom.own.trusted import Trusted
from grader.classroom.submissions.contents import NeedsReview
from grader.engine.child import Runner
from grader.engine.migration.imports import migrated
from grader.engine.own_tests import Outcome, Step, run_tests
from grader.engine.source.statements import read_cell
from grader.engine.verdict import CheckBroke, Verdict

_HIDDEN_FAILURE = (
    "It passes the tests that the notebook shows, but not the hidden ones. Read the exercise again, and make sure "
    "that nothing in the code depends on the visible tests."
)


def mark_own_tests(plan: Plan, run: Runner) -> tuple[Verdict, ...]:
    tests = [cell for cell in plan.cells if isinstance(cell, Trusted) and cell.points is not None]
    outcomes, cells = _run(plan.cells, run), plan.cells
    if again := [test for test in tests if test.name in plan.answered_later and not _earned(test, outcomes)]:
        cells = (*(cell for cell in cells if cell not in again), *again)
        later = _run(cells, run)
        outcomes |= {test.name: later[test.name] for test in again}
    # An answer could put a hidden test into its error. So what is shown comes from a run that holds none.
    shown = outcomes
    if any(test.source != test.visible for test in tests) and not all(outcomes[test.name].passed for test in tests):
        shown = _run([_visible(cell) if isinstance(cell, Trusted) else cell for cell in cells], run)
    return tuple(_verdict(test, _earned(test, outcomes), outcomes, shown, plan) for test in tests)


def failures_of_the_model_answer(plan: Plan, run: Runner) -> dict[str, str]:
    """Why each test that the instructor's own answer does not pass fails. Such a test would fail the whole class."""
    outcomes = _run(plan.cells, run)
    return {
        test.name: outcomes[test.name].error or f"its last line gives {outcomes[test.name].value}"
        for test in plan.cells
        if isinstance(test, Trusted) and test.points is not None
        if not outcomes[test.name].passed or _earned(test, outcomes) != test.points
    }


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


def _run(cells: Sequence[str | Trusted], run: Runner) -> dict[str, Outcome]:
    sources = migrated([cell if isinstance(cell, str) else cell.source for cell in cells])
    tests = ["" if isinstance(cell, str) or cell.points is None else cell.name for cell in cells]
    steps = list(map(Step, sources, tests))
    try:
        return run_tests(steps, run)
    except CheckBroke as error:
        raise NeedsReview(str(error)) from error


def _earned(test: Trusted, outcomes: dict[str, Outcome]) -> float:
    """A test that ends on a number gives that many points, as in nbgrader. Unlike there, False and nan give none."""
    outcome, points = outcomes[test.name], test.points or 0
    if not outcome.passed or outcome.value is False:
        return 0
    if outcome.value is None or outcome.value is True:
        return points
    return min(outcome.value, points) if outcome.value > 0 else 0


def _verdict(
    test: Trusted, earned: float, outcomes: dict[str, Outcome], shown: dict[str, Outcome], plan: Plan
) -> Verdict:
    points = test.points or 0
    if outcomes[test.name].passed and earned == points:
        return Verdict(test.name, "passed", points, points)
    if test.name in plan.unanswered and not earned:
        return Verdict(test.name, "not_attempted", 0, points)
    if outcomes[test.name].passed:
        message = f"The tests gave it {earned:g} of {points:g} points."
    else:
        message = _HIDDEN_FAILURE if shown[test.name].passed else shown[test.name].error
    return Verdict(test.name, "failed", earned, points, message, message)
