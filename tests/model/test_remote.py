"""COURSE_BASE_URL, against a stand-in."""

import json
import os
import threading

import numpy as np
import pytest

from course import connect, load_model
from course.errors import CourseError
from tests.model.stand_in import stand_in
from tests.model.tiny import TOOLS, ScriptedBackend, call_text, user

KEY = "course-key-12345"
CALL = call_text("search", '{"city": "Rome"}')
OTHER_CALL = [{"id": "a", "index": 0, "type": "function", "function": {"name": "search_all", "arguments": "{}"}}]


@pytest.fixture
def server(monkeypatch):
    with stand_in() as server:
        monkeypatch.setenv("COURSE_BASE_URL", f"{server.address}/v1")
        monkeypatch.setenv("COURSE_API_MODEL", "big")
        monkeypatch.setenv("COURSE_API_KEY", KEY)
        yield server


@pytest.fixture
def local(tiny_folder, network, monkeypatch):
    """The model that stands in for the server."""
    monkeypatch.setenv("COURSE_MODEL", str(tiny_folder))
    load_model()._engine._backend = ScriptedBackend(load_model(), CALL)
    yield load_model()
    load_model().free_memory()


def saying(content, finish_reason="stop", usage=None, **fields):
    choice = {"message": {"role": "assistant", "content": content, **fields}, "finish_reason": finish_reason}
    return 200, {"choices": [choice], "usage": usage}, {}


def as_asked(request, answer):
    """The same answer, as a stream of single characters if one was asked for."""
    if not (request.json or {}).get("stream"):
        return answer
    (choice,) = answer[1]["choices"]
    rest = dict(choice["message"])
    text = rest.pop("content") or ""
    choices = [
        {"delta": rest},
        *({"delta": {"content": it}} for it in text),
        {"finish_reason": choice["finish_reason"]},
    ]
    events = "".join(f"data: {json.dumps({'choices': [it]})}\n\n" for it in choices)
    return 200, events.encode(), {"Content-Type": "text/event-stream"}


def called(llm, method, **options):
    answer = getattr(llm, method)(user("Hi"), TOOLS, parallel_tool_calls=False, **options)
    messages = (
        [answer["choices"][0]["message"]]
        if method == "reply"
        else [it["choices"][0].get("delta") or {} for it in answer]
    )
    return [call["function"]["name"] for it in messages for call in it.get("tool_calls", []) if "id" in call]


def failing(status, message, **fields):
    return status, {"error": {"message": message, **fields}}, {"retry-after-ms": "1"}


@pytest.mark.parametrize(
    ("answer", "complaint"),
    [
        (failing(401, f"Bad key {KEY}"), r"refused the key \(Bad key \[key\]\). Set COURSE_API_KEY"),
        (failing(429, "Slow down"), "rate limit.*Slow down"),
        (failing(500, "tools param requires --jinja flag"), "requires --jinja flag"),
        (failing(400, "Function tools are not supported. Set reasoning_effort to 'none'."), "effort to 'none'"),
        (failing(400, "Unsupported parameter: 'n'. This server supports tools."), "Unsupported parameter: 'n'"),
        (failing(404, "No such model"), "COURSE_API_MODEL"),
        (failing(503, f"Down\nfor {KEY}"), r"failed: Down for \[key\]"),
        ((200, b"<html>Log in</html>", {"Content-Type": "text/html"}), "Check COURSE_BASE_URL"),
        ((200, {"choices": []}, {}), "Check COURSE_BASE_URL"),
    ],
)
@pytest.mark.parametrize("method", ["reply", "reply_chunks", "chat"])
def test_each_failure_is_one_plain_message(server, answer, complaint, method):
    server.answer = lambda request: answer
    with pytest.raises(CourseError, match=complaint) as failure:
        list(getattr(connect(), method)(user("Hi"), tools=TOOLS))
    assert "\n" not in str(failure.value)
    assert KEY not in str(failure.value)


def test_a_silent_server_and_then_a_stopped_one(server, monkeypatch):
    done = threading.Event()
    server.answer = lambda request: done.wait(30) and saying("Late")
    monkeypatch.setenv("COURSE_TIMEOUT", "0.2")
    llm = connect()
    llm.client.max_retries = 0
    with pytest.raises(CourseError, match="did not answer in time"):
        llm.reply(user("Hi"))
    done.set()
    server.shutdown()
    server.socket.close()
    llm.client.timeout = 30
    with pytest.raises(CourseError, match="cannot be reached"):
        llm.reply(user("Hi"))


