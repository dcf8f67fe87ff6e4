"""The check of read_tool_result."""

from random import Random
from typing import Any

from course.agent.envelopes import Json
from grader.engine.exercise import Case, Exercise, require, same
from grader.exercises.shared import samples

_OTHER_BLOCKS: list[Json] = [
    {"type": "image", "data": "iVBORw0K", "mimeType": "image/png"},
    {"type": "audio", "data": "UklGRg==", "mimeType": "audio/wav"},
    {"type": "resource", "resource": {"uri": "hotel://logo", "blob": "iVBORw0K"}},
]


def _text(text: str) -> Json:
    return {"type": "text", "text": text}


def _resource(text: str) -> Json:
    return {"type": "resource", "resource": {"uri": "hotel://terms", "text": text}}


def _case(rule: str, blocks: list[Json], content: str, call_id: str = "c1", **more: Any) -> Case:
    response = {"id": 7, "result": {"content": blocks, **more}}
    due = samples.result(call_id, content, more.get("isError", False))
    return Case(rule, {"call_id": call_id, "response": response}, due)


def _error_case(error: Json, **more: Any) -> Case:
    rule = 'A response with an "error" is an error, and its content is the message.'
    return Case(
        rule, {"call_id": "c1", "response": {"error": error, **more}}, samples.result("c1", error["message"], True)
    )


def _random_case(rng: Random) -> Case:
    blocks = [
        rng.choice([_text(samples.random_text(rng)), rng.choice(_OTHER_BLOCKS)]) for _ in range(rng.randint(1, 3))
    ]
    content = "\n".join(block.get("text", f"[{block['type']}]") for block in blocks)
    return _case("A line for each block.", blocks, content, samples.random_id(rng), isError=rng.random() < 0.3)


def _judge(case: Case, got: Any) -> None:
    samples.require_result(got, case.given["call_id"])
    require(isinstance(got["is_error"], bool), '"is_error" is True or False, even if "isError" is missing.')
    require(same(case.expected, got), case.rule)


_ONLY_THEN = '"structuredContent" is used only if there is no block at all.'
_WHOLE = 'Write the whole of "structuredContent", as it is.'
_IMAGE = _OTHER_BLOCKS[0]

READ_TOOL_RESULT = Exercise(
    name="read_tool_result",
    cases=[
        _case("A text block gives its text.", [_text("Room 12.")], "Room 12.", isError=False),
        _case('A result with "isError" is an error.', [_text("We are full.")], "We are full.", isError=True),
        _case('"isError" may be missing.', [_text("Room 12.")], "Room 12."),
        _error_case({"code": -32602, "message": "Unknown tool."}),
        _error_case({"message": "No answer came."}),
        _case(
            "Every block counts, each on its own line.", [_text("Room 12."), _text("Room 14.")], "Room 12.\nRoom 14."
        ),
        _case("A resource gives its text.", [_resource("No pets."), _text("Here.")], "No pets.\nHere."),
        _case("A resource gives its text, even an empty one.", [_resource(""), _text("Here.")], "\nHere."),
        _case(
            'A link gives its "uri".', [{"type": "resource_link", "uri": "hotel://map", "name": "map"}], "hotel://map"
        ),
        *(
            _case("Any other block gives its type in brackets.", [block, _text("Here.")], f"[{block['type']}]\nHere.")
            for block in _OTHER_BLOCKS
        ),
        _case('With no block, use "structuredContent".', [], '{"free": true}', structuredContent={"free": True}),
        _case("Keep accents as they are.", [], '{"city": "Tromsø"}', structuredContent={"city": "Tromsø"}),
        _case('An empty "structuredContent" is still one.', [], "{}", structuredContent={}),
        _case("With nothing at all, the content is empty.", [], ""),
        _case("With nothing at all, the content is empty.", [], "", structuredContent=None, isError=True),
        _case(_ONLY_THEN, [_text("140")], "140", structuredContent={"result": 140}),
        _case(_ONLY_THEN, [_text("")], "", structuredContent={"result": ""}),
        _case("Text stays as it is.", [_text(" Error: none\n"), _text("")], " Error: none\n\n"),
        _error_case({"code": 0, "message": ""}, id=7),
        _error_case({"code": -32000, "message": " Full.\n", "data": {"free": 0}}, id=None),
        _case("The id is the call's, even an empty one.", [_text("Room 12.")], "Room 12.", call_id=""),
        _case("An error keeps all its blocks.", [_text("Full."), _IMAGE], "Full.\n[image]", isError=True),
        _case(
            "A block counts each time that it comes.",
            [_IMAGE, _text("A"), _IMAGE, _text("A")],
            "[image]\nA\n[image]\nA",
        ),
        _case("Go by a block's type, even one that is new.", [{"type": "map", "text": "N", "uri": "m://"}], "[map]"),
        _case(
            "Every block counts, whoever it is meant for.", [_text("A") | {"annotations": {"audience": ["user"]}}], "A"
        ),
        _case("Text stays as it is.", [_text('{"error":null}'), _resource(" Ø\n")], '{"error":null}\n Ø\n'),
        _case("Text stays as it is, however long.", [_text("Room 12. " * 3000)], "Room 12. " * 3000),
        _case(_ONLY_THEN, [_IMAGE], "[image]", structuredContent={"room": 12}),
        _case(_WHOLE, [], '{"result": 140}', structuredContent={"result": 140}),
        _case(_WHOLE, [], '{"room": null, "error": "none"}', structuredContent={"room": None, "error": "none"}),
        _case(_WHOLE, [], '{"free": 0}', structuredContent={"free": 0}, isError=True),
    ],
    random_case=_random_case,
    judge=_judge,
    hints=[
        'Deal with `"error" in response` first, and return. The rest is about `response["result"]`.',
        'Build a list of lines from the blocks. If that list is empty, look at `result.get("structuredContent")`.',
    ],
)
