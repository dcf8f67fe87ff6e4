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
        if (messages, tools) != _prompt(number):
            raise Halt("Give `count` the request's `messages` and `tools`, as they are.")
        return requests[number][0]

    def reply(messages: list[Json], tools: list[Json], *, max_tokens: int) -> Json:
        if (messages, tools) != _prompt(number):
            raise Halt("Pass `messages` and `tools` on as they are.")
        asked.append(max_tokens)
        if requests[number][2] == _FAILS:
            raise ConnectionError("The server is down.")
        return _response(number, requests[number][2])

    limited = answer(reply, count, budget)
    if not callable(limited):
        raise Halt("Return a function, without calling it.")
    steps = []
    for number, (_, max_tokens, total) in enumerate(requests):
        if makes_others:
            attempt(answer(reply, count, budget), *_prompt(number), max_tokens=max_tokens)
        asked.clear()
        if number % 2:
            outcome = attempt(limited, *_prompt(number), max_tokens)
        else:
            outcome = attempt(limited, *_prompt(number), max_tokens=max_tokens)
        if "RuntimeError" in outcome.get("raised", []):
            ending = "RuntimeError"
        elif "raised" in outcome:
            ending = outcome["raised"][0] + ("" if total == _FAILS else f": {outcome['message']}")
        else:
            ending = "the response" if outcome["returned"] == _response(number, total) else repr(outcome["returned"])
        steps.append({"allows": list(asked), "gives": ending})
    return steps


def _prompt(number: int) -> tuple[list[Json], list[Json]]:
    messages = [{"role": "system", "content": "Be brief."}, {"role": "user", "content": f"Request {number + 1}"}]
    return messages, [] if number == 2 else [{"type": "function"}]


def _response(number: int, total: int | str | None) -> Json:
    """As where a server counts thinking only in the total, the other figures do not add up to it."""
    if not isinstance(total, int):
        return {"id": number} if total == _MISSING else {"id": number, "usage": None}
    usage = {"prompt_tokens": 20, "completion_tokens": 80, "prompt_tokens_details": {"cached_tokens": 10}}
    return {"id": number, "usage": usage | {"total_tokens": total}}


def _case(rule: str, budget: int, *requests: _Request, makes_others: bool = False) -> Case:
    left, due, lines = budget, [], [f"limited = with_budget(reply, count, budget={budget})"]
    for count, max_tokens, total in requests:
        room = left - count
        allowed = min(max_tokens, room)
        ending = "RuntimeError" if room < 1 else "ConnectionError" if total == _FAILS else "the response"
        due.append({"allows": [allowed] if room >= 1 else [], "gives": ending})
        if ending == "the response":
            left -= total if isinstance(total, int) else count + allowed
        server = {None: '"usage" is None', _MISSING: '"usage" is missing', _FAILS: "`reply` raises"}
        said = f"it reports a total of {total}" if isinstance(total, int) else server[total]
        lines.append(f"limited(..., max_tokens={max_tokens}): the count is {count}, and if asked, {said}")
    lines += ["before each request, another such function is made and used"] * makes_others
    given = {"budget": budget, "requests": list(requests), "makes_others": makes_others}
    return Case(rule, given, due, shown="\n".join(lines))


def _random_case(rng: Random) -> Case:
    counts = sorted(rng.randint(50, 400) for _ in range(4))
    requests = [(count, rng.randint(20, 200), rng.choice([count + rng.randint(-20, 20), None])) for count in counts]
    return _case("Allow what is left, and count what was spent.", rng.randint(400, 1500), *requests)


def _judge(case: Case, got: Any) -> None:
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
        _case(
            'What is spent is the reported "total_tokens", and no sum of other figures.',
            1000,
            (400, 200, 450),
            (400, 200, 450),
        ),
        _case("Spending adds up.", 1000, *[(200, 400, 250)] * 5),
        _case("Each function keeps its own count.", 1000, (400, 200, 450), (400, 200, 450), makes_others=True),
        _case("The report counts, even above the guess.", 1000, (100, 50, 900), (100, 50, 150)),
        _case(_WORST, 1000, (300, 200, _MISSING), (400, 200, 450)),
        _case(_WORST, 1000, (300, 200, None), (400, 200, 450)),
        _case("A reported 0 is a report.", 600, (300, 200, 0), (400, 300, 450)),
        _case("A refused request costs nothing.", 500, (600, 200, 650), (400, 200, 450)),
        _case("If `reply` raises, let it through and count nothing.", 500, (400, 200, _FAILS), (400, 200, 450)),
        _case(
            "A response that overspends is still returned, and the next is refused.", 500, (100, 50, 900), (0, 50, 9)
        ),
        _case("The report counts, even below the guess.", 1000, (800, 100, 200), (700, 200, 750)),
        _case(_WORST, 1000, (100, 50, 120), (100, 200, None), (100, 50, _MISSING), (100, 900, 150)),
        _case("A request that fails gives nothing back.", 1000, (400, 200, 450), (100, 50, _FAILS), (400, 200, 450)),
        _case("A budget of 0 has no room.", 0, (0, 200, 9)),
        _case("A count of 0 leaves the whole budget.", 100, (0, 200, 9)),
        _case("A max_tokens of 0 is smaller than any room.", 1000, (400, 0, 400)),
        _case("A large max_tokens is passed on too.", 100_000, (400, 50_000, 450)),
    ],
    random_case=_random_case,
    drive=_drive,
    judge=_judge,
    hints=[
        "Define `limited` inside `with_budget`, and return it. `nonlocal spent` lets it change a variable outside it.",
        '`response.get("usage")` is None both when the key is missing and when its value is None.',
    ],
)
