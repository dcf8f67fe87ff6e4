"""Wording files: the templates from which tasks get their messages. docs/ladder.md describes the format."""

import random
import re
import tomllib
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from course.errors import CourseError

MEASURING = Path(__file__).with_name("measuring.toml")
TUNING = Path(__file__).with_name("tuning.toml")
KINDS = (
    *("book", "cancel", "seat", "ask_gate", "ask_time", "ask_seat", "ask_fare"),
    *("someone_else", "not_served", "not_yet_book", "not_yet_change"),
)
_FORMAT = 1
_DEEPEST = 8
_LONGEST = 1000
_PLACEHOLDER = re.compile(r"\{([^{}:]*)(?::([^{}]*))?\}")


def _typo(text: str, rng: random.Random) -> str:
    """One inner letter doubled or swapped with the next, or in a longer word left out."""
    if len(text) < 4:
        return text
    at = rng.randrange(1, len(text) - 2)
    slips = [text[: at + 1] + text[at:], text[:at] + text[at + 1] + text[at] + text[at + 2 :]]
    return rng.choice(slips + [text[:at] + text[at + 1 :]] * (len(text) > 4))


_STYLES: dict[str, Callable[[str, random.Random], str]] = {
    "": lambda text, _: text,
    "lower": lambda text, _: text.lower(),
    "upper": lambda text, _: text.upper(),
    "short": lambda text, _: text[:3],
    "typo": _typo,
}


@dataclass(frozen=True)
class Wording:
    path: Path
    templates: dict[str, list[str]]  # By kind of task.
    phrases: dict[str, list[str]]  # The file's own placeholders, each with its alternatives.

    def fill(self, template: str, values: Mapping[str, str], rng: random.Random, depth: int = 0) -> str:
        def replace(found: re.Match[str]) -> str:
            name, style = found[1], found[2] or ""
            if style not in _STYLES:
                raise _refusal(self.path, f"{found[0]} has no such style. Use one of {', '.join(list(_STYLES)[1:])}")
            if name not in values and name not in self.phrases:
                known = ", ".join(sorted({*values, *self.phrases}))
                raise _refusal(self.path, f"{found[0]} in {template!r} is unknown. That task has {known}")
            text = rng.choice(self.phrases[name]) if name in self.phrases else values[name]
            return _STYLES[style](self.fill(text, values, rng, depth + 1), rng)

        if depth > _DEEPEST:
            raise _refusal(self.path, f"{template!r} leads back to itself. Break the circle of phrases")
        filled = _PLACEHOLDER.sub(replace, template)
        if len(filled) > _LONGEST:
            raise _refusal(self.path, f"{template[:40]!r} gives over {_LONGEST:,} characters. Shorten it")
        return filled


def read_wording(path: str | Path) -> Wording:
    path = Path(path)
    try:
        content = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise _refusal(path, f"it cannot be opened ({error.strerror}). Check the path") from error
    except (ValueError, RecursionError) as error:
        raise _refusal(path, f"it is not TOML in UTF-8 ({error}). Start from a copy of {TUNING}") from error
    if content.get("format") != _FORMAT:
        raise _refusal(path, f"it must begin with the line: format = {_FORMAT}")
    if unknown := content.keys() - {"format", "templates", "phrases"}:
        raise _refusal(path, f"{min(unknown)!r} is unknown. Put lists under [templates] or [phrases]")
    templates, phrases = (_lists(path, content, table) for table in ("templates", "phrases"))
    if not templates or templates.keys() - set(KINDS):
        found = ", ".join(templates) or "nothing"
        raise _refusal(path, f"[templates] has {found}. Give one or more of {', '.join(KINDS)}")
    return Wording(path, templates, {"morning": ["in the morning"], "later": ["after midday"]} | phrases)


def _lists(path: Path, content: dict[str, Any], table: str) -> dict[str, list[str]]:
    lists = content.get(table, {})
    if not isinstance(lists, dict):
        raise _refusal(path, f"{table} must be a table. Write it as [{table}]")
    for name, texts in lists.items():
        if not (isinstance(texts, list) and texts and all(isinstance(text, str) for text in texts)):
            raise _refusal(path, f"{name} in [{table}] must be a list of one or more strings")
    return lists


def _refusal(path: Path, why: str) -> CourseError:
    return CourseError(f"The wording file {path} cannot be used: {why}.")
