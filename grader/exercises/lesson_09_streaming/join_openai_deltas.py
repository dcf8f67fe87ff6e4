"""The check of join_openai_deltas."""

from random import Random
from typing import Any

from grader.engine.exercise import Case, Exercise
from grader.exercises.lesson_09_streaming.drivers import drive_joiner
from grader.exercises.lesson_09_streaming.joining import (
    CUT_OFF,
    DROPPED,
    ERROR,
    FARE,
    ONE,
    OTHER_FARE,
    TWO,
    UNREADABLE,
    Data,
    joined_call,
    judge_turn,
    random_content,
    random_pieces,
    stream_case,
)


def _chunk(finish_reason: str | None = None, choice: int = 0, **delta: Any) -> Data:
    return {"choices": [{"index": choice, "delta": delta, "finish_reason": finish_reason}]}


def _fragment(arguments: str | None, index: int | None = 0, call_id: str = "", name: str = "") -> Data:
    function = {"arguments": arguments} | ({"name": name} if name else {})
    return ({} if index is None else {"index": index}) | ({"id": call_id} if call_id else {}) | {"function": function}


def _begin(call_id: str, arguments: str = "", index: int | None = 0, name: str = "get_fare") -> Data:
    return _chunk(tool_calls=[_fragment(arguments, index, call_id, name)])


def _more(arguments: str, index: int | None = 0, **repeated: str) -> Data:
    return _chunk(tool_calls=[_fragment(arguments, index, **repeated)])


def _random_openai_case(rng: Random) -> Case:
    text, calls = random_content(rng)
    stream = [_chunk(role="assistant", content=None), *(_chunk(content=piece) for piece in random_pieces(rng, text))]
    stream += [_begin(call_id, "", index, name) for index, (call_id, name, _) in enumerate(calls)]
    queues = [[_more(piece, index) for piece in random_pieces(rng, call[2])] for index, call in enumerate(calls)]
    while queues := [queue for queue in queues if queue]:
        stream.append(rng.choice(queues).pop(0))
    stream.insert(rng.randint(0, len(stream)), rng.choice([{"choices": []}, _chunk("stop", 1, content="Or this.")]))
    usual = "calls" if calls else "done"
    endings = {"stop": usual, "tool_calls" if calls else "stop": usual, "length": "length", "content_filter": "refusal"}
    reason, stop = rng.choice([*endings.items(), (None, "incomplete")])
    wanted = [joined_call(call_id, arguments, name) for call_id, name, arguments in calls]
    return stream_case("Join each call's fragments by index.", [*stream, _chunk(reason)], stop, *wanted, text=text)


_EMPTY_REASON = 'A finish_reason of "" is no finish reason.'
_END = _chunk("tool_calls")
_HEAD, _TAIL = FARE[:10], FARE[10:]

