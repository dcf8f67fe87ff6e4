"""The order of the install's steps and its failures, with stand-ins for the programs that they run."""

import io
import platform
import shutil
import sys
import sysconfig
from types import SimpleNamespace

import pytest

from course.errors import CourseError
from course.setup import install as steps
from course.setup.environment import Environment
from course.setup.install import CPU_INDEX, install
from course.setup.installer import PipError

NOT_FOUND = "ERROR: No matching distribution found for torch"
OFFLINE = f"WARNING: Retrying after connection broken by 'NewConnectionError(...)'\n{NOT_FOUND}"
FULL = "ERROR: Could not install packages due to an OSError: [Errno 28] No space left on device"


class Installation:
    def __init__(self, checkout):
        self.checkout = checkout
        self.environment = Environment(checkout / ".venv")
        self.free = 10**12
        self.complaints = {}
        self.calls = []
        self.cache = checkout / "cache"

    def fetch_uv(self, compile_all):
        return True

    def install(self, *arguments):
        environment = self.environment
        call = " ".join(arguments)
        self.calls.append(call)
        environment.python.parent.mkdir(parents=True, exist_ok=True)
        environment.python.touch()
        if "--editable" in arguments:
            environment.script("course").touch()
        for part, complaint in self.complaints.items():
            if part in call:
                raise PipError(complaint)

    def run(self, **options):
        self.calls = []
        install(self.environment, self.checkout, **options)
        return self.calls

    def torch_calls(self):
        return [call.removeprefix("--no-deps ") for call in self.calls if "torch" in call]


@pytest.fixture
def setup(tmp_path, monkeypatch):
    (tmp_path / "pyproject.toml").touch()
    (tmp_path / "constraints.txt").write_text("numpy==1\ntorch==2.0\n", encoding="utf-8")
    setup = Installation(tmp_path)
    monkeypatch.setattr(steps, "Installer", lambda environment, checkout: setup)
    monkeypatch.setattr(steps, "ensure_venv", lambda environment: None)
    monkeypatch.setattr(shutil, "disk_usage", lambda folder: SimpleNamespace(free=setup.free))
    monkeypatch.setattr(sys, "platform", "linux")
    monkeypatch.setattr(sys, "stdin", io.StringIO())
    return setup


def test_it_installs_once_and_again_when_the_pins_change(setup, capsys):
    assert setup.run()
    assert setup.torch_calls() == ["torch==2.0+cpu"]
    assert setup.run() == []
    (setup.checkout / "constraints.txt").write_text("torch==2.1\n", encoding="utf-8")
    setup.run()
    assert setup.torch_calls() == ["torch==2.1+cpu"]
    assert capsys.readouterr().out == ""  # `start.py grader ... --json` must print JSON alone.


def test_an_unfinished_install_does_not_count(setup):
    setup.complaints = {"--editable": OFFLINE}
    with pytest.raises(CourseError):
        setup.run()
    setup.complaints = {}
    assert "--editable" in setup.run()[-1]


def test_the_large_torch_comes_last_and_after_its_size(setup, capsys):
    setup.complaints = {"+cpu": NOT_FOUND}
    setup.run()
    assert setup.torch_calls() == ["torch==2.0+cpu", f"--index-url {CPU_INDEX} torch==2.0+cpu", "torch===2.0"]
    assert "about 4 GB" in capsys.readouterr().err


def test_at_a_terminal_the_large_torch_can_be_declined(setup, monkeypatch):
    monkeypatch.setattr(sys, "stdin", SimpleNamespace(isatty=lambda: True, readline=lambda: "\n"))
    setup.complaints = {"+cpu": NOT_FOUND}
    with pytest.raises(CourseError, match="--gpu"):
        setup.run()
    assert "torch===2.0" not in setup.torch_calls()


def test_gpu_replaces_the_small_torch_and_is_remembered(setup):
    setup.run()
    setup.run(gpu=True)
    assert setup.torch_calls() == ["torch===2.0"]
    assert setup.run() == []


@pytest.mark.parametrize(
    ("complaints", "message"), [({"": OFFLINE}, "check your connection"), ({"+cpu": FULL}, "disk is full")]
)
def test_no_network_or_no_room_is_no_reason_for_the_large_torch(setup, complaints, message):
    setup.complaints = complaints
    with pytest.raises(CourseError, match=message):
        setup.run()
    assert "torch===2.0" not in setup.torch_calls()


def test_too_little_room_is_found_before_any_download(setup):
    setup.free = 5 * 10**8
    with pytest.raises(CourseError, match=r"0\.5 GB is free"):
        setup.run()
    assert setup.calls == []


def pretend(monkeypatch, system, machine, macos=""):
    monkeypatch.setattr(sys, "platform", system)
    monkeypatch.setattr(platform, "machine", lambda: machine)
    monkeypatch.setattr(platform, "mac_ver", lambda: (macos, (), machine))
    monkeypatch.setattr(sysconfig, "get_platform", lambda: f"{system[:3]}-{machine}")


@pytest.mark.parametrize(
    ("system", "name"),
    [
        (("darwin", "x86_64", "15.1"), "Intel Macs"),
        (("darwin", "arm64", "13.6.9"), "macOS before 14"),
        (("win32", "arm64"), "Windows on Arm"),
    ],
)
def test_a_system_without_packages_is_told_before_any_download(system, name, setup, monkeypatch):
    pretend(monkeypatch, *system)
    with pytest.raises(CourseError, match=name):
        setup.run()
    assert setup.calls == []


@pytest.mark.parametrize("system", [("darwin", "arm64", "14.0"), ("darwin", "arm64", "26"), ("win32", "amd64")])
def test_other_systems_take_torch_with_the_rest(system, setup, monkeypatch):
    pretend(monkeypatch, *system)
    assert setup.run()
    assert setup.torch_calls() == []


def test_condas_packages_are_left_alone(setup):
    setup.environment = Environment(setup.checkout / "conda", is_conda=True)
    assert setup.run() == ["--no-deps --no-build-isolation --editable ."]


def test_an_unknown_failure_shows_pips_last_words():
    assert str(PipError("noise\n" * 50 + "ERROR: {odd}")).endswith("  ERROR: {odd}")
