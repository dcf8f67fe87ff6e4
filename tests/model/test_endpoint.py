"""The endpoint, through the real openai client and through raw HTTP."""

import http.client
import json
import os
import signal
import socket
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import openai
import pytest
from openai.types.chat import ChatCompletion, ChatCompletionChunk

from course.errors import CourseError
from course.model.chat.families import PromptedFormat
from course.model.clients.local import LocalConnection
from course.model.endpoint.server import BODY_BYTES, serve, serve_in_background
from tests.model.tiny import CONTEXT, TOOLS, call_text, tool, user

AWKWARD = json.dumps({"city": 'é}\\"</tool_call>\\'}, ensure_ascii=False)
TWO_CALLS = call_text("search", AWKWARD) + "\n" + call_text("search_all", "{}")


def outcome(response):
    choice = response["choices"][0]
    calls = [call["function"] for call in choice["message"].get("tool_calls") or []]
    return choice["message"]["content"], [(call["name"], call["arguments"]) for call in calls], choice["finish_reason"]


def raw(llm, method="POST", path="/v1/chat/completions", body=None, headers=None):
    connection = http.client.HTTPConnection("127.0.0.1", llm.client.base_url.port, timeout=30)
    try:
        connection.request(method, path, body, {"Authorization": f"Bearer {llm.client.api_key}", **(headers or {})})
        response = connection.getresponse()
        return response.status, json.loads(response.read())
    finally:
        connection.close()


def test_a_reply_has_the_sdks_shape_and_true_counts(llm, model, script):
    script("Hello é")
    response = llm.reply(user("Hi"), n=1, presence_penalty=0, seed=None)
    ChatCompletion.model_validate(response)
    assert outcome(response) == ("Hello é", [], "stop")
    prompt, reply = len(model.prompt_ids(user("Hi"))), len(model.encode("Hello é")) + 1
    assert response["usage"] == {"prompt_tokens": prompt, "completion_tokens": reply, "total_tokens": prompt + reply}
    assert outcome(llm.reply(user("Hi"), stop=["o"])) == ("Hell", [], "stop")
    assert outcome(llm.reply(user("Hi"), max_completion_tokens=1)) == ("H", [], "length")
    assert llm.chat(user("Hi")) == "Hello é"
    assert [card.id for card in llm.client.models.list()] == [llm.client.models.retrieve("tiny").id]


@pytest.mark.parametrize("prose", ["", "A < b <tool. "])
def test_calls_come_back_and_render_as_they_were_emitted(llm, model, script, prose):
    script(prose + TWO_CALLS)
    response = llm.reply(user("Hi"), TOOLS)
    ChatCompletion.model_validate(response)
    assert outcome(response) == (prose or None, [("search", AWKWARD), ("search_all", "{}")], "tool_calls")
    message = response["choices"][0]["message"]
    results = [{"role": "tool", "tool_call_id": call["id"], "content": "ok"} for call in message["tool_calls"]]
    assert results[0] != results[1]
    history = model.decode(model.prompt_ids([*user("Hi"), message, *results], TOOLS))
    assert history.startswith(model.decode(model.prompt_ids(user("Hi"), TOOLS)) + prose + TWO_CALLS + "<|im_end|>")


def test_the_sdk_joins_a_stream_into_the_same_reply(llm, script):
    script("Wait. " + TWO_CALLS)
    with llm.client.chat.completions.stream(model=llm.model, messages=user("Hi"), tools=TOOLS) as stream:
        joined = stream.get_final_completion().to_dict(warnings=False)
    whole = llm.reply(user("Hi"), TOOLS)
    assert outcome(joined) == outcome(whole)
    chunks = list(llm.reply_chunks(user("Hi"), TOOLS, stream_options={"include_usage": True}))
    assert len({ChatCompletionChunk.model_validate(chunk).id for chunk in chunks}) == 1
    assert (chunks[-1]["choices"], chunks[-1]["usage"]) == ([], whole["usage"])


