"""The check of call_with_limits."""

import asyncio
import builtins
import inspect
import time
from collections.abc import Callable
from random import Random
from typing import Any

from course.agent.envelopes import Json
from grader.engine.exercise import Case, Exercise, require, same
from grader.engine.scripted import Halt
from grader.exercises.lesson_18_real_tools.clock import run_without_waiting

_NO_ANSWER = {"error": {"message": "No answer came. The call may or may not have been carried out."}}
_ARGUMENTS = {"city": "Lima"}
_LOST_CONNECTIONS = ("ConnectionError", "ConnectionResetError", "BrokenPipeError")
_NEVER = 1000
_MOST_TRIES = 20
_CANCELLED = "CancelledError"


def _refuse_to_block(seconds: float) -> None:
    raise Halt("It calls time.sleep, which stops everything else too. Use `await asyncio.sleep(...)`.")


def _drive(answer: Callable[..., Any], script: list[Json], options: Json, cancel_at: float | None, sent: Json) -> Any:
    """A step of the script is what one try does `after` so many seconds. The last step repeats."""
    tries: list[Json] = []

    async def tool(*positional: Any, **arguments: Any) -> Any:
        if len(tries) >= _MOST_TRIES:
            raise Halt(f"It was still trying after {_MOST_TRIES} tries.")
        step, now = script[min(len(tries), len(script) - 1)], asyncio.get_running_loop().time
        tries.append(this := {"arguments": list(positional) or arguments, "start": now(), "end": None})
        try:
            await asyncio.sleep(step["after"])
        finally:
            this["end"] = now()
        if "raises" in step:
            raise getattr(builtins, step["raises"])("The tool raises this.")
        return step["returns"]

    async def watch() -> Json:
        loop, work = asyncio.get_running_loop(), answer(tool, dict(sent), *options.values())
        if not inspect.isawaitable(work):
            raise Halt("Keep the `async` before `def`.")
        task = asyncio.ensure_future(work)
        if cancel_at is not None:
            loop.call_later(cancel_at, task.cancel)
        await asyncio.wait([task])
        took = loop.time()
        await asyncio.sleep(0.001)  # For a last cancellation to arrive.
        if task.cancelled():
            outcome = {"raised": _CANCELLED}
        elif (error := task.exception()) and str(error) == "The tool raises this.":
            outcome = {"raised": type(error).__name__}
        elif inspect.iscoroutine(value := task.result()):
            value.close()
            raise Halt("It returns a coroutine, so the tool never ran. Put `await` before it.")
        else:
            outcome = {"returned": value}
        return {"outcome": outcome, "took": took, "tries": [dict(each) for each in tries]}

    sleep, time.sleep = time.sleep, _refuse_to_block  # type: ignore[assignment]
    try:
        return run_without_waiting(watch())
    finally:
        time.sleep = sleep


def _due(script: list[Json], repeatable: bool, seconds: float, attempts: int = 3) -> Json:
    spans: list[list[float]] = []
    for number in range(attempts if repeatable else 1):
        step, start = script[min(number, len(script) - 1)], spans[-1][1] + 2**number / 4 if spans else 0.0
        spans.append([start, start + min(step["after"], seconds)])
        if step["after"] < seconds and step.get("raises") not in _LOST_CONNECTIONS:
            outcome = {"raised": step["raises"]} if "raises" in step else {"returned": step["returns"]}
            return {"outcome": outcome, "spans": spans}
    return {"outcome": {"returned": _NO_ANSWER}, "spans": spans}


def _in_words(step: Json) -> str:
    if step["after"] == _NEVER:
        return "says nothing"
    deed = f"raises {step['raises']}" if "raises" in step else f"returns {step['returns']}"
    return f"{deed} after {step['after']:g} s"


def _case(
    rule: str, script: list[Json], repeatable: bool, seconds: float = 2, sent: Json = _ARGUMENTS, **more: int
) -> Case:
    options = {"repeatable": repeatable, "seconds": seconds, **more}
    settings = ", ".join(f"{name}={value}" for name, value in options.items())
    shown = f"await call_with_limits(tool, {sent}, {settings})\nthe tool {', then '.join(map(_in_words, script))}"
    given = {"script": script, "options": options, "cancel_at": None, "sent": sent}
    return Case(rule, given, _due(script, repeatable, seconds, **more), shown=shown)


def _cancelled_case(first_try: Json, repeatable: bool) -> Case:
    case = _case("If your function is cancelled, it stops. Do not catch `BaseException`.", [first_try], repeatable)
    due = {"outcome": {"raised": _CANCELLED}, "spans": [[0.0, min(first_try["after"], 0.5)]]}
    return Case(case.rule, case.given | {"cancel_at": 0.5}, due, shown=f"{case.shown}\nit is cancelled after 0.5 s")


def _answers(after: float, text: str = "70", **more: bool) -> Json:
    return {"after": after, "returns": {"result": {"content": [{"type": "text", "text": text}], **more}}}


def _random_case(rng: Random) -> Case:
    script = [rng.choice([_SILENCE, _GONE]) for _ in range(rng.randint(0, 3))]
    script.append(_answers(rng.randint(1, 9) / 10, str(rng.randrange(999))))
    rule = "Try as often as is allowed, and return the first response."
    return _case(rule, script, rng.random() < 0.7, rng.randint(1, 9), attempts=rng.randint(1, 5))


