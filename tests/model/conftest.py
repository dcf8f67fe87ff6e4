import pytest
import torch
from huggingface_hub import constants

from course.model.clients.local import LocalConnection
from course.model.inference.llama import Llama
from course.model.local import Model
from tests.model.tiny import ScriptedBackend, save_tiny_model


@pytest.fixture(autouse=True)
def _tiny_models_leave_no_trace(request, monkeypatch, tmp_path):
    monkeypatch.setenv("COURSE_DEVICE", "cpu")
    if not request.node.get_closest_marker("model"):
        monkeypatch.setattr(constants, "HF_HOME", str(tmp_path / "home"))
        monkeypatch.setenv("COURSE_THREADS", "1")
        monkeypatch.setenv("COURSE_PRECISION", "float32")
    torch.set_num_threads(1)  # For transformers' passes: on a busy machine two threads are many times slower.


@pytest.fixture(scope="session")
def tiny_folder(tmp_path_factory):
    return tmp_path_factory.mktemp("tiny")


@pytest.fixture(scope="session")
def network(tiny_folder):
    """The same weights as `model`, run by transformers."""
    return save_tiny_model(tiny_folder)


@pytest.fixture
def model(tiny_folder, network):
    return Model("tiny", tiny_folder)


@pytest.fixture
def llm(model):
    return LocalConnection(model)


@pytest.fixture
def script(model):
    def install(reply):
        model._engine._backend = ScriptedBackend(model, reply)
        return model._engine._backend

    return install


@pytest.fixture
def passes(monkeypatch):
    """The number of tokens in each forward pass."""
    sizes, read = [], Llama.states

    def counting_read(self, tokens, *rest):
        sizes.append(len(tokens))
        return read(self, tokens, *rest)

    monkeypatch.setattr(Llama, "states", counting_read)
    return sizes
