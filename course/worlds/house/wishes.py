"""Each message with its wish: the dials that should move, and which way, such as {"heating": 1}."""

import tomllib
from pathlib import Path


def _read(part: str) -> dict[str, dict[str, int]]:
    """The wishes take turns, so that the first few messages are a fair sample."""
    kinds = tomllib.loads(Path(__file__).with_name("messages.toml").read_text(encoding="utf-8"))["wishes"]
    turns = zip(*([(message, dict(kind["wish"])) for message in kind[part]] for kind in kinds), strict=True)
    return dict(pair for turn in turns for pair in turn)


PRACTICE, HELD_OUT = _read("practice"), _read("held_out")
