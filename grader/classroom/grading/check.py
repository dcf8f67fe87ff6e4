"""`grader check`: one notebook, on the visible cases, as its own check cells would mark it."""

import sys
from contextlib import closing, suppress
from pathlib import Path

from course.errors import CourseError
from grader.classroom.folder import class_that_received
from grader.classroom.grading.marking import mark_submission
from grader.classroom.grading.result import Result
from grader.classroom.grading.workers import require_references_pass
from grader.classroom.sandbox.client import Sandbox, SandboxUnavailable
from grader.engine.verdict import CheckBroke


def check_file(path: Path, isolate: bool = True) -> Result:
    """Work in a class folder is isolated or refused. Learners check their own work on any system."""
    if not path.exists():
        raise CourseError(f"There is no file {path}. Give the path of a lesson's notebook.")
    if not isolate:
        return mark_submission(path)
    class_root = class_that_received(path)
    try:
        with closing(Sandbox(hide=[class_root] if class_root else [])) as sandbox:
            result = mark_submission(path, run=sandbox)
            if result.lesson and (result.reason or any(verdict.status == "failed" for verdict in result.verdicts)):
                with suppress(CheckBroke):  # No fault of the sandbox's, and the result says it.
                    require_references_pass(result.lesson, sandbox)
            return result
    except SandboxUnavailable as error:
        if class_root:
            raise
        print(f"The notebook's code runs without a sandbox: {error.args[0]}.", file=sys.stderr)
        return mark_submission(path)
