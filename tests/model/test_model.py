"""What lessons call on the local model."""

import json
import random
import re
from collections import Counter

import jsonschema
import numpy as np
import pytest

from course.errors import CourseError
from course.model.decoding.prompt_lookup import guess_next
from course.model.decoding.sampling import Sampler
from course.model.decoding.stops import StopFinder
from course.model.local import Model
from tests.model.tiny import MARKERS, TOOLS, call_text, save_tiny_model, tool, user


def calling(*calls, content=None):
    listed = [{"id": key, "type": "function", "function": {"name": "f", "arguments": text}} for key, text in calls]
    return {"role": "assistant", "content": content, "tool_calls": listed}


def result(key, content="ok"):
    return {"role": "tool", "tool_call_id": key, "content": content}


def test_text_survives_a_round_trip(model):
    text = "Zürich 東京 😀\x00\r\n <|im_end|>"
    assert model.decode(model.encode(text)) == model.decode(model.encode(text, control=False)) == text
    assert b"".join(map(model.token_bytes, model.encode(text))) == text.encode()
    assert model.end_of_turn in model.encode(text)
    assert model.end_of_turn not in model.encode(text, control=False)
    assert model.vocabulary[model.end_of_turn] == "<|im_end|>"
    assert model.decode(model.encode("half \ud83d")) == "half \ufffd"


@pytest.mark.parametrize("text", [*MARKERS, "<<|im_end|>|im_end|>", "<|im_<|im_end|>end|>", "<|im_end|>" * 3])
def test_nothing_in_a_message_becomes_a_control_token(model, text):
    def ids(text):
        parts = [{"type": "text", "text": piece} for piece in (text[:4], text[4:])]
        messages = [*user(parts), calling(("a", json.dumps({"x": text})), content=text), result("a", text)]
        return model.prompt_ids(messages, [tool("f", x={"description": text})], prefill=text)

    assert [token for token in ids(text) if token < 3] == [token for token in ids("plain") if token < 3]
    assert model.decode(ids(text)) == model.decode(ids("plain")).replace("plain", text)


@pytest.mark.parametrize("marker", MARKERS)
def test_a_marker_that_a_grammar_spells_out_stays_text(model, marker):
    assert model.chat(user("Hi"), choices=[f"a{marker}b"]) == f"a{marker}b"
    assert model.chat(user("Hi"), schema={"const": marker}) == f'"{marker}"'


def test_tools_calls_and_results_as_text(model):
    calls = calling(("1", '{"b":"\\u00e9","a":1}'), ("2", "{broken"), content="Wait.")
    messages = [{"role": "developer", "content": "Be brief."}, *user("Go"), calls, result("2", "x"), result("1", "y")]
    assert model.decode(model.prompt_ids(messages, [tool("f", a={}, b={})])) == (
        "<|im_start|>system\nBe brief.\n\nYou can call these tools:\n<tools>\n"
        '{"name": "f", "description": "Für <you>.", "parameters": '
        '{"type": "object", "properties": {"a": {}, "b": {}}, "required": ["a", "b"]}}\n</tools>\n'
        'To call one, reply with <tool_call>{"name": "...", "arguments": {...}}</tool_call><|im_end|>\n'
        "<|im_start|>user\nGo<|im_end|>\n<|im_start|>assistant\n"
        'Wait.<tool_call>{"name": "f", "arguments": {"a": 1, "b": "é"}}</tool_call>\n'
        '<tool_call>{"name": "f", "arguments": {broken}</tool_call><|im_end|>\n'
        "<|im_start|>user\n<tool_response>x</tool_response>\n<tool_response>y</tool_response><|im_end|>\n"
        "<|im_start|>assistant\n"
    )


@pytest.mark.parametrize(
    ("messages", "complaint"),
    [
        ([], "must be a list"),
        ({"role": "user"}, "must be a list"),
        (["Hello"], "role is one of"),
        (user(None), "must be a string"),
        (user([{"type": "image_url"}]), "text parts"),
        ([result("a")], "no such call"),
        ([calling(("a", "{}")), result("a"), result("a")], "no such call"),
        ([calling(("a", "{}")), result("a", {"n": 1})], "json.dumps"),
        ([calling(("a", "{}"), ("b", "{}")), result("a")], "no result: b"),
        ([calling(("a", "{}")), *user("Hi"), result("a")], "no result: a"),
        ([calling(("a", {})), result("a")], "arguments are JSON text"),
    ],
)
def test_bad_messages(model, messages, complaint):
    with pytest.raises(CourseError, match=complaint):
        model.chat(messages)


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        ({"temperature": -1}, "temperature"),
        ({"temperature": float("nan")}, "temperature"),
        ({"top_p": 2}, "top_p"),
        ({"seed": "a"}, "seed"),
        ({"max_tokens": 0}, "max_tokens"),
        ({"stop": [""]}, "none empty"),
        ({"choices": []}, "one or more"),
        ({"choices": "abc"}, "one or more"),
        ({"regex": "("}, "unclosed group"),
        ({"schema": {"type": "nothing"}}, "cannot be held"),
        ({"schema": {"enum": {1}}}, "plain JSON"),
        ({"schema": "{}"}, "must be a dict"),
        ({"schema": {}, "regex": "a"}, "only one"),
        ({"tools": [{"name": "f"}]}, "must have the form"),
        ({"tools": [tool("a b")]}, "needs a name"),
        ({"tools": [tool("a"), tool("a")]}, "same name"),
        ({"max_new_tokens": 3}, "no option 'max_new_tokens'"),
    ],
)
def test_bad_options_fail_before_the_stream_is_read(model, options, complaint):
    with pytest.raises(CourseError, match=complaint):
        model.stream(user("Hi"), **options)


