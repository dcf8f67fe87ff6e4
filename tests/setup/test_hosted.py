"""A Jupyter that the course did not start: `%run start.py notebook`, and a student's server on a hub."""

import os
import re
import sys
from pathlib import Path

import pytest

from course.errors import CourseError
from course.model import download
from course.setup import bootstrap, hosted, install as steps, lab
from course.setup.environment import KernelEnvironment
from course.setup.workspace import WORK_FOLDERS, link_work
from course_cli import fetch
from course_cli.main import main
from grader.engine import catalog
from grader.engine.source.extract import extract
from grader.lessons.build import instructor_notebook, learner_notebook
from tests.setup.test_install import setup  # noqa: F401

posix_only = pytest.mark.skipif(sys.platform == "win32", reason="It needs links, or a hub.")
LINE = "%run PATH/start.py notebook FOLDER"


@pytest.fixture
def here(tmp_path, monkeypatch):
    (tmp_path / "session").mkdir()
    monkeypatch.chdir(tmp_path / "session")
    return Path.cwd()


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8")


@pytest.mark.parametrize("edition", [learner_notebook, instructor_notebook])
def test_the_first_cell_says_how_to_get_the_course(edition):
    assert LINE in edition("01_next_token").cells[0].source


def test_the_line_is_no_part_of_an_answer():
    answer = catalog.reference_code("softmax")
    assert extract("softmax", [LINE, answer]).code == extract("softmax", [answer]).code


def test_lessons_write_only_to_folders_that_are_kept():
    sources = "".join(map(catalog.lesson_source, catalog.all_lessons()))
    assert {part.partition("/")[0] for part in sources.split('"') if part.startswith("my_") and "/" in part} <= {
        *WORK_FOLDERS
    }


@posix_only
def test_work_moves_to_the_folder_and_the_next_session_finds_it(here, tmp_path, monkeypatch):
    drive = tmp_path / "My Drive é"
    write(here / "my_answers/softmax.py", "before")
    assert link_work(drive) == link_work(drive) == drive
    write(here / "my_answers/top_p.py", "after")
    (tmp_path / "next").mkdir()
    monkeypatch.chdir(tmp_path / "next")
    link_work(drive)
    assert {path.read_text(encoding="utf-8") for path in Path("my_answers").iterdir()} == {"before", "after"}
    assert {path.name for path in drive.iterdir()} == {path.name for path in Path().iterdir()} == {*WORK_FOLDERS}


@posix_only
def test_work_follows_to_a_second_folder(here, tmp_path):
    link_work(tmp_path / "first")
    write(here / "my_answers/softmax.py", "mine")
    link_work(tmp_path / "second")
    assert (here / "my_answers/softmax.py").resolve(strict=True) == tmp_path / "second/my_answers/softmax.py"


@posix_only
def test_a_lesson_that_nbgrader_fetched_shares_its_answers_with_the_others(here, tmp_path, monkeypatch):
    (here / "01_next_token").mkdir()
    monkeypatch.chdir("01_next_token")
    link_work(tmp_path / "drive")
    assert (here / "my_answers").resolve() == tmp_path / "drive/my_answers"


def test_the_notebooks_own_folder_needs_no_link(here):
    link_work(Path())
    assert list(here.iterdir()) == []


@pytest.mark.parametrize(
    ("folder", "message"),
    [
        ("../unmounted/course", "mount its drive"),
        ("../drive", "Both .* hold work"),
        ("my_answers", "outside that"),
        ("../drive/my_answers/softmax.py", "is a file"),
    ],
)
def test_a_folder_that_would_lose_work_is_refused_and_nothing_changes(folder, message, here, tmp_path):
    write(here / "my_answers/softmax.py", "new")
    write(tmp_path / "drive/my_answers/softmax.py", "old")
    before = set(tmp_path.rglob("*"))
    with pytest.raises(CourseError, match=message):
        link_work(Path(folder))
    assert set(tmp_path.rglob("*")) == before