def test_calls_are_split_alike_wherever_the_text_is_cut():
    text = "a <tool " + TWO_CALLS
    for cut in range(len(text)):
        splitter = PromptedFormat().splitter(answer_is_json=False)
        deltas = [*splitter.feed(text[:cut]), *splitter.feed(text[cut:]), *splitter.flush()]
        parts = [part for delta in deltas for part in delta.get("tool_calls", [])]
        arguments = ["".join(it["function"]["arguments"] for it in parts if it["index"] == index) for index in (0, 1)]
        assert ("".join(delta.get("content", "") for delta in deltas), arguments) == ("a <tool ", [AWKWARD, "{}"])


def test_tool_choice(llm, script):
    script("Just prose.")
    assert outcome(llm.reply(user("Hi"), TOOLS)) == ("Just prose.", [], "stop")
    assert outcome(llm.reply(user("Hi"), TOOLS, tool_choice="required"))[::2] == (None, "tool_calls")
    script(TWO_CALLS)
    assert outcome(llm.reply(user("Hi"), TOOLS, parallel_tool_calls=False))[1] == [("search", AWKWARD)]
    assert outcome(llm.reply(user("Hi"), TOOLS, tool_choice="none"))[1:] == ([], "stop")
    named = {"type": "function", "function": {"name": "search_all"}}
    assert outcome(llm.reply(user("Hi"), TOOLS, tool_choice=named))[1] == [("search_all", "{}")]


def test_a_call_cut_short_says_so(llm, model, script):
    script(text := call_text("search", '{"city": "Kuala Lumpur"}'))
    enough_for_half = len(model.encode(text.partition(" Lumpur")[0]))
    response = llm.reply(user("Hi"), TOOLS, max_tokens=enough_for_half)
    assert outcome(response) == (None, [("search", '{"city": "Kuala')], "length")


def test_response_formats(llm, script):
    script(text := '{"a": ["<tool_call>", 1]}')
    for tools in (None, TOOLS):
        assert outcome(llm.reply(user("Hi"), tools, response_format={"type": "json_object"})) == (text, [], "stop")
    schema = {"type": "json_schema", "json_schema": {"name": "n", "schema": {"const": {"b": 2}}}}
    assert outcome(llm.reply(user("Hi"), response_format=schema)) == ('{"b": 2}', [], "stop")
    script(TWO_CALLS)
    assert len(outcome(llm.reply(user("Hi"), TOOLS, response_format=schema))[1]) == 2


@pytest.mark.parametrize(
    ("fields", "param", "code"),
    [
        ({"n": 0}, "n", None),
        ({"logprobs": True}, "logprobs", "unsupported_parameter"),
        ({"top_k": 3}, "top_k", "unsupported_parameter"),
        ({"temperature": 3}, "temperature", None),
        ({"max_tokens": True}, "max_tokens", None),
        ({"stop": list("abcde")}, "stop", None),
        ({"stop": 5}, "stop", None),
        ({"stream_options": {"include_usage": True}}, "stream_options", None),
        ({"tool_choice": "required"}, "tool_choice", None),
        ({"tools": TOOLS, "tool_choice": {"type": "function", "function": {"name": "x"}}}, "tool_choice", None),
        ({"response_format": {"type": "json_schema"}}, "response_format", None),
        ({"messages": [{"role": "tool", "tool_call_id": "x", "content": ""}]}, "messages[0].tool_call_id", None),
        ({"messages": user("~" * CONTEXT), "stream": True}, "messages", "context_length_exceeded"),
    ],
)
def test_bad_requests_are_refused_by_name(llm, fields, param, code):
    with pytest.raises(openai.BadRequestError) as refusal:
        llm.client.chat.completions.create(model=llm.model, messages=user("Hi"), extra_body=fields)
    assert (refusal.value.param, refusal.value.code, refusal.value.type) == (param, code, "invalid_request_error")
    assert len(refusal.value._render_traceback_()) == 1


