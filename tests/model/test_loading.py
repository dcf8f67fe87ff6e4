"""Finding, downloading and opening a model, and choosing what it runs on."""

import errno
import hashlib
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import huggingface_hub
import pytest
import torch

from course import connect, load_model
from course.errors import CourseError
from course.model.download import DEFAULT_MODEL, fetch_model, find_model
from course.model.inference import engine, threads
from course.model.local import Model
from tests.model.stand_in import stand_in

COMMIT = "c" * 40
_FETCH = """
import sys
import course.model.endpoint.server
from course.errors import CourseError
from course.model.download import fetch_model
try:
    print(fetch_model())
except CourseError as error:
    print(error)
assert not {"torch", "transformers"} & set(sys.modules)
"""


@pytest.fixture
def own_folder(tiny_folder, network, tmp_path, monkeypatch):
    folder = shutil.copytree(tiny_folder, tmp_path / "my módel")
    monkeypatch.setenv("COURSE_MODEL", str(folder))
    return folder


def fetch_from(hub, home, name, **variables):
    """In a new process, since the hub's client reads its settings once."""
    inherited = {key: value for key, value in os.environ.items() if not re.search("(?i)^HF_|_proxy$", key)}
    settings = {"HF_ENDPOINT": hub.address, "HF_HOME": str(home), "COURSE_MODEL": name, "no_proxy": "127.0.0.1"}
    settings |= {"HF_HUB_DISABLE_TELEMETRY": "1", **variables}
    done = subprocess.run([sys.executable, "-c", _FETCH], env=inherited | settings, capture_output=True, check=True)
    return done.stdout.decode().strip(), done.stderr.decode()


def hub_holding(files):
    def answer(request):
        path = request.path.partition("?")[0]
        if "/resolve/" not in path:
            return 200, {"id": "a/tiny", "sha": COMMIT, "siblings": [{"rfilename": name} for name in files]}, {}
        data = files[path.rpartition("/")[2]]
        return 200, data, {"X-Repo-Commit": COMMIT, "ETag": hashlib.sha256(data).hexdigest()}

    return answer


def test_only_the_needed_files_are_downloaded_and_only_once(own_folder, tmp_path):
    files = {path.name: path.read_bytes() for path in own_folder.iterdir()}
    with stand_in() as hub:
        hub.answer = hub_holding({**files, "model.onnx": b"large"})
        folder, progress = fetch_from(hub, tmp_path, "a/tiny")
        assert "model.safetensors: 100%" in progress
        assert {path.name: path.read_bytes() for path in Path(folder).iterdir()} == files
        hub.requests.clear()
        assert fetch_from(hub, tmp_path, "a/tiny") == (folder, "")
        assert not hub.requests


def test_a_wrong_name_and_no_network_get_the_hubs_own_reason(tmp_path):
    with stand_in() as hub:
        hub.answer = lambda request: (404, {}, {"X-Error-Code": "RepoNotFound"})
        assert "Repository Not Found" in fetch_from(hub, tmp_path, "a/typo")[0]
    assert "refused" in fetch_from(hub, tmp_path, DEFAULT_MODEL)[0]


def test_a_full_disk(monkeypatch):
    def fill(*_, **__):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setenv("COURSE_MODEL", "a/large")
    monkeypatch.setattr(huggingface_hub, "model_info", fill)
    with pytest.raises(CourseError, match=r"(?s)No space left on device.*HF_HOME"):
        fetch_model()


def test_a_socks_proxy_gives_way_to_an_http_one_and_alone_is_named(own_folder, tmp_path):
    with stand_in() as hub, stand_in() as proxy:
        socks = {"ALL_PROXY": hub.address.replace("http", "socks"), "no_proxy": ""}
        assert "proxy URL" in fetch_from(hub, tmp_path, "a/tiny", **socks)[0]
        proxy.answer = hub_holding({path.name: path.read_bytes() for path in own_folder.iterdir()})
        folder, _ = fetch_from(hub, tmp_path, "a/tiny", **socks, http_proxy=proxy.address)
    assert Path(folder, "model.safetensors").is_file()
    assert not hub.requests


