"""A call is settled, something happens to its entry, and it is settled again. The tools write down each use."""

import copy
import random
from collections.abc import Callable
from typing import Any

from course.agent.journal import Journal
from course.agent.toolbox import Toolbox
from grader.engine.exercise import Case, Exercise, require, same
from grader.engine.scripted import attempt

_KINDS = {"city": "string", "bags": "integer", "urgent": "boolean", "note": "string"}
_SHAPE = {
    "type": "object",
    "properties": {name: {"type": kind} for name, kind in _KINDS.items()},
    "additionalProperties": False,
}
_EFFECTS = {"gate": ["read"], "cancel": ["write"], "add": [], "swap": ["read", "write"], "offers": None}
# By the city in a call: what its tool raises, and what it returns in place of the usual.
_ERRORS = {
    "Atlantis": ValueError("No Atlantis."),
    "Mu": KeyError("Mu"),
    "Ys": ConnectionError("No line to Ys."),
    "Oz": TypeError(),
    "Stop": KeyboardInterrupt("Stopped."),
}
_TEXTS = {"Nowhere": "", "Spaced": " Error: None\n"}
_STORED = {"done": ("Stored.", False), "done, with no words": ("", False), "done, as an error": ("Sold out.", True)}


def _drive(answer: Callable[..., Any], call: dict[str, Any], then: list[str]) -> dict[str, Any]:
    from grader import mine

    used: list[dict[str, Any]] = []
    applied: list[list[str]] = []

    def tool(name: str) -> Callable[..., str]:
        def run(**arguments: Any) -> str:
            used.append(arguments)
            if (city := arguments.get("city", "")) in _ERRORS:
                raise _ERRORS[city]
            return _TEXTS.get(city, f"{name} {city} #{len(used)}")  # Worked out again, it would be another move.

        return run

    def apply(move: str, key: str) -> str:
        applied.append([move, key])
        if "power cut" in then:
            raise ConnectionError("The power went off.")
        if "sold out" in then:
            raise ValueError("Sold out.")
        return f"Made {move}."

    def settle() -> dict[str, Any]:
        try:
            return attempt(answer, copy.deepcopy(call), "chat/2", toolbox, journal)
        except KeyboardInterrupt as stop:
            if stop is not _ERRORS["Stop"]:
                raise
            return {"raised": ["KeyboardInterrupt"]}

    names = [*_EFFECTS, "unlisted"]
    schemas = [{"name": name, "description": "", "input_schema": _SHAPE} for name in names]
    toolbox, journal = Toolbox(schemas, {name: tool(name) for name in names}, _EFFECTS, apply), Journal()
    journal.add("another", "chat/20", {"id": call["id"], "name": "cancel Oslo #1", "arguments": {}})
    problem, steps = mine.check_call(call, schemas), [settle()]
    for event in then:
        for entry in journal.entries("chat/2"):
            if event in _STORED:
                content, is_error = _STORED[event]
                journal.set(entry["key"], "done", {"id": call["id"], "content": content, "is_error": is_error})
            elif event in ("denied", "in progress"):
                journal.set(entry["key"], event)
        if event == "tools gone":
            toolbox = Toolbox([], {}, {}, apply)
        if event in _EVENTS:
            steps.append(settle())
    entries = journal.entries("chat/2")
    keys = [mine.park(Journal(), "chat/2", entry["call"]) for entry in entries]
    return {"steps": steps, "used": used, "applied": applied, "entries": entries, "problem": problem, "keys": keys}


def _case(rule: str, name: str, arguments: Any, then: list[str], returns: list[Any], call_id: str = "c1") -> Case:
    call = {"id": call_id, "name": name, "arguments": arguments} | ({} if arguments is not None else {"error": "Bad."})
    events = "".join(f", then again {_EVENTS[event]}" for event in then if event in _EVENTS)
    if error := _ERRORS.get(str((arguments or {}).get("city"))):
        events += f", whose tool raises {error!r}"
    return Case(rule, {"call": call, "then": then}, returns, shown=f"settle the call {name} {arguments}{events}")


