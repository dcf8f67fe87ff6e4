"""Runs llama.cpp's server on a GGUF file. It needs `llama-server`, as in conda-forge's `llama.cpp`."""

import http.client
import socket
import subprocess
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from course.errors import CourseError


@contextmanager
def running(program: str, weights: Path, threads: int, slots: int) -> Iterator[int]:
    """Gives the port, once the server is ready."""
    with socket.create_server(("127.0.0.1", 0)) as spare:
        port = spare.getsockname()[1]
    settings = {"-m": weights, "--host": "127.0.0.1", "--port": port, "-t": threads, "-c": 8192, "-np": slots}
    command = [program, "--jinja", *(str(word) for pair in settings.items() for word in pair)]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as server:
        try:
            while not _is_ready(port):
                if server.poll() is not None:
                    raise CourseError(f"llama.cpp stopped. To see why, run: {' '.join(command)}")
                time.sleep(0.2)
            yield port
        finally:
            server.terminate()


def _is_ready(port: int) -> bool:
    with closing(http.client.HTTPConnection("127.0.0.1", port)) as connection:
        try:
            connection.request("GET", "/health")
            return connection.getresponse().status == 200
        except ConnectionError:
            return False
