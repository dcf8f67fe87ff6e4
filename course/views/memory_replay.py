"""One maze played twice, turn by turn: with a window alone, and with a window and a memory."""

from collections.abc import Callable
from typing import Any

import ipywidgets

from course.evals.maze_trials import Trial, run_trial
from course.views import parts
from course.views.maze_drawing import draw_maze
from course.views.stepping import step_buttons
from course.worlds.maze.roles import CodeRoles, room_of
from course.worlds.maze.world import Maze

_KEY = "Blue rooms are in the window, and ✗ rooms in the memory. The player knows of no others. A number counts visits."


def memory_replay_view(play_with_memory: Callable[..., Any], rules: Callable[[Maze], list[str]], seed: int) -> Any:
    """Plain code plays all three roles. It opens at the last turn of the shorter game."""
    window, memory = (
        run_trial(play_with_memory, rules, CodeRoles(), kind, seed) for kind in ("window", "window and memory")
    )
    last = max(window.moves, memory.moves)
    turn = ipywidgets.IntSlider(min(window.moves, memory.moves), 0, last, description="Move")
    screen = parts.Screen(lambda: _draw(window, memory, turn.value))
    screen.follow(turn)
    buttons = [screen.button("Start", lambda: setattr(turn, "value", 0)), *step_buttons(screen, turn)]
    screen.refresh()
    return ipywidgets.VBox([parts.row([*buttons, turn]), screen.widget])


def _draw(window: Trial, memory: Trial, turn: int) -> parts.Html:
    return parts.join(
        parts.columns(_game("A window alone", window, turn), _game("A window and a memory", memory, turn)),
        _point(window, memory, turn),
        _KEY,
    )


def _game(title: str, trial: Trial, turn: int) -> parts.Html:
    at = min(turn, trial.moves - 1)
    seen, before = trial.seen[at], trial.seen[max(at - 1, 0)]
    rooms = [room_of(note) for note in seen.notes]
    facts = [fact if fact in before.facts else parts.mark(f"{fact} (new)", "info") for fact in seen.facts]
    listed = parts.join(*(piece for fact in facts for piece in (", ", fact)))
    told = {"window": parts.text(" → ".join(rooms) or "empty"), "memory": parts.Html(listed[2:] or "empty")}
    picture = draw_maze(trial.maze, trial.maze.trail[: turn + 1], rooms, seen.facts)
    return parts.join(parts.heading(title), picture, parts.results(told))


def _point(window: Trial, memory: Trial, turn: int) -> parts.Html:
    return parts.point(f"Window alone: {_progress(window, turn)}. With memory: {_progress(memory, turn)}.")


def _progress(trial: Trial, turn: int) -> str:
    if trial.exited and turn >= trial.moves:
        return f"out in {trial.moves} moves"
    rooms = len(set(trial.maze.trail[: turn + 1]))
    return f"still inside, {rooms} {'room' if rooms == 1 else 'rooms'} seen"
