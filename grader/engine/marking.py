"""From a notebook's cells to a verdict. The notebook, the terminal and a class all mark here.

An answer passes if it passes as the notebook leaves it at its check. A replay of the cells above finds that out. Its
slice is tried first: that is quicker, is the readable form to keep, and forgives cells that are out of order.

- An answer runs in a separate process, because only killing that stops every runaway answer.
- That process holds no expected result, so a sandbox can hide grader/exercises/ and solutions/ altogether.
- Only plain data comes back, so an object that equals everything never reaches a judge.
- Nothing is shown from a run with hidden cases, since an answer could print them. Every known wrong answer fails a
  visible case.

`python -m tests.engine.agreement N` tests that a kernel, the terminal and a class agree, on N seeded notebooks.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from grader.engine import causes, judging, limits
from grader.engine.child import Runner, run_in_child
from grader.engine.control import require_a_fair_check
from grader.engine.exercise import Case, Exercise
from grader.engine.migration.imports import migrated
from grader.engine.program import module_of, replay_of
from grader.engine.running import Trial, run_cases
from grader.engine.source.extract import Answer, extract
from grader.engine.source.moments import moments, present_moment
from grader.engine.source.related import as_module, related
from grader.engine.verdict import Verdict

_THIS_KERNEL = 0
_HIDDEN_FAILURE = (
    "It passes the cases that the notebook shows, but not fresh ones under the same rules. "
    "Read the exercise again, and make sure that nothing in the code depends on the visible cases."
)
_TOO_MANY_RUNAWAYS = f"More than {limits.RUNAWAY_STATEMENTS} statements above the check loop or crash."
_NOT_PORTABLE = (
    "It is not kept for later cells yet, since it needs something that only this notebook has, such as a magic or a "
    "file. Put all that it needs in plain Python, and check again."
)


def mark(
    exercise: Exercise, cells: Sequence[str], *, hidden_seed: str | None = None, run: Runner = run_in_child
) -> Verdict:
    """The verdict on a whole notebook. Raises CheckBroke if there can be none."""
    cells = migrated(cells)
    marker = _Marker(exercise, hidden_seed, run, origin=hash(tuple(cells)))
    return marker.decide(moments(exercise.name, cells), cells)


def mark_history(
    exercise: Exercise, history: Sequence[str], *, hidden_seed: str | None = None, run: Runner = run_in_child
) -> Verdict:
    """The verdict on what a kernel has run so far. A pass with no note was shown to pass as a module too."""
    history = migrated(history)
    now = present_moment(exercise.name, history)
    verdict = _Marker(exercise, hidden_seed, run, origin=_THIS_KERNEL).decide([now], now)
    if verdict.status == "passed" and not verdict.warning:
        return _led_by(causes.unreadable_helper(verdict.code, now), exercise, verdict)
    return verdict


def try_cases(exercise: Exercise, code: str, cases: Sequence[Case], run: Runner = run_in_child) -> Verdict:
    """The verdict on a module that defines the answer."""
    return judging.judge(exercise, cases, causes.traced(run_cases(module_of(code), exercise, [cases], run)), code)


class _Marker:
    def __init__(self, exercise: Exercise, seed: str | None, run: Runner, origin: int) -> None:
        self._exercise, self._seed, self._run, self._origin = exercise, seed, run, origin
        self._visible = exercise.visible_cases()
        self._hidden = [] if seed is None else exercise.random_cases(f"hidden:{seed}")

    def decide(self, moments: Sequence[Sequence[str]], cells: Sequence[str]) -> Verdict:
        verdicts = []
        for verdict, answer in self._verdicts(moments, cells):
            problem = causes.unreadable(self._exercise.name, answer.syntax_error)
            verdicts.append(_led_by(problem, self._exercise, verdict))
            if verdict.status == "passed":
                return verdicts[-1]
        return next((verdict for verdict in verdicts if verdict.status == "failed"), verdicts[0])

    def _verdicts(self, moments: Sequence[Sequence[str]], cells: Sequence[str]) -> Iterator[tuple[Verdict, Answer]]:
        answers = [self._slice(moment) for moment in moments]
        tried = set()
        for answer in [*answers, whole := self._slice(cells)]:
            if not answer.is_blank and answer.code not in tried:
                tried.add(answer.code)
                if verdict := self._pass_of_slice(answer.code):
                    yield verdict, answer
        for moment, answer in zip(moments, answers, strict=True):
            yield self._replay(moment, answer), answer
        if whole.syntax_error:  # Below the check, and the only attempt.
            yield judging.not_attempted(self._exercise, whole.code), whole

    def _slice(self, cells: Sequence[str]) -> Answer:
        try:
            return extract(self._exercise.name, cells, supplied=self._exercise.uses)
        except RecursionError:
            return Answer("", is_blank=True)

    def _pass_of_slice(self, code: str) -> Verdict | None:
        """Nothing from this job is shown, so the hidden cases can share it."""
        trial = run_cases(module_of(code), self._exercise, [self._visible, self._hidden], self._run)
        if not judging.all_pass(self._exercise, [*self._visible, *self._hidden], trial.cases):
            return None
        return judging.passed(self._exercise, _what_ran(trial, code), len(self._visible))

    def _replay(self, cells: Sequence[str], answer: Answer) -> Verdict:
        exercise, program = self._exercise, replay_of(cells, self._origin)
        if not any(exercise.name in cell for cell in cells):
            return judging.not_attempted(exercise, "")
        trial = run_cases(program, exercise, [self._visible], self._run)
        if trial.gave_up:
            message = f"{_TOO_MANY_RUNAWAYS} Remove them, restart the kernel and run the notebook from the top."
            return replace(judging.failed(exercise, answer.code, message, _TOO_MANY_RUNAWAYS), flag=_TOO_MANY_RUNAWAYS)
        verdict = self._judge_replay(trial, cells, answer)
        if verdict.status == "passed" and self._hidden:
            # A job of its own, of which nothing is shown: an answer could print or raise the cases that it is given.
            records = run_cases(program, exercise, [self._hidden], self._run).cases
            if not judging.all_pass(exercise, self._hidden, records):
                require_a_fair_check(exercise, self._hidden, self._seed, records, self._run)
                return judging.failed(exercise, verdict.code, _HIDDEN_FAILURE, rule="Fails only on fresh cases.")
        if verdict.status == "passed" and self._origin == _THIS_KERNEL:
            verdict = self._fit_to_keep(verdict, trial)
        return _led_by(causes.failed_definition(exercise.name, trial), exercise, verdict)

    def _judge_replay(self, trial: Trial, cells: Sequence[str], answer: Answer) -> Verdict:
        exercise, records = self._exercise, causes.traced(trial)
        definitions = [part.statement for part, record in trial.outcomes() if record.defines]
        verdict = judging.judge(exercise, self._visible, records, answer.code)
        if verdict.status == "passed" or (definitions and definitions[-1].text not in answer.code):
            verdict = replace(verdict, code=next(self._modules(trial)))
        if verdict.case_number is None:
            return verdict
        record = records[verdict.case_number]
        if definitions[-1].is_stub if definitions else answer.is_blank:
            return judging.not_attempted(exercise, answer.code)
        if problem := causes.broken_cell(record, cells):
            return replace(
                judging.failed(exercise, verdict.code, problem, "A cell that it needs does not run."), flag=problem
            )
        if record.error or verdict.message == judging.WRONG_FORM:
            require_a_fair_check(exercise, self._visible, None, [record], self._run)
        return verdict

    def _modules(self, trial: Trial) -> Iterator[str]:
        """What ran in a replay as a module: first the part that seems to matter, then all of it."""
        outcomes = [(part.statement, record) for part, record in trial.outcomes()]
        portable = [s for s, record in outcomes if record.defines or (record.ran and not record.has_effects)]
        portable = [s for s in portable if s.binds.isdisjoint(self._exercise.uses)]
        for root in [statement for statement, record in outcomes if record.defines][-1:]:
            yield as_module(related(self._exercise.name, portable, root, self._exercise.uses))
        yield as_module(portable)

    def _fit_to_keep(self, verdict: Verdict, trial: Trial) -> Verdict:
        for code in self._modules(trial):
            if kept := self._pass_of_slice(code):
                return kept
        return replace(verdict, note=_NOT_PORTABLE)


def _led_by(problem: str, exercise: Exercise, verdict: Verdict) -> Verdict:
    """Where the latest edit does not run, the verdict is on an earlier one, and must not be taken for its own."""
    if not problem:
        return verdict
    if verdict.status != "passed":
        return judging.failed(exercise, verdict.code, problem, rule="The answer's cell does not run.")
    advice = "An earlier version passes, but it earns nothing unless it is still in the notebook."
    return replace(verdict, warning=f"{problem}\n{advice}")


def _what_ran(trial: Trial, code: str) -> str:
    """A statement that failed was not needed, and would stop the module from loading."""
    if all(record.ran for record in trial.statements):
        return code
    return as_module([part.statement for part, record in trial.outcomes() if record.ran or record.defines])
