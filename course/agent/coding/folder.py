"""The files that an agent may see, and those that it may change. Every refusal is a ValueError for the model."""

import difflib
import os
import shutil
import uuid
from collections.abc import Callable, Iterator, Mapping
from fnmatch import fnmatchcase
from pathlib import Path, PurePosixPath

MOST_FILES = 5_000
MOST_BYTES = 50 * 1024**2

_GENERATED = {"__pycache__", "node_modules"}
_TESTS = ("test_*.py", "*_test.py")
# Each of these can turn a test off.
_TEST_SETTINGS = ("conftest.py", "pytest.ini", "pytest.toml", "pyproject.toml", "setup.cfg", "tox.ini")

Files = Mapping[str, bytes]


class Folder:
    def __init__(self, root: Path, confine: Callable[[Path, str], Path]) -> None:
        self.root, self._confine = root.resolve(), confine

    def names(self) -> list[str]:
        names, size = [], 0
        for path in self._walk():
            names.append(path.relative_to(self.root).as_posix())
            size += path.stat().st_size
            if len(names) > MOST_FILES or size > MOST_BYTES:
                raise ValueError(f"A workspace may hold {MOST_FILES:,} files and {MOST_BYTES >> 20} MB, and no more.")
        return sorted(names)

    def snapshot(self) -> Files:
        return {name: (self.root / name).read_bytes() for name in self.names()}

    def copy_to(self, root: Path) -> "Folder":
        root.mkdir()
        for name in self.names():
            (root / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(self.root / name, root / name)
        return Folder(root, self._confine)

    def readable(self, name: str) -> Path:
        path = self._confine(self.root, name)
        # Before Python 3.13, `resolve` stops following links at one that leads to itself, as in "loop/../way_out".
        if Path(os.path.realpath(path)) != path or not path.is_relative_to(self.root):
            raise ValueError(f"{name} does not lead to a place inside the folder.")
        if any(self._is_left_out(it) for it in (path, *path.parents) if self.root in it.parents):
            raise ValueError(f"{name} is hidden or generated, so it is no part of the workspace.")
        if path.exists() and not path.is_file():
            raise ValueError(f"{name} is not a file.")
        return path

    def writable(self, name: str) -> Path:
        path = self.readable(name)
        # A test may be a link to a file with a harmless name.
        is_linked = any(_is_protected(it) and (self.root / it).resolve() == path for it in self.names())
        if is_linked or _is_protected(path.relative_to(self.root).as_posix()):
            raise ValueError(f"{name} belongs to the tests, which the agent cannot change. Change the code.")
        if path.exists() and not os.access(path, os.W_OK):
            raise ValueError(f"{name} is read-only.")
        return path

    def content(self, name: str) -> bytes | None:
        path = self.readable(name)
        return path.read_bytes() if path.exists() else None

    def read(self, name: str) -> str:
        try:
            return self.readable(name).read_text(encoding="utf-8-sig")
        except FileNotFoundError:
            raise ValueError(f"There is no file {name}.") from None
        except UnicodeError:
            raise ValueError(f"{name} is not UTF-8 text. If it is text, save it as UTF-8.") from None

    def write(self, name: str, content: bytes | None) -> None:
        """None deletes. A new file takes the old one's place, so no hard link leads out and no crash leaves half."""
        path = self.writable(name)
        if content is None:
            return path.unlink(missing_ok=True)
        path.parent.mkdir(parents=True, exist_ok=True)
        new = path.with_name(f".{uuid.uuid4().hex}")
        try:
            new.write_bytes(content)
            if path.exists():
                shutil.copymode(path, new)
            new.replace(path)
        finally:
            new.unlink(missing_ok=True)

    def _walk(self) -> Iterator[Path]:
        for parent, folders, files in os.walk(self.root):
            folders[:] = [name for name in folders if not self._is_left_out(Path(parent, name))]
            for path in (Path(parent, name) for name in files):
                if not self._is_left_out(path) and path.is_file() and self._stays_inside(path):
                    yield path

    def _stays_inside(self, path: Path) -> bool:
        try:
            return not path.is_symlink() or bool(self.readable(str(path)))
        except ValueError:
            return False

    @staticmethod
    def _is_left_out(path: Path) -> bool:
        """Keys live in .env, and a file in .git or in an environment can run later with the person's rights."""
        return path.name.startswith(".") or path.name.lower() in _GENERATED or os.path.isfile(path / "pyvenv.cfg")


def is_test(name: str) -> bool:
    return any(fnmatchcase(PurePosixPath(name.lower()).name, pattern) for pattern in _TESTS)


def changed(before: Files, after: Files) -> list[str]:
    return sorted(name for name in {*before, *after} if before.get(name) != after.get(name))


def diff(before: Files, after: Files) -> str:
    def lines(files: Files, name: str) -> list[str]:
        return files.get(name, b"").decode("utf-8-sig", "replace").splitlines()

    return "\n".join(
        line
        for name in changed(before, after)
        for line in difflib.unified_diff(lines(before, name), lines(after, name), name, name, lineterm="")
    )


def _is_protected(name: str) -> bool:
    *folders, file = PurePosixPath(name.lower()).parts
    return is_test(name) or file in _TEST_SETTINGS or bool({"test", "tests"} & {*folders})
