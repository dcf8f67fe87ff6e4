"""Swaps values all through a conversation, so that a model cannot remember them and has to copy them."""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from random import Random

from course.training.examples import Example, Json
from course.training.values import NUMBER, SMALL_NUMBER, Mentions, choices_in, fields_in, text_of

_FEWEST_IN_POOL = 5  # A field with fewer values is likely a state, such as "shipped", on which the reply depends.
_MADE_UP_SHARE = 0.25
_LONG_DIGITS = re.compile(r"\d{3,}")
_NAME = re.compile(r"[A-Z][a-z]{3,}")


class Swaps:
    """A new value is another example's for the same field, or is made up from those."""

    def __init__(self, examples: Sequence[Example]) -> None:
        pools: dict[str, dict[str, str]] = defaultdict(dict)
        self._conversations_with: Counter[str] = Counter()
        for example in examples:
            said = "\n".join(text_of(it) for it in example.messages if it["role"] == "assistant").lower()
            for key, value in fields_in(example.messages):
                if value.lower() in said and _is_plain(value) and not NUMBER.fullmatch(value):
                    pools[key].setdefault(value.lower(), value)
            self._conversations_with.update(set(_words(" ".join(map(text_of, example.messages)))))
        self._pools = {key: list(pool.values()) for key, pool in pools.items() if len(pool) >= _FEWEST_IN_POOL}
        self._choices = choices_in([example.tools for example in examples])

    def applied(self, episodes: Sequence[list[Json]], random: Random) -> list[list[Json]]:
        """The episodes of one conversation, with the same swaps in each."""
        messages = list({id(message): message for episode in episodes for message in episode}.values())
        fields = {value.lower(): (key, value) for key, value in fields_in(messages)}
        mentions = Mentions(value for _, value in fields.values())
        whole = " ".join(map(text_of, messages)).lower()
        new: dict[str, str] = {}
        for old in self._safe_to_swap(messages, mentions):
            key, value = fields[old]
            drawn = self._draw(key, value, random)
            is_written_as_is = _is_plain(value) and (value.isascii() or json.dumps(value)[1:-1].lower() not in whole)
            is_taken = Mentions([drawn]).find(whole) if SMALL_NUMBER.fullmatch(value) else drawn.lower() in whole
            if is_written_as_is and not is_taken and drawn not in ("1", *new.values()):
                new[old] = drawn
        swapped = {id(message): _swapped(message, mentions, new) for message in messages}
        return [[swapped[id(message)] for message in episode] for episode in episodes]

    def _safe_to_swap(self, messages: Sequence[Json], mentions: Mentions) -> list[str]:
        """Values that the assistant copies. One that it says first is a default or is worked out, and so must stay."""
        first_said_by: dict[str, str] = {}
        copied: set[str] = set()
        rest: set[str] = set()
        for message in messages:
            said = [value for value, _ in mentions.find(text_of(message))]
            first_said_by = dict.fromkeys(said, str(message["role"])) | first_said_by
            copied.update(said if message["role"] == "assistant" else ())
            if message["role"] != "tool":
                rest.update(_words(mentions.replace(message["content"], dict.fromkeys(said, ""))))
        return [
            value
            for value in sorted(copied - self._choices)
            # If its rarest word stands alone somewhere, that is a short form, which a swap would leave behind.
            if first_said_by[value] in ("user", "tool")
            and min(_words(value), key=self._conversations_with.__getitem__) not in rest
        ]

    def _draw(self, key: str, value: str, random: Random) -> str:
        if NUMBER.fullmatch(value):
            return _other_digits(value, random)
        if pool := self._pools.get(key):
            value = random.choice(pool)
            if random.random() < _MADE_UP_SHARE and (names := _NAME.findall(" ".join(pool))):
                value = _NAME.sub(lambda name: name[0][:3] + random.choice(names)[-4:].lower(), value, count=1)
        return _LONG_DIGITS.sub(lambda digits: digits[0][0] + _other_digits(digits[0][1:], random), value)


def _swapped(message: Json, mentions: Mentions, new: dict[str, str]) -> Json:
    swapped = message | {"content": mentions.replace(message["content"], new)}
    if "tool_calls" in message:
        swapped["tool_calls"] = [
            call | {"function": call["function"] | {"arguments": mentions.replace(call["function"]["arguments"], new)}}
            for call in message["tool_calls"]
        ]
    return swapped


def _other_digits(number: str, random: Random) -> str:
    """Zeros stay, so a round sum is still round."""
    return re.sub("[1-9]", lambda _: random.choice("123456789"), number)


def _is_plain(value: str) -> bool:
    """JSON writes it as prose does."""
    return json.dumps(value, ensure_ascii=False)[1:-1] == value


def _words(text: str) -> list[str]:
    return re.findall(r"\w+", re.sub(r"(?<=\d),(?=\d)", "", text.lower()))
