"""An export holds the adapted weights, and gives other programs the course's own prompts."""

import json
import warnings

import gguf
import numpy as np
import peft
import pytest
import torch

from course.errors import CourseError
from course.model.adapters import save_adapter
from course.model.chat.format import ChatFormat
from course.training.export.gguf_file import write_gguf
from course.training.export.templates import Templates
from course_cli.main import main
from tests.model import styles
from tests.model.tiny import save_tiny_model
from tests.training.shop import TOOLS, call, calls, conversation, result, says, user

UP = "model.layers.1.mlp.up_proj"
SYSTEM = {"role": "system", "content": "Sell {{ books }}."}
BOTH = calls(call("find", copies=2, title='É & "co"'), call("order", 2, title="B")) | {"content": "A moment."}
CONVERSATIONS = [
    conversation(0)[:-1],
    [SYSTEM, user([{"type": "text", "text": "Both"}]), BOTH, result(1), result(2, 2)],
    [says("Hello."), user("Hi"), SYSTEM, user("Well?")],
]


@pytest.fixture
def adapter(base, tmp_path):
    torch.manual_seed(0)
    weights = {UP: (torch.randn(4, 32), torch.randn(48, 4))}
    save_adapter(tmp_path / "adapter", weights, base=str(base), rank=4, alpha=2, tools=["find"])
    return tmp_path / "adapter"


def with_objects(message):
    """As llama.cpp and transformers hand a call to a template."""
    functions = [it["function"] for it in message.get("tool_calls", [])]
    made = [{"function": it | {"arguments": json.loads(it["arguments"])}} for it in functions]
    return message | {"tool_calls": made}


@pytest.mark.parametrize("taught", [[], ["find"], ["find", "order"]])
def test_the_template_gives_the_courses_prompts(base, taught):
    chat, template = ChatFormat(base, taught), Templates(base, taught).jinja()
    for messages in CONVERSATIONS:
        text = chat.tokens.tokenizer.apply_chat_template(
            list(map(with_objects, messages)), TOOLS, chat_template=template, tokenize=False, add_generation_prompt=True
        )
        assert chat.tokens.encode(text) == chat.prompt_ids(messages, TOOLS)


def test_a_template_that_cannot_be_matched_is_refused(tmp_path):
    save_tiny_model(tmp_path, tokenizer=styles.gemma())
    with pytest.raises(CourseError, match="cannot be exported"):
        Templates(tmp_path)


def test_eight_bits_keep_a_weight_to_within_their_rounding(base, tmp_path):
    weights = {}
    for q8 in (False, True):
        write_gguf(base, tmp_path / f"{q8}.gguf", q8=q8)
        [up] = (it for it in gguf.GGUFReader(tmp_path / f"{q8}.gguf").tensors if it.name == "blk.1.ffn_up.weight")
        weights[up.tensor_type.name] = gguf.dequantize(up.data, up.tensor_type)
    np.testing.assert_allclose(weights["Q8_0"], weights["F32"], atol=abs(weights["F32"]).max() / 200)


def test_the_file_has_pefts_merged_weights_and_the_template(base, adapter):
    assert main(["export", str(adapter)]) == 0
    with warnings.catch_warnings(action="error"):
        merged = peft.AutoPeftModelForCausalLM.from_pretrained(adapter).merge_and_unload()
    file = gguf.GGUFReader(adapter / "model.gguf")
    [up] = (tensor for tensor in file.tensors if tensor.name == "blk.1.ffn_up.weight")
    wanted = merged.get_submodule(UP).weight.detach().numpy()
    np.testing.assert_allclose(up.data, wanted, atol=1e-5)
    assert file.fields["tokenizer.chat_template"].contents() == Templates(base, ["find"]).jinja()
    modelfile = (adapter / "Modelfile").read_text(encoding="utf-8")
    assert modelfile.startswith("FROM ./model.gguf\n")
    assert modelfile.count('"""') == 2


def test_an_export_overwrites_nothing(adapter, tmp_path, capsys):
    (adapter / "Modelfile").write_text("mine", encoding="utf-8")
    assert main(["export", str(adapter)]) == 1
    assert "already holds Modelfile" in capsys.readouterr().err
    assert main(["export", str(adapter), "--out", str(tmp_path / "new" / "folder")]) == 0
    assert (adapter / "Modelfile").read_text(encoding="utf-8") == "mine"
    assert len(list((tmp_path / "new" / "folder").iterdir())) == 3
