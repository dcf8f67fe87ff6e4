"""What keeps an answer in where bubblewrap cannot run, as in a container with Docker's default settings.

It runs as a user that nothing else on the machine is, from a copy of the engine alone, under a system-call filter that
refuses the network. What it leaves behind is removed, or it could pass hidden cases on to a job whose output is shown.
"""

import ctypes
import os
import platform
import pwd
import random
import shutil
import struct
import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any, cast, get_args

import psutil

from grader.engine.child import Ending, Job, Output
from grader.engine.limits import RUN_SECONDS

_SPARE_USERS = range(61_000, 65_000)  # No distribution gives these to an account, and a container maps them.
_WRITABLE_BY_ALL = ["/tmp", "/var/tmp", "/dev/shm", "/dev/mqueue", "/run/lock"]
_RELAY = """
import sys
from grader.engine.child import Job, run_in_child
output = run_in_child(Job(sys.stdin.buffer.read(), float(sys.argv[1])))
sys.stdout.buffer.write(output.ended.encode() + b" " + output.data)
"""

# By machine: its AUDIT_ARCH, and the numbers of socket, io_uring_setup (which can open one), and the calls that keep
# data after a process has ended: shmget, semget, msgget, mq_open and add_key. An event loop needs only socketpair.
_REFUSED_CALLS = {
    "x86_64": (0xC000003E, [41, 425, 29, 64, 68, 240, 248]),
    "aarch64": (0xC00000B7, [198, 425, 194, 190, 186, 180, 217]),
}
_LOAD, _IF_EQUAL, _IF_AT_LEAST, _RETURN = 0x20, 0x15, 0x35, 0x06  # Instructions of classic BPF.
_CALL_NUMBER, _ARCHITECTURE, _FIRST_X32_CALL = 0, 4, 0x40000000
_ALLOW, _NOT_PERMITTED = 0x7FFF0000, 0x00050001
_NO_NEW_PRIVILEGES, _SET_SECCOMP, _FILTER_MODE = 38, 22, 2


class Confined:
    """A Runner for root. `engine` is a folder that every user can read."""

    def __init__(self, engine: Path) -> None:
        self._engine = engine
        taken = {account.pw_uid for account in pwd.getpwall()}
        taken |= {process.info["uids"].real for process in psutil.process_iter(["uids"]) if process.info["uids"]}
        taken |= set(_shared_files().values())
        self._user = random.choice([user for user in _SPARE_USERS if user not in taken])

    def works(self) -> bool:
        try:
            return self._python("import numpy, grader.engine.child, grader.engine.worker").returncode == 0
        except (OSError, subprocess.SubprocessError):
            return False

    def __call__(self, job: Job) -> Output:
        """The relay holds the job to its limits. If the relay itself is stopped, nothing is known of the answer."""
        longest = RUN_SECONDS + 3 * job.wall_seconds
        try:
            relay = self._python(_RELAY, str(job.seconds), input=job.payload, timeout=longest)
        except subprocess.TimeoutExpired:
            return Output(b"", "starved")
        finally:
            self._remove_what_is_left()
        word, _, data = relay.stdout.partition(b" ")
        ended = word.decode("ascii", "replace")
        return Output(data, cast(Ending, ended) if ended in get_args(Ending) else "starved")

    def _python(self, *arguments: str, **options: Any) -> "subprocess.CompletedProcess[bytes]":
        return subprocess.run(
            [sys.executable, "-c", *arguments],
            cwd=self._engine,
            env={"PATH": os.environ.get("PATH", os.defpath), "LANG": "C.UTF-8", "USER": "student", "HOME": "/"},
            stdout=subprocess.PIPE,
            user=self._user,
            group=self._user,
            extra_groups=[],
            preexec_fn=refuse_the_network,
            **options,
        )

    def _remove_what_is_left(self) -> None:
        while left := list(filter(self._is_running, psutil.process_iter(["uids", "status"]))):
            for process in left:
                with suppress(psutil.NoSuchProcess):
                    process.kill()
        for path in [path for path, owner in _shared_files().items() if owner == self._user]:
            if path.is_dir() and not path.is_symlink():
                shutil.rmtree(path)
            else:
                path.unlink()

    def _is_running(self, process: psutil.Process) -> bool:
        owner = process.info["uids"]
        return bool(owner and owner.real == self._user and process.info["status"] != psutil.STATUS_ZOMBIE)


def refuse_the_network() -> None:
    """For this process and all that it starts, for good. It takes no privilege. Raises OSError if it cannot be done."""
    if platform.machine() not in _REFUSED_CALLS:
        raise OSError(f"there is no system-call filter for {platform.machine()}")
    architecture, calls = _REFUSED_CALLS[platform.machine()]
    refuse = (_RETURN, 0, 0, _NOT_PERMITTED)
    # Each is an operation, how many to skip if it holds, how many if it does not, and an operand.
    program = [(_LOAD, 0, 0, _ARCHITECTURE), (_IF_EQUAL, 1, 0, architecture), refuse]
    program += [(_LOAD, 0, 0, _CALL_NUMBER), (_IF_AT_LEAST, 0, 1, _FIRST_X32_CALL), refuse]
    for call in calls:
        program += [(_IF_EQUAL, 0, 1, call), refuse]
    program.append((_RETURN, 0, 0, _ALLOW))
    code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *instruction) for instruction in program))
    header = ctypes.create_string_buffer(struct.pack("HP", len(program), ctypes.addressof(code)))
    prctl = ctypes.CDLL(None, use_errno=True).prctl
    for arguments in [(_NO_NEW_PRIVILEGES, 1, 0, 0, 0), (_SET_SECCOMP, _FILTER_MODE, ctypes.addressof(header), 0, 0)]:
        if prctl(*map(ctypes.c_ulong, arguments)) != 0:
            raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))


def _shared_files() -> dict[Path, int]:
    """With their owners."""
    owners = {}
    for path in (path for folder in _WRITABLE_BY_ALL for path in Path(folder).glob("*")):
        with suppress(FileNotFoundError):
            owners[path] = path.lstat().st_uid
    return owners
