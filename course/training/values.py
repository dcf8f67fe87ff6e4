"""The values in a conversation's calls and results, and where its messages mention them.

All of it comes from the conversation itself: nothing here knows a service.
"""

import json
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

from course.training.examples import Json, calls_in

Row = dict[str, str]

NUMBER = re.compile(r"\d+(\.\d+)?")
SMALL_NUMBER = re.compile(r"\b(?:[2-9]|[1-9]\d)\b")  # 0 and 1 are told in other words, such as "no" and "a".

_FLAGS = ("true", "false", "yes", "no", "null", "none")
_SHORTEST, _LONGEST = 3, 80  # A paragraph is retold, not copied.
# In a result that is prose: words with a digit, and capitalised words that do not begin a sentence.
_VALUE_IN_PROSE = re.compile(r"\w*\d(?:[\w.,:/-]*\w)?|(?<=[a-z,:] )[A-Z]\w+(?: [A-Z]\w+)*")


class Facts(NamedTuple):
    """What one reply is the first to tell of the results."""

    values: list[str]
    row: Row
    """The row that most of them come from or, if there are none, the one that was being spoken of."""


def rows_in(result: str) -> list[Row]:
    """One flat row for each thing found. '{"ok": true, "rows": [{"id": 7}]}' has {"ok": "true", "rows.id": "7"}."""
    try:
        data = json.loads(result, parse_float=str)
    except ValueError:
        data = result
    if isinstance(data, str):
        return [{f"text {at}": found for at, found in enumerate(_VALUE_IN_PROSE.findall(data))}]
    return _rows(data, "")


def fields_in(messages: Sequence[Json]) -> list[tuple[str, str]]:
    """The name and the value of each argument, and of each field of a result, that could be copied.

    A "2" could be any 2, so a small number counts only if no field of another name has it.
    """
    fields = []
    for message in messages:
        rows = [row for _, arguments in calls_in(message) for row in _rows(arguments, "")]
        for row in rows_in(message["content"]) if message["role"] == "tool" else rows:
            fields += [(key.rpartition(".")[2], value) for key, value in row.items()]
    owners = defaultdict(set)
    for name, value in fields:
        for number in SMALL_NUMBER.findall(value):
            owners[number].add(name)
    return [(name, value) for name, value in fields if is_copyable(value) or owners.get(value) == {name}]


def choices_in(schema: Any) -> set[str]:
    """Every value that some part of `schema` lists, in lower case."""
    if isinstance(schema, list):
        return {choice for part in schema for choice in choices_in(part)}
    if not isinstance(schema, dict):
        return set()
    listed = schema["enum"] if isinstance(schema.get("enum"), list) else []
    return {str(choice).lower() for choice in listed} | choices_in(list(schema.values()))


def is_flag(value: str) -> bool:
    return value.lower() in _FLAGS


def is_copyable(value: str) -> bool:
    return _SHORTEST <= len(value) <= _LONGEST and not is_flag(value) and any(map(str.isalnum, value))


def text_of(message: Json) -> str:
    """With the arguments of its calls."""
    return "\n".join([message["content"], *(it["function"]["arguments"] for it in message.get("tool_calls", []))])


class Mentions:
    """Finds values in text, in any letter case, and 1700 as 1,700 too. Of two that overlap, the longer wins."""

    def __init__(self, values: Iterable[str]) -> None:
        self._values = sorted({value.lower(): value for value in values}.values(), key=lambda it: (-len(it), it))

    def find(self, text: str) -> list[tuple[str, slice]]:
        """Each value that `text` mentions, in lower case, with its place. They are in the order of the text."""
        found: list[tuple[str, slice]] = []
        for value in self._values:
            for match in _pattern(value).finditer(text):
                if all(match.end() <= place.start or place.stop <= match.start() for _, place in found):
                    found.append((value.lower(), slice(*match.span())))
        return sorted(found, key=lambda mention: mention[1].start)

    def within(self, text: str) -> set[str]:
        return {value for value, _ in self.find(text)}

    def replace(self, text: str, new: dict[str, str]) -> str:
        """`new` is by the old value in lower case. The writer's commas and lack of capitals are kept."""
        for value, place in reversed(self.find(text)):
            if value in new:
                text = text[: place.start] + _written_like(text[place], new[value]) + text[place.stop :]
        return text


