"""A scripted model gives the turns, and the journal shows what was done with them."""

import json
import random
from collections.abc import Callable
from typing import Any

from course.agent.journal import Journal
from course.agent.messages import Message, assistant_message
from course.agent.toolbox import Toolbox
from grader.engine.exercise import Case, Exercise, require
from grader.engine.scripted import Script, attempt

_GIVE_UP = {"role": "assistant", "content": "Sorry, I could not work that out."}
_CHAT = "Ada"
_ERRORS = {"raises": ConnectionError, "raises RuntimeError": RuntimeError, "raises ValueError": ValueError}
_SHAPE = {"type": "object", "properties": {"city": {"type": "string"}}}


def _drive(
    answer: Callable[..., Any], messages: list[Message], turns: list[Any], options: dict[str, int], reply: str
) -> Any:
    def apply(move: str, key: str) -> str:
        raise ConnectionError("The power went off.")

    tools = {
        "gate": lambda city="Home", **_: {"Nowhere": "", "Spaced": " Error\n"}.get(city, f"Gate of {city}."),
        "cancel": lambda city: f"cancel {city}",
    }
    schemas = [{"name": name, "description": "", "input_schema": _SHAPE} for name in tools]
    effects = {"gate": ["read"], "cancel": ["write"], "add": [], "offers": None}
    toolbox, journal = Toolbox(schemas, tools, effects, apply), Journal()
    journal.append("another chat", {"role": "user", "content": "Hello?"})
    journal.extend(_CHAT, messages)
    scripted = [_ERRORS[turn]("The model is gone.") if isinstance(turn, str) else turn for turn in turns]
    ask = Script(scripted, "It asked the model again when it should have returned, or have appended GIVE_UP.")
    ended = attempt(answer, _CHAT, ask, toolbox, journal, **options)
    if reply:
        for entry in journal.entries():
            journal.set(entry["key"], reply, {"content": "Cancelled."} if reply == "done" else None)
        ended = attempt(answer, _CHAT, ask, toolbox, journal, **options)
    runs = [entry["run"] for entry in journal.entries()]
    return {
        "ended": ended,
        "messages": journal.messages(_CHAT),
        "asked": [call[0] for call in ask.calls],
        "runs": runs,
    }


def _turn(*calls: str, text: str = "", stop: str = "") -> dict[str, Any]:
    """Each call is a tool and a city, such as "gate Oslo". With no city it could not be read."""
    parts = [call.partition(" ") for call in calls]
    made = [
        {"id": f"id-{name}{city}", "name": name, "arguments": {"city": city} if city else None}
        for name, _, city in parts
    ]
    return {"text": text, "calls": made, "stop": stop or ("calls" if calls else "done")}


def _called(call: str, result: str | None = None) -> list[Message]:
    return _answered(_turn(call), f"Gate of {call.split()[1]}." if result is None else result)


def _gate(call_id: str, **arguments: str) -> dict[str, Any]:
    return {"text": "", "calls": [{"id": call_id, "name": "gate", "arguments": arguments}], "stop": "calls"}


def _answered(turn: dict[str, Any], content: str) -> list[Message]:
    return [assistant_message(turn), {"role": "tool", "tool_call_id": turn["calls"][0]["id"], "content": content}]


def _short(messages: list[Message]) -> list[str]:
    def line(message: Message) -> str:
        calls = [" ".join(call["function"].values()) for call in message.get("tool_calls") or []]
        return f"{message.get('role')}: {' '.join(filter(None, [message.get('content'), *calls]))}"

    return list(map(line, messages))


def _case(
    rule: str, messages: list[Message], turns: list[Any], added: list[Message], reply: str = "", **options: int
) -> Case:
    script = [
        turn if isinstance(turn, str) else f"{_short([assistant_message(turn)])[0]} ({turn['stop']})" for turn in turns
    ]
    shown = f"the journal holds {_short(messages)}; the scripted model's turns are {script}"
    shown += f"; then the entry becomes {reply}, and it is called again" * bool(reply) + f"; {options}" * bool(options)
    return Case(rule, {"messages": messages, "turns": turns, "options": options, "reply": reply}, added, shown=shown)


