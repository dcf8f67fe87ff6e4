"""A real repository's state, and a button for each move that it opens."""

from collections.abc import Callable
from functools import partial
from typing import Any

import ipywidgets

from course.views import parts
from course.views.repository_drawing import repository_picture
from course.worlds.repository.project import Project
from course.worlds.repository.world import MOVES, Repository
from course.worlds.turns import Capability

_Grant = Callable[..., dict[str, Capability]]


def repository_view(repo_moves: Callable[..., list[str]], fresh_verdict: Callable[..., Any], grant: _Grant) -> Any:
    return _Shipping(repo_moves, fresh_verdict, grant).widget


class _Shipping:
    def __init__(self, repo_moves: Callable[..., list[str]], fresh_verdict: Callable[..., Any], grant: _Grant) -> None:
        self.repo_moves, self.fresh_verdict, self.grant = repo_moves, fresh_verdict, grant
        self.granted: dict[str, Capability] = {}
        self._start()
        self.trusting = ipywidgets.Checkbox(False, description="Trust the latest run", indent=False)
        self.trusting.layout.width = "auto"
        screen = parts.Screen(self._draw)
        screen.follow(self.trusting)
        self.buttons = {move: screen.button(move, partial(self._move, move)) for move in MOVES}
        others = [
            screen.button("A colleague changes a file", self._meddle),
            screen.button("Start again", self._restart),
        ]
        rows = [parts.row(self.buttons.values()), parts.row([self.trusting, *others])]
        self.widget = ipywidgets.VBox([*rows, screen.widget])
        screen.refresh()

    def _start(self) -> None:
        self.project = Project()
        self.repo = Repository(**self.project.services)
        self.news = "The fares forget the bags."

    def _restart(self) -> None:
        self.project.close()
        self._start()

    def _move(self, move: str) -> None:
        if move in self.granted:  # The second click of two can arrive after the first has closed this move.
            self.news = self.granted[move]()

    def _meddle(self) -> None:
        with (self.project.folder / "fares.py").open("a", encoding="utf-8") as file:
            file.write("# A colleague was here.\n")
        self.news = "A colleague added a comment to fares.py."

    def _legal(self, verdict: str | None) -> list[str]:
        facts = self.repo.status, self.repo.branch, self.repo.ahead
        legal = list(self.repo_moves(*facts, verdict))
        # A trusted verdict never goes stale, so without this the first red would close `test` for good.
        if self.trusting.value and "test" not in legal and "test" in self.repo_moves(*facts, None):
            legal.append("test")
        return legal

    def _draw(self) -> parts.Html:
        repo = self.repo
        verdict = self.fresh_verdict(repo.runs, repo.tree)
        if self.trusting.value and repo.runs:
            verdict = "green" if repo.runs[-1]["passed"] else "red"
        self.granted = self.grant(repo, [] if repo.done else self._legal(verdict))
        for move, button in self.buttons.items():
            button.disabled = move not in self.granted
        evidence = {
            "status": "\n".join(repo.status) or "clean",
            "branch": f"{repo.branch}, {repo.ahead} ahead of main",
            "verdict": verdict or "not known",
        }
        opened = parts.panel(self.news, f"Legal now: {', '.join(self.granted) or 'nothing'}", "info")
        return parts.join(opened, self._site(), repository_picture(self.project, repo), parts.results(evidence))

    def _site(self) -> parts.Html:
        match self.project.site_state():
            case "working":
                return parts.point("The site is working", "good")
            case "broken":
                return parts.point("The site is broken: the files that you deployed do not pass the tests", "bad")
        return parts.text("")
