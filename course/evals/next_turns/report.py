"""Scores and misses as text for a terminal."""

import itertools
import math
import textwrap
from collections.abc import Callable, Mapping, Sequence

from course.evals.next_turns.checks import KINDS, Check
from course.evals.next_turns.scoring import Scored
from course.model.decoding.grammar import to_json
from course.training.examples import Json

Interval = Callable[[int, int], tuple[float, float]]  # Lesson 16's `wilson`.


def halves(scored: Sequence[Scored]) -> tuple[list[Scored], list[Scored]]:
    """By conversation. Whoever reads the first half's misses, and mends them, still has a fair test in the second."""
    lines = sorted({it.check.example.line for it in scored})
    last = lines[math.ceil(len(lines) / 2) - 1]
    return [it for it in scored if it.check.example.line <= last], [it for it in scored if it.check.example.line > last]


def marks_of(scored: Sequence[Scored], kind: str) -> list[bool]:
    return [it.right for it in scored if it.check.kind == kind]


def score_table(rows: Mapping[str, Sequence[Scored]], interval: Interval) -> str:
    def cell(marks: list[bool]) -> str:
        if not marks:
            return "none to check"
        low, high = interval(sum(marks), len(marks))
        return f"{sum(marks)} of {len(marks)}, {sum(marks) / len(marks):.0%} ({max(low, 0) * 100:.0f} to {high:.0%})"

    table = [["", *KINDS], *([name, *(cell(marks_of(it, kind)) for kind in KINDS)] for name, it in rows.items() if it)]
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    lines = ["   ".join(map(str.ljust, row, widths)).rstrip() for row in table]
    return "\n".join([*lines, "In brackets: the 95% Wilson interval."])


def misses_side_by_side(scored: Sequence[Scored], width: int) -> str:
    """Each under the user's last message, with what was wanted on the left."""
    column, lines = max(20, (width - 5) // 2), []
    for check, reply in (it for it in scored if not it.right):
        asked = next((it["content"] for it in reversed(check.prompt) if it["role"] == "user"), "")
        heading = f"Line {check.example.line}, messages[{check.at}], {check.kind}. User: {asked}"
        lines += _wrapped(heading, width)
        sides = _wrapped(f"wanted: {_wanted(check)}", column), _wrapped(f"got: {_told(reply)}", column)
        lines += [
            f"  {left:{column}} | {right}".rstrip() for left, right in itertools.zip_longest(*sides, fillvalue="")
        ]
        lines.append("")
    return "\n".join(lines)


def _wanted(check: Check) -> str:
    if check.calls:
        return " and ".join(
            f"{name} {{{', '.join(f'{to_json(key)}: {_any_of(listed)}' for key, listed in forms.items())}}}"
            for name, forms in check.calls
        )
    wanted = f"words with {', '.join(map(to_json, check.says))}" if check.says else "words, and no call"
    recorded = [it["content"] for it in check.example.messages[check.at : check.at + 1] if it["role"] == "assistant"]
    return f"{wanted}, such as: {recorded[0]}" if any(recorded) else wanted


def _any_of(forms: list[object]) -> str:
    return " or ".join(map(to_json, forms))


def _told(reply: Json) -> str:
    functions = [call.get("function") or {} for call in reply.get("tool_calls") or []]
    calls = [f"{function.get('name')} {function.get('arguments')}" for function in functions]
    return " ".join([reply.get("content") or "", *calls]).strip() or "nothing"


def _wrapped(text: str, width: int) -> list[str]:
    """A terminal would obey control characters."""
    return textwrap.wrap("".join(it if it.isprintable() else " " for it in text), width)
