"""The references and judges of lesson 06 against recorded traffic and the vendors' own types."""

import itertools
import json
import typing

import anthropic.types as anthropic_types
import pytest
from openai.types import chat as chat_types, responses as responses_types
from pydantic import TypeAdapter

from course.agent.envelopes import ENVELOPES, wrap
from course.agent.messages import chat_tools
from course.worlds.flights import Airline
from course.worlds.flights.tools import booking_examples, flight_schemas, flight_tools
from grader.engine.catalog import reference
from grader.engine.exercise import Case, Mistake
from grader.exercises.lesson_06_function_calls import read_envelope as reading, write_results as writing
from grader.exercises.shared.samples import call, result, turn

ENDPOINTS = {"/chat/completions": "chat", "/responses": "responses", "/messages": "anthropic"}
RESPONSE_TYPES = {
    "chat": chat_types.ChatCompletion,
    "responses": responses_types.Response,
    "anthropic": anthropic_types.Message,
}
BOOK = call("c1", "book_flight", flight="ZX41")


@pytest.fixture(scope="module")
def recordings(conformance_data):
    """Each is its envelope and its exchanges."""
    patterns = ("pydantic_ai_cassettes/*/*.json", "anthropic_sdk_recordings/recorded/*.json")
    files = sorted(path for pattern in patterns for path in conformance_data.glob(pattern))
    loaded = [json.loads(path.read_text(encoding="utf-8")) for path in files]
    return [(next(name for path, name in ENDPOINTS.items() if path in one[0]["url"]), one) for one in loaded]


def unstreamed(recordings, *, succeeded):
    return [
        (envelope, exchange["response"])
        for envelope, exchanges in recordings
        for exchange in exchanges
        if not exchange["request"].get("stream") and (exchange["status"] == 200) == succeeded
    ]


def as_the_sdk_reads(envelope, body):
    response = RESPONSE_TYPES[envelope].construct(**body)  # As the clients do.
    if envelope == "chat":
        message = response.choices[0].message
        text = message.content or ""
        calls = [(c.id, c.function.name, json.loads(c.function.arguments)) for c in message.tool_calls or []]
        assert response.choices[0].finish_reason == ("tool_calls" if calls else "stop")
    elif envelope == "responses":
        text = response.output_text
        items = [item for item in response.output if isinstance(item, responses_types.ResponseFunctionToolCall)]
        calls = [(item.call_id, item.name, json.loads(item.arguments)) for item in items]
        assert response.status == "completed"
    else:
        text = "".join(block.text for block in response.content if isinstance(block, anthropic_types.TextBlock))
        calls = [(b.id, b.name, b.input) for b in response.content if isinstance(b, anthropic_types.ToolUseBlock)]
        assert response.stop_reason == ("tool_use" if calls else "end_turn")
    return turn(text, *({"id": key, "name": name, "arguments": arguments} for key, name, arguments in calls))


def test_every_recorded_response_reads_as_the_sdk_reads_it(recordings):
    read_envelope, seen = reference("read_envelope"), set()
    for envelope, body in unstreamed(recordings, succeeded=True):
        due, got = as_the_sdk_reads(envelope, body), read_envelope(envelope, body)
        assert got == due
        reading.judge_reading(Case("A recording.", {}, due), got)
        with pytest.raises(Mistake):
            reading.judge_reading(Case("A recording.", {}, due), got | {"calls": [*got["calls"], BOOK]})
        seen.add((envelope, got["stop"]))
    assert seen == {(envelope, stop) for envelope in ENVELOPES for stop in ("calls", "done")}


def test_a_recorded_error_never_reads_as_a_turn(recordings):
    errors = unstreamed(recordings, succeeded=False)
    assert errors
    for envelope, body in errors:
        with pytest.raises(KeyError):
            reference("read_envelope")(envelope, body)


def sent_results(envelope, request, ids):
    """What a real client sent to answer these calls: as it was written, and as results."""
    if envelope == "anthropic":
        sent = request["messages"][-1:]
        return sent, [result(b["tool_use_id"], b["content"], b.get("is_error", False)) for b in sent[0]["content"]]
    history, id_key, text_key = {
        "chat": ("messages", "tool_call_id", "content"),
        "responses": ("input", "call_id", "output"),
    }[envelope]
    sent = [entry for entry in request[history] if entry.get(id_key) in ids and text_key in entry]
    return sent, [result(entry[id_key], entry[text_key]) for entry in sent]


