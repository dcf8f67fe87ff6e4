"""What people say at any desk, so that a new domain's script needs only its own requests."""

import random
import tomllib
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any

from course.training.scripts.simulator import Script, Turn
from course.training.scripts.templates import Phrases, expand, gather_phrases


def script_with_small_talk(system: str, turns: Sequence[Turn], closings: Mapping[str, str], phrases: Phrases) -> Script:
    """The small talk gets a share of the turns that does not depend on the size of the domain's weights."""
    talk = small_talk()
    scale = sum(turn.weight for turn in turns if list(turn.after) == ["*"]) / 100 or 1
    extra = [Turn(**turn | {"weight": turn["weight"] * scale}) for turn in talk["turns"]]
    return Script(
        system=system,
        turns=[*turns, *extra],
        closings=closings,
        phrases={**gather_phrases([talk], rare=True), **phrases},
        denials=0.05,
        lengths=(1, 2, 2, 3, 3, 4),
    )


def made_up_names(rng: random.Random, count: int) -> list[str]:
    """Different names of one to five words, like those of books, people or rooms."""
    phrases, names = small_talk()["phrases"], dict[str, None]()
    while len(names) < count:
        names[expand("{made_up_name}", phrases, rng)] = None
    return list(names)


@cache
def small_talk() -> dict[str, Any]:
    return tomllib.loads(Path(__file__).with_name("small_talk.toml").read_text(encoding="utf-8"))
