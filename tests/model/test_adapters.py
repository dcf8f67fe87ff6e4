"""Adapters give PEFT's own numbers, and each thing that can be wrong with one is named."""

import gc
import json
import os
import threading
import time
import weakref

import numpy as np
import peft
import pytest
import safetensors.torch
import torch

from course import connect, load_model
from course.errors import CourseError
from course.model import load_chat_format
from course.model.adapters import CONFIG_FILE, WEIGHTS_FILE, read_adapter, save_adapter
from course.model.endpoint.server import Server
from course_cli.main import main
from tests.model.tiny import TOOLS, ScriptedBackend, call_text, plain_logits, save_tiny_model, user

IDS = [5, 9, 200, 31, 7]
QUERY = "model.layers.0.self_attn.q_proj"


@pytest.fixture
def save(tiny_folder, network, tmp_path, monkeypatch):
    monkeypatch.delenv("COURSE_MODEL")

    def save(seed=0, layer=QUERY, inputs=32, dtype=torch.float32, **fields):
        torch.manual_seed(seed)
        weights = {layer: (torch.randn(2, inputs).to(dtype), torch.randn(32, 2).to(dtype))}
        fields = {"base": str(tiny_folder), "rank": 2, "alpha": 3, "tools": ["search"], **fields}
        save_adapter(tmp_path / "my adäpter", weights, **fields)
        return tmp_path / "my adäpter"

    return save


@pytest.mark.parametrize(
    ("kind", "settings", "options"),
    [
        ("llama", {}, {"target_modules": "all-linear"}),
        ("llama", {"tie_word_embeddings": True}, {"target_modules": ["lm_head", "v_proj"], "use_rslora": True}),
        ("mistral", {"tie_word_embeddings": True}, {"target_modules": ["lm_head", "k_proj", "up_proj"]}),
        ("gpt2", {}, {"target_modules": ["c_attn"], "fan_in_fan_out": True}),
    ],
)
@pytest.mark.filterwarnings("ignore::UserWarning")
def test_what_peft_saves_gives_pefts_logits(tmp_path, kind, settings, options):
    network = save_tiny_model(tmp_path, kind, **settings)
    before = plain_logits(network, IDS)[-1]
    adapted = peft.get_peft_model(network, peft.LoraConfig(r=4, lora_alpha=6, init_lora_weights=False, **options))
    adapted.save_pretrained(tmp_path / "adapter")
    logits = load_model(str(tmp_path), adapter=tmp_path / "adapter").logits(IDS)
    np.testing.assert_allclose(logits, plain_logits(adapted.eval(), IDS)[-1], atol=1e-3)
    np.testing.assert_allclose(load_model(str(tmp_path)).logits(IDS), before, atol=1e-3)


@pytest.mark.parametrize("dtype", [torch.float32, torch.float16, torch.bfloat16])
def test_peft_loads_what_we_save(save, tmp_path, dtype):
    folder = save(dtype=dtype)
    assert read_adapter(folder).weights[QUERY][0].dtype == dtype
    adapted = peft.PeftModel.from_pretrained(save_tiny_model(tmp_path / "again"), folder)
    np.testing.assert_allclose(load_model(adapter=folder).logits(IDS), plain_logits(adapted, IDS)[-1], atol=1e-3)


def test_retraining_gives_new_weights_and_frees_the_old(save):
    old = connect(adapter=save(seed=1))
    old_model, old_logits = weakref.ref(old._local), old._local.logits(IDS)
    assert connect(adapter=save(seed=1)).client is old.client
    new = connect(adapter=save(seed=2))
    assert old._local._engine._backend is None
    assert not np.allclose(new._local.logits(IDS), old_logits, atol=0.01)
    np.testing.assert_allclose(old._local.logits(IDS), old_logits, atol=1e-4)
    endpoints = {thread for thread in threading.enumerate() if thread.name == "endpoint"}
    del old
    for _ in range(100):
        gc.collect()
        if old_model() is None:
            break
        time.sleep(0.2)
    assert old_model() is None
    assert not all(thread.is_alive() for thread in endpoints)


def test_course_serve_applies_an_adapter(save, model, monkeypatch, capsys):
    folder, served = save(), []
    monkeypatch.setattr(Server, "serve_forever", lambda it: served.append(it._uvicorn.config.app._model.logits(IDS)))
    assert main(["serve", "--port", "0", "--adapter", str(folder)]) == 0
    assert f"with the adapter in {folder} at http://127.0.0.1:" in capsys.readouterr().out
    np.testing.assert_allclose(served[0], load_model(adapter=folder).logits(IDS), atol=1e-4)
    assert not np.allclose(served[0], model.logits(IDS), atol=0.01)


def test_trained_tools_are_not_described_but_keep_their_grammar(save, model, monkeypatch, capsys):
    monkeypatch.setenv("COURSE_BASE_URL", "http://127.0.0.1:1/v1")
    llm = connect(adapter=save())
    assert "does not use COURSE_BASE_URL" in capsys.readouterr().err
    assert llm._local.prompt_ids(user("Hi"), TOOLS[:1]) == model.prompt_ids(user("Hi"))
    assert llm._local.prompt_ids(user("Hi"), TOOLS) == model.prompt_ids(user("Hi"), TOOLS[1:])
    llm._local._engine._backend = ScriptedBackend(model, call_text("search", '{"town": "Rome"}'))
    (call,) = llm.reply(user("Hi"), TOOLS[:1], parallel_tool_calls=False)["choices"][0]["message"]["tool_calls"]
    assert call["function"]["arguments"].startswith('{"city": ')


