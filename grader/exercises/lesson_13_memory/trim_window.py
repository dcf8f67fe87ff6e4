"""The check of `trim_window`."""

import copy
import itertools
from collections.abc import Callable
from dataclasses import dataclass, field
from random import Random
from typing import Any

from course.agent.messages import Message
from grader.engine.exercise import Case, Exercise, require
from grader.engine.scripted import Halt


def drive_trim_window(answer: Callable[..., Any], messages: list[Any], budget: int, sizes: list[int]) -> Any:
    original = copy.deepcopy(messages)

    def size(message: Any) -> int:
        if message not in original:
            raise Halt("Give `size` one message at a time, just as it is.")
        return sizes[original.index(message)]

    return answer(messages, budget, size)


def _messages(kind: str, number: int) -> list[Message]:
    """A run of messages that must stay together. "calls2" is two calls with their results.

    As Responses items, "items" is a call with its reasoning, "bare" one without, and "aside" one with text after it.
    """
    ids = [f"c{number}{letter}" for letter in "ab"[: 2 if kind.endswith("2") else 1]]
    function = {"name": "get_fare", "arguments": "{}"}
    if kind.startswith("calls"):
        calls = [{"id": id, "type": "function", "function": function} for id in ids]
        results = [{"role": "tool", "tool_call_id": id, "content": "90"} for id in ids]
        return [{"role": "assistant", "content": None, "tool_calls": calls}, *results]
    thought = [{"type": "reasoning", "id": f"rs_{number}", "summary": []}]
    if kind.startswith(("items", "bare", "aside")):
        items = [{"type": "function_call", "call_id": id, **function} for id in ids]
        outputs = [{"type": "function_call_output", "call_id": id, "output": "90"} for id in ids]
        aside = [{"type": "message", "role": "assistant", "content": "One moment."}] * kind.startswith("aside")
        return [*thought * kind.startswith("items"), *items, *aside, *outputs]
    if kind == "thoughts":
        return [{**thought[0], "id": f"rs_{number}a"}, *_messages("thought", number)]
    if kind == "thought":
        return [*thought, {"type": "message", "role": "assistant", "content": f"Text {number}."}]
    return [{"role": "user", "content": "Yes."} if kind == "yes" else {"role": kind, "content": f"Text {number}."}]


def _labels(messages: Any) -> list[str]:
    return [
        "call" if message.get("tool_calls") else str(message.get("role") or message.get("type")) for message in messages
    ]


@dataclass(frozen=True)
class Window:
    kept: list[str]
    dropped: list[str]
    pinned: int = field(repr=False)  # How many messages at the start always stay.
    cuts: list[int] = field(repr=False)  # Where a cut is allowed.


def _trim_case(rule: str, kinds: str, budget: int, sizes: list[int] | None = None) -> Case:
    runs = [_messages(kind, number) for number, kind in enumerate(kinds.split())]
    messages = list(itertools.chain(*runs))
    sizes = (sizes or [2] * len(messages))[: len(messages)]
    listed = ", ".join(f"{label} {cost}" for label, cost in zip(_labels(messages), sizes, strict=True))
    given = {"messages": messages, "budget": budget, "sizes": sizes}
    shown = f"trim_window(messages, {budget}, size)\nmessages and their sizes: {listed or 'none'}"
    pinned = int(kinds.startswith("system"))
    if sum(sizes[:pinned]) > budget:
        return Case(rule, given, raises="ValueError", shown=shown)
    cuts = [cut for cut in itertools.accumulate(map(len, runs), initial=0) if cut >= pinned]
    cut = min(cut for cut in cuts if sum(sizes[:pinned] + sizes[cut:]) <= budget)
    window = Window(_labels(messages[:pinned] + messages[cut:]), _labels(messages[pinned:cut]), pinned, cuts)
    return Case(rule, given, window, shown=shown)


def _random_trim(rng: Random) -> Case:
    kinds = ["user", "assistant", *rng.choice([["calls", "calls2"], ["items", "items2", "thought"]])]
    listed = ["system"] * rng.randint(0, 1) + rng.choices(kinds, k=rng.randint(1, 5))
    sizes = [rng.randint(1, 5) for _ in range(30)]
    return _trim_case("Keep as much as fits, with one allowed cut.", " ".join(listed), rng.randint(5, 30), sizes)


