"""The course installed far from its checkout: from a wheel, and then upgraded from a git URL."""

import json
import os
import shutil
import site
import subprocess
import sys
import sysconfig
import venv
import zipfile
from pathlib import Path

import nbformat
import pytest

from course.setup.bootstrap import CHECKOUT
from course.setup.environment import Environment
from tests.setup.running_lab import running_lab

LESSON = "01_next_token.ipynb"
ANSWER = """\
import numpy as np

def softmax(logits, temperature=1.0):
    weights = np.exp((np.asarray(logits, dtype=float) - np.max(logits)) / temperature)
    return weights / weights.sum()
"""


def run(*command, cwd, env=None):
    result = subprocess.run(command, cwd=cwd, env=env, capture_output=True, encoding="utf-8", errors="replace")
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


class Elsewhere:
    """A new environment that borrows this one's dependencies, but not its editable install of the course."""

    def __init__(self, home):
        self.home = home
        self.environment = Environment(home / "environment")
        venv.create(self.environment.prefix, symlinks=sys.platform != "win32")
        self.packages = Path(sysconfig.get_path("purelib", "venv", {"base": str(self.environment.prefix)}))
        (self.packages / "borrowed.pth").write_text("\n".join(site.getsitepackages()), encoding="utf-8")
        shared = Path(sys.prefix, "share", "jupyter")
        self.variables = {**os.environ, "JUPYTERLAB_DIR": str(shared / "lab"), "JUPYTER_PATH": str(shared)}
        self.variables.pop("PYTHONPATH", None)

    def run(self, script, *arguments):
        return run(self.environment.script(script), *arguments, cwd=self.home, env=self.variables)

    def install(self, what):
        self.run("python", "-m", "pip", "install", "--no-deps", "--no-index", "--no-build-isolation", "-U", what)

    def start(self, *arguments):
        command = [self.environment.script("course"), "start", *arguments]
        return running_lab(command, cwd=self.home, env=self.variables, scratch=self.home)

    def add_foreign_kernel(self):
        folder = self.home / "foreign" / "kernels" / "python3"
        folder.mkdir(parents=True)
        kernel = {"argv": ["another-python", "{connection_file}"], "display_name": "Other", "language": "python"}
        (folder / "kernel.json").write_text(json.dumps(kernel), encoding="utf-8")
        self.variables["JUPYTER_PATH"] = os.pathsep.join([str(folder.parents[1]), self.variables["JUPYTER_PATH"]])


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    folder = tmp_path_factory.mktemp("source")
    for name in ("course", "course_cli", "grader", "notebooks", "solutions"):
        shutil.copytree(CHECKOUT / name, folder / name, ignore=shutil.ignore_patterns("__pycache__"))
    for path in CHECKOUT.iterdir():
        if path.is_file() and path.name != ".git":
            shutil.copy(path, folder)
    return folder


@pytest.fixture(scope="module")
def wheel(source):
    run(sys.executable, "-m", "build", "--no-isolation", cwd=source)  # By way of the sdist, so that is tried too.
    return next(source.glob("dist/*.whl"))


def publish_upgrade(source):
    """Commit a later version with a changed lesson 01, and return its git URL."""
    settings = source / "pyproject.toml"
    settings.write_bytes(settings.read_bytes().replace(b'\nversion = "', b'\nversion = "1!', 1))
    notebook = nbformat.read(source / "notebooks" / LESSON, 4)
    notebook.cells[0].source += "\n\nNow clearer."
    nbformat.write(notebook, source / "notebooks" / LESSON)
    variables = {**os.environ, "GIT_CONFIG_GLOBAL": os.devnull}
    for command in (["init"], ["add", "."], ["commit", "-m", "Upgrade"]):
        run("git", "-c", "user.name=Test", "-c", "user.email=test@example.com", *command, cwd=source, env=variables)
    return f"git+{source.as_uri()}"


def write_answer(path):
    notebook = nbformat.read(path, 4)
    (cell,) = [cell for cell in notebook.cells if cell.metadata.get("nbgrader", {}).get("grade_id") == "softmax"]
    cell.source = ANSWER
    nbformat.write(notebook, path)


def test_the_wheel_carries_every_lesson(wheel):
    lessons = [*CHECKOUT.glob("notebooks/*.ipynb"), *CHECKOUT.glob("solutions/*.py")]
    assert lessons
    with zipfile.ZipFile(wheel) as archive:
        assert {f"course/{path.parent.name}/{path.name}" for path in lessons} <= set(archive.namelist())


def packaged_data(root):
    """Every file in the packages that is not Python: the adapter, pages, scripts and settings."""
    files = [path for name in ("course", "grader") for path in (root / name).rglob("*") if path.is_file()]
    data = [path for path in files if path.suffix not in (".py", ".pyc")]
    return {path.relative_to(root).as_posix(): path.read_bytes() for path in data}


def test_the_wheel_carries_the_adapter_and_all_other_data(wheel):
    data = packaged_data(CHECKOUT)
    assert "course/setup/jupyter/labextensions/tokens-to-actions/static/extension.js" in data
    with zipfile.ZipFile(wheel) as archive:
        assert [name for name, content in data.items() if archive.read(name) != content] == []
        assert b"data:image/svg+xml" in archive.read(f"course/notebooks/{LESSON}")


def test_an_editable_install_holds_no_copy_of_the_lessons(source, tmp_path):
    build = "import sys, hatchling.build; hatchling.build.build_editable(sys.argv[1])"
    run(sys.executable, "-c", build, tmp_path, cwd=source)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as archive:
        assert [Path(name).suffix for name in archive.namelist() if ".dist-info/" not in name] == [".pth"]


def test_a_learner_installs_works_and_upgrades(source, wheel, tmp_path):
    elsewhere = Elsewhere(tmp_path)
    elsewhere.install(wheel)
    elsewhere.add_foreign_kernel()
    mine = tmp_path / "my_course"

    with elsewhere.start() as lab:
        with lab.request("") as page:
            assert f"/lab/tree/{LESSON}" in page.url
        notices = lab.json("lab/api/settings/@jupyterlab/apputils-extension:notification")
        assert notices["schema"]["properties"]["fetchNews"]["default"] == "false"
        cells = ["import grader; from grader import check; print(grader.__file__)", ANSWER, 'check("softmax")']
        shown = lab.run_cells(LESSON, cells)
    assert shown.startswith(str(elsewhere.environment.prefix))
    assert "softmax: passed" in shown
    write_answer(mine / LESSON)
    work = {path: path.read_bytes() for path in [mine / LESSON, *mine.glob("my_answers/**/*.py")]}
    assert any(b"def softmax" in content for path, content in work.items() if path.suffix == ".py")

    elsewhere.install(publish_upgrade(source))
    assert packaged_data(CHECKOUT).items() <= packaged_data(elsewhere.packages).items()
    with elsewhere.start() as lab:
        assert "01_next_token is newer than your copy" in lab.log.read_text(encoding="utf-8")
    with elsewhere.start("--fresh", "1") as lab:
        assert "Now clearer." in json.dumps(lab.json("api/contents/01_next_token_fresh.ipynb"))
    assert {path: path.read_bytes() for path in work} == work

    result = json.loads(elsewhere.run("grader", "check", mine / LESSON, "--json"))
    statuses = {exercise["id"]: exercise["status"] for exercise in result["exercises"]}
    assert (statuses["softmax"], statuses["top_p"], result["points"]) == ("passed", "not_attempted", 3)