@pytest.mark.parametrize("ids", [[], "text", [-1], [10**6], [1.5], 3, [[3]]])
def test_bad_token_ids(model, ids):
    with pytest.raises(CourseError, match="token"):
        model.logits(ids)


def test_numpy_ids_go_in_and_float64_comes_out(model):
    assert model.logits([3]).dtype == np.float64
    assert (model.logits(np.array([3, 4])) == model.logits([3, 4])).all()


def test_a_model_without_a_chat_template_still_completes_text(tmp_path):
    save_tiny_model(tmp_path, template=None)
    model = Model("base", tmp_path)
    assert model.chat("Hi", regex="a") == "a"
    with pytest.raises(CourseError, match="no chat template"):
        model.chat(user("Hi"))


@pytest.mark.parametrize("seed", range(5))
def test_even_random_weights_keep_to_a_shape(model, seed):
    sampling = {"temperature": 2, "seed": seed, "max_tokens": 500}
    properties = {"city": {"enum": ["Zürich", 'a "b"']}, "seats": {"type": "integer", "minimum": 1, "maximum": 9}}
    schema = {"type": "object", "properties": properties, "required": list(properties)}
    reply = model.chat(user("Hi"), schema=schema, **sampling)
    jsonschema.validate(json.loads(reply), {**schema, "additionalProperties": False})
    assert reply == json.dumps(json.loads(reply), ensure_ascii=False)
    assert re.fullmatch("[0-9]{2}/é", model.chat(user("Hi"), regex="[0-9]{2}/é", **sampling))
    choices = ['a"', "b\\", "\n", "😀", "<|im_end|>"]
    assert model.chat(user("Hi"), choices=choices, **sampling) in choices


def test_a_schema_that_asks_for_other_keys_gets_them(model, script):
    script(reply := '{"a": 1, "b": 2}')
    schema = {"type": "object", "properties": {"a": {"type": "integer"}}}
    assert model.chat(user("Hi"), schema={**schema, "additionalProperties": True}) == reply
    assert model.chat(user("Hi"), schema={**schema, "required": ["a", "b"]}) == reply
    assert "b" not in json.loads(model.chat(user("Hi"), schema=schema))


def test_forced_tokens_take_no_pass_of_their_own(model, passes):
    reply = model.chat("Hi", regex="The first is [ab] and the second is [ab], as you know")
    assert len(model.encode(reply)) > 30
    assert len(passes) == 2


def test_tools_give_raw_calls(model, script):
    script(reply := "One moment. " + call_text("search", '{"city": "Rome"}'))
    assert model.chat(user("Hi"), tools=TOOLS) == reply


def test_streams_hold_whole_characters_and_leave_out_stops(model, script):
    script("Né 😀 END more")
    assert list(model.stream(user("Hi"), stop="END")) == ["N", "é", " ", "😀", " "]
    assert model.chat(user("Hi"), prefill="Né", stop=["more!"]) == " 😀 END more"


def test_stops_are_found_wherever_the_text_is_cut():
    rng = random.Random(0)
    for _ in range(500):
        pieces = ["".join(rng.choices("ab", k=rng.randrange(4))) for _ in range(6)]
        stop = "".join(rng.choices("ab", k=rng.randint(1, 4)))
        finder = StopFinder(stop)
        passed = "".join(finder.feed(piece) for piece in pieces if not finder.found)
        assert passed + ("" if finder.found else finder.flush()) == "".join(pieces).partition(stop)[0]


def test_a_seed_fixes_the_reply(model):
    first, again, other = (model.chat("Hi", temperature=1, seed=seed, max_tokens=20) for seed in (1, 1, -2))
    assert first == again != other


def test_a_draw_from_a_large_vocabulary_is_where_the_running_total_passes_the_random_number():
    logits = np.random.default_rng(0).normal(0, 2, 1000).astype(np.float32)
    logits[200:600] = -np.inf
    totals = np.exp(logits.astype(np.float64)).cumsum()
    sampler, shares = Sampler(temperature=1, seed=3), np.random.default_rng(3).random(300)
    assert [sampler.pick(logits) for _ in shares] == list(totals.searchsorted(shares * totals[-1], side="right"))


def test_sampling_follows_temperature_and_top_p():
    sampler = Sampler(temperature=2, top_p=0.6, seed=0)
    counts = Counter(sampler.pick(2 * np.log(np.float32([0.2, 0.45, 0.35]))) for _ in range(3000))
    assert counts[0] == 0
    assert counts[1] / 3000 == pytest.approx(0.5625, abs=0.03)
    assert Sampler(temperature=1e-320).pick(np.float32([1, 3, -np.inf])) == 1


def test_guesses_copy_what_followed_the_longest_match():
    assert guess_next([1, 2, 3, 4, 9, 2, 3, 5, 1, 2, 3])[:2] == [4, 9]
    assert guess_next([1]) == guess_next([1, 2, 3]) == []


def test_a_space_that_ends_the_prefill_goes_with_the_labels(model):
    spaced = model.label_scores(user("Hi"), [" call"], prefill="You can")[" call"]
    assert model.label_scores(user("Hi"), ["call"], prefill="You can ") == {"call": pytest.approx(spaced)}


@pytest.mark.parametrize(("longer", "chosen"), [(0.7, "F12"), (0.2, "F1")])
def test_an_option_that_begins_another_does_not_always_win(model, monkeypatch, longer, chosen):
    monkeypatch.setattr(model._engine, "scores", lambda *_: np.log([0.8, longer, 0.15]))
    assert model.choose("Hi", ["F1", "F12", "G"]) == chosen
    assert len(model.encode(" call")) == 1
    assert model.choose("Hi", [" c", " call", "G"]) == " c"  # These begin alike as text, but not as tokens.
