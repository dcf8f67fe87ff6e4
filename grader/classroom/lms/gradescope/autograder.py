"""What runs inside Gradescope: marks ROOT/submission and writes ROOT/results/results.json.

Gradescope starts it as root, in a container of its own. Answers run in the sandbox, or else `Confined`.
"""

import json
import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

from grader.classroom.grading.marking import OurFault, mark_work
from grader.classroom.grading.result import Result
from grader.classroom.grading.workers import require_references_pass
from grader.classroom.handout import Handout
from grader.classroom.own.finding import find_assigned_work
from grader.classroom.own.plan import plan_for
from grader.classroom.own.running import mark_own_tests, merged
from grader.classroom.own.trusted import Trusted
from grader.classroom.sandbox.client import Sandbox, SandboxUnavailable
from grader.classroom.submissions.contents import NeedsReview
from grader.engine.card import plain_card
from grader.engine.child import Runner
from grader.engine.verdict import CheckBroke

FORMAT = 2
SETTINGS = "settings.json"
_LEFT_OUT = {"__pycache__", "model", "notebooks", "solutions"}  # A wheel has the last two inside course/.


def sources(root: Path, *extra: str) -> list[Path]:
    """The files that an answer's process needs, and those of any `extra` folders, relative to `root`."""
    found = [path for folder in ("course", "grader/engine", *extra) for path in (root / folder).rglob("*")]
    files = [path.relative_to(root) for path in [*root.glob("grader/*.py"), *found] if path.is_file()]
    return sorted(path for path in files if _LEFT_OUT.isdisjoint(path.parts))


def results_json(result: Result) -> dict[str, Any]:
    # Plain text, so that nothing which a student's code prints becomes markup.
    common = {"visibility": "visible", "output_format": "text"}
    if result.reason:
        output = f"NOT GRADED. {result.reason}\nMend this and submit again, or ask your instructor to look at it."
        return {"score": 0, "output": output, "tests": [], "extra_data": {"status": result.status}, **common}
    tests = [
        {
            "name": verdict.exercise,
            "score": verdict.points,
            "max_score": verdict.max_points,
            "status": "passed" if verdict.status == "passed" else "failed",
            "output": plain_card(verdict, tips=False),
            **common,
        }
        for verdict in result.verdicts
    ]
    output = f"Checked {result.file}. Written answers are marked by hand."
    return {"score": result.points, "output": output, "tests": tests, "extra_data": {"status": result.status}, **common}


@contextmanager
def _runner(root: Path, handout: Handout) -> Iterator[Runner]:
    for private in ("source", "results"):
        (root / private).chmod(0o700)
    with ExitStack() as stack:
        sandbox = None
        with suppress(SandboxUnavailable):
            started = stack.enter_context(Sandbox(hide=[root]))
            if handout.is_lesson:
                require_references_pass(handout.lesson, started)
            sandbox = started
        yield sandbox or _confined(root, Path(stack.enter_context(tempfile.TemporaryDirectory())))


def _confined(root: Path, engine: Path) -> Runner:
    from grader.classroom.lms.gradescope.confinement import Confined  # For Linux alone, and the zip is made anywhere.

    _copy_for_all(root / "source", engine)
    if not (confined := Confined(engine)).works():
        raise OurFault(
            "Answers cannot be kept from the network and the hidden cases on this image. It must allow bubblewrap, or "
            "else seccomp filters and a Python that an ordinary user can run."
        )
    return confined


def _copy_for_all(source: Path, engine: Path) -> None:
    for path in sources(source):
        (engine / path).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(source / path, engine / path)
    for path in (engine, *engine.rglob("*")):
        path.chmod(0o755)


def _mark(root: Path, settings: dict[str, Any]) -> Result:
    handout = Handout(settings["handout"], settings["lesson"])
    trusted = [Trusted(**cell) for cell in settings["trusted"]]
    try:
        found = find_assigned_work(root / "submission", handout, settings["beside"])
        with _runner(root, handout) as run:
            course = mark_work(found, settings["seed"], run) if handout.is_lesson else ()
            own = mark_own_tests(plan_for(found.work, handout, trusted, settings["files"]), run) if trusted else ()
    except OurFault:
        raise
    except NeedsReview as cause:
        return Result(None, handout.lesson, handout.automatic_points, reason=str(cause))
    verdicts = tuple(map(handout.labelled, merged(handout.weigh(course), own)))
    return Result(None, handout.lesson, handout.automatic_points, verdicts, file=found.work.file)


def main(root: Path) -> None:
    settings = json.loads((root / "source" / SETTINGS).read_text(encoding="utf-8"))
    (root / "results").mkdir(exist_ok=True)
    results = root / "results" / "results.json"
    try:
        result = _mark(root, settings)
    except (OurFault, CheckBroke, SandboxUnavailable) as fault:
        # Gradescope has no review. With no score this is a failed run, which can be run again, and not a mark.
        output = f"NOT GRADED, through no fault of the work. {fault}"
        unscored = {"output": output, "output_format": "text", "extra_data": {"status": "needs_review"}}
        results.write_text(json.dumps(unscored, indent=1), encoding="utf-8")
        raise SystemExit(output) from None
    results.write_text(json.dumps(results_json(result), indent=1), encoding="utf-8")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
