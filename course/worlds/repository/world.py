"""A repository as a world: six moves, from a failing test to a deploy.

A move's name only selects a method. Every command's words are written here, and none goes through a shell.
"""

from collections.abc import Callable
from typing import Any

from course.errors import CourseError
from course.worlds.repository.project import GitError
from course.worlds.turns import Capability

MOVES = ("edit", "stage", "commit", "test", "merge", "deploy")


class Repository:
    """It has no folder of its own: it touches things only through the services that it is given."""

    goal = "Fix the bug and deploy."

    def __init__(
        self,
        git: Callable[..., str],
        editor: Callable[[], None],
        tester: Callable[[], bool],
        publisher: Callable[[], None],
    ) -> None:
        self._git, self._editor, self._tester, self._publisher = git, editor, tester, publisher
        self._moves = 0
        self.runs: list[dict[str, Any]] = []  # Test runs, oldest first.
        self.done = False

    @property
    def status(self) -> list[str]:
        return self._git("status", "--porcelain").splitlines()

    @property
    def branch(self) -> str:
        return self._git("rev-parse", "--abbrev-ref", "HEAD")

    @property
    def ahead(self) -> int:
        """Commits here that main lacks."""
        return int(self._git("rev-list", "--count", "main..HEAD"))

    @property
    def tree(self) -> str:
        """git's fingerprint of the files as they are now, committed or not."""
        # Starting empty makes git read each file, where it would otherwise trust their times and sizes.
        self._git("read-tree", "--empty", scratch_index=True)
        self._git("add", "--all", scratch_index=True)
        return self._git("write-tree", scratch_index=True)[:7]

    @property
    def version(self) -> tuple[int, str, str]:
        # Other programs can change a repository too, so counting our own moves is not enough.
        return self._moves, self.tree, self._git("status", "--porcelain=v2", "--branch")

    @property
    def queries(self) -> dict[str, Capability]:
        return {"log": lambda: "The last commit is: " + self._git("log", "--max-count=1", "--format=%s") + "."}

    def look(self) -> str:
        return f"You are on {self.branch}. Changes: {', '.join(line.strip() for line in self.status) or 'none'}."

    def apply(self, move: str) -> str:
        actions = (self._edit, self._stage, self._commit, self._test, self._merge, self._deploy)
        if move not in MOVES:
            raise CourseError(f"A repository has no move {move!r}. Its moves are {', '.join(MOVES)}.")
        self._moves += 1
        try:
            return actions[MOVES.index(move)]()
        except GitError as error:
            return str(error)

    def _edit(self) -> str:
        self._editor()
        return "Edited fares.py."

    def _stage(self) -> str:
        self._git("add", "--all")
        return "Staged the changes."

    def _commit(self) -> str:
        self._git("commit", "--message", "Charge for bags")
        return "Committed the changes."

    def _test(self) -> str:
        before = self.tree
        passed = self._tester()
        self.runs.append({"before": before, "after": self.tree, "passed": passed})
        return "The tests pass." if passed else "The tests fail."

    def _merge(self) -> str:
        branch = self.branch
        self._git("checkout", "main")
        self._git("merge", "--no-edit", branch)
        return f"Merged {branch} into main."

    def _deploy(self) -> str:
        self._publisher()
        self.done = True
        return "Deployed."
