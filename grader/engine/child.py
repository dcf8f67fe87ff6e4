"""Runs the worker in a fresh process and kills it at a limit. No fork and no signals, so it suits Windows too."""

import contextlib
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import psutil

from grader.engine.limits import OUTPUT_LIMIT, wall_seconds
from grader.engine.watch import Ending, Watch

__all__ = ["OUTPUT_LIMIT", "SEED_VARIABLE", "Ending", "Job", "Output", "Runner", "run_in_child"]

SEED_VARIABLE = "GRADER_SEED"
_KILLED_FROM_OUTSIDE = (-9, -15)  # SIGKILL and SIGTERM.


@dataclass(frozen=True)
class Job:
    payload: bytes
    seconds: float  # Processor time, so that a busy machine gives the same verdict as an idle one.

    @property
    def wall_seconds(self) -> float:
        return wall_seconds(self.seconds)


@dataclass(frozen=True)
class Output:
    data: bytes
    ended: Ending


Runner = Callable[[Job], Output]


def run_in_child(job: Job) -> Output:
    with (
        tempfile.TemporaryDirectory(prefix="check-", ignore_cleanup_errors=True) as scratch,
        tempfile.TemporaryFile() as request,
        tempfile.TemporaryFile() as records,
    ):
        request.write(job.payload)
        request.seek(0)
        command = [sys.executable, "-m", "grader.engine.worker"]
        child = subprocess.Popen(
            command, stdin=request, stdout=records, stderr=subprocess.DEVNULL, cwd=scratch, env=_environment(scratch)
        )
        try:
            ended = _wait(child, job, records.fileno())
        finally:
            _kill(child)
        records.seek(0)
        data = records.read(OUTPUT_LIMIT + 1)
        return Output(data[:OUTPUT_LIMIT], "output" if len(data) > OUTPUT_LIMIT else ended)


def _environment(scratch: str) -> dict[str, str]:
    inherited = {name: value for name, value in os.environ.items() if name != SEED_VARIABLE}
    settings = {"PYTHONHASHSEED": "0", "PYTHONUTF8": "1", "OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1"}
    return inherited | settings | {"PYTHONPATH": str(Path(__file__).resolve().parents[2]), "TMPDIR": scratch}


def _wait(child: subprocess.Popen[bytes], job: Job, records_fd: int) -> Ending:
    watch = Watch(job.seconds, job.wall_seconds)
    while True:
        with contextlib.suppress(subprocess.TimeoutExpired):
            return "starved" if child.wait(0.2) in _KILLED_FROM_OUTSIDE else "exit"
        with contextlib.suppress(psutil.Error):
            if ended := watch.look(_family(child), os.fstat(records_fd).st_size):
                return ended


def _family(child: subprocess.Popen[bytes]) -> list[psutil.Process]:
    """On Windows a virtual environment's Python is a launcher, and the real process is its child."""
    process = psutil.Process(child.pid)
    return [*process.children(recursive=True), process]


def _kill(child: subprocess.Popen[bytes]) -> None:
    if child.poll() is None:
        with contextlib.suppress(psutil.Error):
            for process in _family(child):
                with contextlib.suppress(psutil.Error):
                    process.kill()
        child.kill()
    child.wait()
