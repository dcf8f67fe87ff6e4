"""The grader's end of the sandbox."""

import json
import os
import socket
import subprocess
import sys
import tempfile
from collections.abc import Iterable
from pathlib import Path
from typing import Self, cast, get_args

from course import bubblewrap
from course.errors import CourseError
from grader.classroom.sandbox import mounts
from grader.engine.child import OUTPUT_LIMIT, Ending, Job, Output

_START = "import sys; sys.path += sys.argv[1:]; from grader.classroom.sandbox.server import main; main()"
_ALWAYS_WARM = ["numpy", "numpy.random", "dataclasses", "sqlite3", "subprocess", "tempfile"]
_WARM_FOR_ANY_LESSON = ("course.agent.chat", "course.worlds.flights.tools", "course.worlds.turns")
_NOTHING_TO_DO = Job(b"", seconds=10)


class SandboxUnavailable(CourseError):
    def __str__(self) -> str:
        return (
            f"Students' code cannot be isolated here: {self.args[0]}. It needs Linux, bubblewrap (`apt install "
            "bubblewrap`) and user namespaces: see Isolation in docs/grading.md. "
            "With --no-sandbox, `grader` runs their code with your own access to files and the network."
        )


class Sandbox:
    """A Runner for one thread.

    `hide` names folders to keep out even if they lie inside Python's or the system's. `warm` names what to import
    once for all jobs, as `module` or `module:name`.
    """

    def __init__(self, hide: Iterable[Path] = (), warm: Iterable[str] = _WARM_FOR_ANY_LESSON) -> None:
        self._hide, self._warm = list(hide), [*_ALWAYS_WARM, *warm]
        self._server: subprocess.Popen[bytes] | None = None

    def __enter__(self) -> Self:
        self(_NOTHING_TO_DO)  # So that a sandbox that cannot work says so before any work is marked.
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __call__(self, job: Job) -> Output:
        if self._server is None:
            self._start()
        with tempfile.TemporaryFile() as payload, tempfile.TemporaryFile() as records:
            payload.write(job.payload)
            payload.flush()
            ended = self._ask(job, [payload.fileno(), records.fileno()])
            size = os.fstat(records.fileno()).st_size
            data = os.pread(records.fileno(), min(size, OUTPUT_LIMIT), 0)
        return Output(data, "output" if size > OUTPUT_LIMIT else ended)

    def close(self) -> str:
        """Ends the server, and returns the last line that it wrote."""
        server, self._server = self._server, None
        if server is None:
            return ""
        self._socket.close()
        _, errors = server.communicate()
        return errors.decode("utf-8", "replace").strip().rpartition("\n")[2]

    def _start(self) -> None:
        if (program := bubblewrap.program()) is None:
            raise SandboxUnavailable("bubblewrap is not installed" if sys.platform == "linux" else "this is not Linux")
        jailer = [program, *bubblewrap.ISOLATED, "--as-pid-1", *mounts.mount_options(self._hide)]
        server = [bubblewrap.python(), "-s", "-P", "-B", "-c", _START, mounts.PACKAGES, *bubblewrap.libraries()]
        self._socket, theirs = socket.socketpair(socket.AF_UNIX, socket.SOCK_SEQPACKET)
        with theirs:
            self._server = subprocess.Popen(
                [*jailer, "--chdir", "/", *map(str, server)],
                stdin=theirs.fileno(),
                stdout=subprocess.DEVNULL,
                stderr=subprocess.PIPE,
                env=bubblewrap.environment() | {"WARM": " ".join(self._warm)},
                start_new_session=True,  # Ctrl-C is the grader's to handle.
            )

    def _ask(self, job: Job, files: list[int]) -> Ending:
        request = json.dumps({"seconds": job.seconds, "wall_seconds": job.wall_seconds}).encode("ascii")
        try:
            socket.send_fds(self._socket, [request], files)
            reply = self._socket.recv(1024).decode("utf-8", "replace")
        except ConnectionError:
            reply = ""
        except BaseException:
            self.close()  # Or the next job would get this one's reply.
            raise
        if reply not in get_args(Ending):
            last_words = self.close()
            raise SandboxUnavailable((reply or last_words or "the sandbox was killed").rstrip("."))
        return cast(Ending, reply)


def require_sandbox(hide: Iterable[Path]) -> None:
    with Sandbox(hide, warm=()):
        pass
