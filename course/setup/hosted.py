"""`%run start.py notebook [FOLDER]`: the set-up from inside a Jupyter that the course did not start."""

import importlib
import os
import site
import sys
from contextlib import redirect_stderr
from importlib import metadata
from pathlib import Path

from course.errors import CourseError
from course.setup.environment import KernelEnvironment, choose_environment
from course.setup.install import canonical_name, install, installed_versions
from course.setup.workspace import link_work

USAGE = "%run PATH/start.py notebook [FOLDER]"
_DRAWS_VIEWS = "jupyterlab-widgets"


def prepare_kernel(checkout: Path, folders: list[str], *, gpu: bool = False) -> None:
    if "ipykernel" not in sys.modules:
        raise CourseError(f"This installs the course into a notebook's own Python. In a cell, run: {USAGE}")
    if len(folders) > 1:
        raise CourseError(f"Name one folder, not {len(folders)}: {', '.join(folders)}. Quote a name that has spaces.")
    work = link_work(Path(folders[0])) if folders else Path.cwd()
    own = choose_environment(checkout)
    before = installed_versions()
    with redirect_stderr(sys.stdout):  # A notebook shows standard error in red.
        install(own if own.prefix == Path(sys.prefix) else KernelEnvironment.running(), checkout, gpu=gpu)
    _find_new_packages(checkout)
    after = installed_versions()
    if _DRAWS_VIEWS in after.keys() - before.keys():
        print("Save the notebook and reload this page once, so that the browser can draw the lessons' views.")
    if stale := _imported_of({name for name, version in before.items() if after.get(name) != version}):
        raise CourseError(f"The course needed a newer {', '.join(stale)}. Restart the kernel, and run this again.")
    print(f"The course is ready. Your passed answers are kept under {work}")


def _imported_of(packages: set[str]) -> list[str]:
    providers = metadata.packages_distributions() if packages else {}
    # A private module does not count: setuptools has one that every Python imports as it starts.
    modules = [module for module in providers if module in sys.modules and not module.startswith("_")]
    return sorted(packages & {canonical_name(name) for module in modules for name in providers[module]})


def _find_new_packages(checkout: Path) -> None:
    """Python reads .pth files, and looks for the user's own packages, only as it starts."""
    user_site = site.getusersitepackages()
    if site.ENABLE_USER_SITE and os.path.isdir(user_site) and user_site not in sys.path:
        sys.path.insert(0, user_site)
    sys.path.append(str(checkout))  # `%run` takes its own entry out again.
    importlib.invalidate_caches()
