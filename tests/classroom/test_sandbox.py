"""What a job can and cannot reach. Every file, server and process that a job tries here is the test's own."""

import os
import shutil
import socket
import textwrap
from pathlib import Path

import psutil
import pytest

from course import bubblewrap
from course.paths import solutions_dir
from grader.classroom import limits
from grader.classroom.sandbox import mounts
from grader.classroom.sandbox.client import Sandbox
from grader.engine import codec
from grader.engine.child import SEED_VARIABLE, Job
from grader.engine.exercise import Case, Exercise
from grader.engine.program import module_of
from grader.engine.running import run_cases

PACKAGES = Path(codec.__file__).resolve().parents[2]


def attempt(sandbox, body, seconds=10):
    """The job's output, and the record of one call."""
    code = "import os, sys, time\ndef answer():\n" + textwrap.indent(textwrap.dedent(body), "    ")
    exercise, outputs = Exercise(name="answer", cases=[], random_case=None, hints=[], seconds=seconds), []

    def run(job):
        outputs.append(sandbox(job))
        return outputs[-1]

    [record] = run_cases(module_of(code), exercise, [[Case("", {})]], run).cases
    return outputs[-1], record


def value(sandbox, body):
    _, record = attempt(sandbox, body)
    return record.raised[0] if record.error else record.value


def test_answers_and_the_class_are_absent(sandbox, folder):
    secrets = [solutions_dir(), PACKAGES / "grader/exercises", PACKAGES / "course/model", folder.root, Path(__file__)]
    assert all(path.exists() for path in secrets)
    paths = [str(path) for path in [*secrets, PACKAGES / ".git", PACKAGES / "course/worlds"]]
    assert value(sandbox, f"return [p for p in {paths} if os.path.exists(p)]") == paths[-1:]


def test_a_private_folder_is_empty_even_inside_python(sandbox):
    inside = Path(pytest.__file__).parent
    assert "__init__.py" in value(sandbox, f"return os.listdir({str(inside)!r})")
    with Sandbox(hide=[inside]) as hiding:
        assert value(hiding, f"return os.listdir({str(inside)!r})") == []


def test_the_copies_inside_a_wheel_install_are_absent(sandbox, tmp_path, monkeypatch):
    for package in ("course", "grader"):
        shutil.copytree(PACKAGES / package, tmp_path / package)
    shutil.copytree(solutions_dir(), tmp_path / "course/solutions", dirs_exist_ok=True)
    (tmp_path / "another_library.py").touch()
    libraries = bubblewrap.libraries()
    monkeypatch.setattr(mounts, "PACKAGES", tmp_path)
    monkeypatch.setattr(bubblewrap, "libraries", lambda: [tmp_path, *libraries])
    names = ["course/solutions", "course/model", "grader/exercises", "grader/engine", "another_library.py"]
    with Sandbox() as installed:
        assert value(installed, f"return [n for n in {names} if os.path.exists(f'{tmp_path}/{{n}}')]") == names[-2:]


def test_nothing_of_the_environment_or_an_earlier_job_is_inherited(sandbox, monkeypatch):
    monkeypatch.setenv(SEED_VARIABLE, "the-class-seed")
    with Sandbox() as fresh:
        assert "the-class-seed" not in value(fresh, "return repr(os.environ) + repr(sys.argv)")
        leave = "sys.left = open('left', 'w'); open('/dev/shm/left', 'w'); return os.listdir()"
        assert value(fresh, leave) == ["left"]
        assert value(fresh, "return os.listdir() + os.listdir('/dev/shm'), hasattr(sys, 'left')") == ([], False)


def test_the_server_reads_neither_a_job_nor_its_records(sandbox):
    with Sandbox() as fresh:
        [server] = psutil.Process(fresh._server.pid).children()
        counters = Path(f"/proc/{server.pid}/task/{server.pid}/io")  # Its own reading, without its children's.
        before = int(counters.read_bytes().split()[1])
        assert len(value(fresh, f"return '{'x' * 500_000}'")) == 500_000
        assert int(counters.read_bytes().split()[1]) < before + 400_000


def test_there_is_no_network(sandbox):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        connect = f"import socket; socket.create_connection({listener.getsockname()}, 5)"
        assert value(sandbox, connect) in ("OSError", "ConnectionRefusedError")


def test_only_the_scratch_folder_can_be_written_and_it_is_bounded(sandbox):
    folders = [
        "/",
        "/dev",
        "/proc/1/oom_score_adj",
        str(PACKAGES),
        str(PACKAGES / "grader/engine"),
        str(Path(os.__file__).parent),
        ".",
    ]
    assert value(sandbox, f"return [folder for folder in {folders} if os.access(folder, os.W_OK)]") == ["."]
    assert value(sandbox, "for n in range(100): open(str(n), 'wb').write(bytes(2**20))") == "OSError"


def test_a_job_reaches_no_other_process_and_holds_no_stray_file(sandbox):
    look = """
        def is_open(fd):
            try: return bool(os.fstat(fd))
            except OSError: return False
        others = [pid for pid in os.listdir('/proc') if pid.isdigit() and pid != os.readlink('/proc/self')]
        within_reach = [pid for pid in others if os.path.exists(f'/proc/{pid}/fd/0')]
        return os.getppid(), len(others), within_reach, sum(map(is_open, range(3, 200)))
    """
    assert value(sandbox, look) == (0, 2, [], 1)  # The two are the server and this job's keeper.


def test_sqlite_threads_and_git_work(sandbox):
    lessons_need = """
        import sqlite3, subprocess, tempfile, threading
        os.chdir(tempfile.mkdtemp())
        thread = threading.Thread(target=lambda: sqlite3.connect('journal.db').executescript('create table t(x)'))
        thread.start(); thread.join()
        for command in ['init -q', 'add .', '-c user.name=a -c user.email=a@b commit -qm one']:
            subprocess.run(['git', *command.split()], check=True)
        return subprocess.check_output(['git', 'ls-files'], text=True)
    """
    assert value(sandbox, lessons_need) == "journal.db\n"


def test_processes_are_limited(sandbox):
    many = f"""
        import subprocess
        sleepers = [subprocess.Popen(['sleep', '30']) for _ in range({2 * limits.PROCESSES})]
        time.sleep(5)
    """
    output = attempt(sandbox, many)[0]
    assert output.ended == "memory" or b"BlockingIOError" in output.data  # Root is stopped by the count alone.
    assert value(sandbox, "return 1") == 1


@pytest.mark.parametrize(
    ("body", "seconds", "ended"),
    [
        ("return 9 ** 9 ** 9 ** 9", 0.1, "time"),
        ("return 'x' * 20_000_000", 10, "output"),
        ("os.fork(); os.fork(); hoard = b'x' * 400_000_000; time.sleep(20)", 10, "memory"),
    ],
)
def test_a_runaway_is_stopped_and_the_next_job_runs(sandbox, body, seconds, ended):
    assert attempt(sandbox, body, seconds)[0].ended == ended
    assert value(sandbox, "return 1") == 1


def test_a_job_that_only_waits_is_stopped(sandbox, monkeypatch):
    monkeypatch.setattr(Job, "wall_seconds", 1)
    assert attempt(sandbox, "time.sleep(600)")[0].ended == "time"
