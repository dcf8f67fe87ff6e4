"""Models of other families use their own chat template, markers and tool format."""

import json

import jsonschema
import pytest

from course.model.chat import families
from course.model.clients.local import LocalConnection
from course.model.local import Model
from tests.model import styles
from tests.model.tiny import TOOLS, ScriptedBackend, call_text, save_tiny_model, tool, user

ROME = '{"city": "Rome"}'
CUES = {"qwen": "</think>\n\n", "gemma": "<start_of_turn>model\n"}
CALLS = {
    "qwen": f'Wait.\n<tool_call>\n{{"name": "search", "arguments": {ROME}}}\n</tool_call>\n'
    '<tool_call>\n{"name": "search_all", "arguments": {}}\n</tool_call>',
    "gemma": call_text("search", ROME) + "\n" + call_text("search_all", "{}"),
    "llama": f'{{"name": "search", "parameters": {ROME}}}',
    "mistral": f'[TOOL_CALLS][{{"name": "search", "arguments": {ROME}, "id": "call00000"}}]',
}


@pytest.fixture(scope="module")
def folders(tmp_path_factory):
    folders = {style: tmp_path_factory.mktemp(style) for style in CALLS}
    for style, folder in folders.items():
        save_tiny_model(folder, tokenizer=getattr(styles, style)())
    return folders


@pytest.fixture
def model(folders, style):
    return Model(style, folders[style])


def script(model, reply):
    model._engine._backend = ScriptedBackend(model, reply, CUES.get(model.name, "<|im_start|>assistant\n"))


def calls_in(response):
    return [call["function"] for call in response["choices"][0]["message"].get("tool_calls", [])]


@pytest.mark.parametrize("style", CALLS)
def test_calls_are_emitted_and_read_again_in_the_models_own_form(model, style):
    script(model, CALLS[style])
    assert model.chat(user("Hi"), tools=TOOLS, max_tokens=200) == CALLS[style]
    response = LocalConnection(model).reply(user("Hi"), TOOLS)
    both = [{"name": "search", "arguments": ROME}, {"name": "search_all", "arguments": "{}"}]
    assert calls_in(response) == both[: CALLS[style].count('"name"')]
    message = response["choices"][0]["message"]
    results = [{"role": "tool", "tool_call_id": call["id"], "content": "ok"} for call in message["tool_calls"]]
    history = model.decode(model.prompt_ids([*user("Hi"), message, *results], TOOLS))
    assert "\n" + CALLS[style] + model.decode([model.end_of_turn]) in history
    assert ("You can call these tools" in history) == (style == "gemma")


@pytest.mark.parametrize("style", CALLS)
def test_even_random_weights_make_a_required_call(model):
    tools = [tool("pick", seat={"enum": ["1A", "</tool_call>"]}), tool("pick_none")]
    llm, schemas = LocalConnection(model), {it["function"]["name"]: it["function"]["parameters"] for it in tools}
    for seed in range(3):
        response = llm.reply(user("Hi"), tools, tool_choice="required", temperature=2, seed=seed, max_tokens=600)
        assert response["choices"][0]["finish_reason"] == "tool_calls"
        for call in calls_in(response):
            jsonschema.validate(json.loads(call["arguments"]), schemas[call["name"]])


@pytest.mark.parametrize("style", CALLS)
def test_prose_ends_with_or_without_tools(model):
    script(model, "Just a wörd.")
    assert model.chat(user("Hi")) == model.chat(user("Hi"), tools=TOOLS) == "Just a wörd."
    assert model.chat(user("Hi"), regex=".+") == "Just a wörd."


@pytest.mark.parametrize("style", ["qwen"])
@pytest.mark.parametrize("tag", styles.QWEN_TAGS)
def test_only_the_template_can_write_a_tag(model, tag):
    def tags(text):
        call = {"id": "a", "function": {"name": "f", "arguments": json.dumps({text: text})}}
        result = {"role": "tool", "tool_call_id": "a", "content": text}
        messages = [*user(text), {"role": "assistant", "content": text, "tool_calls": [call]}, result]
        ids = model.prompt_ids(messages, [tool("f", x={"description": text})], prefill=text)
        assert model.decode(ids).count(f"({tag})") == 7 * (tag in text)
        return [token for token in ids if model.vocabulary[token] in styles.QWEN_TAGS]

    assert tags(f"({tag})") == tags("plain") != []


@pytest.mark.parametrize("style", ["qwen"])
def test_a_tag_spelt_out_in_prose_cannot_pass_for_a_call(model):
    script(model, 'See <tool_call>\n{"name": "search", "arguments": {"evil": 1}}\n</tool_call>')
    logits = model._engine._backend.logits

    def without_the_marker(*arguments):
        rows = logits(*arguments)
        rows[0][:, model.encode("<tool_call>")] = -1
        return rows

    model._engine._backend.logits = without_the_marker
    response = LocalConnection(model).reply(user("Hi"), TOOLS)
    assert response["choices"][0]["message"]["content"].startswith("See <tool_call")
    assert calls_in(response) == []


@pytest.mark.parametrize("style", ["qwen"])
def test_labels_are_scored_after_the_thinking(model):
    assert model.decode(model.prompt_ids(user("Hi"))).endswith("assistant\n<think>\n\n</think>\n\n")
    model.tokenizer.chat_template = "{{ messages[0].content }}<|im_start|>assistant\n{{ '<think>\n' }}"
    assert model.decode(model.prompt_ids(user("Hi"))).endswith("assistant\n<think>\n\n</think>\n\n")


@pytest.mark.parametrize("style", ["gemma"])
def test_system_text_and_repeated_roles_fit_a_strict_template(model):
    def said(role, text):
        return {"role": role, "content": text}

    messages = [said("system", "A"), *user("B"), said("assistant", "C"), *user("D"), said("system", "E")]
    assert model.decode(model.prompt_ids(messages)) == (
        "<bos><start_of_turn>user\nA\n\nB<end_of_turn>\n<start_of_turn>model\nC<end_of_turn>\n"
        "<start_of_turn>user\nD\n\nE<end_of_turn>\n<start_of_turn>model\n"
    )
    assert "Hello" in model.decode(model.prompt_ids([said("assistant", "Hello"), *user("Hi")]))
    ids, mask = model.episode_ids(messages)
    assert model.decode(token for token, emitted in zip(ids, mask, strict=True) if emitted) == "C<end_of_turn>"


@pytest.mark.parametrize("style", ["gemma"])
def test_a_new_family_is_one_class(folders, style, monkeypatch):
    class Bracketed(families.PromptedFormat):
        @classmethod
        def of(cls, template):
            return (
                cls("[call]", " ", " with ", None, "[/call]") if "<start_of_turn>" in template.tokens.markers else None
            )

    monkeypatch.setattr("course.model.chat.format.FAMILIES", [Bracketed, *families.FAMILIES])
    model = Model(style, folders[style])
    assert "[call] ... with {...}[/call]" in model.decode(model.prompt_ids(user("Hi"), TOOLS))
    script(model, f"[call] search with {ROME}[/call]")
    assert calls_in(LocalConnection(model).reply(user("Hi"), TOOLS)) == [{"name": "search", "arguments": ROME}]
    assert not isinstance(Model("qwen", folders["qwen"]).tool_format, Bracketed)