def test_results_are_written_as_real_clients_wrote_them(recordings):
    read_envelope, write_results, seen = reference("read_envelope"), reference("write_results"), set()
    for envelope, exchanges in recordings:
        for asked, answered in itertools.pairwise(exchanges):
            if asked["request"].get("stream") or answered["status"] != 200:
                continue
            if ids := [made["id"] for made in read_envelope(envelope, asked["response"])["calls"]]:
                sent, results = sent_results(envelope, answered["request"], ids)
                assert sorted(one["id"] for one in results) == sorted(ids)
                writing.judge_writing(writing.writing("A recording.", envelope, results), sent)
                written = writing.entries_of(envelope, write_results(envelope, results))
                unflagged = {"is_error": False} if envelope == "anthropic" else {}
                assert written == [unflagged | entry for entry in writing.entries_of(envelope, sent)]
                seen.add(envelope)
    assert seen == set(ENVELOPES)


def test_the_sdks_accept_what_the_reference_writes_and_the_judge_expects():
    write_results = reference("write_results")
    for case in writing.WRITE_RESULTS.visible_cases():
        if not case.raises:
            envelope, written = case.given["envelope"], write_results(*case.given.values())
            assert written == case.expected
            for place, entry in enumerate(writing.entries_of(envelope, written)):
                writing.require_sdk_accepts(envelope, "result" if place < len(case.given["results"]) else "note", entry)


def test_the_judge_takes_the_extra_fields_that_the_sdks_take():
    case = writing.writing("Extras.", "responses", [result("c1", "Done.")], "Be brief.")
    output, note = case.expected
    writing.judge_writing(case, [output | {"status": "completed"}, note | {"type": "message"}])
    with pytest.raises(Mistake, match="refuses 'status'"):
        writing.judge_writing(case, [output | {"status": "fine"}, note])


def validate_fully(envelope, body):
    """After adding the fields that `wrap` leaves out."""
    if envelope == "chat":
        rest = {"created": 0, "object": "chat.completion", "choices": [{"index": 0} | body["choices"][0]]}
    elif envelope == "responses":
        rest = {"created_at": 0, "object": "response", "parallel_tool_calls": True, "tool_choice": "auto", "tools": []}
        rest["output"] = [{"id": "item", "status": "completed"} | item for item in body["output"]]
        for item in rest["output"]:
            item["content"] = [{"annotations": []} | part for part in item.get("content", [])]
    else:
        rest = {"type": "message", "usage": {"input_tokens": 1, "output_tokens": 1}}
    RESPONSE_TYPES[envelope].model_validate({"id": "id", "model": "model"} | body | rest)


def test_the_responses_in_the_check_are_ones_that_the_sdks_accept():
    cases = [case for case in reading.READ_ENVELOPE.visible_cases() if not case.raises]
    assert {case.given["envelope"] for case in cases} == set(ENVELOPES)
    for case in cases:
        response = case.given["response"]
        # The check also tries reasons that no SDK knows, and one that older versions do not.
        if any(choice["finish_reason"] == "error" for choice in response.get("choices", [])):
            continue
        if response.get("stop_reason") in ("a_new_reason", "model_context_window_exceeded"):
            response = response | {"stop_reason": "max_tokens"}
        validate_fully(case.given["envelope"], response)


def test_every_stop_reason_that_the_sdks_know_has_a_meaning():
    read_envelope = reference("read_envelope")
    meanings = {"end_turn": "done", "stop_sequence": "done", "tool_use": "done", "refusal": "refusal"}
    for reason in typing.get_args(anthropic_types.StopReason):
        stop = read_envelope("anthropic", wrap("anthropic", turn("Hi.")) | {"stop_reason": reason})["stop"]
        assert stop == meanings.get(reason, "length"), reason
    for status in typing.get_args(responses_types.ResponseStatus):
        stop = read_envelope("responses", wrap("responses", turn("", BOOK)) | {"status": status})["stop"]
        assert stop == ("calls" if status == "completed" else "length"), status


def test_the_sdks_accept_the_schemas_and_the_example_episodes():
    schemas = [reference("tool_schema")(tool) for tool in flight_tools(Airline(), "ada").values()]
    assert schemas == flight_schemas()
    for schema, tool in zip(schemas, chat_tools(schemas), strict=True):
        assert TypeAdapter(anthropic_types.ToolParam).validate_python(schema).keys() == schema.keys()
        assert TypeAdapter(chat_types.ChatCompletionFunctionToolParam).validate_python(tool) == tool
    adapter = TypeAdapter(chat_types.ChatCompletionMessageParam)
    for message in booking_examples():
        checked = adapter.validate_python(message)
        assert list(checked.get("tool_calls", [])) == message.get("tool_calls", [])
