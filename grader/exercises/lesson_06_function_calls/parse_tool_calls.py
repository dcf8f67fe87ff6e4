"""The check of parse_tool_calls."""

import json
from dataclasses import replace
from random import Random
from typing import Any

from course.agent.envelopes import Json
from grader.engine.exercise import Case, Exercise, require
from grader.exercises.shared import samples
from grader.exercises.shared.samples import unreadable

_BOOK = {"name": "book_flight", "arguments": {"flight": "ZX41"}}
_LIST = {"name": "list_bookings", "arguments": {}}
_WRONG_SHAPES: list[Any] = [{"arguments": {}}, _LIST | {"arguments": None}, _LIST | {"arguments": []}]


def _tagged(value: object, space: str = "") -> str:
    return f"<tool_call>{space}{json.dumps(value, ensure_ascii=False)}{space}</tool_call>"


def _note(text: str) -> Json:
    return {"name": "add_note", "arguments": {"note": text}}


def _parse_case(rule: str, text: str, prose: str, *bodies: Json | None) -> Case:
    calls = [{"id": f"call_{i}", **body} if body else unreadable(f"call_{i}", "") for i, body in enumerate(bodies)]
    return Case(rule, {"text": text}, (prose, calls))


def _random_parse(rng: Random) -> Case:
    text, prose, bodies = "", "", list[Json | None]()
    for _ in range(rng.randint(1, 5)):
        made, words = samples.random_call(rng), samples.random_text(rng) + rng.choice(["", " ", "\n"])
        body = {"name": made["name"], "arguments": made["arguments"]}
        match rng.choice(["prose", "call", "note", "malformed", "think"]):
            case "prose":
                text, prose = text + words, prose + words
            case "think":
                text += f"<think>{words}{_tagged(body)}</think>"
            case "malformed":
                text += f"<tool_call>{json.dumps(body)[:-1]}</tool_call>"
                bodies.append(None)
            case kind:
                body = _note(words + rng.choice(["</tool_call>", "<think>", "}}"])) if kind == "note" else body
                text += _tagged(body, rng.choice(["", "\n"]))
                bodies.append(body)
    return _parse_case("Any mix of prose, thinking and calls.", text, prose.strip(), *bodies)


def _judge_parse(case: Case, got: Any) -> None:
    require(isinstance(got, tuple | list) and len(got) == 2, "Return a pair: the prose, and the list of calls.")
    samples.require_calls(case.expected[1], got[1], case.rule)
    require(got[0] == case.expected[0], f"The prose should be {case.expected[0]!r}. {case.rule}")


def _note_case(rule: str, note: str) -> Case:
    return _parse_case(rule, _tagged(_note(note)), "", _note(note))


def _opened_case(text: str, prose: str, *bodies: Json | None) -> Case:
    rule = "The prompt may have opened the thinking. Start reading at `reply_start(text)`."
    return _parse_case(rule, text, prose, *bodies)


_B, _L = _tagged(_BOOK), _tagged(_LIST)
_BAD_SHAPES = [{"name": "help"}, {"name": 7, "arguments": {}}, {"name": "help", "arguments": "{}"}, [_BOOK]]

PARSE_TOOL_CALLS = Exercise(
    name="parse_tool_calls",
    cases=[
        _parse_case("Prose is stripped at its two ends.", " Fares are < 200.\n", "Fares are < 200."),
        _parse_case("One call, and no prose.", _B, "", _BOOK),
        _parse_case("Every call counts, and the prose is joined as it is.", f"A {_B} B{_L}C", "A  BC", _BOOK, _LIST),
        _parse_case("White space may surround the JSON.", _tagged(_BOOK, "\n "), "", _BOOK),
        _parse_case("The same call twice is two calls.", _B + _B, "", _BOOK, _BOOK),
        _parse_case("The model's other keys are ignored: ids are yours.", _tagged(_BOOK | {"id": "x"}), "", _BOOK),
        _parse_case("JSON outside the tags is prose.", json.dumps(_BOOK), json.dumps(_BOOK)),
        _note_case("A closing tag inside a string is just text.", "kiosk printed </tool_call> on my bag tag"),
        _note_case("A brace and a tag inside a string are just text.", "it said }}</tool_call><tool_call>"),
        _note_case("Think tags inside a string are just text.", "I <think>so</think>"),
        _parse_case(
            "A malformed call is reported, and reading goes on.",
            f"<tool_call>{{oops</tool_call>Hi{_B}",
            "Hi",
            None,
            _BOOK,
        ),
        *(
            _parse_case("A call needs a string name and an object of arguments.", _tagged(shape), "", None)
            for shape in _BAD_SHAPES
        ),
        _parse_case("NaN is not JSON.", _B.replace('"ZX41"', "NaN"), "", None),
        _parse_case("A cut-off call is malformed, and none of it is prose.", f"Booking. {_B[:-16]}", "Booking.", None),
        _parse_case("With no closing tag a call is malformed.", _B.removesuffix("</tool_call>"), "", None),
        _parse_case("Only the closing tag may follow the JSON.", _B.replace("}}", "}} now") + "Hi", "Hi", None),
        _parse_case("A call drafted while thinking is dropped.", f"<think>Perhaps {_B}</think>{_B}", "", _BOOK),
        _parse_case("Thinking can come anywhere, and more than once.", "A<think>x\n</think>B<think>y</think>C", "ABC"),
        _parse_case("Thinking that never ends is dropped to the end.", f"Well. <think>Perhaps {_B}", "Well."),
        _parse_case("No text at all.", "", ""),
        _note_case("An escaped quote does not end a string.", 'a 5" bag \\ </tool_call> é'),
        _note_case("A closing think tag inside a string is just text.", "the kiosk said </think>"),
        _parse_case("A closing tag outside a call is prose.", "A </tool_call> B", "A </tool_call> B"),
        _parse_case("A call with nothing in it is malformed.", f"<tool_call></tool_call>{_L}", "", None, _LIST),
        *(
            _parse_case("A call needs a string name and an object of arguments.", _tagged(shape), "", None)
            for shape in _WRONG_SHAPES
        ),
        _parse_case("A malformed call runs through the next closing tag.", f"<tool_call>{{oops {_B}Hi", "Hi", None),
        _parse_case("A malformed call hides the tags in it.", "<tool_call><think></tool_call>Hi", "Hi", None),
        _parse_case("Thinking ends at the next closing tag.", "<think>a<think>b</think>C", "C"),
        replace(
            _parse_case("JSON that is nested too deeply is malformed.", "<tool_call>" + "[" * 100_000, "", None),
            shown='parse_tool_calls("<tool_call>" + "[" * 100_000)',
        ),
        _opened_case(f"Perhaps {_B}</think>Which day?", "Which day?"),
        _opened_case(f"Perhaps {_B} or <tool_call>...</think>{_L}", "", _LIST),
    ],
    random_case=_random_parse,
    judge=_judge_parse,
    hints=[
        "Keep a position `at`, and loop while `at < len(text)`. `text.startswith(tag, at)` says what begins there.",
        "Three branches. For `<think>`, jump with `after`. For `<tool_call>`, try `json_at` just past the tag. "
        "Otherwise add one character to the prose.",
        'A call is good if the value has the right shape and `text.startswith("</tool_call>", end)`. If it is not, '
        'report it and jump to `after(text, "</tool_call>", at)`.',
    ],
)
