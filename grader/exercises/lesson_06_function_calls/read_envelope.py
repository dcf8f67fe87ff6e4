"""The check of read_envelope."""

from random import Random
from typing import Any

from course.agent.envelopes import ENVELOPES, Json, wrap
from grader.engine.exercise import Case, Exercise, require
from grader.exercises.shared import samples
from grader.exercises.shared.samples import call, turn, unreadable

_BOOK = call("call_9", "book_flight", flight="ZX41")
_FARES = [call("c2", "get_fare", flight="ZX41"), call("c1", "get_fare", flight="ZX77")]
_UNKNOWN = "An envelope that is none of the three raises ValueError."


def _reading(rule: str, envelope: str, due: Json, **changes: Any) -> Case:
    return Case(rule, {"envelope": envelope, "response": wrap(envelope, due) | changes}, due)


def _chat_saying(rule: str, due: Json, reason: str) -> Case:
    return _reading(rule, "chat", due, choices=[wrap("chat", due)["choices"][0] | {"finish_reason": reason}])


def _with_arguments(rule: str, envelope: str, arguments: str | None, due: Json, stop: str = "calls") -> Case:
    response = wrap(envelope, turn("", due | {"arguments": {}}, stop=stop))
    is_chat = envelope == "chat"
    holder = response["choices"][0]["message"]["tool_calls"][0]["function"] if is_chat else response["output"][0]
    holder["arguments"] = arguments
    return Case(rule, {"envelope": envelope, "response": response}, turn("", due, stop=stop))


def _items(envelope: str, due: Json) -> list[Json]:
    return list(wrap(envelope, due)["output" if envelope == "responses" else "content"])


def _mixed(rule: str, envelope: str, pieces: list[str | Json | None], stop: str = "") -> Case:
    """Each piece is text, a call, or None for reasoning."""
    reasonings: dict[str, Json] = {
        "responses": {"type": "reasoning", "summary": [], "content": [{"type": "reasoning_text", "text": "Hmm."}]},
        "anthropic": {"type": "thinking", "thinking": "Hmm.", "signature": "c2ln"},
    }
    items: list[Json] = []
    for piece in pieces:
        alone = turn(piece) if isinstance(piece, str) else piece and turn("", piece)
        items += _items(envelope, alone) if alone else [reasonings[envelope]]
    text = "".join(piece for piece in pieces if isinstance(piece, str))
    due = turn(text, *(piece for piece in pieces if isinstance(piece, dict)), stop=stop)
    return _reading(rule, envelope, due, **{"output" if envelope == "responses" else "content": items})


def _random_reading(rng: Random) -> Case:
    rule, envelope = "Any mix of text, calls and reasoning.", rng.choice(list(ENVELOPES))
    calls = [samples.random_call(rng) for _ in range(rng.randint(0, 3))]
    if envelope == "chat" or rng.random() < 0.2:
        return _reading(rule, envelope, turn(samples.random_text(rng), *calls, stop=rng.choice(["", "refusal"])))
    pieces: list[str | Json | None] = [*calls, None, *(samples.random_text(rng) for _ in range(rng.randint(0, 2)))]
    rng.shuffle(pieces)
    return _mixed(rule, envelope, pieces, rng.choice(["", "", "length"]))


def judge_reading(case: Case, got: Any) -> None:
    due = case.expected
    require(isinstance(got, dict) and got.keys() == due.keys(), 'Return a dict with "text", "calls" and "stop".')
    samples.require_calls(due["calls"], got["calls"], case.rule)
    require(got["text"] == due["text"], f"The text should be {due['text']!r}. {case.rule}")
    require(got["stop"] == due["stop"], f'"stop" should be "{due["stop"]}". {case.rule}')


_TWO_PARTS = [{"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": t} for t in "AB"]}]
_SEARCHED = {"type": "server_tool_use", "id": "srvtoolu_1", "name": "web_search", "input": {"query": "Oslo"}}
_OTHER_ITEMS = [
    {"type": "custom_tool_call", "call_id": "c1", "name": "grammar", "input": "Oslo"},
    {"type": "web_search_call", "action": {"type": "search", "query": "Oslo"}},
]
_TURNS_BACK = [*_items("responses", turn("Well. ")), *_items("responses", turn("No.", stop="refusal"))]
_FILTERED = {"status": "incomplete", "incomplete_details": {"reason": "content_filter"}}
_NO_IDS = [_BOOK | {"id": ""}, _BOOK | {"id": ""}, call("", "list_bookings")]
_NONE_CAME = "Go by the calls: a turn that has none is done, even if the server says that it has some."
_CUT = unreadable("call_9", "book_flight")

