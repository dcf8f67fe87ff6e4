"""Which of the course's files exist inside the sandbox. All are read-only, and whatever is not listed is absent."""

from collections.abc import Iterable
from pathlib import Path

from course import bubblewrap
from course.paths import notebooks_dir, solutions_dir

PACKAGES = Path(__file__).resolve().parents[3]  # A checkout, or site-packages.

_OF_THE_GRADER = [
    "__init__.py",
    "demonstration.py",
    "engine",
    "classroom/__init__.py",
    "classroom/limits.py",
    "classroom/sandbox",
]
_NOT_FOR_STUDENTS = {"model", "notebooks", "solutions", "__pycache__"}


def mount_options(private: Iterable[Path]) -> list[str]:
    return bubblewrap.read_only_mounts(_shown(), [*_hidden(), *private])


def _shown() -> list[Path]:
    course = [path for path in (PACKAGES / "course").iterdir() if path.name not in _NOT_FOR_STUDENTS]
    return [*course, *(PACKAGES / "grader" / part for part in _OF_THE_GRADER)]


def _hidden() -> list[Path]:
    """This copy of the course, and any other that is installed where students could look."""
    copies = [folder / name for folder in [PACKAGES, *bubblewrap.libraries()] for name in ("course", "grader")]
    return [*copies, PACKAGES, solutions_dir(), notebooks_dir()]
