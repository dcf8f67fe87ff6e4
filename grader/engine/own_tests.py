"""Replays a student's cells with an instructor's own test cells among them.

A test shares its process with the student's code. So the class is out of that code's reach, but the test is not.
"""

import ast
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from grader.engine import limits
from grader.engine.child import Runner, run_in_child
from grader.engine.program import Part, Program
from grader.engine.records import Record
from grader.engine.running import run_program
from grader.engine.source.statements import describe, read_cell, statements_of
from grader.engine.verdict import CheckBroke

STATEMENT_SECONDS = 10.0
_STAND_IN = """\
from grader.engine.inside.mine import stand_in_for_mine as _stand_in
_courses_mine = _stand_in({references!a}, {students_own!a}, globals())
"""


@dataclass(frozen=True)
class Step:
    source: str
    test: str = ""  # The name of a test cell. Empty for a student's cell.
    defines: tuple[str, ...] = ()  # The lesson's exercises that it is the answer to.


@dataclass(frozen=True)
class Supplies:
    """What `mine` gives, and what stands in for the lesson's exercises."""

    references: Mapping[str, object] = field(default_factory=dict)
    by_name: tuple[str, ...] = ()  # These references replace the student's answers.
    students_own: tuple[str, ...] = ()  # These are the student's answers, in `mine` too.


@dataclass(frozen=True)
class Outcome:
    passed: bool
    error: str = ""  # It may quote the test's own line.
    value: float | bool | None = None  # The cell's last expression, if that is a number.


def run_tests(
    steps: Sequence[Step],
    run: Runner = run_in_child,
    seconds: float = STATEMENT_SECONDS,
    supplies: Supplies | None = None,
) -> dict[str, Outcome]:
    """A test passes if it runs to its end. Any statement that loops or crashes is passed over, and the rest run."""
    steps = _with_supplies(steps, supplies) if supplies else steps
    parts = [part for number, step in enumerate(steps) for part in _parts(number, step)]
    most_runaways = limits.RUNAWAY_STATEMENTS + sum(bool(step.test) for step in steps)
    trial = run_program(
        Program(parts, is_replay=True, origin=hash(tuple(steps))), seconds, run, most_runaways=most_runaways
    )
    if trial.gave_up:
        raise CheckBroke(f"More than {most_runaways} statements loop or crash, so the tests could not all be run.")
    return {
        step.test: _outcome(step, [record for part, record in trial.outcomes() if part.cell == number])
        for number, step in enumerate(steps)
        if step.test
    }


def _with_supplies(steps: Sequence[Step], supplies: Supplies) -> list[Step]:
    def after_defining(names: Sequence[str]) -> list[Step]:
        return [Step(f"_courses_mine._defined({name!a})") for name in names]

    start = Step(_STAND_IN.format(references=supplies.references, students_own=supplies.students_own))
    rest = [each for step in steps for each in (step, *after_defining(step.defines))]
    return [start, *after_defining(supplies.by_name), *rest]


def _parts(number: int, step: Step) -> list[Part]:
    statements = statements_of(step.source)
    return [
        Part(
            statement,
            number,
            is_test=bool(step.test),
            wants_value=bool(step.test) and statement is statements[-1] and isinstance(statement.node, ast.Expr),
        )
        for statement in statements
    ]


def _outcome(step: Step, records: Sequence[Record]) -> Outcome:
    if isinstance(error := read_cell(step.source), SyntaxError):
        raise CheckBroke(f"The test cell {step.test} has a syntax error: {describe(error)}")
    if not all(record.ran for record in records):
        return Outcome(passed=False, error=next((record.error for record in records if record.error), ""))
    value = records[-1].value if records else None
    return Outcome(passed=True, value=value if isinstance(value, int | float) else None)
