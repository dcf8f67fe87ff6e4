"""Has a child process run a program and its cases, starting again where a statement or the machine gets in the way."""

import hashlib
import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from grader.engine import catalog, codec, limits
from grader.engine.child import Job, Runner
from grader.engine.drivers import driver_modules
from grader.engine.exercise import Case, Exercise
from grader.engine.program import Part, Program
from grader.engine.records import Record, read_records
from grader.engine.verdict import CheckBroke

_TRIES = 2
_NO_EXERCISE: dict[str, Any] = {"name": "", "uses": [], "driver": None, "forbids": [], "batches": []}

# By a digest of all that ran up to each. A kernel's history only grows, so an old endless loop is waited for once.
_known_runaways: dict[bytes, Record] = {}


class DidNotStart(CheckBroke):
    """The child process ended before it ran any of the learner's code."""


@dataclass(frozen=True)
class Trial:
    program: Program
    statements: Sequence[Record]  # One for each part, unless it gave up.
    cases: Sequence[Record]  # As far as the child got.

    @property
    def gave_up(self) -> bool:
        return len(self.statements) < len(self.program.parts)

    def outcomes(self) -> list[tuple[Part, Record]]:
        return list(zip(self.program.parts, self.statements, strict=False))


def run_cases(program: Program, exercise: Exercise, batches: Sequence[Sequence[Case]], run: Runner) -> Trial:
    """Each batch of cases has the exercise's time to itself."""
    drive = exercise.drive
    settings = {
        "name": exercise.name,
        "uses": list(exercise.uses),
        "references": catalog.references_for(exercise),
        "driver": [drive.__module__, drive.__name__] if drive else None,
        "driver_modules": driver_modules(drive) if drive else {},
        "unchanged": list(exercise.unchanged),
        "forbids": list(exercise.forbids),
        "batches": [[codec.encode(case.given) for case in batch] for batch in batches],
    }
    return run_program(program, exercise.seconds, run, settings)


def run_program(
    program: Program,
    seconds: float,
    run: Runner,
    settings: Mapping[str, Any] = _NO_EXERCISE,
    most_runaways: int = limits.RUNAWAY_STATEMENTS,
) -> Trial:
    """Each statement has `seconds` of processor time."""
    length, cases = len(program.parts), sum(map(len, settings["batches"]))
    digests = _digests(program, [settings["uses"], seconds, program.origin]) if program.is_replay else []
    runaways = {place: _known_runaways[digest] for place, digest in enumerate(digests) if digest in _known_runaways}
    for _ in range(most_runaways + 1):
        records = _records(_job(program, seconds, settings, runaways), length + cases, run)
        statements = [runaways.get(place, record) for place, record in enumerate(records[:length])]
        place = next((place for place, record in enumerate(records[:length]) if record.is_fatal), None)
        if place is None:
            return Trial(program, statements, records[length:])
        if not program.is_replay:
            break
        runaways[place] = _known_runaways[digests[place]] = records[place]
    return Trial(program, statements[:place], [records[place or 0]])


def _job(program: Program, seconds: float, settings: Mapping[str, Any], runaways: Mapping[int, Record]) -> Job:
    lost_tests = {program.parts[place].cell for place in runaways if program.parts[place].is_test}
    statements = [
        {
            "text": None if part.is_live or place in runaways or part.cell in lost_tests else part.statement.text,
            "cell": part.cell,
            "line": part.statement.line,
            "binds": list(part.statement.binds),
            "reads": list(part.statement.reads),
            "wants_value": part.wants_value,
        }
        for place, part in enumerate(program.parts)
    ]
    module = "__main__" if program.is_replay else "learner_answer"
    own = {"module": module, "is_guarded": program.is_guarded, "statements": statements, "seconds": seconds}
    return Job(json.dumps({**settings, **own}).encode("ascii"), seconds)


def _records(job: Job, count: int, run: Runner) -> list[Record]:
    problem = CheckBroke(
        f"The check was given no time to run, or was killed from outside, {_TRIES} times. Either the machine is too "
        "busy or the code waits for something. Try again."
    )
    for _ in range(_TRIES):
        output = run(job)
        if output.ended != "starved":
            ready, *records = read_records(output, 1 + count)
            if not ready.error:
                return records
            why = "Its process ended at once." if ready.is_runaway else ready.error
            problem = DidNotStart(f"The check did not start, through no fault of the answer. {why}")
    raise problem


def _digests(program: Program, settings: object) -> list[bytes]:
    so_far, digests = hashlib.sha256(repr(settings).encode("utf-8")), []
    for part in program.parts:
        so_far.update(repr((part.cell, part.statement.text)).encode("utf-8"))
        digests.append(so_far.digest())
    return digests