def _judge(case: Case, got: Any) -> None:
    due, tries = case.expected, got["tries"]
    require(tries, "The tool never ran. Calling it only makes a coroutine: `await` that.", expected="a try", got="none")
    passed = [each["arguments"] for each in tries]
    why, sent = "Give the tool all of its arguments as keywords, with `**`, and nothing else.", case.given["sent"]
    require(passed == [sent] * len(tries), why, expected=sent, got=passed[-1])
    spans = [[each["start"], each["end"]] for each in tries]
    timeline = {"expected": _timeline(due["spans"]), "got": _timeline(spans)}
    require(all(end is not None for _, end in spans), "A try that runs out of time must be cancelled.", **timeline)
    limit = case.given["options"]["seconds"] + 1e-6
    require(all(end - start <= limit for start, end in spans), "Give each try `seconds`, and no more.", **timeline)
    require(len(spans) == len(due["spans"]), case.rule, **timeline)
    require(same(due["outcome"], got["outcome"]), case.rule, expected=due["outcome"], got=got["outcome"])
    lengths = [[end - start for start, end in each] for each in (due["spans"], spans)]
    require(same(lengths[0], lengths[1]), "Each try gets the whole of `seconds`.", **timeline)
    require(same(due["spans"], spans), "Pause only between tries: 0.5 seconds, then 1, then 2, and so on.", **timeline)
    last = case.given["cancel_at"] or due["spans"][-1][1]
    why = "Do not pause after the last try."
    require(same(last, got["took"]), why, expected=f"ends at {last:g} s", got=f"ends at {got['took']:g} s")


def _timeline(spans: list[list[Any]]) -> list[str]:
    return [f"a try from {start:g} s " + ("on" if end is None else f"to {end:g} s") for start, end in spans]


_SILENCE = _answers(_NEVER)
_GONE = {"after": 0.25, "raises": "ConnectionError"}
_ONCE = "A call that is not repeatable is sent once. With no answer, return NO_ANSWER."
_IS_AN_ANSWER = "An error in a response is an answer. Return it, and do not try again."

CALL_WITH_LIMITS = Exercise(
    name="call_with_limits",
    cases=[
        _case("Return the response as soon as there is one.", [_answers(1)], True),
        _case("Return the response as soon as there is one.", [_answers(1)], False),
        _case("A repeatable call that runs out of time is tried again.", [_SILENCE, _answers(1.5)], True),
        _case(_ONCE, [_SILENCE, _answers(1)], False),
        _case("Make three tries by default, and then return NO_ANSWER.", [_SILENCE], True),
        _case("After a ConnectionError, a repeatable call is tried again.", [_GONE, _answers(1)], True),
        _case(_ONCE, [_GONE, _answers(1)], False),
        _case("Make `attempts` tries in all, and then return NO_ANSWER.", [_GONE], True, attempts=5),
        _case("Make `attempts` tries in all, and then return NO_ANSWER.", [_SILENCE], True, 0.5, attempts=1),
        _case(_IS_AN_ANSWER, [{"after": 1, "returns": {"error": {"message": "Unknown tool."}}}, _answers(1)], True),
        _case(_IS_AN_ANSWER, [_answers(1, "We are full.", isError=True), _answers(1)], True),
        *(
            _case("Let any other exception through.", [{"after": 1, "raises": kind}, _answers(1)], True)
            for kind in ("ValueError", "PermissionError")
        ),
        _cancelled_case(_SILENCE, repeatable=True),
        _cancelled_case(_SILENCE, repeatable=False),
        _cancelled_case(_GONE, repeatable=True),
        _case("An empty response is a response.", [{"after": 1, "returns": {}}, _answers(1)], True),
        *(
            _case(_IS_AN_ANSWER, [{"after": 1, "returns": response}, _answers(1)], True)
            for response in (
                _NO_ANSWER,
                *({"error": {"code": code, "message": "Timed out."}} for code in (-32000, -32001, -32603)),
            )
        ),
        *(
            _case("Every kind of ConnectionError is one.", [{"after": 1, "raises": kind}, _answers(1)], True)
            for kind in _LOST_CONNECTIONS[1:]
        ),
        _case("Let any other exception through, on any try.", [_GONE, {"after": 1, "raises": "RuntimeError"}], True),
        _case(
            "Let any other exception through, on any try.", [_GONE, _GONE, {"after": 1, "raises": "TypeError"}], True
        ),
        _case("Let any other exception through, on the only try.", [{"after": 1, "raises": "OSError"}], False),
        _case(_ONCE, [_GONE, _answers(1)], False, attempts=5),
        _case("The last try's response counts too.", [_GONE, _SILENCE, _answers(1)], True),
        _case("The pause goes on doubling.", [_GONE], True, attempts=10),
        _case("Give each try `seconds`, however many.", [_answers(500)], False, 600),
        _case("A call may have no arguments.", [_answers(1)], True, sent={}),
        _case("Pass on every argument.", [_GONE, _answers(1)], True, sent={"a": None, "b": "", "timeout": 0}),
    ],
    random_case=_random_case,
    drive=_drive,
    judge=_judge,
    hints=[
        "One try is `await asyncio.wait_for(tool(**arguments), seconds)`. Call the tool anew for each try.",
        "Loop over `range(attempts if repeatable else 1)`, and return from inside a `try`.",
        "Pause at the start of every try but the first. Then there is no pause after the last.",
    ],
)
