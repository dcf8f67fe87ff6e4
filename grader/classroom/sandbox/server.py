"""The warm process inside bubblewrap. It forks once a job, and kills a job that passes a limit.

A fork inherits its parent's memory, so this process never reads a job or its records: it only passes on two open files.
"""

import contextlib
import gc
import json
import os
import select
import signal
import socket
from pkgutil import resolve_name
from typing import NoReturn

import psutil

from grader.classroom import limits
from grader.classroom.sandbox import jail
from grader.engine.watch import Ending, Watch
from grader.engine.worker import work

_LOOK_EVERY = 0.05


def main() -> None:
    if os.getpid() != 1:
        raise SystemExit("The server kills every process that it can see, so it runs only inside bubblewrap.")
    _warm_up()
    grader = socket.socket(fileno=0)
    while True:
        request, files, _, _ = socket.recv_fds(grader, 1024, 2)
        if not request:  # The grader has gone. Leaving ends the whole sandbox.
            os._exit(0)
        grader.send(_run(grader, *files, **json.loads(request)).encode("utf-8"))
        for file in files:
            os.close(file)


def _warm_up() -> None:
    for name in os.environ.pop("WARM").split():
        with contextlib.suppress(Exception):  # A job that needs it will report why it does not load.
            resolve_name(name)
    gc.freeze()  # Or each fork's first collection copies every page.


def _run(grader: socket.socket, payload: int, records: int, *, seconds: float, wall_seconds: float) -> str:
    """How the job ended, or why it could not be shut in."""
    faults, fault_writer = os.pipe()
    if (keeper := os.fork()) == 0:
        _keep(payload, records, fault_writer)
    os.close(fault_writer)
    watch = Watch(seconds, wall_seconds)
    ended = None
    while not ended:
        ready, _, _ = select.select([faults, grader.fileno()], [], [], _LOOK_EVERY)
        if grader.fileno() in ready:
            os._exit(0)
        if ready:  # The keeper speaks after the job's last process has ended, unless it was killed itself.
            ended = os.read(faults, 1024).decode("utf-8", "replace") or "starved"
        else:
            ended = _passed_limit(watch, keeper, records)
    os.close(faults)
    _end_job()
    return ended


def _keep(payload: int, records: int, faults: int) -> NoReturn:
    """Makes the job's namespaces, and waits outside them."""
    try:
        jail.leave_namespaces()
        if os.fork() == 0:
            jail.lock_in(os.environ["TMPDIR"])
            _start(payload, records)
        was_killed = os.waitstatus_to_exitcode(os.wait()[1]) == -signal.SIGKILL
        os.write(faults, b"starved" if was_killed else b"exit")
    except OSError as error:
        os.write(faults, f"a job cannot be shut in ({error})".encode())
    finally:
        os._exit(0)


def _start(payload: int, records: int) -> NoReturn:
    try:
        job = os.pread(payload, os.fstat(payload).st_size, 0)
        nothing = os.open(os.devnull, os.O_RDWR)
        for stream in (0, 1, 2):
            os.dup2(nothing, stream)
        os.closerange(3, records)
        os.closerange(records + 1, limits.OPEN_FILES)
        work(job, records)
    finally:
        os._exit(1)


def _passed_limit(watch: Watch, keeper: int, records: int) -> Ending | None:
    processes, threads = [], 0
    for pid in set(psutil.pids()) - {os.getpid(), keeper}:
        with contextlib.suppress(psutil.Error):
            processes.append(psutil.Process(pid))
            threads += processes[-1].num_threads()
        if threads > limits.PROCESSES:
            return "memory"
    return watch.look(processes, os.fstat(records).st_size)


def _end_job() -> None:
    with contextlib.suppress(ProcessLookupError):
        os.kill(-1, signal.SIGKILL)  # Every other process in the sandbox's namespace.
    with contextlib.suppress(ChildProcessError):
        while True:
            os.wait()