_EVENTS = {
    "nothing": "with nothing changed",
    "denied": "after a no",
    "done": "after a yes",
    "done, with no words": "after a yes, whose result is empty",
    "done, as an error": "after a yes, whose result is an error",
    "in progress": "after a crash left it in progress",
}
_REFUSED, _RAISES = "(check_call's problem)", "(the exception goes through)"


def _judge(case: Case, got: Any) -> None:
    call, then = case.given["call"], case.given["then"]
    is_refused, is_parked = case.expected[0] == _REFUSED, case.expected[0] is None
    uses = len(got["used"])
    require(uses == 0 or not is_refused, "A call that check_call refuses must not reach its tool.")
    why = "The tool was called again. Once a move is parked, go by its entry: that is what gets approved."
    require(uses <= (1 if is_parked else len(case.expected)), why)
    for arguments in got["used"]:
        why = "Give the tool all of the call's arguments, as they are."
        require(same(call["arguments"], arguments), why, expected=call["arguments"], got=arguments)
    for step, expected in zip(got["steps"], case.expected, strict=True):
        if expected == _RAISES:
            require({"ConnectionError", "KeyboardInterrupt"} & set(step.get("raised", [])), case.rule)
            continue
        raised = f"{step.get('raised', [''])[0]}: {step.get('message')}"
        require("returned" in step, f"It raised an exception. {case.rule}", expected=expected, got=raised)
        due = got["problem"] if expected == _REFUSED else expected
        require(step["returned"] == due, case.rule, expected=due, got=step["returned"])
    parked = (
        [{"id": call["id"], "name": f"{call['name']} {call['arguments']['city']} #1", "arguments": {}}]
        if is_parked
        else []
    )
    found = [entry["call"] for entry in got["entries"]]
    require(found == parked, "Park a write's move, under this run, and nothing else.", expected=parked, got=found)
    keys = [entry["key"] for entry in got["entries"]]
    require(keys == got["keys"], "Use park, which chooses the key.", expected=got["keys"], got=keys)
    finishes = [[parked[0]["name"], got["entries"][0]["key"]]] if "in progress" in then else []
    why = "Execute only an entry that is in progress: once, with its stored call and its key. Then store the result."
    require(got["applied"] == finishes, why, expected=finishes, got=got["applied"])
    if finishes:
        [entry] = got["entries"]
        stored = {"id": call["id"], "content": case.expected[-1], "is_error": "sold out" in then}
        expected = ["in progress", None] if "power cut" in then else ["done", stored]
        why = "An entry is done, with execute's whole result, once execute has returned and not before."
        require(
            [entry["status"], entry["result"]] == expected,
            why,
            expected=expected,
            got=[entry["status"], entry["result"]],
        )
    elif is_parked:
        status = "done" if _STORED.keys() & then else "denied" if "denied" in then else "waiting"
        require(got["entries"][0]["status"] == status, f"Leave an entry that is {status} as it is.")


def _random_case(rng: random.Random) -> Case:
    city, call_id = f"Town{rng.randrange(1000)}", f"c{rng.randrange(1000)}"
    if rng.random() < 0.3:
        return _case("A read's text is its result.", "gate", {"city": city}, [], [f"gate {city} #1"], call_id)
    move = f"cancel {city} #1"
    endings = {"nothing": None, "denied": f"Not done: {move}", "done": "Stored.", "in progress": f"Made {move}."}
    event = rng.choice(list(endings))
    return _case("Go by the entry's status.", "cancel", {"city": city}, [event], [None, endings[event]], call_id)


_OSLO, _MADE = {"city": "Oslo"}, "Made cancel Oslo #1."
_FALSY = {"bags": 0, "urgent": False, "note": ""}