JOIN_OPENAI_DELTAS = Exercise(
    name="join_openai_deltas",
    cases=[
        stream_case(
            "Join the pieces of text.",
            [_chunk(content="Gate"), _chunk("stop", content=" B4. ")],
            "done",
            text="Gate B4. ",
        ),
        stream_case(
            "A chunk's list of choices may be empty.",
            [
                {"choices": []},
                _chunk("stop", content="ZX41 is on time."),
                {"choices": [], "usage": {"total_tokens": 31}},
            ],
            "done",
            text="ZX41 is on time.",
        ),
        stream_case(DROPPED, [_chunk(content="Gate")], "incomplete", text="Gate"),
        stream_case(DROPPED, [], "incomplete"),
        stream_case("A later None does not undo a finish reason.", [_chunk("stop"), _chunk()], "done"),
        stream_case(
            "Refusal pieces are text, and make the turn a refusal.",
            [_chunk(refusal="I can"), _chunk(refusal="not."), _chunk("stop")],
            "refusal",
            text="I cannot.",
        ),
        stream_case("An empty refusal is none.", [_chunk("stop", content="Hi", refusal="")], "done", text="Hi"),
        stream_case("The reason content_filter is a refusal.", [_chunk("content_filter")], "refusal"),
        stream_case(
            "Use only the choice whose index is 0, wherever it is in the list.",
            [
                _chunk(None, 1, content="B"),
                {"choices": _chunk("length", 1)["choices"] + _chunk("stop", content="A")["choices"]},
                _chunk("length", 2),
            ],
            "done",
            text="A",
        ),
        stream_case(
            "Join the argument text, then read it once.",
            [_begin("c1"), _more(_HEAD), _more(_TAIL), _END],
            "calls",
            ONE,
        ),
        stream_case(
            "The first fragment may hold argument text too.", [_begin("c1", _HEAD), _more(_TAIL), _END], "calls", ONE
        ),
        stream_case(
            "A call with no argument text has the arguments {}.", [_begin("c1"), _END], "calls", joined_call("c1", "")
        ),
        stream_case(
            "Keys may be missing or None.",
            [
                {"choices": [{"index": 0, "delta": {"content": None, "refusal": None, "tool_calls": None}}]},
                _chunk(tool_calls=[{"index": 0, "id": "c1", "function": {"name": "get_fare"}}]),
                _chunk(tool_calls=[{"index": 0}, {"index": 0, "function": None}, _fragment(None)]),
                _chunk(tool_calls=[{"index": 0, "id": None, "function": {"name": None, "arguments": FARE}}]),
                _END,
            ],
            "calls",
            ONE,
        ),
        stream_case(
            "Fragments of different calls may alternate: go by index.",
            [_begin("c1", _HEAD), _begin("c2", "", 1), _more(_TAIL), _more(OTHER_FARE, 1), _END],
            "calls",
            ONE,
            TWO,
        ),
        stream_case(
            "One chunk may hold several fragments, and the finish reason.",
            [
                _chunk(
                    "tool_calls", tool_calls=[_fragment(FARE, 0, "c1", "get_fare"), _fragment("", 1, "c2", "get_fare")]
                )
            ],
            "calls",
            ONE,
            joined_call("c2", ""),
        ),
        stream_case(
            "Keep calls in the order that they began, whatever their indexes.",
            [_begin("c2", OTHER_FARE, 3), _begin("c1", FARE, 1), _END],
            "calls",
            TWO,
            ONE,
        ),
        stream_case("Calls count even when the reason is stop.", [_begin("c1", FARE), _chunk("stop")], "calls", ONE),
        stream_case(DROPPED, [_begin("c1", FARE)], "incomplete", ONE),
        stream_case(UNREADABLE, [_begin("c1", CUT_OFF), _chunk("length")], "length", joined_call("c1", CUT_OFF)),
        stream_case(UNREADABLE, [_begin("c1", "[1]"), _END], "calls", joined_call("c1", "[1]")),
        stream_case("A missing index means 0.", [_begin("c1", _HEAD, None), _more(_TAIL, None), _END], "calls", ONE),
        stream_case(
            "An index of None is a missing index.",
            [_begin("c1"), _chunk(tool_calls=[_fragment(FARE) | {"index": None}]), _END],
            "calls",
            ONE,
        ),
        stream_case(
            "A missing index means 0, even after another call has begun.",
            [_begin("c1", _HEAD), _begin("c2", OTHER_FARE, 1), _more(_TAIL, None), _END],
            "calls",
            ONE,
            TWO,
        ),
        *(
            stream_case(
                "A name with a new id starts a new call, even at the same index.",
                [_begin("c1", FARE, index), _begin("c2", _HEAD, index), _more(OTHER_FARE[10:], index), _END],
                "calls",
                ONE,
                TWO,
            )
            for index in (0, None)
        ),
        *(
            stream_case(
                f"{what} starts no new call, and changes no id or name.",
                [_begin("c1", _HEAD), more, _END],
                "calls",
                ONE,
            )
            for what, more in [
                ("The same id and name again", _begin("c1", _TAIL)),
                ("A new id with no name", _more(_TAIL, call_id="c9")),
                ("A name with no id", _more(_TAIL, name="get_fare")),
                ("An empty id", _chunk(tool_calls=[_fragment(_TAIL, name="get_fare") | {"id": ""}])),
            ]
        ),
        stream_case("An error ends the stream unfinished.", [_begin("c1", FARE), _END, ERROR], "incomplete", ONE),
        stream_case("Ignore what follows an error.", [ERROR, _chunk("stop", content="Hi")], "incomplete"),
        stream_case(_EMPTY_REASON, [_begin("c1", FARE), _chunk("")], "incomplete", ONE),
        stream_case(
            _EMPTY_REASON, [_chunk("", content="A"), _chunk("length", content="B"), _chunk("")], "length", text="AB"
        ),
        stream_case("A turn with no calls is done, whatever the reason says.", [_END], "done"),
        stream_case("A cut-off turn keeps its whole calls.", [_begin("c1", FARE), _chunk("length")], "length", ONE),
        stream_case("A refusal keeps its calls.", [_begin("c1", FARE), _chunk("content_filter")], "refusal", ONE),
        stream_case(DROPPED, [_chunk(refusal="I can")], "incomplete", text="I can"),
        stream_case(
            "Content and refusal pieces are joined in order, and a refusal outranks a cut-off.",
            [_chunk(content="A"), _chunk(refusal="B"), _chunk("length", content="C")],
            "refusal",
            text="ABC",
        ),
        stream_case(
            "Every piece counts, even if it is only white space or repeats the last.",
            [*(_chunk(content=piece) for piece in "a  a"), _begin("c1"), *map(_more, '{"a": "  11"}'), _END],
            "calls",
            joined_call("c1", '{"a": "  11"}'),
            text="a  a",
        ),
        stream_case(
            "One delta may hold text and a fragment.",
            [_chunk("stop", content="Hi", tool_calls=[_fragment(FARE, 0, "c1", "get_fare")])],
            "calls",
            ONE,
            text="Hi",
        ),
        stream_case(
            "Calls at different indexes are different calls, even with one id.",
            [_begin("c1", FARE), _begin("c1", OTHER_FARE, 1), _END],
            "calls",
            ONE,
            TWO | {"id": "c1"},
        ),
        *(
            stream_case(
                "A reason that is not in ORDINARY_ENDS cuts the turn off.",
                [_begin("c1", FARE), _chunk(reason)],
                "length",
                ONE,
            )
            for reason in ("error", "not_invented_yet")
        ),
    ],
    random_case=_random_openai_case,
    drive=drive_joiner,
    judge=judge_turn,
    uses=["read_call"],
    hints=[
        "Collect first and read last. While chunks arrive, a call is a draft: an id, a name and a growing string.",
        "Keep a list of all the drafts, and a dict from each index to its latest draft.",
        "`delta.get('content') or ''` copes with both a missing key and None. Do the same for every optional key.",
    ],
)
