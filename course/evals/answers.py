"""Judges an answer from documents against the known one."""

import re
from collections import Counter
from collections.abc import Mapping
from typing import Literal

Answer = Mapping[str, str | None]  # Its "answer" and "source", which are None if it declines or there is none.


def judge_answer(known: Answer, answer: str | None, source: str | None) -> Literal["right", "wrong", "missed"]:
    """Right if it names the file and shares enough words, or if it declines where there is no answer."""
    if answer is None:
        return "right" if known["answer"] is None else "missed"
    return "right" if source == known["source"] and _f1(known["answer"] or "", answer) >= 0.5 else "wrong"


def _f1(one: str, other: str) -> float:
    first, second = _words(one), _words(other)
    return 2 * (first & second).total() / max(first.total() + second.total(), 1)


def _words(text: str) -> Counter[str]:
    return Counter(word for word in re.findall(r"\w+", text.lower()) if word not in ("a", "an", "the"))
