"""`nbgrader validate` and JupyterLab's Validate button run a notebook in an ordinary kernel, so not a student's."""

import sys
from functools import cache, wraps
from pathlib import Path
from typing import Any

from grader.classroom.folder import class_that_received


def keep_validate_from_students_work() -> None:
    """nbgrader has no setting for this: its only hooks come after the kernel has started in the student's folder."""
    if module := sys.modules.get("nbgrader.validator"):  # Whatever validates has loaded it before the config.
        _guard(module.Validator)


@cache
def _guard(validator: Any) -> None:
    validate = validator.validate

    @wraps(validate)
    def guarded(self: Any, filename: str) -> Any:
        if class_that_received(Path(filename)) and self.config.CourseAutograde.get("sandbox", True):
            # The command prints this alone, where it would bury any other exception in a traceback.
            raise SystemExit(
                f"{filename} is a student's work, and validating would run it with your own access to files and the "
                "network. `grader check` marks one notebook in the sandbox, and `grader grade` a whole class."
            )
        return validate(self, filename)

    validator.validate = guarded
