"""Opens JupyterLab on a lesson, with this environment's Python as its kernel."""

import os
import sys
import sysconfig
from importlib.util import find_spec
from pathlib import Path
from urllib.parse import quote

import zmq
from IPython.paths import get_ipython_dir
from jupyter_client.kernelspec import KernelSpecManager
from jupyter_server.serverapp import flags as server_flags
from jupyterlab.labapp import LabApp

from course.errors import CourseError

# There is no pop-up about Jupyter's news, no picture's source on a double click, and no instructor's panel with which
# a learner could unmark an answer cell.
SETTINGS = Path(__file__).with_name("jupyter")
EXTENSIONS = SETTINGS / "labextensions"  # Ours saves work within seconds, and says when a view has to be run again.


class ThisPythonOnly(KernelSpecManager):
    """With nowhere to look for kernels, Jupyter offers the running Python as `python3`, whatever else has that name."""

    def _kernel_dirs_default(self) -> list[str]:
        return []


def split_arguments(arguments: list[str]) -> tuple[list[str], list[str]]:
    """Tell plain words from JupyterLab's options: in `--port 8899 --no-browser work`, only `work` is a plain word."""
    switches = {name for names in [*LabApp.flags, *server_flags] for name in _aliases(names)}
    words, options = [], []
    value_is_due = False
    for argument in arguments:
        is_option = argument.startswith("-")
        if is_option or value_is_due:
            options.append(argument)
        else:
            words.append(argument)
        value_is_due = is_option and "=" not in argument and argument.lstrip("-") not in switches
    return words, options


def _aliases(names: str | tuple[str, ...]) -> tuple[str, ...]:
    return (names,) if isinstance(names, str) else names


def lab_arguments(notebook: Path, options: list[str]) -> list[str]:
    ours = {
        "--ServerApp.root_dir": str(notebook.parent),
        "--ServerApp.allow_root": "True",
        "--ServerApp.kernel_spec_manager_class": f"{__name__}.{ThisPythonOnly.__name__}",
        "--ServerApp.log_level": "ERROR",  # Or each save would print a line. The address is printed all the same.
        "--LabApp.log_level": "ERROR",
        # Without it, each new kernel prints a warning about eavesdropping.
        "--MappingKernelManager.transport_encryption": "auto" if zmq.has("curve") else "disabled",
        "--CourseDirectory.root": str(notebook.parent),  # nbgrader complains if this lies outside root_dir.
        "--LabApp.extra_labextensions_path": str(EXTENSIONS),
        "--LabApp.default_url": _address_of(notebook),
    }
    theirs = {option.partition("=")[0] for option in options}
    # Jupyter refuses a setting that is given twice.
    return [*(f"{name}={value}" for name, value in ours.items() if name not in theirs), *options]


def open_lab(notebook: Path, options: list[str]) -> None:
    """Run JupyterLab until the learner stops it."""
    _set_paths()
    LabApp.launch_instance(lab_arguments(notebook, options))


def require_hub() -> None:
    if "JUPYTERHUB_SERVICE_URL" not in os.environ:
        raise CourseError(
            "--hub is for JupyterHub to run, as its c.Spawner.cmd: see docs/hosted.md. Leave it out here."
        )
    if find_spec("jupyterhub") is None:
        raise CourseError(
            f"--hub needs the hub's own version of jupyterhub: {sys.executable} -m pip install jupyterhub"
        )


def open_on_hub(notebook: Path, options: list[str]) -> None:
    """Run one student's JupyterLab, behind the hub's login."""
    # Many systems let everyone read a home folder, and IPython's history holds every cell that was run.
    for folder in (notebook.parent, Path(get_ipython_dir())):
        folder.chmod(0o700)
    _set_paths()
    os.environ.setdefault("JUPYTERHUB_DEFAULT_URL", _address_of(notebook))
    os.execv(sys.executable, [sys.executable, "-m", "jupyterhub.singleuser", *lab_arguments(notebook, options)])


def _address_of(notebook: Path) -> str:
    return f"/lab/tree/{quote(notebook.name)}"


def _set_paths() -> None:
    _put_first("PATH", sysconfig.get_path("scripts"))  # So that `grader` works in its terminals.
    _put_first("JUPYTER_CONFIG_PATH", str(SETTINGS))


def _put_first(variable: str, folder: str) -> None:
    os.environ[variable] = os.pathsep.join(filter(None, [folder, os.environ.get(variable)]))