@pytest.mark.parametrize("method", ["reply", "reply_chunks"])
@pytest.mark.parametrize(
    ("tool_choice", "calls", "expected", "told"),
    [
        ("required", [], ["search"], 1),
        ("required", OTHER_CALL, ["search_all"], 0),
        ({"type": "function", "function": {"name": "search"}}, OTHER_CALL, ["search"], 1),
        ("none", OTHER_CALL, [], 1),
        ("auto", [], [], 0),
    ],
)
def test_a_server_that_ignores_tool_choice(server, local, capsys, method, tool_choice, calls, expected, told):
    server.answer = lambda request: as_asked(request, saying("Sure!", usage={"prompt_tokens": 9}, tool_calls=calls))
    llm = connect()
    assert called(llm, method, tool_choice=tool_choice) == called(llm, method, tool_choice=tool_choice) == expected
    assert capsys.readouterr().err.count("did not keep to tool_choice, so the local") == told


@pytest.mark.parametrize("method", ["reply", "reply_chunks"])
def test_a_server_that_drops_tools_without_a_word(server, local, capsys, method):
    server.answer = lambda request: saying("Sure!", usage={"prompt_tokens": len(str(request.json["messages"]))})
    llm = connect()
    assert called(llm, method) == ["search"]
    assert "does not show tools" in capsys.readouterr().err
    server.requests.clear()
    assert called(llm, method) == ["search"]
    assert not server.requests


def test_what_chat_completions_lacks_comes_from_the_local_model(server, local, capsys):
    server.answer = lambda request: (200, {"data": [{"id": "big"}]}, {})
    local.free_memory()
    llm = connect()
    for ask in [
        lambda it: it.chat(user("Hi"), prefill="I move", max_tokens=3),
        lambda it: it.chat("Memory:", regex=" (cave|tent)\n"),
        lambda it: it.chat("Once", choices=iter(["a", "b"])),
        lambda it: it.label_scores(user("Hi"), ["north", "south"]),
        lambda it: it.choose(user("Hi"), ["north", "south"], prefill="I move "),
    ]:
        assert ask(llm) == pytest.approx(ask(local))
    assert [request.command for request in server.requests] == ["GET"]
    assert capsys.readouterr().err.count("so the local") == 2


def test_a_default_answers_only_what_the_server_cannot(server, local, monkeypatch, capsys):
    monkeypatch.delenv("COURSE_MODEL")
    server.answer = lambda request: saying("Sure!")
    llm = connect(default=local.name)
    assert llm.reply(user("Hi"))["choices"][0]["message"]["content"] == "Sure!"
    assert llm.chat("Once", max_tokens=3) == local.chat("Once", max_tokens=3)
    assert f"so the local {local.name} answers" in capsys.readouterr().err


def test_a_choice_or_a_schema_is_the_servers_if_it_keeps_to_it(server, local, capsys):
    server.answer = lambda request: saying('{"answer": "no"}')
    local.free_memory()
    assert connect().choose(user("Hi"), ["yes", "no"]) == connect().chat(user("Hi"), choices=["yes", "no"]) == "no"
    assert connect().chat(user("Hi"), schema={"type": "object"}) == '{"answer": "no"}'
    assert not capsys.readouterr().err
    assert connect().choose(user("Hi"), ["up"]) == "up"
    assert connect().chat(user("Hi"), schema={"const": [1]}) == "[1]"
    assert capsys.readouterr().err.count("did not keep to a JSON schema") == 2


@pytest.mark.parametrize("thought", [40, 160])
@pytest.mark.parametrize("shown", ["hidden", "reasoning_content", "reasoning", "in the text"])
def test_a_model_that_thinks_first_gets_room(server, capsys, thought, shown):
    def answer(request):
        room = (request.json or {}).get("max_tokens", 0) > thought
        text, fields = "yes" * room, {shown: "Hm"} if shown.startswith("reasoning") else {}
        text = "<think>Hm" + "</think>\n" * room + text if shown == "in the text" else text
        return as_asked(request, saying(text, "stop" if room else "length", **fields))

    server.answer = answer
    assert connect().chat(user("Hi"), max_tokens=40) == "yes"
    assert connect().reply(user("Hi"), max_tokens=40)["choices"][0]["message"]["content"].endswith("yes")
    assert capsys.readouterr().err.count("thinks first") == 2
    assert connect().choose(user("Hi"), ["yes", "no"]) == "yes"


@pytest.mark.parametrize("method", ["reply", "chat"])
def test_a_model_that_never_stops_thinking(server, method):
    server.answer = lambda request: as_asked(request, saying("", "length", reasoning="Hm"))
    with pytest.raises(CourseError, match="Make it think less"):
        getattr(connect(), method)(user("Hi"), max_tokens=40)


@pytest.mark.parametrize("method", ["reply", "reply_chunks"])
def test_a_server_that_refuses_tools(server, local, capsys, method):
    server.answer = lambda request: failing(400, "big does not support tools")
    llm = connect()
    assert called(llm, method) == called(llm, method) == ["search"]
    assert capsys.readouterr().err.count("does not show tools to its model, so the local") == 1