def facts_by_reply(messages: Sequence[Json]) -> dict[int, Facts]:
    """For each place where the assistant talks. What the user or a call has said already is no news."""
    mentions = Mentions(value for _, value in fields_in(messages))
    facts: dict[int, Facts] = {}
    rows: list[Row] = []
    spoken_of: Row = {}
    given: set[str] = set()
    untold: dict[str, str] = {}
    for at, message in enumerate(messages):
        if message["role"] == "tool":
            found = rows_in(message["content"])
            rows, spoken_of = found + rows, found[0] if len(found) == 1 else {}
            untold |= {value.lower(): value for row in found for value in row.values()}
            continue
        said = dict.fromkeys(value for value, _ in mentions.find(text_of(message)))
        if message["role"] != "assistant" or "tool_calls" in message:
            given |= said.keys()
            continue
        told = [untold.pop(value) for value in said if value in untold and value not in given]
        spoken_of = max([spoken_of, *rows], key=lambda row: len(set(told) & set(row.values())))
        facts[at] = Facts(told, spoken_of)
    return facts


def with_numbers_as_given(messages: Sequence[Json]) -> list[Json]:
    """A reply's "1,700" becomes the "1700" of an earlier result.

    To place a comma, a model must count the digits before it copies them. A small one miscounts, and then adds a digit.
    Other commas stay, or it would not learn to read past one, and would make a call with 1 for "1,700".
    """
    numbers, respelt = list[str](), []
    for message in messages:
        text = message["content"]
        if message["role"] == "tool":
            numbers += [value for _, value in fields_in([message]) if NUMBER.fullmatch(value)]
        for _, place in reversed(Mentions(numbers).find(text)) if message["role"] == "assistant" else ():
            text = text[: place.start] + text[place].replace(",", "") + text[place.stop :]
        respelt.append(message | {"content": text})
    return respelt


def follows_news(messages: Sequence[Json], facts: dict[int, Facts], at: int) -> bool:
    """Whether this is a user's message, straight after a reply that told of a result."""
    if messages[at]["role"] != "user" or at - 1 not in facts:
        return False
    return bool(facts[at - 1].values) or (at > 1 and messages[at - 2]["role"] == "tool")


def _rows(data: Any, key: str) -> list[Row]:
    if isinstance(data, list):
        return [row for item in data for row in _rows(item, key)]
    if not isinstance(data, dict):
        return [{key: data if isinstance(data, str) else json.dumps(data)}]
    parts = [_rows(value, f"{key}.{name}" if key else name) for name, value in data.items()]
    shared = {name: value for rows in parts if len(rows) == 1 for name, value in rows[0].items()}
    return [shared | row for rows in parts if len(rows) > 1 for row in rows] or [shared]


@lru_cache(maxsize=4096)
def _pattern(value: str) -> re.Pattern[str]:
    body, zeros = re.escape(value), ""
    if NUMBER.fullmatch(value):
        whole, point, fraction = value.partition(".")
        body, zeros = ",?".join(whole) + re.escape(point) + fraction, "0*" if point else r"(?:\.0+)?"
    # Not inside a word or a longer number, and not as a key of JSON.
    return re.compile(rf'(?<!\w)(?<!\d[.,:]){body}(?={zeros}(?!\w|[.,:]\d|":))', re.IGNORECASE)


def _written_like(old: str, new: str) -> str:
    if "," in old and NUMBER.fullmatch(old.replace(",", "")) and NUMBER.fullmatch(new):
        whole, point, fraction = new.partition(".")
        return f"{int(whole):,}{point}{fraction}"
    return new.lower() if old.islower() else new
