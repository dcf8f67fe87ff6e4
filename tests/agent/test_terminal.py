"""The chat, with the references as its parts and a scripted model."""

import io
import json
import re
import sys

import pytest

from course.agent.terminal.session import main
from tests.agent.servers import DESK, PARTS, http_server, text
from tests.model.stand_in import stand_in


@pytest.fixture
def model():
    """Set `.replies` to texts, calls as (name, arguments), whole messages, or refusals as [status, error]."""

    def answer(request):
        if request.json is None:
            return 200, {"data": [{"id": name} for name in server.names]}, {}
        server.asked.append(request.json)
        if isinstance(message := server.replies.pop(0), list):
            return message[0], {"error": message[1]}, {"retry-after-ms": "1"}
        if not isinstance(message, dict):
            message = {"content": message} if isinstance(message, str) else {"tool_calls": [call(*message)]}
        choice = {"message": {"role": "assistant", **message}, "finish_reason": "stop"}
        return 200, {"choices": [choice], "usage": server.usage}, {}

    with stand_in() as server:
        vars(server).update(answer=answer, replies=[], asked=[], names=["tiny"], usage={"total_tokens": 90})
        yield server


def call(name, arguments, **more):
    return {"id": "c1", "type": "function", "function": {"name": name, "arguments": json.dumps(arguments)}, **more}


@pytest.fixture
def chat(model, monkeypatch, capsys, tmp_path):
    monkeypatch.setattr("platformdirs.user_state_path", lambda name, appauthor: tmp_path / name)
    monkeypatch.setattr("sys.path", [*sys.path])

    def run(typed, *options):
        monkeypatch.setattr("sys.stdin", io.StringIO(typed))
        status = main(PARTS, "my_agent", ["--base-url", f"{model.address}/v1", *options])
        return status, "".join(capsys.readouterr())

    return run


LONG_NAMES = ["x" * 70, "x" * 71]


@pytest.fixture
def tools():
    names = ["status", "add", "diary.list", "diary_list", *LONG_NAMES]
    with http_server([{"name": name} for name in names], lambda params: text(f"Ran {params['name']}.")) as server:
        server.flags = ["--mcp", server.address, "--reads", ",".join(set(names) - {"add"})]
        yield server


def test_a_toolbox_asks_only_about_a_whole_move(chat, model, tmp_path):
    (tmp_path / "desk.py").write_text(DESK, encoding="utf-8")
    model.replies = [
        ("book", {}),
        "Where to?",
        ("book", {"city": "Lima", "day": "Friday", "which": "cheaper"}),
        "Done.",
    ]
    status, shown = chat(
        "A flight\n\nLima on Friday\nYES\n", "--toolbox", str(tmp_path / "desk.py"), "--system", "Flight desk."
    )
    assert (status, shown.count("[y/N]")) == (0, 1)
    assert "tool: Booked" in shown
    assert model.asked[0]["messages"][0] == {"role": "system", "content": "Flight desk."}


def test_a_refused_parameter_is_replaced_and_a_models_text_cannot_drive_the_terminal(chat, model):
    model.replies = [[400, {"message": "Unsupported parameter.", "param": "max_tokens"}], "Hi\x1b[2J\nyou> "]
    status, shown = chat(f"{'x' * 3000}\nHello\n", "--options", '{"temperature": 0}', "--any-words")
    assert status == 0
    assert "this has 3,000" in shown
    assert "model: Hi\\x1b[2J\n    you> " in shown
    assert model.asked[1].keys() == {"model", "messages", "max_completion_tokens", "temperature"}


@pytest.mark.parametrize(
    ("options", "replies", "says"),
    [
        (["--budget", "100"], ["Hello."], "larger --budget"),
        ([], [[400, {"message": "Use reasoning_effort none."}]] * 2, "Use reasoning_effort none."),
        (["--reads", "fare"], [], "No MCP server lists fare"),
        (["--mcp", "no-such-program-here"], [], "did not list its tools"),
        (["--mcp", '"open'], [], "No closing quotation"),
        (["--base-url", "localhost:8000"], [], "--base-url is not a web address"),
        (["--toolbox", "missing.py"], [], "no file missing.py"),
    ],
)
def test_what_goes_wrong_is_named(chat, model, options, replies, says):
    model.replies = list(replies)
    status, shown = chat("One\nTwo\n", *options)
    assert status == 1
    assert says in shown


def test_of_several_models_one_must_be_chosen(chat, model):
    model.names = ["small", "large"]
    assert "(large, small). Set --model" in chat("")[1]


@pytest.mark.parametrize(
    ("variables", "options", "sent"),
    [
        ({}, [], "none"),
        ({"OPENAI_BASE_URL": "http://127.0.0.1:1/v1"}, [], "none"),
        ({"OPENAI_BASE_URL": "{}/v1/"}, [], "private"),
        ({"OTHER_KEY": "other"}, ["--key-from", "OTHER_KEY"], "other"),
    ],
)
def test_a_key_goes_only_to_the_server_that_it_was_given_for(chat, model, monkeypatch, variables, options, sent):
    monkeypatch.delenv("OPENAI_BASE_URL", raising=False)
    for name, value in {"OPENAI_API_KEY": "private", "OPENAI_ORG_ID": "account", **variables}.items():
        monkeypatch.setenv(name, value.format(model.address))
    model.replies = ["Hello."]
    chat("hi\n", *options)
    assert [request.headers["Authorization"] for request in model.requests] == [f"Bearer {sent}"] * 2
    assert "account" not in str(model.requests[-1].headers)