@pytest.mark.parametrize(
    ("request_parts", "status"),
    [
        ({"body": b"{"}, 400),
        ({"body": b"[]"}, 400),
        ({"body": b"\xff\xff\xff"}, 400),
        ({"body": b"[" * 100_000}, 400),
        ({"body": b'{"model": "m", "messages": [], "top_p": NaN}'}, 400),
        ({"body": b" " * (BODY_BYTES + 1)}, 413),
        ({"headers": {"Authorization": "Bearer unused"}}, 401),
        ({"method": "GET", "path": "/v1/models", "headers": {"Authorization": "é"}}, 401),
        ({"path": "/v1/course/choose", "body": b'{"prompt": "a", "labels": []}'}, 400),
        ({"path": "/v1/course/label_scores", "body": b'{"prompt": 1, "labels": ["a"]}'}, 400),
        ({"path": "/v1/course/stream", "body": b'{"prompt": "a", "options": {"top_k": 1}}'}, 400),
        ({"path": "/v1/course/stream", "headers": {"Origin": "https://page.example"}}, 403),
        ({"method": "GET"}, 404),
        ({"path": "/v1/responses"}, 404),
        ({"method": "OPTIONS"}, 404),
        ({"headers": {"Origin": "https://page.example"}}, 403),
        ({"method": "GET", "path": "/v1/models", "headers": {"Host": "localhost.example:80"}}, 403),
    ],
)
def test_bad_http_gets_an_error_object(llm, request_parts, status):
    got, body = raw(llm, **request_parts)
    assert (got, set(body["error"])) == (status, {"message", "type", "param", "code"})


def test_a_failing_model_is_reported_even_in_a_stream(llm, script):
    for call in (llm.reply, llm.reply_chunks):
        script("").logits = lambda *_: 1 / 0
        with pytest.raises(CourseError, match="ZeroDivisionError"):
            list(call(user("Hi")))


@pytest.mark.skipif(os.name == "nt", reason="sends itself a signal")
@pytest.mark.parametrize("method", ["chat", "reply", "reply_chunks"])
def test_an_interrupt_stops_the_reply(llm, script, method):
    backend, interrupted = script("~" * 1000), threading.Event()
    logits = backend.logits

    def interrupting_logits(*arguments):
        if backend.passes == 3:
            time.sleep(0.1)  # Lets the main thread settle into its wait, where a real interrupt finds it.
            signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
            interrupted.wait(30)
        return logits(*arguments)

    backend.logits = interrupting_logits
    earlier_handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    with pytest.raises(KeyboardInterrupt):
        list(getattr(llm, method)(user("Hi"), max_tokens=1000))
    signal.signal(signal.SIGINT, earlier_handler)
    interrupted.set()
    assert outcome(llm.reply(user("Hi"), max_tokens=2))[0] == "~~"  # It waits for any reply still under way.
    assert backend.passes < 10


def test_the_local_client_ignores_proxies(monkeypatch, request):
    with socket.socket() as dead_end:
        dead_end.bind(("127.0.0.1", 0))
        monkeypatch.setenv("http_proxy", f"http://127.0.0.1:{dead_end.getsockname()[1]}")
        monkeypatch.setenv("no_proxy", "")
        assert request.getfixturevalue("llm").reply(user("Hi"), max_tokens=1)["model"] == "tiny"


def test_each_kernels_endpoint_has_a_key_of_its_own(llm, model):
    other = LocalConnection(model)
    assert len(llm.client.api_key) > 30
    with pytest.raises(openai.AuthenticationError):
        other.client.with_options(api_key=llm.client.api_key).models.list()


def test_the_port_is_on_loopback_and_a_busy_one_is_reported(model):
    server = serve_in_background(model, key=None)
    host, port = server._listener.getsockname()
    assert host == "127.0.0.1"
    assert openai.OpenAI(base_url=server.base_url, api_key="unused").models.retrieve("tiny").id == "tiny"
    for unusable in (port, 70_000):
        with pytest.raises(CourseError, match=f"Port {unusable} cannot be used"):
            serve(unusable, pytest.fail)
    server.stop()


def test_n_choices_are_the_replies_of_n_seeds_whole_and_streamed(llm):
    options = {"temperature": 1, "max_tokens": 45, "tool_choice": "required"}
    alone = [llm.reply(user("Hi"), TOOLS, seed=seed, **options) for seed in (4, 5, 6)]
    whole = llm.reply(user("Hi"), TOOLS, n=3, seed=4, **options)
    chunks = list(llm.reply_chunks(user("Hi"), TOOLS, n=3, seed=4, **options))
    for index, response in enumerate(alone):
        assert outcome({"choices": whole["choices"][index:]}) == outcome(response)
        deltas = [it["delta"] for chunk in chunks for it in chunk["choices"] if it["index"] == index]
        streamed = "".join(part["function"]["arguments"] for delta in deltas for part in delta.get("tool_calls", []))
        assert streamed == "".join(arguments for _, arguments in outcome(response)[1])
    assert whole["usage"]["completion_tokens"] == sum(it["usage"]["completion_tokens"] for it in alone)


