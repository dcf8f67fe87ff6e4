"""The check of dispatch."""

import builtins
import json
from collections.abc import Callable
from random import Random
from typing import Any

from course.agent.envelopes import Json
from course.worlds.flights.tools import flight_schemas
from grader.engine.exercise import Case, Exercise, require, same
from grader.engine.scripted import attempt
from grader.exercises.shared import samples
from grader.exercises.shared.samples import call, result, unreadable

_LISTED = flight_schemas("search_flights", "book_flight", "list_bookings")
_NAMES = [schema["name"] for schema in _LISTED]
_NO_JSON = "(shape_result raises)"


def _drive_dispatch(
    answer: Callable[..., Any], call: Json, schemas: list[Json], reason: Any, tool: Json, options: Json
) -> Json:
    from grader import mine

    events: list[list[Any]] = []

    class SeatMapError(Exception):
        pass

    def permit(call: Json) -> Any:
        events.append(["permit", dict(call)])
        if reason is False:
            raise ConnectionError("The sign-in service is down.")
        return reason

    def named(name: str) -> Callable[..., Any]:
        def run(*positional: Any, **arguments: Any) -> Any:
            events.append(["tool", name, arguments if not positional else list(positional)])
            if "raises" in tool:
                raise getattr(builtins, tool.get("kind", ""), SeatMapError)(tool["raises"])
            return tool["returns"]

        return run

    tools = {name: named(name) for name in ("search_flights", "book_flight", "list_bookings", "cancel_booking")}
    problem = mine.check_call(call, schemas)
    arguments = [call, schemas, tools, permit, lambda entry: events.append(["log", dict(entry)]), *options.values()]
    may_raise = reason is False or tool.get("shaped") == _NO_JSON
    returned = attempt(answer, *arguments) if may_raise else answer(*arguments)
    return {"result": returned, "events": events, "problem": problem}


def _dispatch_case(rule: str, made: Json, outcome: str, tool: Json, reason: Any = None, **options: Any) -> Case:
    """The outcome "invalid" is a refusal by check_call. A `reason` of False makes `permit` raise."""
    given = {"call": made, "schemas": _LISTED, "reason": reason, "tool": tool, "options": options}
    settings = "".join(f", {name}={value!r}" for name, value in options.items())
    shown = [
        f"dispatch({made}, schemas, tools, permit, log{settings})",
        f"schemas lists {', '.join(_NAMES)}; tools also holds cancel_booking",
        "permit raises" if reason is False else f"permit returns {reason!r}",
        f"the tool raises {tool.get('kind', 'SeatMapError')}({tool['raises']!r:.120})"
        if "raises" in tool
        else f"the tool returns {tool['returns']!r:.120}",
    ]
    return Case(rule, given, outcome, shown="\n".join(shown))


def _returns(value: Any, shaped: str = "") -> Json:
    return {"returns": value, "shaped": shaped or json.dumps(value, ensure_ascii=False)}


def _random_dispatch(rng: Random) -> Case:
    made, reason = samples.random_call(rng), rng.choice([None, None, samples.random_text(rng)])
    tool = rng.choice([_returns({"seat": rng.randrange(99)}), {"raises": samples.random_text(rng)}])
    ran = "failed" if "raises" in tool else "done"
    outcome = "invalid" if made["name"] not in _NAMES else "refused" if reason else ran
    return _dispatch_case("Inspect, act, log, report.", made, outcome, tool, reason)


def _require_order(case: Case, events: list[list[Any]]) -> None:
    made, order = case.given["call"], [event[0] for event in events]
    due = {"invalid": ["log"], "refused": ["permit", "log"]}.get(case.expected, ["permit", "tool", "log"])
    shown = {"expected": due, "got": order}
    require(
        "tool" in due or "tool" not in order,
        f"The tool ran, and a refused call must have no effect. {case.rule}",
        **shown,
    )
    require("permit" in due or "permit" not in order, "Ask `permit` only if `check_call` finds nothing.", **shown)
    require("permit" not in due or order[:1] == ["permit"], "Ask `permit` before anything else happens.", **shown)
    require(order.count("tool") == due.count("tool"), "An allowed call runs its tool exactly once.", **shown)
    require(order.count("log") == 1, "Log every call exactly once, refused and failed ones included.", **shown)
    require(order[-1] == "log", "Log after the tool has run, when the outcome is known.", **shown)
    logged = {"call": made, "outcome": "refused" if case.expected == "invalid" else case.expected}
    for event in events:
        wanted, why = {
            "permit": ([made], "Give `permit` the whole call."),
            "tool": (
                [made["name"], made["arguments"]],
                "Run the tool that the call names, with `**` on its arguments.",
            ),
            "log": ([logged], f'Log the call, with the outcome "{logged["outcome"]}".'),
        }[event[0]]
        require(same(wanted, event[1:]), why, expected=wanted[-1], got=event[-1])


