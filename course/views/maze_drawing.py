"""A maze from above: its walls, where its explorer has been, and which rooms the player is told about."""

from collections import Counter
from collections.abc import Collection, Sequence
from itertools import pairwise, product

from course.views import parts
from course.worlds.maze.world import Maze, Position, name_of

_ROOM = 62
_MARGIN = 4
_KEY = "● is the explorer and ⚑ the way out. A number counts visits, and a thicker line was walked more often."


def maze_picture(maze: Maze, dead_ends: Collection[str] = ()) -> parts.Html:
    """`dead_ends` names the rooms to cross out."""
    key = _KEY if len(maze.trail) > 1 else _KEY.partition(" A number")[0]
    return parts.join(draw_maze(maze, maze.trail, dead_ends=dead_ends), key, " ✗ is in the memory." * bool(dead_ends))


def draw_maze(
    maze: Maze, trail: Sequence[Position], in_window: Collection[str] = (), dead_ends: Collection[str] = ()
) -> parts.Html:
    rows, columns = maze.shape
    rooms, visits = list(product(range(rows), range(columns))), Counter(trail)
    shapes = [_floor(room, name_of(room) in in_window, name_of(room) in dead_ends) for room in rooms]
    doors = Counter((min(move), max(move)) for move in pairwise(trail))
    shapes += [_path(*door, times) for door, times in doors.items()]
    shapes += [_wall(*wall) for wall in sorted(maze.walls)]
    shapes += [_labels(room, visits[room], room == trail[-1], name_of(room) in dead_ends) for room in rooms]
    width, height = columns * _ROOM, rows * _ROOM
    outline = f"M{width} {height - _ROOM + 14}V0H0V{height}H{width}v-14"  # With a gap at the way out.
    shapes.append(f'<path d="{outline}" fill="none" stroke="currentColor" stroke-width="4" stroke-linecap="round"/>')
    shapes.append(_text(width - 8, height - 22, "⚑", 20, parts.COLOURS["good"]))
    alt = f"A maze of {len(rooms)} rooms. After {len(trail) - 1} moves the explorer is in the {name_of(trail[-1])}."
    box = f"{-_MARGIN} {-_MARGIN} {width + 2 * _MARGIN} {height + 2 * _MARGIN}"
    look = f"display:block;width:100%;max-width:{width + 2 * _MARGIN}px;margin:4px 0"
    return parts.Html(f'<svg role="img" aria-label="{alt}" viewBox="{box}" style="{look}">{"".join(shapes)}</svg>')


def _centre(room: Position) -> tuple[float, float]:
    """Of the floor below the room's name."""
    return (room[1] + 0.5) * _ROOM, (room[0] + 0.58) * _ROOM


def _floor(room: Position, in_window: bool, dead_end: bool) -> str:
    fill = f"{parts.COLOURS['bad']}50" if dead_end else f"{parts.COLOURS['info']}45" if in_window else "#8881"
    x, y, side = room[1] * _ROOM + 1, room[0] * _ROOM + 1, _ROOM - 2
    return f'<rect x="{x}" y="{y}" width="{side}" height="{side}" fill="{fill}"/>'


def _path(start: Position, end: Position, times: int) -> str:
    line = "M{:g} {:g}L{:g} {:g}".format(*_centre(start), *_centre(end))
    look = f'stroke="{parts.COLOURS["info"]}" stroke-opacity=".55" stroke-width="{min(1 + 1.5 * times, 13):g}"'
    return f'<path d="{line}" {look} stroke-linecap="round"/>'


def _wall(room: Position, other: Position) -> str:
    line = f"M{other[1] * _ROOM} {other[0] * _ROOM}{'v' if room[0] == other[0] else 'h'}{_ROOM}"
    return f'<path class="wall" d="{line}" stroke="currentColor" stroke-width="3" stroke-linecap="round"/>'


def _labels(room: Position, visits: int, here: bool, dead_end: bool) -> str:
    x, y = _centre(room)
    labels = _text(x, y - 21, name_of(room), 11.5)
    if here:
        labels += f'<circle cx="{x:g}" cy="{y:g}" r="9" fill="currentColor"/>'
    if visits > 1:
        labels += _text(x + 18, y + 20, str(visits), 12)
    return labels + _text(x - 19, y + 20, "✗", 15) * dead_end


def _text(x: float, y: float, words: str, size: float, colour: str = "currentColor") -> str:
    return f'<text x="{x:g}" y="{y:g}" text-anchor="middle" font-size="{size:g}" fill="{colour}">{words}</text>'