@pytest.mark.parametrize(("room", "together"), [(8192, True), (0, False)])
def test_requests_share_passes_if_the_cache_has_room(llm, model, script, room, together):
    backend, sizes, model.room = script("~" * 40), [], room
    logits = backend.logits

    def slow_logits(queries):
        sizes.append(len(queries))
        time.sleep(0.01)
        return logits(queries)

    backend.logits = slow_logits
    with ThreadPoolExecutor(3) as pool:
        assert [outcome(it)[0] for it in pool.map(llm.reply, map(user, "abc"))] == ["~" * 40] * 3
    assert (max(sizes) > 1) == together


@pytest.mark.parametrize(
    ("schema", "value"),
    [
        ({"type": "string", "format": "path"}, "a/b"),
        ({"type": "array", "items": {"type": "string", "format": "path"}, "uniqueItems": True}, ["a"]),
        ({"type": "object", "propertyNames": {"pattern": "^a"}}, {"a": 1}),
        ({"type": "string", "pattern": r"^(?!x)(?<year>\d{4})\p{L}\k<year>$"}, "2030é2030"),
        ({"oneOf": [{"type": "string", "maxLength": 3}, {"type": "string", "not": {"const": "a"}}]}, "long"),
        ({"type": "object", "patternProperties": {"^(?=a)": {}}, "additionalProperties": False}, {"a": 1}),
        ({"type": "integer", "if": {"minimum": 1}, "then": {"maximum": 9}}, 3),
        ({"type": "string", "required": True, "enum": [], "maxLength": None}, "a"),
        ({"type": "string", "$ref": "#/$defs/missing"}, "a"),
        ({"$ref": "#/$defs/tree"}, {"below": [{"below": []}]}),
    ],
)
def test_the_grammar_holds_what_it_can_of_any_tool(llm, script, schema, value):
    offered = tool("f", x=schema, unit={"enum": ["km"], "format": "unit"})
    below = {"type": "array", "items": {"$ref": "#/$defs/tree"}, "uniqueItems": True}
    offered["function"]["parameters"]["$defs"] = {"tree": {"type": "object", "properties": {"below": below}}}
    script(call_text("f", json.dumps({"x": value, "unit": "miles"}, ensure_ascii=False)))
    [(_, arguments)] = outcome(llm.reply(user("Hi"), [offered], parallel_tool_calls=False))[1]
    assert json.loads(arguments) == {"x": value, "unit": "km"}
    script(call_text("f", '{"x": true, "unit": "km"}'))
    assert not outcome(llm.reply(user("Hi"), [offered], max_tokens=50))[1][0][1].startswith('{"x": true')


def test_what_real_clients_send_back_reads_as_the_plain_conversation(llm, model):
    def conversation(content, arguments, result, **extra):
        call = {"id": "a", "type": "function", "function": {"name": "search_all", **arguments}, **extra}
        return [
            {"role": "user", "content": "Hi", **extra},
            {"role": "assistant", "content": content, "tool_calls": [call], **extra},
            {"role": "tool", "tool_call_id": "a", "content": result, **extra},
        ]

    plain = model.prompt_ids(conversation("Wait.", {"arguments": "{}"}, ""))
    parts = [{"type": "thinking", "thinking": []}, {"type": "text", "text": "Wait.", "cache_control": {}}]
    extra = {"index": 0, "name": None, "extra_content": {"google": {}}, "reasoning_content": "Hm", "annotations": []}
    for arguments, result in [({"arguments": ""}, None), ({"arguments": None}, []), ({}, "")]:
        messages = conversation(parts, arguments, result, **extra)
        assert model.prompt_ids(messages) == plain
        bare = {"type": "function", "function": {"name": "f", "parameters": {"properties": None, "required": None}}}
        assert llm.reply(messages, [bare], max_tokens=1, metadata={"a": "b"}, user="ada")["choices"]