SETTLE = Exercise(
    name="settle",
    cases=[
        _case("A read runs at once, and its text is the result.", "gate", _OSLO, [], ["gate Oslo #1"]),
        _case("A write is parked, and returns None while it waits.", "cancel", _OSLO, [], [None]),
        _case("Return the problem that check_call finds.", "gate", {"city": 5}, [], [_REFUSED]),
        _case("Return the problem that check_call finds, for a write too.", "cancel", {"town": "Oslo"}, [], [_REFUSED]),
        _case("Return the problem that check_call finds with an unknown tool.", "fly", {}, [], [_REFUSED]),
        _case("Return the problem that check_call finds with an unreadable call.", "cancel", None, [], [_REFUSED]),
        _case("If the tool raises, return str(error).", "gate", {"city": "Atlantis"}, [], ["No Atlantis."]),
        _case("If a write's tool raises, return str(error).", "cancel", {"city": "Atlantis"}, [], ["No Atlantis."]),
        _case("Whatever Exception the tool raises, return str(error).", "gate", {"city": "Mu"}, [], ["'Mu'"]),
        _case("Ask needs_approval: a tool with no listed effects waits too.", "unlisted", _OSLO, [], [None]),
        _case("A waiting entry gives None again.", "cancel", _OSLO, ["nothing"], [None, None]),
        _case(
            'A denial gives "Not done: " and the move.', "cancel", _OSLO, ["denied"], [None, "Not done: cancel Oslo #1"]
        ),
        _case("A done entry gives its stored result's content.", "cancel", _OSLO, ["done"], [None, "Stored."]),
        _case(
            "Finish an entry that is in progress.", "cancel", _OSLO, ["in progress", "nothing"], [None, _MADE, _MADE]
        ),
        _case("If execute raises, let it through.", "cancel", _OSLO, ["power cut", "in progress"], [None, _RAISES]),
        _case(
            "Whatever Exception the tool raises, return str(error).", "cancel", {"city": "Ys"}, [], ["No line to Ys."]
        ),
        _case("Return str(error), even if that is empty.", "cancel", {"city": "Oz"}, [], [""]),
        _case("Catch only an Exception, so that an interrupt still stops it.", "gate", {"city": "Stop"}, [], [_RAISES]),
        _case("An empty text is a result too: only a wait gives None.", "gate", {"city": "Nowhere"}, [], [""]),
        _case("Return the tool's text as it is.", "gate", {"city": "Spaced"}, [], [_TEXTS["Spaced"]]),
        _case("A call may have no arguments.", "gate", {}, [], ["gate  #1"]),
        _case("0, False and an empty text are arguments too.", "cancel", _OSLO | _FALSY, [], [None]),
        _case(
            "A read leaves no entry, so it is new each time.",
            "gate",
            _OSLO,
            ["nothing"],
            ["gate Oslo #1", "gate Oslo #2"],
        ),
        _case("Ask needs_approval: a tool with an empty list of effects runs.", "add", _OSLO, [], ["add Oslo #1"]),
        _case("Ask needs_approval: a tool that reads and writes waits.", "swap", _OSLO, [], [None]),
        _case("Ask needs_approval: a tool of unknown effects waits.", "offers", _OSLO, [], [None]),
        _case("Park the move under the call's id, even an empty one.", "cancel", _OSLO, [], [None], call_id=""),
        _case(
            "A done entry gives its content, even if that is empty.",
            "cancel",
            _OSLO,
            ["done, with no words"],
            [None, ""],
        ),
        _case(
            "A done entry gives its content, even of an error.",
            "cancel",
            _OSLO,
            ["done, as an error"],
            [None, "Sold out."],
        ),
        _case(
            "If execute gives an error result, that is stored and returned like any other.",
            *("cancel", _OSLO, ["sold out", "in progress", "nothing"]),
            [None, "Not done: Sold out.", "Not done: Sold out."],
        ),
        _case(
            "Check only a new call. An old one goes by its entry, even if its tool has gone since.",
            *("cancel", _OSLO, ["tools gone", "done"]),
            [None, "Stored."],
        ),
    ],
    random_case=_random_case,
    drive=_drive,
    judge=_judge,
    uses=["check_call", "needs_approval", "park"],
    hints=[
        "Put steps 1 to 4 inside `if not journal.entries(run):`. Step 4 falls through to the rest.",
        "`toolbox.tools[call['name']](**call['arguments'])` is the only line that belongs in the `try`.",
        "Then `[entry] = journal.entries(run)`. After `journal.set`, your `entry` is out of date: use the new result.",
    ],
)
