"""Which Python environment the course goes into, and making it if it is not there."""

import os
import platform
import site
import subprocess
import sys
import sysconfig
import venv
from contextlib import suppress
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

from course.errors import CourseError

# A conda environment can have any name, or none, so the course's is known by what it holds.
CONDA_SIGNATURE = ("llguidance", "nbgrader", "pytorch", "transformers")
OLDEST_MACOS = 14


@dataclass(frozen=True)
class Environment:
    prefix: Path
    is_conda: bool = False

    @property
    def python(self) -> Path:
        if sys.platform == "win32" and self.is_conda:
            return self.prefix / "python.exe"
        return self.script("python")

    def script(self, name: str) -> Path:
        if sys.platform == "win32":
            return self.prefix / "Scripts" / f"{name}.exe"
        return self.prefix / "bin" / name

    def mend_link_to(self, checkout: Path) -> None:
        """The install's .pth file is UTF-8, but Python may read it in the locale's encoding. ASCII suits both."""
        for packages in ("Lib/site-packages", "lib/python*/site-packages"):
            for link in self.prefix.glob(f"{packages}/*tokens_to_actions.pth"):
                if not link.read_bytes().isascii():
                    link.write_text(f"import sys; sys.path.append({str(checkout)!a})\n", encoding="ascii")


@dataclass(frozen=True)
class KernelEnvironment(Environment):
    """The Python of a notebook that someone else set up. Where that is read-only, packages go to the user's home."""

    scripts: Path = Path()
    for_user: bool = False

    @classmethod
    def running(cls) -> "KernelEnvironment":
        for_user = not os.access(sysconfig.get_path("purelib"), os.W_OK) and bool(site.ENABLE_USER_SITE)
        paths = sysconfig.get_paths(sysconfig.get_preferred_scheme("user" if for_user else "prefix"))
        return cls(Path(paths["data"]), scripts=Path(paths["scripts"]), for_user=for_user)

    @property
    def python(self) -> Path:
        return Path(sys.executable)

    def script(self, name: str) -> Path:
        return self.scripts / super().script(name).name


def choose_environment(checkout: Path) -> Environment:
    """The course's conda environment if it is active or is running this code, and otherwise the checkout's .venv."""
    for prefix in map(Path, filter(None, [os.environ.get("CONDA_PREFIX"), sys.prefix])):
        if all(any(prefix.glob(f"conda-meta/{name}-[0-9]*.json")) for name in CONDA_SIGNATURE):
            return Environment(prefix, is_conda=True)
    return Environment(checkout / ".venv")


def require_packages_for_this_system() -> None:
    """PyTorch is not built for every system. Say so before anything is downloaded."""
    if sys.platform == "darwin" and platform.machine() != "arm64":
        system, mend = "Intel Macs", "If this Mac has Apple silicon, run this with a Python that is built for it."
    elif sys.platform == "darwin" and int(platform.mac_ver()[0].partition(".")[0]) < OLDEST_MACOS:
        system, mend = f"macOS before {OLDEST_MACOS}", "Update macOS, and run the same command again."
    elif sysconfig.get_platform() == "win-arm64":
        system, mend = "Windows on Arm", "They exist for Linux on Arm, so try it inside WSL."
    elif sys.maxsize < 2**32:
        system, mend = "a 32-bit Python", "Run this with a 64-bit one."
    else:
        return
    raise CourseError(
        f"The course's packages are not built for {system}, so nothing was downloaded. {mend} "
        "Otherwise, use the course on another computer."
    )


def ensure_venv(environment: Environment) -> None:
    """Leave a working venv alone, and make any other anew: it is half made, or its Python has been removed."""
    with suppress(OSError, subprocess.CalledProcessError):
        subprocess.run([environment.python, "-m", "pip", "--version"], capture_output=True, check=True)
        return
    if find_spec("ensurepip") is None:
        package = f"python{sys.version_info.major}.{sys.version_info.minor}-venv"
        raise CourseError(
            "This Python lacks ensurepip, so it cannot make an environment for the course. "
            f"On Debian or Ubuntu, run `sudo apt install {package}`, then the same command again."
        )
    try:
        # Emptying is safe only for a folder that venv itself made.
        made_by_venv = (environment.prefix / "pyvenv.cfg").exists()
        venv.create(environment.prefix, clear=made_by_venv, symlinks=sys.platform != "win32", with_pip=True)
    except (subprocess.CalledProcessError, ValueError) as error:
        raise CourseError(
            f"Could not make {environment.prefix}: {error} Check that the disk has room and that you may write there."
        ) from error