@pytest.mark.parametrize("for_user", [False, True])
def test_the_hosts_own_packages_are_left_at_their_versions(for_user, setup, monkeypatch):  # noqa: F811
    (setup.checkout / "constraints.txt").write_text("Jinja2==1\nnumpy==1\ntorch==2.0\n", encoding="utf-8")
    monkeypatch.setattr(steps, "installed_versions", lambda: {"jinja2": "9", "torch": "9"})
    monkeypatch.setattr(steps.shutil, "rmtree", lambda folder, ignore_errors: None)
    monkeypatch.setattr(sys, "executable", str(setup.checkout / "python"))
    setup.fetch_uv = lambda: True
    setup.environment = KernelEnvironment(setup.checkout, scripts=setup.checkout, for_user=for_user)
    assert {call.startswith("--user") for call in setup.run()} == {for_user}
    assert setup.torch_calls() == []
    assert (setup.cache / "constraints.txt").read_text(encoding="utf-8") == "numpy==1"
    assert setup.run() == []


@pytest.fixture
def run_line(here, monkeypatch, capsys):
    """Runs the line as if in a kernel, where installing turns the packages `before` into those `after`."""

    def run(before, after):
        versions = iter([before, after])
        monkeypatch.setitem(sys.modules, "ipykernel", sys.modules.get("ipykernel"))
        monkeypatch.setattr(sys, "path", list(sys.path))
        monkeypatch.setattr(hosted, "install", lambda *arguments, **options: None)
        monkeypatch.setattr(hosted, "installed_versions", lambda: next(versions))
        return bootstrap.main(["notebook"]), "".join(capsys.readouterr())

    return run


def test_it_asks_for_a_reload_or_a_restart_only_when_one_is_needed(run_line):
    status, said = run_line({"pytest": "2", "not-imported": "1"}, {"pytest": "2", "not-imported": "2"})
    assert (status, said.count("\n")) == (0, 1)
    status, said = run_line({"pytest": "1"}, {"pytest": "2", "jupyterlab-widgets": "3"})
    assert status == 1 and "pytest. Restart the kernel" in said and "reload this page" in said


def test_from_a_terminal_it_installs_nothing(monkeypatch, capsys):
    monkeypatch.delitem(sys.modules, "ipykernel", raising=False)
    monkeypatch.setattr(hosted, "install", pytest.fail)
    assert bootstrap.main(["notebook"]) == 1
    assert "In a cell" in capsys.readouterr().err


@posix_only
def test_on_a_hub_a_students_work_and_history_are_theirs_alone(shipped, here, monkeypatch):
    commands = []
    (here / "history").mkdir()
    monkeypatch.setattr(os, "environ", {"JUPYTERHUB_SERVICE_URL": "given", "IPYTHONDIR": str(here / "history")})
    monkeypatch.setattr(os, "execv", lambda program, command: commands.append(command))
    monkeypatch.setattr(lab, "find_spec", lambda name: True)
    monkeypatch.setattr(download, "fetch_model", lambda: None)
    assert main(["start", "--hub"]) == 0
    assert {path.name: path.stat().st_mode & 0o777 for path in here.iterdir()} == {"my_course": 0o700, "history": 0o700}
    assert {"jupyterhub.singleuser", "--MappingKernelManager.transport_encryption=auto"} <= set(commands[0])


def test_away_from_a_hub_its_option_is_refused(here, monkeypatch, capsys):
    monkeypatch.delenv("JUPYTERHUB_SERVICE_URL", raising=False)
    assert main(["start", "--hub"]) == 1
    assert "c.Spawner.cmd" in capsys.readouterr().err
    assert list(here.iterdir()) == []


def test_fetch_gets_every_model_that_a_lesson_names(monkeypatch):
    fetched = []
    monkeypatch.setattr(fetch, "fetch_model", fetched.append)
    assert main(["fetch"]) == 0
    sources = "".join(map(catalog.lesson_source, catalog.all_lessons()))
    named = re.findall(r'(?:connect|load_model)\((?:\w+=)?"([\w.-]+/[\w.-]+)"\)', sources)
    assert {download.DEFAULT_MODEL, *(name for name in named if not name.startswith("my_"))} <= set(fetched)