READ_ENVELOPE = Exercise(
    name="read_envelope",
    cases=[
        *(_reading("Text alone is a turn that is done.", envelope, turn(" Hello.\n")) for envelope in ENVELOPES),
        _reading("A call's id is its call_id, not the item's own id.", "responses", turn("", _BOOK)),
        _reading("A tool_use block is a call, and its input is already a dict.", "anthropic", turn("", _BOOK)),
        _reading("An empty input is a call like any other.", "anthropic", turn("", call("c1", "list_bookings"))),
        *(_reading("Every call counts, in order.", envelope, turn("Checking.", *_FARES)) for envelope in ENVELOPES),
        *(
            _mixed("Go through the whole list, joining texts and skipping reasoning.", name, [None, "A", _BOOK, "B"])
            for name in ("responses", "anthropic")
        ),
        _reading("A message can have several parts.", "responses", turn("AB"), output=_TWO_PARTS),
        _reading("Blocks of other types are skipped, even with an input.", "anthropic", turn(""), content=[_SEARCHED]),
        _chat_saying("Calls count even if the server says stop.", turn("Checking.", _BOOK), "stop"),
        _reading("Calls count even if the server says end_turn.", "anthropic", turn("", _BOOK), stop_reason="end_turn"),
        _reading("A stop sequence is an ordinary end.", "anthropic", turn("Hello."), stop_reason="stop_sequence"),
        *(_reading("A refusal's words are its text.", name, turn("No.", stop="refusal")) for name in ENVELOPES),
        *(_reading("A refusal or filtered reply can be empty.", name, turn("", stop="refusal")) for name in ENVELOPES),
        _reading("A refusal outranks calls.", "anthropic", turn("", _BOOK, stop="refusal")),
        *(
            _reading("A cut-off turn says so, and keeps its calls.", envelope, turn("", _BOOK, stop="length"))
            for envelope in ENVELOPES
        ),
        *(
            _reading(f"{reason} means cut off.", "anthropic", turn("Well", stop="length"), stop_reason=reason)
            for reason in ("model_context_window_exceeded", "pause_turn", "a_new_reason")
        ),
        Case(
            "Any status but completed is cut off, and incomplete_details may be missing.",
            {"envelope": "responses", "response": {"status": "failed", "output": []}},
            turn("", stop="length"),
        ),
        *(
            _with_arguments("Use read_call, which reports broken arguments.", name, '{"flight": "ZX4', _CUT, "length")
            for name in ("chat", "responses")
        ),
        _with_arguments("Use read_call, which takes empty arguments as {}.", "responses", "", call("c1", "help")),
        Case(_UNKNOWN, {"envelope": "gemini", "response": wrap("anthropic", turn("Hello."))}, raises="ValueError"),
        _chat_saying(_NONE_CAME, turn("Hello."), "tool_calls"),
        _reading(_NONE_CAME, "anthropic", turn("Hello."), stop_reason="tool_use"),
        *(
            _reading("Every call counts, even if ids are empty or repeat.", name, turn("", *_NO_IDS))
            for name in ENVELOPES
        ),
        _reading("Items of other types are skipped, even with a call_id.", "responses", turn(""), output=_OTHER_ITEMS),
        _reading(
            "A refusal part counts wherever it is.", "responses", turn("Well. No.", stop="refusal"), output=_TURNS_BACK
        ),
        _reading("A refusal outranks a cut-off.", "responses", turn("No.", stop="refusal"), status="incomplete"),
        _reading(
            "A filtered turn is refused, and keeps its calls.",
            "responses",
            turn("A", _BOOK, stop="refusal"),
            **_FILTERED,
        ),
        *(
            _reading(
                f"{status} means cut off.",
                "responses",
                turn("", _BOOK, stop="length"),
                status=status,
                incomplete_details=None,
            )
            for status in ("in_progress", "cancelled")
        ),
        _with_arguments("An unreadable call does not cut the turn off.", "responses", "[]", _CUT),
        _chat_saying("Use read_chat, for which an error cuts the turn off.", turn("", _BOOK, stop="length"), "error"),
    ],
    random_case=_random_reading,
    judge=judge_reading,
    uses=["read_call"],
    unchanged=["response"],
    hints=[
        "Write one branch for each envelope. Each works out `text`, `calls`, `refused` and `cut_off` for `make_turn`.",
        'Loop over the list and look at each item\'s `"type"`. In Responses, a message needs a second loop inside.',
        '`(response.get("incomplete_details") or {}).get("reason")` is safe when the details are None or missing.',
    ],
)
