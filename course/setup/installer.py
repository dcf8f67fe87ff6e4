"""Installs packages: with uv for its speed, and with pip wherever uv cannot. pip's failures become plain words."""

import ast
import os
import re
import shutil
import subprocess
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path

from course.errors import CourseError
from course.setup.environment import Environment
from course.setup.exits import DISK_FULL

WHEELS_ONLY = ("--only-binary", ":all:")
PINNED = ("--constraint", "constraints.txt", *WHEELS_ONLY)
NO_SUCH_VERSION = r"No matching distribution|ResolutionImpossible"

# uv does not read pip's settings. Any that is not listed here leaves the work to pip.
UV_VARIABLES = {
    "index-url": "UV_INDEX_URL",
    "extra-index-url": "UV_EXTRA_INDEX_URL",
    "find-links": "UV_FIND_LINKS",
    "constraint": "UV_CONSTRAINT",
    "trusted-host": "UV_INSECURE_HOST",
    "proxy": "HTTPS_PROXY",
    "cert": "SSL_CERT_FILE",
}
WITHOUT_BEARING = re.compile(r"timeout|retries|cache|version-check|config-file|user|virtualenv|break-system")

# The first match wins: without a network, pip also says that it found no matching version.
PIP_FAILURES = {
    r"No space left|not enough space|Disk quota exceeded": DISK_FULL,
    r"CERTIFICATE_VERIFY_FAILED": (
        "pip does not trust the package index's certificate. If your network inspects traffic, "
        "set PIP_CERT to its certificate file and run the same command again."
    ),
    r"ConnectionError|ProxyError|TimeoutError|ProtocolError|connection broken|incomplete-download": (
        "pip cannot reach the package index. The first set-up needs the internet: check your connection "
        "(behind a proxy, set HTTPS_PROXY) and run the same command again. It carries on where it stopped."
    ),
    r"externally-managed-environment": (
        "This Python belongs to the system, which lets pip add nothing to it. In a terminal, run "
        "`python start.py setup`, and then choose the Python in the course's .venv as the notebook's kernel."
    ),
    r"Long Path support": "A path is too long for Windows. Move the course to a short one, such as C:\\course.",
    NO_SUCH_VERSION: (
        "pip found no tested version of a package for this system. They are built for 64-bit Windows and Linux "
        "(glibc 2.31 or later), and for macOS 14 or later on Apple silicon. Elsewhere, try conda: see "
        "environment.yml.\n{last_words}"
    ),
    r"": "pip failed. Mend what it names and run the same command again; deleting .venv starts afresh.\n{last_words}",
}


class PipError(CourseError):
    def __init__(self, complaints: str) -> None:
        cause = next(pattern for pattern in PIP_FAILURES if re.search(pattern, complaints))
        self.is_about_a_package = cause == NO_SUCH_VERSION
        last_words = "\n".join(f"  {line[:300]}" for line in complaints.strip().splitlines()[-6:])
        super().__init__(PIP_FAILURES[cause].format(last_words=last_words))


class Installer:
    def __init__(self, environment: Environment, checkout: Path) -> None:
        self._environment = environment
        self._checkout = checkout
        self._uv_variables: dict[str, str] | None = None
        # Inside the environment, so that files are linked and not copied, and a stopped set-up finds them again.
        self.cache = environment.prefix / "download-cache"
        # With PYTHONPATH, the packages there would count as installed. pip's settings alone say where packages are.
        self._variables = {
            name: value for name, value in os.environ.items() if name != "PYTHONPATH" and not name.startswith("UV_")
        }

    def fetch_uv(self, *, compile_all: bool = False) -> bool:
        """Whether uv will do the installing. pip fetches it, so a missing network shows here."""
        command = [str(self._environment.python), "-X", "utf8", "-m", "pip", "config", "list"]
        listing = subprocess.run(command, env=self._variables, capture_output=True, encoding="utf-8", errors="replace")
        variables = _for_uv(listing.stdout) if listing.returncode == 0 else None
        if variables is None:
            return False
        try:
            self.install(*PINNED, "uv")
        except PipError as error:
            if not error.is_about_a_package:
                raise
            return False
        self._uv_variables = variables | {"UV_COMPILE_BYTECODE": str(int(compile_all))}
        return True

    def install(self, *arguments: str) -> None:
        """Takes the arguments of `pip install`. pip has the last word, since it may know a way in that uv does not."""
        if self._uv_variables is None or not self._uv_installs(self._uv_variables, arguments):
            self._pip_install(arguments)

    def _uv_installs(self, variables: dict[str, str], arguments: tuple[str, ...]) -> bool:
        command: list[str | Path] = [self._environment.script("uv"), "pip", "install", "--no-config", *arguments]
        command += ["--python", self._environment.python, "--cache-dir", self.cache]
        command += ["--system-certs", "--index-strategy", "unsafe-best-match"]  # As pip does, in both.
        # uv ignores the variable where the command line has constraints too.
        command += [f"--constraint={file}" for file in variables.get("UV_CONSTRAINT", "").split()]
        succeeded, _ = run_quietly(command, self._checkout, self._variables | variables)
        return succeeded

    def _pip_install(self, arguments: tuple[str, ...]) -> None:
        command = [str(self._environment.python), "-m", "pip", "install", "--disable-pip-version-check", *arguments]
        succeeded, output = run_quietly(command, self._checkout, self._variables | {"PIP_USER": "0"})
        if not succeeded:
            raise PipError(output)


def _for_uv(listing: str) -> dict[str, str] | None:
    """`pip config list` as variables: an address can hold a password, and anyone may read a command line."""
    variables = {}
    for section in ("global", "install", ":env:"):  # Each outranks those before it.
        for name, value in re.findall(rf"^{section}\.([\w-]+)=(.*)", listing, re.MULTILINE):
            if name in UV_VARIABLES:
                separator = "," if name == "find-links" else " "
                variables[UV_VARIABLES[name]] = separator.join(ast.literal_eval(value).split())
            elif not WITHOUT_BEARING.search(name):
                return None
    return variables


def run_quietly(command: Sequence[str | Path], folder: Path, variables: Mapping[str, str]) -> tuple[bool, str]:
    """Whether it succeeded, and all that it printed. Meanwhile a terminal shows only its latest line."""
    variables = {**variables, "PYTHONIOENCODING": "utf-8", "PYTHONUNBUFFERED": "1"}
    lines = []
    with subprocess.Popen(command, cwd=folder, env=variables, stdout=subprocess.PIPE, stderr=subprocess.STDOUT) as job:
        try:
            for line in job.stdout or ():
                lines.append(line.decode("utf-8", "replace"))
                _show_status(lines[-1])
            return job.wait() == 0, "".join(lines)
        finally:
            job.terminate()
            _show_status("")


def _show_status(line: str) -> None:
    if sys.stderr.isatty():
        width = shutil.get_terminal_size().columns - 1
        plain = re.sub(r"\x1b\[[\d;]*\w", "", line).strip().rpartition("\r")[2]
        print(f"  {plain}"[:width].ljust(width), end="\r", file=sys.stderr, flush=True)
