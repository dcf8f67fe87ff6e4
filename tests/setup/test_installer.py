"""Which installer runs, and with which of pip's settings."""

import os
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

from course.setup import installer as module
from course.setup.bootstrap import CHECKOUT
from course.setup.environment import Environment
from course.setup.installer import Installer, PipError, run_quietly

CONFIG = """\
[global]
index-url = http://localhost/outranked
extra-index-url =
    http://localhost/one
    http://localhost/two
timeout = 7.5
[install]
index-url = http://me:secret@localhost/simple
constraint = mine.txt
[freeze]
all = yes
"""


@pytest.fixture
def pip_config(tmp_path, monkeypatch):
    """Makes a file pip's only source of settings."""

    def configure(text):
        for name in [name for name in os.environ if name.startswith("PIP_")]:
            monkeypatch.delenv(name)
        (tmp_path / "pip.conf").write_text(text, encoding="utf-8")
        monkeypatch.setenv("PIP_CONFIG_FILE", str(tmp_path / "pip.conf"))
        monkeypatch.setenv("XDG_CONFIG_DIRS", str(tmp_path))

    return configure


@pytest.fixture
def programs(monkeypatch):
    """Stands in for uv and pip. `complaints` says which of them fail."""
    record = SimpleNamespace(runs=[], complaints={})

    def pretend(command, folder, variables):
        name = "uv" if Path(command[0]).stem == "uv" else "pip"
        record.runs.append(SimpleNamespace(name=name, line=" ".join(map(str, command)), variables=variables))
        return name not in record.complaints, record.complaints.get(name, "")

    monkeypatch.setattr(module, "run_quietly", pretend)
    return record


def new_installer():
    prefix = Path(sys.prefix)
    return Installer(Environment(prefix, is_conda=(prefix / "conda-meta").is_dir()), CHECKOUT)


def test_uv_gets_pips_own_settings_and_no_password_is_on_a_command_line(pip_config, programs, monkeypatch):
    pip_config(CONFIG)
    monkeypatch.setenv("PIP_FIND_LINKS", "wheels more")
    monkeypatch.setenv("UV_DEFAULT_INDEX", "http://localhost/not-pips")
    installer = new_installer()
    assert installer.fetch_uv()
    installer.install("numpy")
    pip, uv = programs.runs
    assert (pip.name, uv.name) == ("pip", "uv")
    assert {name: value for name, value in uv.variables.items() if name.startswith("UV_")} == {
        "UV_INDEX_URL": "http://me:secret@localhost/simple",
        "UV_EXTRA_INDEX_URL": "http://localhost/one http://localhost/two",
        "UV_CONSTRAINT": "mine.txt",
        "UV_COMPILE_BYTECODE": "0",
        "UV_FIND_LINKS": "wheels,more",
    }
    assert "secret" not in uv.line
    assert "--constraint=mine.txt" in uv.line


@pytest.mark.parametrize("setting", ["no-index = true", "require-hashes = true", "a-setting-of-next-year = 1"])
def test_any_other_setting_leaves_the_work_to_pip(setting, pip_config, programs):
    pip_config(f"[install]\n{setting}")
    installer = new_installer()
    assert not installer.fetch_uv()
    installer.install("numpy")
    assert [run.name for run in programs.runs] == ["pip"]


def test_pip_tries_what_uv_could_not_and_its_reason_is_the_one_given(pip_config, programs):
    pip_config("")
    installer = new_installer()
    installer.fetch_uv()
    programs.complaints["uv"] = "no way in"
    installer.install("numpy")
    assert [run.name for run in programs.runs] == ["pip", "uv", "pip"]
    programs.complaints["pip"] = "ProxyError"
    with pytest.raises(PipError, match="check your connection"):
        installer.install("numpy")


def test_an_index_without_uv_is_no_failure(pip_config, programs):
    pip_config("")
    programs.complaints["pip"] = "ERROR: No matching distribution found for uv"
    assert not new_installer().fetch_uv()


def test_a_terminal_shows_the_latest_line_and_a_log_shows_none(monkeypatch, capsys):
    command = [sys.executable, "-c", "print('early\\rlate é')"]
    for is_terminal in (False, True):
        monkeypatch.setattr(sys.stderr, "isatty", lambda answer=is_terminal: answer)
        assert run_quietly(command, CHECKOUT, os.environ)[0]
        shown = capsys.readouterr().err
        assert ("late é" in shown, "early" in shown, "\n" in shown) == (is_terminal, False, False)