@pytest.mark.parametrize("fields", [{"inputs": 33}, {"layer": QUERY.replace("0", "7")}, {"layer": "model.norm"}])
def test_an_adapter_of_another_shape(save, fields):
    with pytest.raises(CourseError, match="has no linear layer"):
        load_model(adapter=save(**fields))


def test_an_adapter_for_a_model_of_another_name(save, monkeypatch):
    monkeypatch.setenv("COURSE_MODEL", "a/small")
    with pytest.raises(CourseError, match="is for a/large, not for a/small"):
        load_model(adapter=save(base="a/large"))


@pytest.mark.parametrize(
    ("change", "complaint"),
    [
        ({"use_dora": True}, "uses use_dora=true"),
        ({"modules_to_save": ["lm_head"]}, "uses modules_to_save"),
        ({"alpha_pattern": {"q_proj": 9}}, "uses alpha_pattern"),
        ({"init_lora_weights": "pissa"}, "uses init_lora_weights"),
        ({"peft_type": "IA3"}, "uses peft_type"),
        ({"an_option_of_next_year": 1}, "only plain LoRA"),
        ({"r": 3}, "damaged"),
        ({"lora_alpha": "3"}, "needs the numbers"),
    ],
)
def test_options_that_would_change_the_result_are_refused(save, change, complaint):
    path = save() / CONFIG_FILE
    path.write_text(json.dumps(json.loads(path.read_bytes()) | change), encoding="utf-8")
    with pytest.raises(CourseError, match=complaint):
        load_model(adapter=path.parent)


@pytest.mark.parametrize("name", [CONFIG_FILE, WEIGHTS_FILE])
def test_damaged_and_missing_files(save, name):
    path = save() / name
    for data in (path.read_bytes()[:-9], b"", b"[]"):
        path.write_bytes(data)
        with pytest.raises(CourseError, match="is damaged"):
            load_model(adapter=path.parent)
    path.unlink()
    with pytest.raises(CourseError, match=f"no {name}"):
        load_model(adapter=path.parent)


def test_weights_whose_end_was_never_written(save):
    path = save() / WEIGHTS_FILE
    path.write_bytes(path.read_bytes()[:-64] + bytes(64))
    with pytest.raises(CourseError, match="its weights are not those that were saved"):
        load_model(adapter=path.parent)


@pytest.mark.parametrize("options", [{}, {"save_embedding_layers": False}])
@pytest.mark.filterwarnings("ignore::UserWarning")
def test_an_adapter_of_the_embedding_is_told_what_is_not_supported(tmp_path, options):
    config = peft.LoraConfig(target_modules=["embed_tokens", "q_proj"])
    peft.get_peft_model(save_tiny_model(tmp_path), config).save_pretrained(tmp_path / "adapter", **options)
    with pytest.raises(CourseError, match=r"embed_tokens.*only plain LoRA on linear layers.*merge_and_unload"):
        load_model(str(tmp_path), adapter=tmp_path / "adapter")


def test_a_newer_format(save):
    path = save() / WEIGHTS_FILE
    path.write_bytes(safetensors.torch.save(safetensors.torch.load(path.read_bytes()), {"course": '{"format": 2}'}))
    with pytest.raises(CourseError, match="Update the course"):
        load_model(adapter=path.parent)


def test_a_failed_save_leaves_the_earlier_adapter(save, monkeypatch):
    folder = save()
    digest = read_adapter(folder).digest
    with pytest.raises(CourseError, match="not finite"):
        save_adapter(folder, {QUERY: (torch.ones(1, 2) / 0, torch.ones(2, 1))}, base="a", rank=1, alpha=1, tools=[])

    def fill(_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(os, "fsync", fill)
    with pytest.raises(CourseError, match="No space left"):
        save(seed=1)
    assert read_adapter(folder).digest == digest
    assert sorted(os.listdir(folder)) == [CONFIG_FILE, WEIGHTS_FILE]


def test_an_episode_is_what_inference_reads_and_writes(model, tiny_folder):
    call = {"id": "a", "type": "function", "function": {"name": "search", "arguments": '{"city":"Rome"}'}}
    messages = [
        *user("Go <|im_end|>"),
        {"role": "assistant", "content": None, "tool_calls": [call]},
        {"role": "tool", "tool_call_id": "a", "content": "none"},
        {"role": "assistant", "content": "No <|im_end|> flight."},
    ]
    ids, mask = load_chat_format(str(tiny_folder)).episode_ids(messages)
    expected = [False] * len(ids)
    for index, text in [(1, call_text("search", '{"city": "Rome"}')), (3, "No <|im_end|> flight.")]:
        prompt, reply = model.prompt_ids(messages[:index]), [*model.encode(text, control=False), model.end_of_turn]
        assert model.episode_ids(messages[: index + 1])[0] == prompt + reply == ids[: len(prompt + reply)]
        expected[len(prompt) : len(prompt + reply)] = [True] * len(reply)
    assert mask == expected
