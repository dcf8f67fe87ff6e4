"""What `python start.py` does: set up, then hand over to a command in the course's environment."""

import os
import signal
import subprocess
import sys
from pathlib import Path

from course.errors import CourseError
from course.setup.environment import Environment, choose_environment
from course.setup.exits import exit_status, say
from course.setup.hosted import prepare_kernel
from course.setup.install import install

CHECKOUT = Path(__file__).resolve().parents[2]

USAGE = """\
usage: python start.py [--gpu] [COMMAND ...]

Installs the course if need be (into .venv, or into the course's conda environment if that is active), and then:

  python start.py              opens your last lesson in JupyterLab; options go to `course start`
  python start.py test ...     runs the tests; further arguments go to pytest
  python start.py site ...     builds the manual and the lessons as a static site, in _site/
  python start.py setup        compiles it, for an image or a shared installation, and stops
  python start.py course ...   runs that command in the current folder, for example `course doctor`
  python start.py grader ...   the same, for example `grader check NOTEBOOK`

In a cell of a Jupyter that the course did not start, such as Colab:

  %run start.py notebook [FOLDER]   installs into the notebook's own Python, and keeps your work in FOLDER

  --gpu    on Linux, installs PyTorch with CUDA (about 4 GB) in place of the small build for CPUs"""


def main(arguments: list[str]) -> int:
    return exit_status(lambda: _start(arguments))


def _start(arguments: list[str]) -> int:
    gpu = "--gpu" in arguments
    arguments = [argument for argument in arguments if argument != "--gpu"]
    if arguments[:1] in (["-h"], ["--help"]):
        print(USAGE)
        return 0
    if arguments[:1] == ["notebook"]:
        prepare_kernel(CHECKOUT, arguments[1:], gpu=gpu)
        return 0
    environment = choose_environment(CHECKOUT)
    command, folder = plan(arguments, environment)
    # Python compiles a module when it is first used. An image or a shared installation is read-only by then.
    install(environment, CHECKOUT, gpu=gpu, compile_all=not command)
    environment.mend_link_to(CHECKOUT)
    if not command:
        say(f"The course is installed in {environment.prefix}. Open it with `python start.py`.")
        return 0
    os.chdir(folder)
    return _hand_over(command)


def plan(arguments: list[str], environment: Environment) -> tuple[list[str], Path]:
    """The command to run after the set-up, if any, and the folder to run it in."""
    match arguments:
        case ["setup"]:
            return [], CHECKOUT
        case ["test", *rest]:
            return [str(environment.python), "-m", "pytest", "-n", "logical", "--maxprocesses", "4", *rest], CHECKOUT
        case ["site", *rest]:
            return [str(environment.python), "-m", "website", *rest], Path.cwd()
        case ["course" | "grader" as name, *rest]:
            return [str(environment.script(name)), *rest], Path.cwd()
        case [word, *_] if not word.startswith("-"):
            raise CourseError(f"`{' '.join(arguments)}` is not one of start.py's commands.\n\n{USAGE}")
        case _:
            # In the checkout, so that the learner finds the same my_course/ wherever they run this from.
            return [str(environment.script("course")), "start", *arguments], CHECKOUT


def _hand_over(command: list[str]) -> int:
    # Python skips a .pth file that is marked hidden, and iCloud keeps marking all that is in .venv.
    os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, [str(CHECKOUT), os.environ.get("PYTHONPATH")]))
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # Or each kernel would compile PyTorch again.
    if sys.platform != "win32":
        os.execv(command[0], command)
    # Windows cannot replace a process. The console sends Ctrl-C to the child too, and the child decides what it means.
    signal.signal(signal.SIGINT, lambda number, frame: None)
    return subprocess.call(command)
