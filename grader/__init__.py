"""Checks, hints and progress for learners, and grading on nbgrader for instructors."""

import sys
from importlib import import_module
from typing import TYPE_CHECKING, Any

from grader.demonstration import demo

if TYPE_CHECKING:
    from grader.learner import check, class_mode, hint, mine, progress, replay, reveal

__all__ = ["check", "class_mode", "demo", "hint", "mine", "progress", "replay", "reveal"]

# Jupyter installs this grammar for IRIs, and jsonschema would spend two seconds on it in every check and command.
sys.modules.setdefault("rfc3987_syntax", None)  # type: ignore[arg-type]


def __getattr__(name: str) -> Any:
    # Every check's child process imports this package, and must neither wait for the notebook's side nor reach it.
    if name in __all__:
        return getattr(import_module("grader.learner"), name)
    raise AttributeError(f"module 'grader' has no attribute {name!r}")
