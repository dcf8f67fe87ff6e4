"""The steps of the set-up, which installs the tested versions once."""

import hashlib
import json
import os
import re
import shutil
import sys
from importlib import metadata
from pathlib import Path
from typing import Any

from course.errors import CourseError
from course.setup.environment import Environment, KernelEnvironment, ensure_venv, require_packages_for_this_system
from course.setup.exits import DISK_FULL, say
from course.setup.installer import PINNED, WHEELS_ONLY, Installer, PipError

RECEIPT = "tokens-to-actions.json"
CPU_INDEX = "https://download.pytorch.org/whl/cpu"
GIGABYTE = 10**9
ROOM_NEEDED = 3 * GIGABYTE  # The packages, and their downloads while they are unpacked.
ROOM_NEEDED_FOR_CUDA = 10 * GIGABYTE


def install(environment: Environment, checkout: Path, *, gpu: bool = False, compile_all: bool = False) -> None:
    """Bring the environment up to date with the checkout. When it already is, this runs nothing."""
    receipt_file = environment.prefix / RECEIPT
    receipt = _read_receipt(receipt_file)
    gpu = gpu or receipt.get("gpu") is True
    wanted = {"format": 1, "fingerprint": _fingerprint(checkout), "gpu": gpu}
    if receipt == wanted and environment.python.exists() and environment.script("course").exists():
        return
    if isinstance(environment, KernelEnvironment):
        _require_writable(environment)
    receipt_file.unlink(missing_ok=True)  # An install counts only once it has finished.
    installer = Installer(environment, checkout)
    if isinstance(environment, KernelEnvironment):
        _add_to_kernel(environment, installer, checkout, gpu=gpu)
    elif environment.is_conda:
        say(f"Adding the course to the conda environment {environment.prefix} ...")
        installer.install("--no-deps", "--no-build-isolation", "--editable", ".")
    else:
        _fill_venv(environment, installer, checkout, gpu=gpu, compile_all=compile_all)
    receipt_file.write_text(json.dumps(wanted), encoding="utf-8")


def installed_versions() -> dict[str, str]:
    """Of the running Python's packages. Where there are two of a name, the one that it imports."""
    return {
        canonical_name(found.name): found.version for found in reversed(list(metadata.distributions())) if found.name
    }


def canonical_name(name: str) -> str:
    return re.sub(r"[-_.]+", "-", name).lower()


def _read_receipt(path: Path) -> dict[str, Any]:
    try:
        return dict(json.loads(path.read_bytes()))
    except (OSError, ValueError, TypeError):
        return {}


def _fingerprint(checkout: Path) -> str:
    # The path counts because the install points into the checkout, which may have been moved.
    files = [(checkout / name).read_bytes() for name in ("pyproject.toml", "constraints.txt")]
    return hashlib.sha256(b"\0".join([os.fsencode(checkout), *files])).hexdigest()


def _fill_venv(environment: Environment, installer: Installer, checkout: Path, *, gpu: bool, compile_all: bool) -> None:
    if not environment.script("course").exists():
        require_packages_for_this_system()
        _require_room(checkout, ROOM_NEEDED)
    say(f"Setting up the course in {environment.prefix}, this once ...")
    ensure_venv(environment)
    if not installer.fetch_uv(compile_all=compile_all):
        say("With your settings for pip, the quick installer (uv) cannot be used. pip takes a few minutes.")
    # Something small comes first, so that a missing network is not mistaken for a missing build of PyTorch.
    installer.install(*PINNED, "hatchling")
    say("Installing PyTorch, JupyterLab and the other packages ...")
    if sys.platform == "linux":
        _install_torch(installer, checkout, gpu=gpu)
    elif gpu:
        say("--gpu changes nothing here. For a Mac's GPU set COURSE_DEVICE=mps; for Windows, see pytorch.org.")
    installer.install(*PINNED, "--no-build-isolation", "--editable", ".[cluster,site,test]")
    shutil.rmtree(installer.cache, ignore_errors=True)


def _require_writable(environment: KernelEnvironment) -> None:
    if not environment.for_user and not os.access(environment.prefix, os.W_OK):
        raise CourseError(
            f"You may not add packages to {environment.prefix}. If the course is installed there, run the start.py of "
            "that installation. Otherwise ask whoever runs this Jupyter to install it: see docs/hosted.md."
        )


def _add_to_kernel(environment: KernelEnvironment, installer: Installer, checkout: Path, *, gpu: bool) -> None:
    """The host may depend on the packages that it has, so only those that it lacks are held to the tested versions."""
    present = installed_versions()
    if "torch" not in present:
        require_packages_for_this_system()
    say(f"Adding the course to {environment.python}. This can take a few minutes ...")
    installer.cache.mkdir(parents=True, exist_ok=True)
    pins = (checkout / "constraints.txt").read_text(encoding="utf-8").splitlines()
    lacking = installer.cache / "constraints.txt"
    lacking.write_text("\n".join(pin for pin in pins if canonical_name(pin.partition("==")[0]) not in present), "utf-8")
    where = ["--user"] if environment.for_user else []
    if not environment.for_user:  # uv cannot install into a user's home.
        installer.fetch_uv()
    # As a URL, because uv splits this argument at spaces.
    pinned = [*where, "--constraint", lacking.as_uri(), *WHEELS_ONLY]
    installer.install(*pinned, "hatchling>=1.27")
    if sys.platform == "linux" and "torch" not in present:
        _install_torch(installer, checkout, *where, gpu=gpu)
    installer.install(*pinned, "--no-build-isolation", "--editable", ".")
    shutil.rmtree(installer.cache, ignore_errors=True)


def _install_torch(installer: Installer, checkout: Path, *options: str, gpu: bool) -> None:
    """On Linux PyPI's torch brings CUDA with it, so look for the build without it first."""
    pins = (checkout / "constraints.txt").read_text(encoding="utf-8")
    (version,) = re.findall(r"^torch==(\S+)", pins, re.MULTILINE)
    if not gpu:
        for index in ([], ["--index-url", CPU_INDEX]):
            try:
                return installer.install("--no-deps", *options, *index, f"torch=={version}+cpu")
            except PipError as error:
                if str(error) == DISK_FULL:
                    raise
        say("The small build could not be had, neither from pip's index nor from PyTorch's.")
    say("PyTorch with CUDA is a download of about 4 GB.")
    if not gpu and sys.stdin.isatty() and not _agrees("Download it? [y/N] "):
        raise CourseError(f"Set-up stopped. Run it again where {CPU_INDEX} can be reached, or with --gpu.")
    _require_room(checkout, ROOM_NEEDED_FOR_CUDA)
    # Three equals signs, because "==" would be content with an installed "+cpu".
    installer.install("--no-deps", *options, f"torch==={version}")


def _agrees(question: str) -> bool:
    print(question, end="", file=sys.stderr, flush=True)
    return sys.stdin.readline().strip().lower() in ("y", "yes")


def _require_room(folder: Path, needed: int) -> None:
    free = shutil.disk_usage(folder).free
    if free < needed:
        raise CourseError(
            f"The set-up needs {needed // GIGABYTE} GB of disk space, and {free / GIGABYTE:.1f} GB is free. "
            "Free some, or move the course to another disk, and run the same command again."
        )
