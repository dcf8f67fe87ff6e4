"""The check of with_budget."""

from collections.abc import Callable
from random import Random
from typing import Any

from course.agent.envelopes import Json
from grader.engine.exercise import Case, Exercise, require, same
from grader.engine.scripted import Halt, attempt

_MISSING, _FAILS = "no usage", "raises"

# A request's count, its max_tokens, and what the server does: the total that it reports, None, or one of the above.
_Request = tuple[int, int, int | str | None]


def _drive(answer: Callable[..., Any], budget: int, requests: list[_Request], makes_others: bool) -> list[Json]:
    asked: list[Any] = []

    def count(messages: list[Json], tools: list[Json]) -> int:
        return requests[int(messages[0]["content"])][0]

    def reply(messages: list[Json], tools: list[Json], *, max_tokens: int) -> Json:
        asked.append(max_tokens if tools == [{"type": "function"}] else "without the tools")
        number = int(messages[0]["content"])
        if (total := requests[number][2]) == _FAILS:
            raise ConnectionError("The server is down.")
        if not isinstance(total, int):
            return {"id": number} if total == _MISSING else {"id": number, "usage": None}
        usage = {"prompt_tokens": total - total // 9, "completion_tokens": total // 9, "total_tokens": total}
        return {"id": number, "usage": usage}

    limited = answer(reply, count, budget)
    if not callable(limited):
        raise Halt("Return a function, without calling it.")
    steps = []
    for number, (_, max_tokens, total) in enumerate(requests):
        if makes_others:
            answer(reply, count, budget)
        asked.clear()
        made = ([{"role": "user", "content": str(number)}], [{"type": "function"}])
        outcome = attempt(limited, *made, max_tokens=max_tokens)
        if "RuntimeError" in outcome.get("raised", []):
            ending = "RuntimeError"
        elif "raised" in outcome:
            ending = outcome["raised"][0] + ("" if total == _FAILS else f": {outcome['message']}")
        else:
            is_response = isinstance(outcome["returned"], dict) and outcome["returned"].get("id") == number
            ending = "the response" if is_response else repr(outcome["returned"])
        steps.append({"allows": list(asked), "gives": ending})
    return steps


def _case(rule: str, budget: int, *requests: _Request, makes_others: bool = False) -> Case:
    left, due, lines = budget, [], [f"limited = with_budget(reply, count, budget={budget})"]
    for count, max_tokens, total in requests:
        allowed = min(max_tokens, left - count)
        ending = "RuntimeError" if allowed < 1 else "ConnectionError" if total == _FAILS else "the response"
        due.append({"allows": [allowed] if allowed >= 1 else [], "gives": ending})
        if ending == "the response":
            left -= total if isinstance(total, int) else count + allowed
        server = {None: '"usage" is None', _MISSING: '"usage" is missing', _FAILS: "`reply` raises"}
        said = f"it reports {total}" if isinstance(total, int) else server[total]
        lines.append(f"limited(..., max_tokens={max_tokens}): the count is {count}, and if asked, {said}")
    lines += ["before each request, with_budget is called again"] * makes_others
    given = {"budget": budget, "requests": list(requests), "makes_others": makes_others}
    return Case(rule, given, due, shown="\n".join(lines))


def _random_case(rng: Random) -> Case:
    counts = sorted(rng.randint(50, 400) for _ in range(4))
    requests = [(count, rng.randint(20, 200), rng.choice([count + rng.randint(-20, 20), None])) for count in counts]
    return _case("Allow what is left, and count what was spent.", rng.randint(400, 1500), *requests)


def _judge(case: Case, got: Any) -> None:
    require(got[0]["allows"] != ["without the tools"], "Pass `messages` and `tools` on as they are.")
    for number, (due, step) in enumerate(zip(case.expected, got, strict=True), 1):
        require(same(due, step), f"Request {number} goes wrong. {case.rule}", expected=due, got=step)


_WORST = "With no usage, the count and all that you allowed are spent."

WITH_BUDGET = Exercise(
    name="with_budget",
    cases=[
        _case("A request that fits is passed on, and its response returned.", 1000, (400, 200, 450)),
        _case("Allow no more than the room that the prompt leaves.", 500, (400, 200, 450)),
        _case("With no room, raise RuntimeError before asking.", 400, (400, 200, 450)),
        _case("Room for one token is enough.", 401, (400, 200, 401)),
        _case('What is spent is the reported "total_tokens".', 1000, (400, 200, 450), (400, 200, 450)),
        _case("Spending adds up.", 1000, *[(200, 400, 250)] * 5),
        _case("Each function keeps its own count.", 1000, (400, 200, 450), (400, 200, 450), makes_others=True),
        _case("The report counts, even above the guess.", 1000, (100, 50, 900), (100, 50, 150)),
        _case(_WORST, 1000, (300, 200, _MISSING), (400, 200, 450)),
        _case(_WORST, 1000, (300, 200, None), (400, 200, 450)),
        _case("A reported 0 is a report.", 600, (300, 200, 0), (400, 300, 450)),
        _case("A refused request costs nothing.", 500, (600, 200, 650), (400, 200, 450)),
        _case("If `reply` raises, let it through and count nothing.", 500, (400, 200, _FAILS), (400, 200, 450)),
    ],
    random_case=_random_case,
    drive=_drive,
    judge=_judge,
    hints=[
        "Define `limited` inside `with_budget`, and return it. `nonlocal spent` lets it change a variable outside it.",
        '`response.get("usage")` is None both when the key is missing and when its value is None.',
    ],
)
