from .project import Project as Project
from .roles import RepositoryRoles as RepositoryRoles
from .world import MOVES as MOVES, Repository as Repository