@pytest.mark.parametrize("name", ["./no/such/folder", "two words", "C:\\models\\x", "a/b/c"])
def test_names_that_cannot_be_a_models(monkeypatch, name):
    monkeypatch.setenv("COURSE_MODEL", name)
    assert find_model() is None
    with pytest.raises(CourseError, match="neither a folder nor"):
        fetch_model()


def test_a_folder_is_loaded_once(own_folder):
    assert find_model() == own_folder
    assert load_model() is load_model()
    assert connect() is connect()


def test_a_default_gives_way_to_course_model(own_folder, tiny_folder, monkeypatch):
    assert connect(default=str(tiny_folder)).model == str(own_folder)
    monkeypatch.delenv("COURSE_MODEL")
    assert connect(default=str(tiny_folder)).model == str(tiny_folder)


@pytest.mark.parametrize("name", ["config.json", "model.safetensors", "tokenizer.json"])
def test_damaged_and_missing_files(own_folder, name):
    (own_folder / name).write_bytes((own_folder / name).read_bytes()[:-40])
    with pytest.raises(CourseError, match="cannot be loaded"):
        load_model()
    (own_folder / name).unlink()
    with pytest.raises(CourseError, match=f"has no {name}"):
        load_model()


def test_a_broken_package_is_not_blamed_on_the_models_files(own_folder, monkeypatch):
    def fail(*_, **__):
        raise ImportError("No module named 'x'")

    monkeypatch.setattr("course.model.decoding.tokens.AutoTokenizer.from_pretrained", fail)
    with pytest.raises(CourseError, match="needs a package"):
        load_model()


@pytest.mark.skipif(torch.cuda.is_available(), reason="needs a computer without a GPU")
def test_a_gpu_that_is_not_there_gives_way_to_the_cpu(model, own_folder, monkeypatch, capsys):
    monkeypatch.setenv("COURSE_DEVICE", "cuda")
    assert (Model("fallen", own_folder).logits([3, 4]) == model.logits([3, 4])).all()
    assert capsys.readouterr().err.count("runs on the CPU") == 1


def test_a_gpu_that_fails_gives_its_own_reason(model, script):
    def fail(*_):
        raise torch.OutOfMemoryError("CUDA out of memory\nmore")

    script("").logits, model._engine._device = fail, torch.device("cuda")
    with pytest.raises(CourseError, match=r"CUDA out of memory\. Set COURSE_DEVICE=cpu"):
        model.logits([3])


def test_a_mac_uses_its_gpu_only_on_request(monkeypatch):
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    for asked, device in [("", "cpu"), ("MPS", "mps")]:
        monkeypatch.setenv("COURSE_DEVICE", asked)
        assert engine._preferred_device().type == device


@pytest.mark.parametrize(
    ("name", "value"),
    [("COURSE_PRECISION", "int4"), ("COURSE_THREADS", "0"), ("COURSE_THREADS", "²"), ("COURSE_DEVICE", "x")],
)
def test_bad_settings_are_named(own_folder, monkeypatch, name, value):
    monkeypatch.setenv(name, value)
    with pytest.raises(CourseError, match=name):
        load_model()


def test_threads_follow_the_free_cores(monkeypatch):
    monkeypatch.delenv("COURSE_THREADS")
    clock = SimpleNamespace(now=0.0, free=0.0)
    monkeypatch.setattr(threads, "time", SimpleNamespace(monotonic=lambda: clock.now))
    monkeypatch.setattr(threads.ThreadChooser, "_free_seconds", lambda self: clock.free)
    chooser, chosen = threads.ThreadChooser(), []
    chooser._most = 2
    for free_cores in (1.9, 1.3, 0.2, 16):
        clock.now, clock.free = clock.now + 1, clock.free + free_cores
        chosen.append(chooser.choose())
    assert chosen == [2, 1, 1, 2]