def _judge_trim(case: Case, got: Any) -> None:
    messages, sizes = case.given["messages"], case.given["sizes"]
    pinned, due = case.expected.pinned, case.expected.pinned + len(case.expected.dropped)
    expected = {"kept": case.expected.kept, "dropped": case.expected.dropped}
    is_pair = isinstance(got, list | tuple) and len(got) == 2 and all(isinstance(part, list) for part in got)
    require(is_pair, "Return a pair of lists: (kept, dropped).", expected=expected, got=got)
    kept, dropped = got
    shown = {"expected": expected, "got": {"kept": _labels(kept), "dropped": _labels(dropped)}}
    require(kept[:pinned] == messages[:pinned], "The system message must stay, first and unchanged.", **shown)
    cut = len(messages) - len(kept) + pinned
    whole = cut >= pinned and kept[pinned:] == messages[cut:]
    require(whole, f"Cut at one place, and keep all that follows it, in order. {case.rule}", **shown)
    if cut not in case.expected.cuts:
        parted = messages[cut - 1].get("type") == "reasoning"
        require(not parted, "The cut parts a reasoning item from the item after it.", **shown)
        require(False, "The cut parts a call from its result. They stay together or go together.", **shown)
    total = sum(sizes[:pinned] + sizes[cut:])
    require(cut >= due, f"What is kept has size {total}, system message included: over the budget.", **shown)
    require(cut == due, f"More would have fitted. {case.rule}", **shown)
    require(dropped == messages[pinned:cut], "`dropped` is all the other messages, in their order.", **shown)


_BOOKING = "system user calls assistant user"

TRIM_WINDOW = Exercise(
    name="trim_window",
    cases=[
        _trim_case("What fits stays.", "system user assistant", 20),
        _trim_case("The oldest go first, and the system message stays.", "system user assistant user", 7),
        _trim_case("A total of exactly the budget fits.", "system user assistant user", 6),
        _trim_case("A result never stays without its call.", _BOOKING, 8),
        _trim_case("A call may stay with its result.", _BOOKING, 10),
        _trim_case("A call stays with all its results.", "system user calls2 assistant", 7),
        _trim_case("Nothing older than a dropped message stays.", "system user assistant user", 6, [2, 1, 9, 2]),
        _trim_case("The budget is in sizes, not messages.", "system user user user user", 5, [1, 3, 1, 1, 1]),
        _trim_case("If the newest does not fit, the system message is left alone.", "system user calls", 5),
        _trim_case("A system message may fill the budget.", "system user", 2),
        _trim_case("A system message that is over the budget raises ValueError.", "system user", 1),
        _trim_case("The first message is special only if it is a system message.", "user assistant user", 4),
        _trim_case("A later system message is an ordinary one.", "system user system assistant user", 6),
        _trim_case("Equal messages are still two messages.", "system yes assistant yes", 4),
        _trim_case("A reasoning item goes when its call goes.", "system user items assistant", 6),
        _trim_case("A call goes when its reasoning item goes.", "system user items assistant", 8),
        _trim_case("Calls made together stay or go together.", "system items2 assistant", 10),
        _trim_case("A reasoning item is tied to a message, too.", "system thought user", 6),
        _trim_case("A reasoning item may start the window.", "system user items", 8),
        _trim_case("No messages give two empty lists.", "", 5),
        _trim_case("Only the very first message is always kept.", "system system user assistant", 6),
        _trim_case("A system message that is not first is an ordinary one.", "user system user user", 4),
        _trim_case("Only a system message is always kept.", "developer user assistant", 4),
        _trim_case("Only a system message over the budget raises. Any other is dropped.", "user", 1),
        _trim_case("A system message alone is kept.", "system", 2),
        _trim_case("A message of size 0 fits in what is left of a full budget.", "system user user", 2, [2, 1, 0]),
        _trim_case("A call with no reasoning item may start the window.", "system user bare", 6),
        _trim_case("Never cut just after a call, whatever comes next.", "system aside user", 8),
        _trim_case("Never cut just after a reasoning item, whatever comes next.", "system thoughts", 6),
    ],
    random_case=_random_trim,
    drive=drive_trim_window,
    judge=_judge_trim,
    unchanged=["messages"],
    hints=[
        'Set the system message aside, and take its size from the budget. Use `.get("role")`: some items have none.',
        "Try each cut in the rest, earliest first. The first that is allowed, and leaves a tail that fits, is the one.",
        "A cut at `i` is not allowed if `rest[i]` is a result, or if `i > 0` and `rest[i - 1]` is tied to it.",
    ],
)