def _judge_dispatch(case: Case, got: Any) -> None:
    given, answer = case.given, got["result"]
    outcomes = [event[1].get("outcome") for event in got["events"] if event[0] == "log"]
    if given["reason"] is False:
        order = [event[0] for event in got["events"]]
        require("tool" not in order, "`permit` raised, so nobody allowed this call. The tool must not run.", got=order)
        require("done" not in outcomes, "`permit` raised and no tool ran, so nothing was done.", got=outcomes)
        return
    if given["tool"].get("shaped") == _NO_JSON:
        why = 'The tool returned, so it has acted and has not "failed". Keep `shape_result` out of the tool\'s `try`.'
        require(outcomes in ([], ["done"]), why, expected=["done"], got=outcomes)
        return
    _require_order(case, got["events"])
    samples.require_result(answer, given["call"]["id"])
    require(
        answer["is_error"] is (case.expected != "done"), '"is_error" is True unless the outcome is "done".', got=answer
    )
    if case.expected == "done":
        due = result(answer["id"], given["tool"]["shaped"])
        require(
            answer == due,
            f"The content is shape_result(value, secret_keys, limit). {case.rule}",
            expected=due,
            got=answer,
        )
    elif case.expected == "failed":
        message, limit = given["tool"]["raises"], given["options"].get("limit", 500)
        require(len(answer["content"]) <= limit, "Cut a failure's content to `limit` characters too.", got=answer)
        told = message in answer["content"] if len(message) < 100 else message[:10] in answer["content"]
        require(told, "Include the exception's message, so that the model can act on it.", got=answer)
    else:
        reason = got["problem"] or given["reason"]
        require(reason in answer["content"], f"Pass the whole reason on to the model: {reason!r}", got=answer)


_BOOK, _SEAT = call("c7", "book_flight", flight="ZX41"), _returns({"seat": "4C"})
_LONG = "No seats. " * 90

DISPATCH = Exercise(
    name="dispatch",
    cases=[
        _dispatch_case("An allowed call runs.", _BOOK, "done", _SEAT),
        _dispatch_case("A call that `permit` refuses does not run.", _BOOK, "refused", _SEAT, "Sign in first."),
        _dispatch_case("Invalid arguments are refused.", call("c1", "book_flight", flight=41), "invalid", _SEAT),
        _dispatch_case("An invented tool is refused.", call("c1", "upgrade_cabin"), "invalid", _SEAT),
        _dispatch_case("Only listed tools run.", call("c1", "cancel_booking", booking="K7Q2"), "invalid", _SEAT),
        _dispatch_case("An unreadable call is refused.", unreadable("c1", "list_bookings", "Cut."), "invalid", _SEAT),
        _dispatch_case("Any exception from a tool becomes a result.", _BOOK, "failed", {"raises": "ZX41 is full."}),
        *(
            _dispatch_case("Whatever a tool returns, it is done.", call("c1", "list_bookings"), "done", _returns(value))
            for value in (list[Json](), None, {"error": "none"})
        ),
        _dispatch_case(
            "Passports are hidden by default.",
            _BOOK,
            "done",
            _returns({"passport": "P123"}, '{"passport": "[hidden]"}'),
        ),
        _dispatch_case(
            "Pass on the secret_keys and the limit that you are given.",
            _BOOK,
            "done",
            _returns({"card": 4242, "seat": "4C, by the aisle"}, '{"card": "[hidden]", [cut]'),
            secret_keys=["card"],
            limit=26,
        ),
        _dispatch_case("A long failure is cut.", _BOOK, "failed", {"raises": _LONG}, secret_keys=[], limit=150),
        _dispatch_case("A reason is never cut.", _BOOK, "refused", _SEAT, "Sign in first.", secret_keys=[], limit=8),
        _dispatch_case("If `permit` raises, no tool runs.", _BOOK, "refused", _SEAT, False),
        *(
            _dispatch_case(
                "Whatever a tool raises, it ran once and failed.",
                _BOOK,
                "failed",
                {"raises": "ZX41 is full.", "kind": kind},
            )
            for kind in ("TypeError", "KeyError", "PermissionError", "TimeoutError", "StopIteration")
        ),
        _dispatch_case("An exception with no message is still a failure.", _BOOK, "failed", {"raises": ""}),
        *(
            _dispatch_case("Whatever a tool returns, it is done.", _BOOK, "done", _returns(value))
            for value in (False, "", "Error: none", {"is_error": True, "content": "x"})
        ),
        _dispatch_case("A tool that returned has not failed.", _BOOK, "done", _returns({(1, "A"): "ada"}, _NO_JSON)),
        _dispatch_case("The limit is 500 by default.", _BOOK, "done", _returns(_LONG, f'"{_LONG[:494]}[cut]')),
        _dispatch_case("The limit is 500 by default.", _BOOK, "failed", {"raises": _LONG}),
        _dispatch_case("A reason is never cut.", call("c1", "upgrade"), "invalid", _SEAT, secret_keys=[], limit=8),
        _dispatch_case("A reason goes to the model as it is.", _BOOK, "refused", _SEAT, 'Say "yes" first.\n' + _LONG),
        _dispatch_case(
            "With no secret_keys, nothing is hidden.", _BOOK, "done", _returns({"passport": "P1"}), secret_keys=[]
        ),
        _dispatch_case("A call whose id is empty is answered under that id.", _BOOK | {"id": ""}, "done", _SEAT),
        _dispatch_case(
            "Arguments go to the tool as they are.", call("c1", "book_flight", flight=" zx41"), "done", _SEAT
        ),
        _dispatch_case(
            "`permit` is asked about every tool, even one that only reads.",
            call("c1", "list_bookings"),
            "refused",
            _SEAT,
            "Sign in first.",
        ),
    ],
    random_case=_random_dispatch,
    drive=_drive_dispatch,
    judge=_judge_dispatch,
    uses=["check_call", "shape_result"],
    unchanged=["call"],
    hints=[
        "`reason = check_call(call, schemas) or permit(call)` asks `permit` only when the first gives None.",
        "Let each branch set `outcome` and `content`. Then log once and return once, at the end.",
        'Put only `tools[call["name"]](**call["arguments"])` inside the `try`, and catch `Exception`.',
    ],
)
