"""Says what is wrong with an installation and how to mend it. It changes nothing, and uses no network."""

import os
import re
import shutil
import subprocess
import sys
from collections.abc import Callable
from importlib import metadata
from pathlib import Path

from course.errors import CourseError
from course.setup.workspace import shipped_lessons

GIGABYTE = 10**9
MEMORY_NEEDED = 3 * GIGABYTE
ROOM_NEEDED = GIGABYTE // 10
REINSTALL = "In a clone, delete .venv and run `python start.py`; otherwise install the course again."

# In a child, because a broken native library can end the process that imports it.
IMPORT_EACH = "import sys\nfor name in sys.argv[1:]:\n    print(name, flush=True)\n    __import__(name)"


def required_packages() -> list[str]:
    try:
        requirements = metadata.requires("tokens-to-actions") or []
    except metadata.PackageNotFoundError:
        raise CourseError(f"The course is not installed in {sys.prefix}. Run `python start.py`.") from None
    return [re.split(r"[^\w-]", line)[0].replace("-", "_") for line in requirements if "extra ==" not in line]


def check_python() -> str:
    return f"{sys.version.split()[0]} at {sys.executable}"


def check_packages() -> str:
    names = required_packages()
    command = [sys.executable, "-P", "-X", "utf8", "-c", IMPORT_EACH, *names]
    result = subprocess.run(command, capture_output=True, encoding="utf-8", errors="replace")
    if result.returncode != 0:
        culprit = result.stdout.strip().rpartition("\n")[2]
        cause = result.stderr.strip().rpartition("\n")[2] or "it crashed Python"
        raise CourseError(f"{culprit} does not load ({cause}). {REINSTALL}")
    return ", ".join(f"{name} {metadata.version(name)}" for name in names)


def check_lessons() -> str:
    lessons = shipped_lessons()
    return f"{len(lessons)} notebooks in {lessons[0].parent}"


def check_model() -> str:
    from course.model.download import find_model, model_name

    folder = find_model()
    if folder is None:
        raise CourseError(f"{model_name()} is not downloaded yet. `course start` fetches it, once.")
    return f"{model_name()} in {folder}"


def check_server() -> str:
    # The address is not shown: it may hold a key, and people paste this report when they ask for help.
    if os.environ.get("COURSE_BASE_URL"):
        return "COURSE_BASE_URL is set, so lessons from 06 on use that server where they can (not tried here)"
    return "every lesson uses the local model"


def check_git() -> str:
    git = shutil.which("git")
    if git is None:
        raise CourseError("git was not found, and lesson 14 needs it. Install it from https://git-scm.com/downloads.")
    return git


def check_memory() -> str:
    import psutil

    free = psutil.virtual_memory().available
    found = f"{free / GIGABYTE:.1f} GB free"
    if free < MEMORY_NEEDED:
        raise CourseError(
            f"{found}, and a lesson may need {MEMORY_NEEDED // GIGABYTE} GB. Close other programs and lessons, "
            "or set COURSE_MODEL to HuggingFaceTB/SmolLM2-135M-Instruct."
        )
    return found


def check_disk() -> str:
    free = shutil.disk_usage(Path.cwd()).free
    found = f"{free / GIGABYTE:.1f} GB free"
    if free < ROOM_NEEDED:
        raise CourseError(f"{found}, so notebooks may fail to save. Free some space.")
    return found


CHECKS: dict[str, Callable[[], str]] = {
    "Python": check_python,
    "Packages": check_packages,
    "Lessons": check_lessons,
    "Model": check_model,
    "Server": check_server,
    "Git": check_git,
    "Memory": check_memory,
    "Disk": check_disk,
}


def examine() -> bool:
    """Print a line for each check, and return whether all is well."""
    problems = 0
    for name, check in CHECKS.items():
        try:
            status, finding = "ok", check()
        except ImportError as error:
            status, finding = "PROBLEM", f"Cannot be checked ({error}). {REINSTALL}"
        except (CourseError, OSError) as error:
            status, finding = "PROBLEM", str(error)
        problems += status != "ok"
        print(f"{status:<8}{name:<10}{finding}", flush=True)
    print(f"\nProblems to mend: {problems}." if problems else "\nAll is well.")
    return not problems
