"""Which files exist inside the sandbox. All are read-only, and whatever is not listed here is absent."""

import site
import sys
from collections.abc import Iterable
from importlib.util import find_spec
from pathlib import Path

from course.paths import notebooks_dir, solutions_dir

PACKAGES = Path(__file__).resolve().parents[3]  # A checkout, or site-packages.
SCRATCH = "/scratch"

_SYSTEM = ["/bin", "/lib", "/lib64", "/etc/ld.so.cache", "/etc/alternatives", "/etc/localtime"]
_UNDER_A_PREFIX = ["bin", "lib", "lib64", "libexec", "share/git-core", "share/zoneinfo"]
_OF_THE_GRADER = [
    "__init__.py",
    "demonstration.py",
    "engine",
    "classroom/__init__.py",
    "classroom/limits.py",
    "classroom/sandbox",
]
_NOT_FOR_STUDENTS = {"model", "notebooks", "solutions", "__pycache__"}


def python() -> Path:
    """The interpreter itself, since a virtual environment's link to it may lead through folders that are absent."""
    return Path(getattr(sys, "_base_executable", sys.executable)).resolve()


def libraries() -> list[Path]:
    numpy = find_spec("numpy")
    beside_numpy = [Path(numpy.origin).parents[1]] if numpy and numpy.origin else []
    installed = [Path(folder) for folder in [*site.getsitepackages(), site.getusersitepackages()] if folder in sys.path]
    return list(dict.fromkeys(folder.resolve() for folder in installed + beside_numpy))


def mount_options(private: Iterable[Path]) -> list[str]:
    """Bubblewrap's options. A deeper rule beats a shallower one, so a private folder may hold the environment."""
    rules = dict.fromkeys(_shown(), True) | dict.fromkeys((path.resolve() for path in [*_hidden(), *private]), False)
    rules |= dict.fromkeys(libraries(), True)
    options, covers = [], []
    for path in sorted((path for path in rules if path.exists()), key=lambda path: (len(path.parts), path)):
        visible = next((rules[parent] for parent in path.parents if parent in rules), False)
        if rules[path] and not visible:
            options += ["--symlink", str(path.resolve())] if _is_merged(path) else ["--ro-bind", str(path)]
            options.append(str(path))
        elif visible and not rules[path] and path.is_dir():
            options += ["--tmpfs", str(path)]
            covers.append(str(path))
    options += ["--proc", "/proc", "--dev", "/dev", "--dir", SCRATCH]
    return options + [word for folder in [*covers, "/dev", "/"] for word in ("--remount-ro", folder)]


def _is_merged(path: Path) -> bool:
    """/bin and /lib are links into /usr. Mounted a second time, they would show what is covered there."""
    return path.is_symlink() and path.is_dir() and (str(path) in _SYSTEM or path.name == "lib64")


def _prefixes() -> list[Path]:
    return [Path("/usr"), Path("/usr/local"), Path(sys.base_prefix).resolve()]


def _shown() -> list[Path]:
    system = [*map(Path, _SYSTEM), *(prefix / folder for prefix in _prefixes() for folder in _UNDER_A_PREFIX)]
    course = [path for path in (PACKAGES / "course").iterdir() if path.name not in _NOT_FOR_STUDENTS]
    return [*system, python(), *course, *(PACKAGES / "grader" / part for part in _OF_THE_GRADER)]


def _hidden() -> list[Path]:
    """This copy of the course, and any other that is installed where students could look."""
    other_pythons = [folder for prefix in _prefixes() for folder in prefix.glob("lib*/python3*/*-packages")]
    copies = [folder / name for folder in [PACKAGES, *libraries()] for name in ("course", "grader")]
    return [*other_pythons, *copies, PACKAGES, solutions_dir(), notebooks_dir()]