def test_text_that_comes_in_parts(server):
    parts = [{"type": "text", "text": "Hel"}, {"type": "text", "text": "lo"}]
    event = f"data: {json.dumps({'choices': [{'delta': {'content': parts}}]})}\n\n".encode()
    streamed = 200, event, {"Content-Type": "text/event-stream"}
    server.answer = lambda request: streamed if (request.json or {}).get("stream") else saying(parts)
    assert connect().reply(user("Hi"))["choices"][0]["message"]["content"] == connect().chat(user("Hi")) == "Hello"


def test_a_servers_remedy_can_be_followed(server, monkeypatch):
    monkeypatch.setenv("COURSE_API_OPTIONS", '{"reasoning_effort": "none"}')
    server.answer = lambda request: saying(request.json["reasoning_effort"])
    assert connect().reply(user("Hi"))["choices"][0]["message"]["content"] == "none"


def test_openai_variables_are_never_used(server, monkeypatch, llm):
    with stand_in() as other:
        monkeypatch.delenv("COURSE_API_KEY")
        monkeypatch.setenv("OPENAI_BASE_URL", other.address)
        monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "X-Key: private")
        for name in ("API_KEY", "ADMIN_KEY", "ORG_ID", "PROJECT_ID"):
            monkeypatch.setenv(f"OPENAI_{name}", "private")
        server.answer = lambda request: saying("Hello")
        connect().reply(user("Hi"))
        type(llm)(llm._local).reply(user("Hi"), max_tokens=1)
    assert not other.requests
    assert "private" not in str(server.requests[0].headers)
    assert os.environ["OPENAI_API_KEY"] == "private"


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("COURSE_BASE_URL", "localhost:8000"),
        ("COURSE_BASE_URL", "http://127.0.0.1:port"),
        ("COURSE_TIMEOUT", "soon"),
        ("COURSE_TIMEOUT", "nan"),
        ("COURSE_API_KEY", "“key”"),
        ("COURSE_API_OPTIONS", "reasoning_effort=none"),
    ],
)
def test_bad_settings_are_named(server, monkeypatch, name, value):
    monkeypatch.setenv(name, value)
    with pytest.raises(CourseError, match=name):
        connect()


def test_one_of_several_models_is_never_guessed(server, monkeypatch):
    monkeypatch.delenv("COURSE_API_MODEL")
    server.answer = lambda request: (200, {"data": [{"id": "cheap"}, {"id": "dear"}]}, {})
    with pytest.raises(CourseError, match=r"\(cheap, dear\). Set COURSE_API_MODEL"):
        connect()


def test_a_reasoning_model_gets_the_parameters_that_it_takes(server):
    def answer(request):
        refused = sorted(request.json.keys() & {"temperature", "max_tokens"})
        return failing(400, "No", param=refused[0], code="unsupported_value") if refused else saying("Hello")

    server.answer = answer
    connect().client.chat.completions.create(model="big", messages=user("Hi"), temperature=0, max_tokens=5)
    assert server.requests[-1].json["max_completion_tokens"] == 5
    assert server.requests[-1].headers["Authorization"] == f"Bearer {KEY}"


def test_behind_course_serve_every_call_gives_what_it_does_in_process(llm, model, monkeypatch, capsys):
    monkeypatch.setenv("COURSE_BASE_URL", str(llm.client.base_url))
    monkeypatch.setenv("COURSE_API_KEY", llm.client.api_key)
    monkeypatch.delenv("COURSE_API_MODEL", raising=False)
    remote = connect()
    assert remote.model == "tiny"
    for ask in [
        lambda it: list(it.stream(user("Hi"), max_tokens=9, temperature=np.float32(1), seed=np.int64(3))),
        lambda it: it.chat("Once", stop=("a", "b"), max_tokens=9),
        lambda it: it.chat(user("Hi"), prefill="I move", regex=" [a-z]{3}\n"),
        lambda it: it.chat(user("Hi"), schema={"enum": [[1], None]}),
        lambda it: it.chat(user("Hi"), choices=iter(["é", "b"])),
        lambda it: it.chat(user("Hi"), tools=TOOLS, max_tokens=9),
        lambda it: it.label_scores("Hi ", {"north": 1, "south": 2}),
        lambda it: it.choose(user("Hi"), ["north", "south"], prefill="I move "),
        lambda it: called(it, "reply", tool_choice="required"),
    ]:
        assert ask(remote) == pytest.approx(ask(llm), abs=1e-4)
    assert not capsys.readouterr().err
    with pytest.raises(CourseError, match="unclosed group"):
        remote.stream("Hi", regex="(")
