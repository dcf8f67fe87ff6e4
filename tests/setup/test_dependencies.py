"""pyproject.toml, constraints.txt and environment.yml name the same packages."""

import re
import tomllib

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from course.setup.bootstrap import CHECKOUT

CONDA_NAMES = {
    "build": "python-build",
    "dask": "dask-core",
    "matplotlib": "matplotlib-base",
    "playwright": "playwright-python",
    "torch": "pytorch-cpu",
}
LINTERS = ("mypy", "ruff", "types-")  # No test needs them.


def read(name):
    return (CHECKOUT / name).read_text(encoding="utf-8")


def declared():
    project = tomllib.loads(read("pyproject.toml"))["project"]
    groups = [project["dependencies"], *project["optional-dependencies"].values()]
    requirements = [Requirement(line) for group in groups for line in group]
    return {canonicalize_name(requirement.name): requirement for requirement in requirements}


def test_every_dependency_is_pinned_to_a_version_that_it_allows():
    lines = re.findall(r"^([\w.-]+)==([^;\s]+)", read("constraints.txt"), re.MULTILINE)
    pins = {canonicalize_name(name): version for name, version in lines}
    assert [name for name, wanted in declared().items() if name not in pins or pins[name] not in wanted.specifier] == []


def test_conda_gets_every_dependency():
    listed = set(map(canonicalize_name, re.findall(r"^ +- ([\w.-]+)", read("environment.yml"), re.MULTILINE)))
    assert {CONDA_NAMES.get(name, name) for name in declared() if not name.startswith(LINTERS)} - listed == set()


def test_no_index_is_named():
    assert "://" not in read("constraints.txt") + read("environment.yml")
