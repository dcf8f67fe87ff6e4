"""Templates that give a person's sentence together with the arguments that a call should copy from it.

    {name}        a value, or one of the phrases of that name
    {name:lower}  the same in a style: lower, upper, short or typo
    [a|b|]        one of the alternatives, here perhaps nothing
    <city Oslo>   words that are said, and copied into the argument `city`
    <which=later> an argument that the words around it imply

"Fly to <city {city}>[, please|]" may give ("fly to oslo, please", {"city": "oslo"}).
"""

import random
import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from course.errors import CourseError

Arguments = dict[str, str]
Phrases = Mapping[str, str | Sequence[str]]

_CHOICE = re.compile(r"\[([^][]*)\]")
_NAME = re.compile(r"\{([^{}:]+)(?::([^{}]*))?\}")
_ARGUMENT = re.compile(r"<(\w+)([ =])([^<>]*)>")
_DEEPEST = 20
_LONGEST = 20_000
_CASES: Sequence[Callable[[str], str]] = (str, str.lower, str.upper)


def gather_phrases(files: Sequence[Mapping[str, Any]], *, rare: bool) -> Phrases:
    """A later file's `phrases` replace an earlier one's. Its `rare_phrases`, if wanted, are added to them."""
    phrases = {name: options for file in files for name, options in file.get("phrases", {}).items()}
    for file in files if rare else ():
        phrases |= {name: phrases.get(name, []) + more for name, more in file.get("rare_phrases", {}).items()}
    return phrases


def expand(template: str, phrases: Phrases, rng: random.Random, *, marks: bool = True, depth: int = 0) -> str:
    """Makes every choice. The arguments stay marked. Without `marks`, only braces have a meaning."""
    styles: dict[str, Callable[[str], str]] = {
        "lower": str.lower,
        "upper": str.upper,
        "short": lambda word: word[:3],
        "typo": lambda word: _typo(word, rng),
    }

    def phrase(found: re.Match[str]) -> str:
        name, style = found.groups()
        if name not in phrases:
            raise CourseError(f"The template {template!r}, or a phrase in it, needs {found[0]}, which is unknown.")
        if style and style not in styles:
            raise CourseError(f"{found[0]} in {template!r} has no such style. Use one of {', '.join(styles)}.")
        options = phrases[name]
        chosen = options if isinstance(options, str) else rng.choice(options)
        return styles[style](expand(chosen, phrases, rng, marks=marks, depth=depth + 1)) if style else chosen

    text = template
    for _ in range(_DEEPEST - depth):
        while marks and _CHOICE.search(text):
            text = _CHOICE.sub(lambda choice: rng.choice(choice[1].split("|")), text)
        if not _NAME.search(text):
            if marks and (stray := re.search(r"[][{}|<>]", _ARGUMENT.sub("", text))):
                raise CourseError(f"The template {template!r} gave {text!r}, in which {stray[0]} has no partner.")
            return text
        if len(text := _NAME.sub(phrase, text)) > _LONGEST:
            break
    raise CourseError(f"The template {template!r} never ends: one of its phrases holds itself.")


def type_out(marked: Sequence[str], rng: random.Random) -> tuple[str, list[Arguments]]:
    """One message as someone might type it, and the arguments of each of its parts. The last mention of each counts."""
    case = rng.choices(_CASES, [58, 38, 4])[0]
    text, found = "", []
    for part in marked:
        arguments: Arguments = {}
        plain, *rest = _ARGUMENT.split(part)
        text += case(_mistype(plain, rng))
        for name, kind, value, plain in zip(rest[::4], rest[1::4], rest[2::4], rest[3::4], strict=True):
            arguments[name] = value if kind == "=" else case(value if text else _capital(value))
            text += ("" if kind == "=" else arguments[name]) + case(_mistype(plain, rng))
        found.append(arguments)
    text = re.sub(r" (?=[,.?!])|(?<=[.?!,])[.,]+(?![.\w])", "", " ".join(text.split())).lstrip(",. ")
    if rng.random() < 0.3:
        text = text.rstrip(".?!")
    if case is str.lower and rng.random() < 0.3:
        text = re.sub(r"(?<=[a-z])'(?!clock)", "", text)
    return _capital(text) if case is str else text, found


def misspell(word: str, rng: random.Random) -> str:
    at = rng.randrange(1, len(word) - 1)
    dropped, doubled = word[:at] + word[at + 1 :], word[: at + 1] + word[at:]
    return rng.choice([dropped, doubled, word[:at] + word[at + 1] + word[at] + word[at + 2 :]])


def _typo(word: str, rng: random.Random) -> str:
    """Milder than `misspell`: the last letter stays in its place, and a short word loses none."""
    if len(word) < 4:
        return word
    at = rng.randrange(1, len(word) - 2)
    slips = [word[: at + 1] + word[at:], word[:at] + word[at + 1] + word[at] + word[at + 2 :]]
    return rng.choice(slips + [word[:at] + word[at + 1 :]] * (len(word) > 4))


def _mistype(text: str, rng: random.Random) -> str:
    text = re.sub(r" (?:a|an|the|is|of|on|for)(?= )", lambda word: "" if rng.random() < 0.06 else word[0], text)
    text = re.sub(r"(?<=[a-z]) (?=[a-zA-Z])", lambda space: "" if rng.random() < 0.008 else " ", text)
    return re.sub(r"[a-z]{4,}", lambda word: misspell(word[0], rng) if rng.random() < 0.025 else word[0], text)


def _capital(text: str) -> str:
    return text[:1].upper() + text[1:]
