import errno
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from course.errors import CourseError
from course.model import download
from course.setup import lab
from course_cli import doctor
from course_cli.main import main


@pytest.fixture
def opened(shipped, tmp_path, monkeypatch):
    """What `course start` asked JupyterLab to open, with which options."""
    calls = []
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(download, "fetch_model", lambda: None)
    monkeypatch.setattr(lab, "open_lab", lambda notebook, options: calls.append((notebook, options)))
    return calls


@pytest.mark.parametrize(
    ("arguments", "folder", "options"),
    [
        ("", "my_course", ""),
        ("--port 8899", "my_course", "--port 8899"),
        ("work --port 8899", "work", "--port 8899"),
        ("--port 8899 work", "work", "--port 8899"),
        ("--port=8899 work", "work", "--port=8899"),
        ("--no-browser work -y", "work", "--no-browser -y"),
        ("--ServerApp.port_retries 0 --allow-root work", "work", "--ServerApp.port_retries 0 --allow-root"),
    ],
)
def test_start_tells_the_folder_from_jupyterlabs_options(arguments, folder, options, opened):
    assert main(["start", *arguments.split()]) == 0
    assert opened == [(Path.cwd() / folder / "01_next_token.ipynb", options.split())]
    assert (Path(folder) / "00_welcome.ipynb").exists()


def test_start_inside_the_learners_folder_stays_there(opened, monkeypatch):
    main(["start"])
    monkeypatch.chdir("my_course")
    main(["start"])
    assert opened[0] == opened[1]


def test_kernels_find_a_model_folder_named_by_a_relative_path(opened, monkeypatch):
    Path("weights").mkdir()
    monkeypatch.setenv("COURSE_MODEL", "weights")
    monkeypatch.setattr(download, "fetch_model", Path("weights").resolve)
    main(["start"])
    assert os.environ["COURSE_MODEL"] == str(Path.cwd() / "weights")


def test_a_newer_lesson_is_announced_and_fresh_opens_it(opened, shipped, capsys):
    main(["start"])
    assert "is newer" not in capsys.readouterr().err
    (shipped / "10_narrow_tools.ipynb").write_bytes(b"better")
    main(["start"])
    assert "--fresh 10" in capsys.readouterr().err
    main(["start", "--fresh", "10"])
    assert opened[-1][0].read_bytes() == b"better"
    assert Path("my_course/10_narrow_tools.ipynb").read_bytes() == b"10_narrow_tools, as shipped"


@pytest.mark.parametrize(("arguments", "message"), [("my work", "Name one folder"), ("--fresh 99", "no lesson")])
def test_bad_arguments_make_no_folder(arguments, message, opened, capsys):
    assert main(["start", *arguments.split()]) == 1
    assert message in capsys.readouterr().err
    assert [path.name for path in Path().iterdir()] == ["shipped"]


@pytest.mark.parametrize(
    ("trouble", "status", "message"),
    [
        (CourseError("No network. Connect."), 1, "No network. Connect."),
        (OSError(errno.ENOSPC, "No space left on device"), 1, "The disk is full."),
        (PermissionError(errno.EACCES, "Permission denied", "cache"), 1, "Cannot use cache: Permission denied."),
        (ModuleNotFoundError(name="tqdm"), 1, "The package tqdm is missing."),
        (KeyboardInterrupt(), 130, "Stopped."),
    ],
)
def test_trouble_is_one_message(trouble, status, message, opened, monkeypatch, capsys):
    def fail():
        raise trouble

    monkeypatch.setattr(download, "fetch_model", fail)
    assert main(["start"]) == status
    assert capsys.readouterr().err.splitlines()[-1].startswith(message)
    assert opened == []


def test_the_learners_own_setting_replaces_ours():
    arguments = lab.lab_arguments(Path("a.ipynb"), ["--LabApp.default_url=/lab"])
    assert [argument for argument in arguments if "default_url" in argument] == ["--LabApp.default_url=/lab"]


def test_serve_passes_on_its_port(monkeypatch):
    ports = []
    monkeypatch.setattr("course.model.endpoint.server.serve", lambda port, load: ports.append(port))
    assert (main(["serve"]), main(["serve", "--port", "8123"])) == (0, 0)
    assert ports == [8000, 8123]


@pytest.mark.parametrize("arguments", ["", "serve --port 70000", "serve --port x", "serve --host h", "doctor now"])
def test_bad_usage_is_refused(arguments, capsys):
    with pytest.raises(SystemExit, match="2"):
        main(arguments.split())
    assert "error:" in capsys.readouterr().err


def test_the_command_loads_with_no_package_installed():
    checkout = Path(__file__).parents[2]
    result = subprocess.run([sys.executable, "-S", "-m", "course_cli", "doctor"], cwd=checkout, capture_output=True)
    assert (result.returncode, result.stderr) == (1, b"")
    assert b"python start.py" in result.stdout


@pytest.fixture
def healthy(shipped, monkeypatch):
    monkeypatch.setattr(doctor, "required_packages", lambda: ["tqdm"])
    monkeypatch.setattr(doctor, "MEMORY_NEEDED", 1)
    monkeypatch.setattr(download, "find_model", lambda: shipped)


def test_doctor_passes_a_healthy_installation_and_shows_no_key(healthy, monkeypatch, capsys):
    monkeypatch.setenv("COURSE_BASE_URL", "http://me:secret@localhost/v1")
    assert main(["doctor"]) == 0
    report = capsys.readouterr().out
    assert "All is well" in report
    assert "secret" not in report


def test_doctor_names_every_problem_with_its_mend(healthy, monkeypatch, capsys):
    monkeypatch.setattr(doctor, "required_packages", lambda: ["tqdm", "not_installed", "psutil"])
    monkeypatch.setattr(download, "find_model", lambda: None)
    monkeypatch.setattr(shutil, "which", lambda name: None)
    assert main(["doctor"]) == 1
    packages, model, git = [line for line in capsys.readouterr().out.splitlines() if line.startswith("PROBLEM")]
    assert "not_installed does not load" in packages
    assert "`course start` fetches it" in model
    assert "git-scm.com" in git
