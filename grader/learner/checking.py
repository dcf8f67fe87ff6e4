"""The check cell, and a way to debug what it found."""

import copy
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from typing import Any

from course.errors import CourseError
from grader.engine import catalog
from grader.engine.card import headline, html_card, plain_card
from grader.engine.child import SEED_VARIABLE
from grader.engine.exercise import Case, Exercise
from grader.engine.marking import mark_history
from grader.engine.records import RUNAWAYS
from grader.engine.scripted import Halt
from grader.engine.showing import show_case, show_value
from grader.engine.verdict import Verdict
from grader.learner import edits, kept, notebook
from grader.learner.carried import mine
from grader.learner.stopping import OverTheLimit, run_limited

_LONGEST_SHOWN = 5_000  # Characters of a result or of an error, which the notebook would keep.
_last_failing_case: dict[str, Case] = {}


class NotYet(CourseError):
    """A check did not pass. nbgrader needs an error to withhold the points; the card above it has the details."""


def check(name: str, hidden: bool = False) -> None:
    """Checks the function `name` as you last ran it, and keeps it for later cells if it passes."""
    exercise = catalog.find_exercise(getattr(name, "__name__", name))
    seed = os.environ.get(SEED_VARIABLE, "") if hidden else None
    verdict = mark_history(exercise, edits.of_this_kernel.history(), hidden_seed=seed)
    if verdict.status != "passed":
        verdict = replace(verdict, note=edits.of_this_kernel.explain(verdict.message))
    if verdict.case_number is not None:
        _last_failing_case[exercise.name] = exercise.visible_cases()[verdict.case_number]
    # Under nbgrader the folder is the instructor's, and a kept answer there could be released to the class.
    can_be_kept = verdict.status == "passed" and not verdict.warning and not verdict.note
    is_for_marks = hidden or "NBGRADER_EXECUTION" in os.environ
    if can_be_kept and not is_for_marks:
        verdict = replace(verdict, message=_keep(exercise, verdict))
    is_unbegun = verdict.status == "not_attempted" and not verdict.warning and not verdict.note
    if is_skipped := is_unbegun and catalog.is_further(exercise.name) and not is_for_marks:
        but = ", but it carries points in your class" if notebook.in_class() else ""
        verdict = replace(verdict, note=f"This is a further exercise. The cells below work without it{but}.")
    if not hidden or verdict.status != "passed":
        notebook.show(plain_card(verdict), html=html_card(verdict))
    if verdict.status != "passed" and not is_skipped:
        notebook.bring_into_view()
        raise NotYet(f"{headline(verdict)}. Run All stops here; the cells below can be run one by one.")


def replay(name: str) -> Any:
    """Runs the case that `check` last failed on here in the notebook, where tracebacks and `%debug` work."""
    exercise = catalog.find_exercise(getattr(name, "__name__", name))
    if exercise.name not in _last_failing_case:
        raise CourseError(f'There is no failing case to replay. Run check("{exercise.name}") first.')
    names = notebook.shell().user_ns
    if not callable(names.get(exercise.name)):
        raise CourseError(f"{exercise.name} is not a function just now. Run the cell that defines it.")
    case = _last_failing_case[exercise.name]
    print(show_case(exercise, case))
    answer, given = names[exercise.name], copy.deepcopy(case.given)
    call = partial(exercise.drive, answer, **given) if exercise.drive else partial(answer, *given.values())
    try:
        with _supplied(exercise, names):
            result = run_limited(call, exercise.seconds)
    except (Halt, OverTheLimit) as stop:
        raise RuntimeError(str(stop)).with_traceback(stop.__traceback__) from None
    except SystemExit as stop:
        raise RuntimeError(RUNAWAYS["SystemExit"]).with_traceback(stop.__traceback__) from None
    except Exception as error:
        if len(str(error)) > _LONGEST_SHOWN:
            error.args = (f"{str(error)[:_LONGEST_SHOWN]} ...",)
        raise
    if len(repr(result)) > _LONGEST_SHOWN:
        print(show_value(result))
        return None
    return result


@contextmanager
def _supplied(exercise: Exercise, names: dict[str, Any]) -> Iterator[None]:
    """The earlier exercises that the answer may call are the references for a while, as they are in its check."""
    references = {used: catalog.reference(used) for used in exercise.uses}
    supplied = references | {"exit": sys.exit, "quit": sys.exit}  # IPython's own would end the kernel.
    own = {name: names[name] for name in supplied if name in names}
    names.update(supplied)
    try:
        with mine._replaced_by(references):
            yield
    finally:
        for name in supplied:
            del names[name]
        names.update(own)


def _keep(exercise: Exercise, verdict: Verdict) -> str:
    try:
        path = kept.keep(exercise, verdict.code)
    except OSError as error:
        return f"It could not be kept in {kept.folder} ({error.strerror}). Mend that and check again."
    return f"Kept in {path.parent.name}/{path.name}. Live cells now run it as mine.{exercise.name}."
