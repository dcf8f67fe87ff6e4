"""The check of write_results."""

from importlib import import_module
from random import Random
from typing import Any

from course.agent.envelopes import ENVELOPES, Json
from grader.engine.exercise import Case, Exercise, Mistake, require, same
from grader.exercises.shared import samples
from grader.exercises.shared.samples import result

_SDK_TYPES = {
    ("chat", "result"): "openai.types.chat:ChatCompletionToolMessageParam",
    ("chat", "note"): "openai.types.chat:ChatCompletionUserMessageParam",
    ("responses", "result"): "openai.types.responses.response_input_param:FunctionCallOutput",
    ("responses", "note"): "openai.types.responses:EasyInputMessageParam",
    ("anthropic", "result"): "anthropic.types:ToolResultBlockParam",
    ("anthropic", "note"): "anthropic.types:TextBlockParam",
}
_RESULT_KEYS = {  # Its tag, then the keys of its id and of its text.
    "chat": ({"role": "tool"}, "tool_call_id", "content"),
    "responses": ({"type": "function_call_output"}, "call_id", "output"),
    "anthropic": ({"type": "tool_result"}, "tool_use_id", "content"),
}


def require_sdk_accepts(envelope: str, kind: str, entry: Json) -> None:
    """Imports a vendor's package, which is slow."""
    from pydantic import TypeAdapter, ValidationError

    module, name = _SDK_TYPES[envelope, kind].split(":")
    try:
        known = TypeAdapter(getattr(import_module(module), name)).validate_python(entry)
    except ValidationError as error:
        problem = error.errors()[0]
        raise Mistake(f"The vendor's type {name} refuses {problem['loc'][0]!r}: {problem['msg']}.") from None
    extra = sorted(entry.keys() - known.keys())
    require(not extra, f"The vendor's type {name} has no field {', '.join(map(repr, extra))}.")


def _entry(envelope: str, one: Json) -> Json:
    tag, id_key, text_key = _RESULT_KEYS[envelope]
    if envelope == "anthropic":
        return {**tag, id_key: one["id"], text_key: one["content"], "is_error": one["is_error"]}
    return {**tag, id_key: one["id"], text_key: "Error: " * one["is_error"] + one["content"]}


def writing(rule: str, envelope: str, results: list[Json], note: str | None = None) -> Case:
    entries = [_entry(envelope, one) for one in results]
    if note:
        entries.append({"type": "text", "text": note} if envelope == "anthropic" else {"role": "user", "content": note})
    given = {"envelope": envelope, "results": results} | ({} if note is None else {"note": note})
    return Case(rule, given, [{"role": "user", "content": entries}] if envelope == "anthropic" else entries)


def _random_writing(rng: Random) -> Case:
    results = [
        result(samples.random_id(rng), samples.random_text(rng), rng.random() < 0.4) for _ in range(rng.randint(1, 4))
    ]
    note = rng.choice(["", samples.random_text(rng)])
    return writing("Every result under its id, then the note.", rng.choice(list(ENVELOPES)), results, note)


def entries_of(envelope: str, written: Any) -> list[Json]:
    require(isinstance(written, list | tuple), "Return a list, even if it holds only one message.")
    if envelope == "anthropic":
        require(len(written) == 1, "Anthropic wants one user message, with every result and the note as its blocks.")
        require(written[0].get("role") == "user", 'Anthropic has no tool role. The message\'s role is "user".')
        require(written[0].keys() == {"role", "content"}, 'The message has only "role" and "content".')
        written = written[0]["content"]
    is_list = isinstance(written, list | tuple) and all(isinstance(entry, dict) for entry in written)
    require(is_list, "The results must be a list of dicts.")
    return list(written)


def _require_entry(envelope: str, kind: str, due: Json, got: Json) -> None:
    got = {"is_error": False} | got if "is_error" in due else got
    for key, value in due.items():
        require(key in got, f'This {kind} needs the key "{key}".')
        why = f'The {kind}\'s "{key}" should be {value!r}.'
        marking = ' Only OpenAI\'s envelopes mark a failure, with "Error: ".' if key in ("content", "output") else ""
        require(same(value, got[key]), why + (marking if kind == "result" else ""))
    # The tests show that the vendors accept the stated shape, so only an answer that adds to it waits for their types.
    if got.keys() != due.keys():
        require_sdk_accepts(envelope, kind, got)


def _under(envelope: str, call_id: str, entries: list[Json]) -> list[Json]:
    """The results with this id, sorted, since their order is free."""
    _, id_key, text_key = _RESULT_KEYS[envelope]
    return sorted((one for one in entries if one.get(id_key) == call_id), key=lambda one: str(one.get(text_key)))


def judge_writing(case: Case, got: Any) -> None:
    envelope, count = case.given["envelope"], len(case.given["results"])
    due, entries = entries_of(envelope, case.expected), entries_of(envelope, got)
    id_key = _RESULT_KEYS[envelope][1]
    for call_id in dict.fromkeys(entry[id_key] for entry in due[:count]):
        wanted, made = (_under(envelope, call_id, some) for some in (due, entries))
        why = f'Every call needs exactly one result with its id, {call_id!r}, in "{id_key}". {case.rule}'
        require(len(made) == len(wanted), why)
        for entry, answer in zip(wanted, made, strict=True):
            _require_entry(envelope, "result", entry, answer)
    require(all(id_key in entry for entry in entries[:count]), "The results come first. The note goes after them all.")
    require(len(entries) >= len(due), "The note is missing.")
    require(len(entries) == len(due), "Add a note once, and an empty note not at all.")
    if len(due) > count:
        _require_entry(envelope, "note", due[-1], entries[-1])


_SEATS, _FULL = result("c1", '{"seats": 3}'), result("c2", "ZX77 is full.", is_error=True)
_AWKWARD = [
    ("Results that share an id are each sent.", [_SEATS, _FULL | {"id": "c1"}, _SEATS]),
    ("A result whose id is empty is sent too.", [_SEATS | {"id": ""}]),
    ("Go by is_error, and leave the text as it is.", [result("c1", "Error: é\n"), result("c2", "Error: x", True)]),
]

WRITE_RESULTS = Exercise(
    name="write_results",
    cases=[
        *(writing("A result goes back under its call's id.", name, [_SEATS]) for name in ENVELOPES),
        *(writing("Every call is answered, and a failure says so.", name, [_SEATS, _FULL]) for name in ENVELOPES),
        *(writing("A note comes after the results.", name, [_SEATS, _FULL], "Quote euros.") for name in ENVELOPES),
        *(writing("An empty result is still a result.", name, [result("c1", "")], "") for name in ENVELOPES),
        Case(
            "An envelope that is none of the three raises ValueError.",
            {"envelope": "gemini", "results": [_SEATS]},
            raises="ValueError",
        ),
        *(writing(rule, name, results) for rule, results in _AWKWARD for name in ENVELOPES),
    ],
    random_case=_random_writing,
    judge=judge_writing,
    unchanged=["results"],
    hints=[
        "The Responses branch is `write_chat` with other keys.",
        "For Anthropic, build the list of blocks first, append the note's block if there is a note, then wrap it once.",
    ],
)
