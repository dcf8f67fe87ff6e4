"""Each way of writing a conversation reads as the same one, and each fault is named with its line."""

import json

import pytest

from course.errors import CourseError
from course.model.chat.messages import read_messages
from course.training.examples import read_examples
from tests.training.shop import TOOLS, call, calls, result, says, user, write

FIND = {"name": "find", "arguments": {"title": "Émile"}}
CLEAN = [user("Émile?"), calls(call("find", title="Émile")), result({"price": 12}), says("It costs 12.")]


def meaning(path):
    [example] = read_examples(path)
    turns = read_messages(example.messages, [], may_end_in_calls=True)
    return [(it.role, it.text, [made[1:] for made in it.calls]) for it in turns], example.tools


def line(*messages, tools=TOOLS):
    return {"messages": list(messages), "tools": tools}


def parts(*texts):
    return [{"type": "text", "text": text} for text in texts]


VARIANTS = {
    "as TRL has it": line(
        CLEAN[0],
        {"role": "assistant", "tool_calls": [{"type": "function", "function": FIND}]},
        {"role": "tool", "name": "find", "content": {"price": 12}},
        CLEAN[3],
    ),
    "a bare call": line(CLEAN[0], calls(FIND), {"role": "tool", "content": '{"price": 12}'}, CLEAN[3]),
    "parts": line(user(parts("Émi", "le?")), CLEAN[1], CLEAN[2] | {"content": parts('{"price": 12}')}, CLEAN[3]),
    "nulls from a table": line(*({"tool_calls": None, "name": None, "weight": None} | it for it in CLEAN)),
    "space around a reply": line(*CLEAN[:3], says(" It costs 12.\n", weight=1)),
    "tools as text": line(*CLEAN, tools=json.dumps(TOOLS)),
    "bare tools": line(*CLEAN, tools=[tool["function"] for tool in TOOLS]),
    "functions": {
        "messages": [
            CLEAN[0],
            {"role": "assistant", "function_call": FIND},
            {"role": "function", "name": "find", "content": '{"price": 12}'},
            CLEAN[3],
        ],
        "functions": [tool["function"] for tool in TOOLS],
    },
    "prompt and completion": {"prompt": CLEAN[:1], "completion": CLEAN[1:], "tools": TOOLS},
    "a byte order mark and blank lines": f"\ufeff\r\n{json.dumps(line(*CLEAN), ensure_ascii=False)}\r\n  \r",
}


@pytest.mark.parametrize("variant", VARIANTS)
def test_a_variant_means_what_the_clean_line_means(variant, tmp_path):
    assert meaning(write(tmp_path / "variant", VARIANTS[variant])) == meaning(write(tmp_path / "clean", CLEAN))


def test_results_without_ids_find_their_calls_by_name_and_then_in_order(tmp_path):
    made = [
        {"function": {"name": name, "arguments": {"title": str(at)}}} for at, name in enumerate(["find", "order"] * 2)
    ]
    results = [{"role": "tool", "name": name, "content": ""} for name in ("order", "find", None, None)]
    [example] = read_examples(write(tmp_path / "file", [user("Both"), calls(*made), *results, says("Done.")]))
    answered = [turn.answers.arguments for turn in read_messages(example.messages, []) if turn.answers]
    assert [json.loads(it)["title"] for it in answered] == ["1", "0", "2", "3"]


def test_a_greeting_a_weight_of_0_and_a_prompt_are_not_replies_to_learn(tmp_path):
    mistake = [says("Hello."), user("Émile?"), calls(call("find", year=3)) | {"weight": 0}, result("No."), says("Oh.")]
    given = {"prompt": [user("a"), says("b"), user("c\u2028d")], "completion": [says("e")]}
    examples = read_examples(write(tmp_path / "file", mistake, json.dumps(given, ensure_ascii=False)))
    assert [example.replies for example in examples] == [[4], [3]]


@pytest.mark.parametrize(
    ("bad", "cause"),
    [
        ('{"messages": [}', "not valid JSON.*character 15"),
        ("[" * 100_000, "nested too deeply|not valid JSON"),
        ('{"text": "Hello"}', "one conversation"),
        (["Hello"], r"messages\[0\] must be an object"),
        ([{"role": "human", "content": "Hi"}, says("Hi")], "role"),
        ([user([{"type": "image_url"}]), says("Hi")], "text parts"),
        ([user("Hi")], "no reply"),
        ([user("Hi"), says("Hi", weight=0)], "no reply"),
        ([user("Hi"), says("Hi", weight=0.5)], "weight"),
        ([user("Hi"), says(None)], "is empty"),
        ([user("Hi"), calls(call("sell"))], "sell, which is not among"),
        ([user("Hi"), calls(call("find"))], "'title' is a required"),
        ([user("Hi"), calls(call("find", title="A", copies="2"))], "copies: '2' is not of type 'integer'"),
        ([user("Hi"), calls(call("find", title="A", year=2))], "'year' was unexpected"),
        ([user("Hi"), calls({"function": {"name": "find", "arguments": "{'a': 1}"}})], "find in .* not valid JSON"),
        ([user("Hi"), calls({"function": {"name": "find", "arguments": "[]"}})], "JSON object"),
        ([user("Hi"), calls("find")], "Each call"),
        ([user("Hi"), result(1), says("Hi")], "no call 'c1' is waiting"),
        ([*CLEAN[:2], user("Well?"), says("Hi")], "no result"),
        (line(*CLEAN, tools={"find": {}}), "tools must be a list"),
        (line(*CLEAN, tools=[{"name": "find", "parameters": {"$ref": "#/nowhere"}}]), "not a JSON Schema"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_bad_line_gets_its_number_and_the_cause(bad, cause, tmp_path):
    with pytest.raises(CourseError, match=f"^Line 3: .*(?:{cause})"):
        read_examples(write(tmp_path / "file", CLEAN, "", bad, CLEAN))


def test_several_bad_lines_are_told_at_once(tmp_path):
    with pytest.raises(CourseError, match=r"(?s)Line 1:.*Line 10:.*And 2 more"):
        read_examples(write(tmp_path / "file", *["?"] * 12))


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"\n", "holds no conversation"),
        (json.dumps([line(*CLEAN)], indent=1).encode(), "each conversation on one"),
        ('\n{"messages": "é"}'.encode("cp1252"), "Line 2 .* Save the file as UTF-8"),
        (None, "Cannot read"),
    ],
    ids=["empty", "indented", "Windows", "missing"],
)
def test_a_file_that_is_not_json_lines(content, cause, tmp_path):
    if content:
        (tmp_path / "file").write_bytes(content)
    with pytest.raises(CourseError, match=cause):
        read_examples(tmp_path / "file")