def _judge(case: Case, got: Any) -> None:
    before, ended = case.given["messages"], got["ended"]
    errors = [_ERRORS[turn].__name__ for turn in case.given["turns"] if isinstance(turn, str)]
    if errors := errors + ["ConnectionError"] * (case.given["reply"] == "in progress"):
        require(errors[0] in ended.get("raised", []), "If ask or settle raises, let the exception through.")
    else:
        require("returned" in ended, f"It raised {ended.get('raised', [''])[0]}: {ended.get('message')}. {case.rule}")
    added = got["messages"][len(before) :]
    require(_short(added) == _short(case.expected), case.rule, expected=_short(case.expected), got=_short(added))
    require(
        added == case.expected,
        "Append each message in the form that the text gives.",
        expected=case.expected,
        got=added,
    )
    whole = got["messages"]
    prompts = [whole[:at] for at in range(len(before), len(whole)) if whole[at]["role"] == "assistant"]
    why = "Give ask all of the chat's messages, as the journal has them at that moment."
    require(got["asked"][: len(prompts)] == prompts, why, expected=prompts, got=got["asked"])
    runs = [f"{_CHAT}/{at + 1}" for at in range(len(before), len(whole)) if '"name": "cancel"' in json.dumps(whole[at])]
    require(
        got["runs"] == runs, 'Settle each call under the run f"{chat}/{len(messages)}".', expected=runs, got=got["runs"]
    )


def _random_case(rng: random.Random) -> Case:
    calls, most = [f"gate Town{number}" for number in rng.sample(range(1000), rng.randint(0, 5))], rng.randint(1, 4)
    added = [message for call in calls[:most] for message in _called(call)]
    ending = _GIVE_UP if len(calls) > most else _SAID
    return _case("Go by the last message.", [_USER], [*map(_turn, calls), _BYE], [*added, ending], max_calls=most)


_USER = {"role": "user", "content": "Hello."}
_BYE = _turn(text="Anything else?")
_SAID = assistant_message(_BYE)
_OSLO, _LIMA, _CANCEL = _called("gate Oslo"), _called("gate Lima"), _called("cancel Oslo", "Not done: cancel Oslo")
_FIVE = [f"gate Town{number}" for number in range(5)]
_FOUR_DONE = [message for call in _FIVE[:4] for message in _called(call)]
_MANY = [f"gate Town{number}" for number in range(13)]
_ADD, _OFFERS = _called("add Oslo", "4"), _called("offers Oslo", "None today.")

