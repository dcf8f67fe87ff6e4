import ast
import os
import runpy
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import pytest

from course.errors import CourseError
from course.setup import bootstrap, environment
from course.setup.bootstrap import CHECKOUT, plan
from course.setup.environment import CONDA_SIGNATURE, Environment, choose_environment, ensure_venv

START = CHECKOUT / "start.py"
VENV = Environment(Path("somewhere"))


@pytest.mark.parametrize(("version", "word"), [((2, 7, 18), "old"), ((3, 10, 13), "old"), ((3, 15, 0), "new")])
def test_a_wrong_python_is_told_which_to_get(version, word, monkeypatch):
    with monkeypatch.context() as patch, pytest.raises(SystemExit) as stop:
        patch.setattr(sys, "version_info", version)
        runpy.run_path(str(START), run_name="__main__")
    assert f"Python {version[0]}.{version[1]}, which is too {word}" in stop.value.code
    assert "3.11 to 3.14" in stop.value.code


def test_old_pythons_can_read_start_py():
    tree = ast.parse(START.read_bytes().decode("ascii"), feature_version=(3, 4))
    assert not [node for node in ast.walk(tree) if isinstance(node, ast.JoinedStr | ast.AnnAssign | ast.FunctionDef)]


def test_start_py_needs_the_standard_library_alone(tmp_path):
    result = subprocess.run([sys.executable, "-S", START, "--help"], cwd=tmp_path, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    assert "python start.py test" in result.stdout


def test_each_command_runs_in_its_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    course, grader = str(VENV.script("course")), str(VENV.script("grader"))
    assert plan([], VENV) == ([course, "start"], CHECKOUT)
    assert plan(["--port", "8899"], VENV) == ([course, "start", "--port", "8899"], CHECKOUT)
    assert plan(["course", "doctor"], VENV) == ([course, "doctor"], Path.cwd())
    assert plan(["grader", "check", "a b.ipynb"], VENV) == ([grader, "check", "a b.ipynb"], Path.cwd())
    assert plan(["setup"], VENV)[0] == []
    command, folder = plan(["test", "-k", "softmax"], VENV)
    assert (command[1:3], command[-2:], folder) == (["-m", "pytest"], ["-k", "softmax"], CHECKOUT)


@pytest.mark.parametrize("arguments", [["tests"], ["doctor"], ["setup", "now"]])
def test_a_mistyped_command_is_not_taken_for_a_folder(arguments):
    with pytest.raises(CourseError, match="not one of start"):
        plan(arguments, VENV)


@pytest.mark.parametrize(("packages", "is_ours"), [(CONDA_SIGNATURE, True), (("pytorch", "transformers"), False)])
def test_only_the_courses_own_conda_environment_is_used(packages, is_ours, tmp_path, monkeypatch):
    conda = tmp_path / "env [1]"
    (conda / "conda-meta").mkdir(parents=True)
    for name in packages:
        (conda / "conda-meta" / f"{name}-1.0-0.json").touch()
    monkeypatch.setenv("CONDA_PREFIX", str(conda))
    monkeypatch.setattr(sys, "prefix", str(tmp_path))
    expected = Environment(conda, is_conda=True) if is_ours else Environment(tmp_path / ".venv")
    assert choose_environment(tmp_path) == expected


def test_a_python_without_ensurepip_is_told_what_to_install(tmp_path, monkeypatch):
    monkeypatch.setattr(environment, "find_spec", lambda name: None)
    with pytest.raises(CourseError, match=r"apt install python3\.\d+-venv"):
        ensure_venv(Environment(tmp_path / ".venv"))
    assert not (tmp_path / ".venv").exists()


@pytest.fixture
def started_in(tmp_path, monkeypatch):
    """Runs start.py in a clone under José, whose .pth has this name and encoding, and then tries its Python."""
    clone = tmp_path / "José Łoś"
    ours = Environment(clone / ".venv")
    venv.create(ours.prefix, symlinks=sys.platform != "win32")
    (clone / "only_in_the_clone.py").touch()
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(os, "environ", os.environ.copy())
    monkeypatch.setattr(bootstrap, "CHECKOUT", clone)
    monkeypatch.setattr(bootstrap, "choose_environment", lambda checkout: ours)
    monkeypatch.setattr(bootstrap, "install", lambda *arguments, **options: None)

    def finds_the_clone(*arguments):
        command = [ours.python, *arguments, "-c", "import only_in_the_clone"]
        return subprocess.run(command, env=os.environ, capture_output=True).returncode == 0

    def start(name, encoding):
        packages = Path(sysconfig.get_path("purelib", "venv", {"base": str(ours.prefix)}))
        # What a Python with that code page makes of the installer's UTF-8.
        (packages / name).write_bytes(str(clone).encode().decode(encoding, "replace").encode())
        assert not finds_the_clone()
        monkeypatch.setattr(os, "execv", lambda program, command: sys.exit(0))
        with pytest.raises(SystemExit):
            bootstrap.main(["course", "doctor"])
        return finds_the_clone

    return start


@pytest.mark.skipif(sys.platform == "win32", reason="It stands in for execv.")
def test_a_clone_whose_path_is_not_ascii_is_found_even_without_start_py(started_in):
    assert started_in("_editable_impl_tokens_to_actions.pth", "cp1252")("-I")


@pytest.mark.skipif(sys.platform == "win32", reason="It stands in for execv.")
def test_the_clone_is_found_where_python_skips_the_pth_file(started_in):
    assert started_in("tokens_to_actions.pth.skipped", "utf-8")()
