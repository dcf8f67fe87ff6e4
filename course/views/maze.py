"""A maze from above, beside what its explorer is offered. It can be played blind."""

from collections.abc import Callable
from functools import partial
from typing import Any

import ipywidgets

from course.views import parts
from course.views.maze_drawing import maze_picture
from course.worlds.maze.world import DIRECTIONS, Maze
from course.worlds.turns import Capability

__all__ = ["maze_picture", "maze_view"]

_Offer = dict[str, Capability]
_MAX_QUERIES = 1
_COMPASS = '". north . listen" "west . east compass" ". south . ."'


def maze_view(rules: Callable[[Maze], list[str]], grant: Callable[..., _Offer], offer: Callable[..., _Offer]) -> Any:
    return _MazeGame(rules, grant, offer).widget


class _MazeGame:
    def __init__(
        self, rules: Callable[[Maze], list[str]], grant: Callable[..., _Offer], offer: Callable[..., _Offer]
    ) -> None:
        self.rules, self.grant, self.offer = rules, grant, offer
        self.seed = 0
        self._new_maze()
        self.from_above = ipywidgets.Checkbox(False, description="Show the maze from above", indent=False)
        self.from_above.layout.width = "auto"
        screen = parts.Screen(self._draw)
        screen.follow(self.from_above)
        # Every button keeps its place, above the part that changes size, so that none moves from under the pointer.
        self.buttons = {
            name: screen.button(name, partial(self._use, name)) for name in (*DIRECTIONS, *self.maze.queries)
        }
        for name, button in self.buttons.items():
            button.layout.grid_area = name
        grid = {"grid_template_areas": _COMPASS, "grid_template_columns": "72px 72px 72px 110px"}
        self.stale = screen.button("Try last turn's capability", self._use_stale)
        others = parts.row([self.stale, screen.button("New maze", self._new_maze), self.from_above])
        compass = ipywidgets.GridBox(list(self.buttons.values()), layout=grid)
        self.widget = ipywidgets.VBox([others, compass, screen.widget])
        screen.refresh()

    def _new_maze(self) -> None:
        self.seed += 1
        self.maze = Maze(self.seed, size=4)
        self.asked: list[str] = []
        self.offered: _Offer = {}
        self.last: Capability | None = None
        self.news = parts.text("")

    def _use(self, name: str) -> None:
        if name not in self.offered:  # The second click of two, after the first has closed this move.
            return
        self.news = parts.panel(name, self.offered[name](), "info")
        if name in self.maze.queries:
            self.asked.append(name)
        else:
            self.asked, self.last = [], self.offered[name]

    def _use_stale(self) -> None:
        try:
            self.news = parts.point(f"It still worked: {self.last and self.last()}", "bad")
        except PermissionError as refusal:
            self.news = parts.join(parts.point("It is dead, and nothing moved", "good"), parts.code(repr(refusal)))

    def _draw(self) -> parts.Html:
        maze, self.offered = self.maze, {}
        if not maze.done:
            self.offered = self.offer(maze.queries, self.grant(maze, self.rules(maze)), self.asked, _MAX_QUERIES)
        for name, button in self.buttons.items():
            button.disabled = name not in self.offered
        self.stale.disabled = self.last is None
        state = parts.point(f"Out in {maze.version} moves, and {maze.bumps} met a wall", "good")
        if not maze.done:
            state = parts.panel(maze.look(), f"Offered: {', '.join(self.offered)}")
        told = parts.join(parts.heading("What the model gets"), self.news, state)
        above = maze_picture(maze) if self.from_above.value or maze.done else "Hidden: you are playing blind."
        return parts.columns(told, parts.join(parts.heading(f"Maze {self.seed} from above"), above))
