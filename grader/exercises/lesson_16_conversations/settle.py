"""A call is settled, something happens to its entry, and it is settled again. The tools write down each use."""

import random
from collections.abc import Callable
from typing import Any

from course.agent.journal import Journal
from course.agent.toolbox import Toolbox
from grader.engine.exercise import Case, Exercise, require
from grader.engine.scripted import attempt

_SHAPE = {"type": "object", "properties": {"city": {"type": "string"}}, "additionalProperties": False}


def _drive(answer: Callable[..., Any], call: dict[str, Any], then: list[str]) -> dict[str, Any]:
    used: list[str] = []
    applied: list[list[str]] = []

    def tool(name: str) -> Callable[..., str]:
        def run(*, city: str = "") -> str:
            used.append(name)
            if city in ("Atlantis", "Mu"):
                raise (ValueError if city == "Atlantis" else LookupError)(f"No {city}.")
            return f"{name} {city} #{len(used)}"  # Worked out a second time, it would be another move.

        return run

    def apply(move: str, key: str) -> str:
        applied.append([move, key])
        if "power cut" in then:
            raise ConnectionError("The power went off.")
        return f"Made {move}."

    names = ("gate", "cancel", "unlisted")
    schemas = [{"name": name, "description": "", "input_schema": _SHAPE} for name in names]
    toolbox = Toolbox(schemas, {name: tool(name) for name in names}, {"gate": ["read"], "cancel": ["write"]}, apply)
    journal = Journal()
    journal.add("another", "chat/0", {"id": "c0", "name": "an earlier move", "arguments": {}})
    steps = [attempt(answer, call, "chat/2", toolbox, journal)]
    for event in then:
        for entry in journal.entries("chat/2"):
            if event in ("denied", "in progress", "done"):
                result = {"id": call["id"], "content": "Stored.", "is_error": False}
                journal.set(entry["key"], event, result if event == "done" else None)
        if event != "power cut":
            steps.append(attempt(answer, call, "chat/2", toolbox, journal))
    return {"steps": steps, "used": used, "applied": applied, "entries": journal.entries("chat/2")}


def _case(rule: str, name: str, arguments: Any, then: list[str], returns: list[Any], call_id: str = "c1") -> Case:
    call = {"id": call_id, "name": name, "arguments": arguments} | ({} if arguments is not None else {"error": "Bad."})
    events = "".join(f", then again {_EVENTS[event]}" for event in then if event in _EVENTS)
    return Case(rule, {"call": call, "then": then}, returns, shown=f"settle the call {name} {arguments}{events}")


_EVENTS = {
    "nothing": "with nothing changed",
    "denied": "after a no",
    "done": "after a yes",
    "in progress": "after a crash left it in progress",
}
_REFUSED, _RAISES = "(check_call's problem)", "(execute's exception)"


def _judge(case: Case, got: Any) -> None:
    call, then = case.given["call"], case.given["then"]
    is_refused, is_parked = case.expected[0] == _REFUSED, case.expected[0] is None
    uses = len(got["used"])
    require(uses == 0 or not is_refused, "A call that check_call refuses must not reach its tool.")
    require(uses <= 1, "The tool was called again. Once a move is parked, go by its entry: that is what gets approved.")
    for step, expected in zip(got["steps"], case.expected, strict=True):
        if expected == _RAISES:
            require("ConnectionError" in step.get("raised", []), case.rule)
            continue
        raised = f"{step.get('raised', [''])[0]}: {step.get('message')}"
        require("returned" in step, f"It raised an exception. {case.rule}", expected=expected, got=raised)
        if expected == _REFUSED:
            problem = step["returned"]
            require(isinstance(problem, str) and ("call" in problem or call["name"] in problem), case.rule, got=problem)
        else:
            require(step["returned"] == expected, case.rule, expected=expected, got=step["returned"])
    parked = (
        [{"id": call["id"], "name": f"{call['name']} {call['arguments']['city']} #1", "arguments": {}}]
        if is_parked
        else []
    )
    found = [entry["call"] for entry in got["entries"]]
    require(found == parked, "Park a write's move, under this run, and nothing else.", expected=parked, got=found)
    finishes = [[parked[0]["name"], got["entries"][0]["key"]]] if "in progress" in then else []
    why = "Execute only an entry that is in progress: once, with its stored call and its key. Then store the result."
    require(got["applied"] == finishes, why, expected=finishes, got=got["applied"])
    if finishes:
        [entry] = got["entries"]
        stored = {"id": call["id"], "content": case.expected[-1], "is_error": False}
        expected = ["in progress", None] if "power cut" in then else ["done", stored]
        why = "An entry is done, with execute's whole result, once execute has returned and not before."
        require(
            [entry["status"], entry["result"]] == expected,
            why,
            expected=expected,
            got=[entry["status"], entry["result"]],
        )
    elif is_parked:
        status = next((event for event in then if event != "nothing"), "waiting")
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
        _case("Whatever Exception the tool raises, return str(error).", "gate", {"city": "Mu"}, [], ["No Mu."]),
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
