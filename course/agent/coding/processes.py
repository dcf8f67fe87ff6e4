"""Runs a program that nobody trusts, in a scratch folder, and stops it at a limit."""

import contextlib
import os
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import psutil

from course import bubblewrap

OUTPUT_BYTES = 1024**2
MEMORY_BYTES = 2 * 1024**3
DISK_BYTES = 200 * 1024**2
DISK_FILES = 20_000
PROCESSES = 64

_LOOK_EVERY = 0.05
# The kernel holds these between two looks. A file that has been deleted, and is still open, shows in no look.
_KERNEL_LIMITS = f'ulimit -c 0 -u {4 * PROCESSES} -f {DISK_BYTES // 1024}; exec "$@"'
_NEEDED_TO_START = ("PATH", "SYSTEMROOT", "PATHEXT", "COMSPEC")


@dataclass(frozen=True)
class Ending:
    output: str
    exit_code: int | None = None  # None if it did not end by itself.
    stopped: str = ""  # Why not, as a sentence.


@cache
def has_sandbox() -> bool:
    """Bubblewrap can be installed and still be refused its namespaces, as in most containers."""
    if bubblewrap.program() is None:
        return False
    with tempfile.TemporaryDirectory() as scratch:
        Path(scratch, "work").mkdir()
        return run(["true"], Path(scratch), 30, in_sandbox=True).exit_code == 0


def python(in_sandbox: bool) -> str:
    return str(bubblewrap.python()) if in_sandbox else sys.executable


def run(command: Sequence[str], scratch: Path, seconds: float, *, in_sandbox: bool) -> Ending:
    """It starts in `scratch`/work. In the sandbox, `scratch` is all that it can change."""
    with tempfile.TemporaryFile() as output:
        child = subprocess.Popen(
            [*_sandbox(scratch), *command] if in_sandbox else command,
            cwd=scratch / "work",
            env=_sandbox_environment() if in_sandbox else _plain_environment(scratch),
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            start_new_session=True,
        )
        try:
            stopped = _wait(child, scratch, output.fileno(), seconds)
        finally:
            _kill(child)
        output.seek(0)
        text = output.read(OUTPUT_BYTES).decode("utf-8", "replace")
    return Ending(text, None, f"Stopped: it {stopped}.") if stopped else Ending(text, child.returncode)


def _sandbox(scratch: Path) -> list[str]:
    (scratch / "bin").mkdir()
    for name in ("python", "python3"):
        (scratch / "bin" / name).symlink_to(bubblewrap.python())
    walls = [str(bubblewrap.program()), *bubblewrap.ISOLATED, "--die-with-parent", *bubblewrap.read_only_mounts()]
    place = ["--bind", str(scratch), bubblewrap.SCRATCH, "--chdir", f"{bubblewrap.SCRATCH}/work"]
    return [*walls, *place, "bash", "-c", _KERNEL_LIMITS, "bash"]


def _sandbox_environment() -> dict[str, str]:
    plain, libraries = bubblewrap.environment(), os.pathsep.join(map(str, bubblewrap.libraries()))
    return plain | {"PATH": f"{bubblewrap.SCRATCH}/bin:{plain['PATH']}", "PYTHONPATH": libraries}


def _plain_environment(scratch: Path) -> dict[str, str]:
    """Without the person's keys. That guards against accidents, and is no wall."""
    own = {name: os.environ[name] for name in _NEEDED_TO_START if name in os.environ}
    own["PATH"] = os.pathsep.join([str(Path(sys.executable).parent), own.get("PATH", os.defpath)])
    return bubblewrap.environment() | own | dict.fromkeys(("HOME", "USERPROFILE", "TMPDIR"), str(scratch))


def _wait(child: subprocess.Popen[bytes], scratch: Path, output: int, seconds: float) -> str:
    """The limit that it passed, or ""."""
    deadline = time.monotonic() + seconds
    while True:
        with contextlib.suppress(subprocess.TimeoutExpired):
            child.wait(_LOOK_EVERY)
        family = _family(child)
        passed = {
            f"printed more than {OUTPUT_BYTES >> 20} MB": os.fstat(output).st_size > OUTPUT_BYTES,
            f"started more than {PROCESSES} processes": len(family) > PROCESSES,
            f"used more than {MEMORY_BYTES >> 30} GB of memory": _memory(family) > MEMORY_BYTES,
            f"wrote more than {DISK_BYTES >> 20} MB or {DISK_FILES:,} files": _is_full(scratch),
            f"was still running after {seconds:g} seconds": child.returncode is None and time.monotonic() > deadline,
        }
        if (limit := next((limit for limit in passed if passed[limit]), "")) or child.returncode is not None:
            return limit


def _family(child: subprocess.Popen[bytes]) -> list[psutil.Process]:
    if child.returncode is None:
        with contextlib.suppress(psutil.Error):
            process = psutil.Process(child.pid)
            return [process, *process.children(recursive=True)]
    return []


def _memory(family: list[psutil.Process]) -> int:
    total = 0
    for process in family:
        with contextlib.suppress(psutil.Error):
            total += process.memory_info().rss
    return total


def _is_full(scratch: Path) -> bool:
    size = 0
    paths = (Path(parent, name) for parent, folders, files in os.walk(scratch) for name in (*folders, *files))
    for count, path in enumerate(paths):
        with contextlib.suppress(OSError):
            size += path.lstat().st_size
        if size > DISK_BYTES or count > DISK_FILES:
            return True
    return False


def _kill(child: subprocess.Popen[bytes]) -> None:
    for process in _family(child):
        with contextlib.suppress(psutil.Error):
            process.kill()
    if sys.platform != "win32":  # Those that it left behind are still in its group.
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.killpg(child.pid, signal.SIGKILL)
    child.wait()
