"""A seeded maze of named rooms, with exactly one path between any two. The way out is the corner opposite the start."""

import itertools
from random import Random

from course.errors import CourseError
from course.worlds.turns import Capability

Position = tuple[int, int]

_STEPS = {"north": (-1, 0), "east": (0, 1), "south": (1, 0), "west": (0, -1)}
DIRECTIONS = tuple(_STEPS)
_NAMES = (
    ("porch", "hall", "kitchen", "pantry", "cellar", "barn"),
    ("library", "study", "gallery", "chapel", "tower", "mill"),
    ("nursery", "attic", "lounge", "studio", "vault", "forge"),
    ("bakery", "laundry", "workshop", "office", "garage", "dairy"),
    ("stable", "theatre", "gym", "museum", "garden", "cabin"),
    ("clinic", "hangar", "lobby", "bunker", "shed", "yard"),
)


class Maze:
    """With `signs`, each door names the room behind it. `branching`, from 0 to 1, trades corridors for dead ends."""

    goal = "Find the way out of the maze."

    def __init__(self, seed: int = 0, size: int = 5, signs: bool = False, branching: float = 0.0) -> None:
        if not isinstance(size, int) or not 2 <= size <= len(_NAMES):
            raise CourseError(f"A maze's size is a whole number from 2 to {len(_NAMES)}, not {size!r}.")
        self.shape = (size, size)
        self.signs = signs
        self.exit = (size - 1, size - 1)
        self.trail: list[Position] = [(0, 0)]
        self.bumps = 0  # Moves that met a wall.
        grid = _grid(size)
        self._doors = _dig(grid, Random(seed), branching)
        self.walls = {
            (room, other)
            for room, neighbours in grid.items()
            for other in neighbours.values()
            if room < other and other not in self._doors[room].values()
        }

    @property
    def position(self) -> Position:
        return self.trail[-1]

    @property
    def done(self) -> bool:
        return self.position == self.exit

    @property
    def version(self) -> int:
        return len(self.trail) - 1

    @property
    def queries(self) -> dict[str, Capability]:
        return {"listen": self._listen, "compass": self._compass}

    def look(self) -> str:
        signs = ", ".join(f"{way} to the {name_of(room)}" for way, room in self._doors[self.position].items())
        return f"You are in the {name_of(self.position)}." + (f" Doors: {signs}." if self.signs else "")

    def apply(self, move: str) -> str:
        if move not in DIRECTIONS:
            raise CourseError(f"A maze has no move {move!r}. Its moves are {', '.join(DIRECTIONS)}.")
        here, doors = name_of(self.position), self._doors[self.position]
        if move not in doors:
            self.bumps += 1
            return "You walk into a wall."
        self.trail.append(doors[move])
        signs = f" (doors to: {', '.join(map(name_of, doors.values()))})" if self.signs else ""
        return f"Left the {here}{signs} for the {name_of(self.position)}."

    def _offset(self) -> Position:
        return self.exit[0] - self.position[0], self.exit[1] - self.position[1]

    def _listen(self) -> str:
        return "You hear birds." if sum(self._offset()) <= 2 else "You hear nothing."

    def _compass(self) -> str:
        return "The way out is {} south and {} east of here.".format(*self._offset())


def name_of(room: Position) -> str:
    return _NAMES[room[0]][room[1]]


def _grid(size: int) -> dict[Position, dict[str, Position]]:
    """Each room's neighbours, walls or no walls."""
    rooms = list(itertools.product(range(size), range(size)))
    way_of = {step: way for way, step in _STEPS.items()}
    return {
        room: {way_of[step]: other for other in rooms if (step := (other[0] - room[0], other[1] - room[1])) in way_of}
        for room in rooms
    }


def _dig(
    grid: dict[Position, dict[str, Position]], rng: Random, branching: float
) -> dict[Position, dict[str, Position]]:
    """Each room's doors. The digger goes on from its newest room or, with a chance of `branching`, from any."""
    joined: dict[Position, set[Position]] = {(0, 0): set()}
    open_rooms = [(0, 0)]
    while open_rooms:
        # No number is drawn at 0, where a seed must give the maze that notebooks describe.
        here = rng.choice(open_rooms) if branching and rng.random() < branching else open_rooms[-1]
        if undug := [room for room in grid[here].values() if room not in joined]:
            room = rng.choice(undug)
            joined[here].add(room)
            joined[room] = {here}
            open_rooms.append(room)
        else:
            open_rooms.remove(here)
    return {room: {way: grid[room][way] for way in DIRECTIONS if grid[room].get(way) in joined[room]} for room in grid}