CARRY_ON = Exercise(
    name="carry_on",
    cases=[
        _case("After the person's message, append the model's turn.", [_USER], [_BYE], [_SAID]),
        _case("With no messages, return at once.", [], [], []),
        _case("After the assistant's words, return at once.", [_USER, _SAID], [], []),
        _case("Append a call's result, and ask again.", [_USER], [_turn("gate Oslo"), _BYE], [*_OSLO, _SAID]),
        _case(
            "If a call must wait, return, with its turn in the journal.", [_USER], [_turn("cancel Oslo")], _CANCEL[:1]
        ),
        _case("A denial goes back to the model.", [_USER], [_turn("cancel Oslo"), _BYE], [*_CANCEL, _SAID], "denied"),
        _case("After a crash, settle the call that is open.", [_USER, _OSLO[0]], [_BYE], [_OSLO[1], _SAID]),
        _case("After a crash, a result is followed by a turn.", [_USER, *_OSLO], [_BYE], [_SAID]),
        _case("Settle the last of the recent calls.", [_USER, *_LIMA, _OSLO[0]], [_BYE], [_OSLO[1], _SAID]),
        _case(
            "An empty text is a result too: only None waits.",
            [_USER],
            [_turn("gate Nowhere"), _BYE],
            [*_called("gate Nowhere", ""), _SAID],
        ),
        _case("Keep only a turn's first call.", [_USER], [_turn("gate Oslo", "gate Lima"), _BYE], [*_OSLO, _SAID]),
        _case(
            "Keep only a turn's first call, whatever the others are.",
            [_USER],
            [_turn("gate Oslo", "gate"), _BYE],
            [*_OSLO, _SAID],
        ),
        _case(
            "Keep a turn's text beside its call.",
            [_USER],
            [_turn("gate Oslo", text="Hm."), _BYE],
            [_OSLO[0] | {"content": "Hm."}, _OSLO[1], _SAID],
        ),
        _case(
            'A call counts even if the turn says "done".',
            [_USER],
            [_turn("gate Oslo", stop="done"), _BYE],
            [*_OSLO, _SAID],
        ),
        _case('A turn that says "calls" and has none is only words.', [_USER], [_BYE | {"stop": "calls"}], [_SAID]),
        _case("Give up on a turn that was cut off.", [_USER], [_turn("cancel Oslo", stop="length")], [_GIVE_UP]),
        _case(
            "Give up on any other stop, with or without a call.",
            [_USER],
            [_turn(text="No", stop="refused")],
            [_GIVE_UP],
        ),
        _case("Give up on a call that could not be read.", [_USER], [_turn("cancel")], [_GIVE_UP]),
        _case("Give up on a repeat of a recent call.", [_USER, *_OSLO, *_LIMA], [_turn("gate Oslo")], [_GIVE_UP]),
        _case(
            "Give up on a repeat of a denied call.", [_USER], [_turn("cancel Oslo")] * 2, [*_CANCEL, _GIVE_UP], "denied"
        ),
        _case(
            "A read after a write is no repeat, and the calls go on from there.",
            [_USER, *_OSLO, *_CANCEL],
            [_turn("gate Oslo"), _turn("gate Lima"), _BYE],
            [*_OSLO, *_LIMA, _SAID],
            max_calls=9,
        ),
        _case(
            "Give up on a repeat of a read that came after the last write.",
            [_USER, *_CANCEL, *_OSLO],
            [_turn("gate Oslo")],
            [_GIVE_UP],
        ),
        _case(
            "Give up on a repeat of a write, whatever came between.",
            [_USER, *_CANCEL, *_called("cancel Lima", "Not done: cancel Lima"), *_OSLO],
            [_turn("cancel Oslo")],
            [_GIVE_UP],
        ),
        _case(
            "Only the new call can be a repeat: a read that was rightly made twice does not stop a write.",
            [_USER, *_OSLO, *_CANCEL, *_OSLO],
            [_turn("cancel Lima")],
            _called("cancel Lima")[:1],
        ),
        _case(
            "Calls from before a write count towards max_calls.",
            [_USER, *_OSLO, *_CANCEL],
            [_turn("gate Lima")],
            [_GIVE_UP],
            max_calls=2,
        ),
        _case(
            "After max_calls calls, the model may still reply in words.", [_USER, *_OSLO], [_BYE], [_SAID], max_calls=1
        ),
        _case(
            "A call from before the person last spoke is no repeat.",
            [_USER, *_OSLO, _SAID, _USER],
            [_turn("gate Oslo"), _BYE],
            [*_OSLO, _SAID],
            max_calls=1,
        ),
        _case(
            "Give up on a call beyond max_calls, which is 4 unless given.",
            [_USER],
            [*map(_turn, _FIVE)],
            [*_FOUR_DONE, _GIVE_UP],
        ),
        _case(
            "Calls from before a restart count towards max_calls.",
            [_USER, *_OSLO],
            [_turn("gate Lima")],
            [_GIVE_UP],
            max_calls=1,
        ),
        _case("Append each message as soon as you have it.", [_USER], [_turn("gate Oslo"), "raises"], _OSLO),
        _case("Append nothing if settle raises.", [_USER], [_turn("cancel Oslo")], _CANCEL[:1], "in progress"),
        *(
            _case("Let any exception from ask through.", [_USER], [error], [])
            for error in ("raises RuntimeError", "raises ValueError")
        ),
        *(
            _case('An empty "tool_calls" is no call: return at once.', [_USER, _SAID | {"tool_calls": nothing}], [], [])
            for nothing in (None, list[Any]())
        ),
        _case("An empty message is the person's message all the same.", [_USER | {"content": ""}], [_BYE], [_SAID]),
        _case("A turn with no words is appended like any other.", [_USER], [_turn()], [_SAID | {"content": ""}]),
        _case(
            "Append texts as they are, and go on whatever a result says.",
            [_USER],
            [_turn("gate Spaced"), _turn(text=" Hm.\n")],
            [*_called("gate Spaced", " Error\n"), _SAID | {"content": " Hm.\n"}],
        ),
        _case(
            "Empty arguments can be read: only None cannot.",
            [_USER],
            [_gate("c1"), _BYE],
            [*_answered(_gate("c1"), "Gate of Home."), _SAID],
        ),
        _case("Give up if the first call could not be read.", [_USER], [_turn("gate", "gate Oslo")], [_GIVE_UP]),
        *(
            _case("Give up on any other stop, with or without a call.", [_USER], [_BYE | {"stop": stop}], [_GIVE_UP])
            for stop in ("length", "refusal", "incomplete")
        ),
        _case("A call that still waits is left as it is.", [_USER], [_turn("cancel Oslo")], _CANCEL[:1], "waiting"),
        _case(
            "After a yes, the result goes back to the model.",
            [_USER],
            [_turn("cancel Oslo"), _BYE],
            [*_called("cancel Oslo", "Cancelled."), _SAID],
            "done",
        ),
        _case("A repeat is one whatever its id.", [_USER, *_OSLO], [_gate("new", city="Oslo")], [_GIVE_UP]),
        _case(
            "A repeat is one whatever the order of its arguments.",
            [_USER, *_answered(_gate("c1", city="Oslo", day="Friday"), "Gate of Oslo.")],
            [_gate("c1", day="Friday", city="Oslo")],
            [_GIVE_UP],
        ),
        _case(
            "A call with no arguments can be a repeat.", [_USER, *_answered(_gate("c1"), "")], [_gate("c2")], [_GIVE_UP]
        ),
        _case(
            "Other arguments make another call, even in letter case, and even under the same empty id.",
            [_USER, *_answered(_gate("", city="Oslo"), "Gate of Oslo.")],
            [_gate("", city="OSLO"), _BYE],
            [*_answered(_gate("", city="OSLO"), "Gate of OSLO."), _SAID],
        ),
        _case(
            "Calls that are dropped are no repeats, and do not count towards max_calls.",
            [_USER, *_OSLO],
            [_turn("gate Lima", "gate Oslo", "gate Lima"), _BYE],
            [*_LIMA, _SAID],
            max_calls=2,
        ),
        _case(
            "Ask only_reads: a tool of unknown effects is a write, so a read after it is no repeat.",
            [_USER, *_OSLO, *_OFFERS],
            [_turn("gate Oslo"), _BYE],
            [*_OSLO, _SAID],
        ),
        _case(
            "Ask only_reads: a tool of unknown effects is a write, and is compared with every recent call.",
            [_USER, *_OFFERS, *_CANCEL],
            [_turn("offers Oslo")],
            [_GIVE_UP],
        ),
        _case(
            "Ask only_reads: a tool with an empty list of effects is no write.",
            [_USER, *_OSLO, *_ADD],
            [_turn("gate Oslo")],
            [_GIVE_UP],
        ),
        _case(
            "With a max_calls of 0, give up on the first call.", [_USER], [_turn("gate Oslo")], [_GIVE_UP], max_calls=0
        ),
        _case("max_calls holds for a write too.", [_USER, *_OSLO], [_turn("cancel Lima")], [_GIVE_UP], max_calls=1),
        _case(
            "max_calls is the only limit on calls.",
            [_USER],
            [*map(_turn, _MANY), _BYE],
            [*(message for call in _MANY for message in _called(call)), _SAID],
            max_calls=len(_MANY),
        ),
        _case("After GIVE_UP, the chat goes on when the person speaks.", [_USER, _GIVE_UP, _USER], [_BYE], [_SAID]),
    ],
    random_case=_random_case,
    drive=_drive,
    judge=_judge,
    uses=["settle", "is_stuck"],
    hints=[
        "`while messages := journal.messages(chat):` reads afresh each time, and ends at once for an empty chat.",
        "Test `messages[-1].get('tool_calls')` first, then the role. Each branch appends one message, or returns.",
        "`new = turn['calls'][:1]` holds the first call or nothing. Choose the calls to compare it with first.",
    ],
)