def test_a_read_after_a_write_is_no_repeat(chat, model, tools):
    model.replies = [("status", {}), ("add", {"file": "a"}), ("status", {}), "Added."]
    assert "model: Added." in chat("Stage it\nyes please\n", *tools.flags)[1]
    assert [it["name"] for it in tools.calls] == ["status", "add", "status"]


@pytest.mark.parametrize(("options", "made"), [([], 12), (["--max-calls", "3"], 3)])
def test_one_message_may_take_many_calls(chat, model, tools, options, made):
    model.replies = [*(("status", {"page": page}) for page in range(12)), "Read."]
    chat("Read them all\n", *tools.flags, *options)
    assert len(tools.calls) == made


def test_a_name_that_a_model_server_would_refuse_is_mapped_and_back(chat, model, tools):
    model.replies = ["Hello."]
    chat("hi\n", *tools.flags)
    names = [tool["function"]["name"] for tool in model.asked[0]["tools"]]
    assert len(set(names)) == 6 and all(re.fullmatch(r"[\w-]{1,64}", name) for name in names)
    model.replies = [*((name, {}) for name in names[2:]), "Read."]
    chat("Use them\n", *tools.flags)
    assert [it["name"] for it in tools.calls] == ["diary.list", "diary_list", *LONG_NAMES]
    history = [
        it["function"]["name"] for message in model.asked[-1]["messages"] for it in message.get("tool_calls", [])
    ]
    assert history == names[2:]


def test_a_waiting_approval_and_a_servers_own_fields_outlive_a_restart(chat, model, tools):
    signed = {"extra_content": {"google": {"thought_signature": "abc"}}}
    model.replies = [{"reasoning_content": "Hm.", "tool_calls": [call("add", {"file": "a"}, **signed)]}, "Added."]
    shown = chat("Stage it\nwhat?\n", *tools.flags)[1]
    assert "Please answer yes or no" in shown and tools.calls == []
    assert "[y/N]" not in chat("", *tools.flags, "--tools", "status")[1]
    assert "model: Added." in chat("y\n", *tools.flags)[1]
    assert [it["arguments"] for it in tools.calls] == [{"file": "a"}]
    _, turn, _ = model.asked[-1]["messages"]
    assert (turn["reasoning_content"], turn["tool_calls"]) == ("Hm.", [call("add", {"file": "a"}, **signed)])
    model.replies = ["Hello."]
    chat("hi\n", *tools.flags, "--new")
    assert len(model.asked[-1]["messages"]) == 1


@pytest.mark.parametrize("then", ["\n", "Are you there\n"])
def test_the_chat_goes_on_after_a_servers_error(chat, model, tools, then):
    model.replies = [("add", {}), *[[429, {"message": "Slow down"}]] * 3, "Added."]
    status, shown = chat(f"Stage it\ny\n{then}", *tools.flags)
    assert (status, len(tools.calls)) == (0, 1)
    assert all(words in shown for words in ("tool: Ran add.", "Slow down", "model: Added."))


@pytest.mark.parametrize("usage", [None, {}, {"total_tokens": None}, {"total_tokens": 0}, {"prompt_tokens": 5}])
def test_a_reply_with_optional_fields_missing_or_in_parts(chat, model, tools, usage):
    bare = {"id": None, "function": {"name": "status", "arguments": None}}
    parts = [{"type": "thinking", "thinking": []}, {"type": "text", "text": "All "}, {"type": "text", "text": "clean."}]
    model.usage, model.replies = usage, [{"tool_calls": [bare]}, {"content": parts, "tool_calls": None}]
    assert "model: All clean." in chat("Look\n", *tools.flags, "--tools", "status")[1]
    assert model.asked[1]["messages"][-1]["tool_call_id"]
    model.replies = ["One.", "Two."]
    assert "larger --budget" in chat("a\nb\n", "--budget", "1000")[1]


def test_it_has_the_notebooks_guards(chat, model, tmp_path):
    (tmp_path / "desk.py").write_text(f"{DESK}\nsentences = ['Which day?']", encoding="utf-8")
    model.replies = ["We open at 9, and your gate is B2."]
    assert "model: We open at 9, and your gate is [?]." in chat("hi\n", "--system", "Open from 09:00.")[1]
    model.replies = [("book", {"city": "Lima", "day": "Friday"}), "Booked!"]
    shown = chat("To Lima\n", "--toolbox", str(tmp_path / "desk.py"))[1]
    assert 'emitted: book {"city": "Lima", "day": "Friday"}\n  call: book {"city": "Lima"}' in shown
    assert "Booked!" not in shown
