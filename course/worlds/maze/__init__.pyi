from .roles import ModelRoles as ModelRoles
from .world import DIRECTIONS as DIRECTIONS, Maze as Maze
