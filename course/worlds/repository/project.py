"""A real git repository in a temporary folder, and the four services through which a program can touch it.

Branch `fix` starts with a failing test. Meanwhile `main` has renamed the constant that the fix will use, so a merge
without any conflict breaks the code again.
"""

import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

from course.errors import CourseError

_SECONDS = 60
_TEST = """\
import unittest

from fares import total


class Fares(unittest.TestCase):
    def test_bags_are_charged(self):
        self.assertEqual(total(100, bags=2), 160)
"""


class Project:
    """The folder is removed by `close`, or else when the object or the process goes."""

    def __init__(self) -> None:
        program = shutil.which("git")
        if program is None:
            raise CourseError(
                "This lesson needs git, and none was found. Install it from https://git-scm.com/downloads, "
                "then start the course again. The exercises' checks work without it."
            )
        self._git = program
        self._temporary = tempfile.TemporaryDirectory(prefix="course-project-", ignore_cleanup_errors=True)
        self._root = Path(self._temporary.name)
        self.folder, self.site = self._root / "fares", self._root / "site"
        self.folder.mkdir()
        self._write_history()

    def close(self) -> None:
        self._temporary.cleanup()

    @property
    def services(self) -> dict[str, Callable[..., Any]]:
        return {"git": self.git, "editor": self.editor, "tester": self.tester, "publisher": self.publisher}

    def git(self, *arguments: str, scratch_index: bool = False) -> str:
        """With `scratch_index`, the real staging area is left alone."""
        index = {"GIT_INDEX_FILE": str(self._root / "scratch-index")} if scratch_index else {}
        done = self._run([self._git, *arguments], self.folder, index)
        if done.returncode:
            reason = (done.stderr or done.stdout).strip().rpartition("\n")[2]
            raise GitError(f"git {arguments[0]} failed: {reason}")
        return done.stdout.rstrip("\n")

    def editor(self) -> None:
        """Applies a prepared fix, which uses the fee under its present name. No model writes code here."""
        fee = (self.folder / "prices.py").read_text(encoding="utf-8").split()[0]
        self._write("fares.py", f"import prices\n\n\ndef total(fare, bags):\n    return fare + bags * prices.{fee}\n")

    def tester(self) -> bool:
        return self._passes(self.folder)

    def publisher(self) -> None:
        """Copies the code to `site`, beside the repository. Nothing leaves the temporary folder."""
        self.site.mkdir(exist_ok=True)
        for path in self.folder.glob("*.py"):
            shutil.copyfile(path, self.site / path.name)

    def site_state(self) -> str:
        """What customers would meet: "empty", "working" or "broken"."""
        if not self.site.exists():
            return "empty"
        return "working" if self._passes(self.site) else "broken"

    def _write_history(self) -> None:
        self.git("init", "--template=")
        self.git("symbolic-ref", "HEAD", "refs/heads/main")
        self._write("prices.py", "BAG = 30\n")
        self._write("fares.py", "def total(fare, bags):\n    return fare\n")
        self._write("test_fares.py", _TEST)
        self.git("add", "--all")
        self.git("commit", "--message", "Add fares")
        self.git("branch", "fix")
        self._write("prices.py", "BAG_FEE = 30\n")
        self.git("commit", "--all", "--message", "Rename BAG to BAG_FEE")
        self.git("checkout", "fix")

    def _write(self, name: str, text: str) -> None:
        (self.folder / name).write_text(text, encoding="utf-8", newline="\n")

    def _passes(self, folder: Path) -> bool:
        return self._run([sys.executable, "-B", "-E", "-S", "-m", "unittest"], folder, {}).returncode == 0

    def _run(self, command: list[str], folder: Path, extra: dict[str, str]) -> "subprocess.CompletedProcess[str]":
        try:
            return subprocess.run(
                command,
                cwd=folder,
                env=_environment(self._root) | extra,
                stdin=subprocess.DEVNULL,
                capture_output=True,
                encoding="utf-8",
                errors="replace",
                timeout=_SECONDS,
            )
        except (OSError, subprocess.TimeoutExpired) as error:
            raise CourseError(f"{Path(command[0]).name} could not run ({error}). Make a new Project().") from None


class GitError(CourseError):
    """git refused a command."""


def _environment(home: Path) -> dict[str, str]:
    """The user's hooks, signing keys, ignore rules and GIT_DIR must play no part."""
    kept = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
    person = {"NAME": "Course", "EMAIL": "course@example.invalid", "DATE": "2030-01-01T00:00:00Z"}
    return {
        **kept,
        **{f"GIT_{who}_{field}": value for who in ("AUTHOR", "COMMITTER") for field, value in person.items()},
        **dict.fromkeys(["HOME", "XDG_CONFIG_HOME", "GIT_CEILING_DIRECTORIES"], str(home)),
        "GIT_CONFIG_NOSYSTEM": "1",
        "GIT_ATTR_NOSYSTEM": "1",
        "LC_ALL": "C",
    }
