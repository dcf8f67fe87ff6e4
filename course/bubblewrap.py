"""What every sandbox of the course has in common: no network, Python and the system to read, and nothing else."""

import shutil
import site
import sys
from collections.abc import Iterable
from importlib.util import find_spec
from pathlib import Path

SCRATCH = "/scratch"
ISOLATED = ["--unshare-all", "--unshare-user", "--uid", "1000", "--gid", "1000", "--cap-drop", "ALL", "--new-session"]

_SYSTEM = ["/bin", "/lib", "/lib64", "/etc/ld.so.cache", "/etc/alternatives", "/etc/localtime"]
_UNDER_A_PREFIX = ["bin", "lib", "lib64", "libexec", "share/git-core", "share/zoneinfo"]


def program() -> str | None:
    """On the path, or in the environment that runs us, which may not be activated."""
    if sys.platform != "linux":
        return None
    return shutil.which("bwrap") or shutil.which("bwrap", path=Path(sys.prefix, "bin"))


def python() -> Path:
    """The interpreter itself, since a virtual environment's link to it may lead through folders that are absent."""
    return Path(getattr(sys, "_base_executable", sys.executable)).resolve()


def libraries() -> list[Path]:
    numpy = find_spec("numpy")
    beside_numpy = [Path(numpy.origin).parents[1]] if numpy and numpy.origin else []
    installed = [Path(folder) for folder in [*site.getsitepackages(), site.getusersitepackages()] if folder in sys.path]
    return list(dict.fromkeys(folder.resolve() for folder in installed + beside_numpy))


def environment() -> dict[str, str]:
    """Nothing of the person's own."""
    return {
        "PATH": f"{python().parent}:/usr/local/bin:/usr/bin:/bin",
        "HOME": SCRATCH,
        "USER": "student",  # torch asks for it, and there is no /etc/passwd.
        "TMPDIR": SCRATCH,
        "LANG": "C.UTF-8",
        "PYTHONHASHSEED": "0",
        "PYTHONUTF8": "1",
        "OPENBLAS_NUM_THREADS": "1",
        "OMP_NUM_THREADS": "1",
    }


def read_only_mounts(shown: Iterable[Path] = (), hidden: Iterable[Path] = ()) -> list[str]:
    """Bubblewrap's options. A deeper rule beats a shallower one, so a hidden folder may hold the environment."""
    prefixes = [Path("/usr"), Path("/usr/local"), Path(sys.base_prefix).resolve()]
    system = [*map(Path, _SYSTEM), *(prefix / folder for prefix in prefixes for folder in _UNDER_A_PREFIX)]
    other_pythons = [folder for prefix in prefixes for folder in prefix.glob("lib*/python3*/*-packages")]
    rules = dict.fromkeys([*system, python(), *shown], True)
    rules |= dict.fromkeys((path.resolve() for path in [*other_pythons, *hidden]), False)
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
