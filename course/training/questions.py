"""Asks one conversation's questions in another, and answers them from that one's results.

Examples hold few questions about a result, and each comes after hundreds of tokens. As a branch of a conversation that
is being read anyway, one more costs only its own tokens.
"""

import re
from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from random import Random
from typing import NamedTuple

from course.training.examples import Example, Json, calls_in
from course.training.values import Mentions, Row, facts_by_reply, fields_in, follows_news, is_copyable, is_flag, text_of

_MOST_BRANCHES = 3


class _Exchange(NamedTuple):
    """A user's message and the reply to it, while one row is being spoken of. A confirmed call may come between."""

    asked_at: int
    answered_at: int
    row: Row
    kind: Hashable
    """Exchanges of one kind can stand in for each other."""
    is_answer: bool

    @property
    def has_call(self) -> bool:
        return self.answered_at > self.asked_at + 1


class _Question(NamedTuple):
    asked: str
    answer: str
    row: Row


class Questions:
    def __init__(self, examples: Sequence[Example]) -> None:
        self._by_kind: dict[Hashable, list[_Question]] = defaultdict(list)
        for example in examples:
            messages = example.messages
            for exchange in _exchanges(messages):
                asked, answer = messages[exchange.asked_at]["content"], messages[exchange.answered_at]["content"]
                if exchange.is_answer and _rests_on(exchange.row, f"{asked}\n{answer}", messages):
                    self._by_kind[exchange.kind].append(_Question(asked, answer, exchange.row))

    def branches(self, messages: list[Json], random: Random) -> list[list[Json]]:
        """Episodes that leave the conversation after some result has been told, to ask more."""
        places = [it for it in _exchanges(messages) if not it.has_call and it.kind in self._by_kind]
        chosen = random.sample(places, min(len(places), _MOST_BRANCHES))
        return [self._asked(messages, exchange, random) for exchange in chosen]

    def with_last_yes(self, messages: list[Json], random: Random) -> list[Json]:
        """If the last call follows a plain yes, the conversation ends instead with a yes that asks something too."""
        for exchange in _exchanges(messages):
            is_last = not any(map(calls_in, messages[exchange.answered_at :]))
            if exchange.has_call and is_last and not exchange.is_answer and exchange.kind in self._by_kind:
                return self._asked(messages, exchange, random)
        return messages

    def _asked(self, messages: list[Json], exchange: _Exchange, random: Random) -> list[Json]:
        question = random.choice(self._by_kind[exchange.kind])
        mentions = Mentions(value for value in question.row.values() if is_copyable(value) or value.isdecimal())
        new = {value.lower(): exchange.row[key] for key, value in question.row.items()}
        return [
            *messages[: exchange.asked_at],
            {"role": "user", "content": mentions.replace(question.asked, new)},
            *messages[exchange.asked_at + 1 : exchange.answered_at if exchange.has_call else 0],
            {"role": "assistant", "content": mentions.replace(question.answer, new)},
        ]


def _exchanges(messages: list[Json]) -> Iterator[_Exchange]:
    facts = facts_by_reply(messages)
    for at, message in enumerate(messages):
        if message["role"] != "user" or at - 1 not in facts:
            continue
        before = facts[at - 1]
        if before.row and follows_news(messages, facts, at):
            reply = facts.get(at + 1)
            is_answer = bool(reply and reply.values and reply.row is before.row and "weight" not in messages[at + 1])
            yield _Exchange(at, at + 1, before.row, _kind(before.row), is_answer)
        if (reply := facts.get(at + 3)) and reply.row and _is_confirmed_call(messages, at + 1):
            [(name, _)] = calls_in(messages[at + 1])
            is_answer = bool(reply.values) and "weight" not in messages[at + 3]
            yield _Exchange(at, at + 3, reply.row, (name, _kind(reply.row)), is_answer)


def _kind(row: Row) -> Hashable:
    """A yes or a no is told in other words, which cannot be swapped. So those must agree, and the fields' names."""
    return frozenset((key, value if is_flag(value) else is_copyable(value) or None) for key, value in row.items())


def _is_confirmed_call(messages: list[Json], at: int) -> bool:
    """Whether the assistant had said each argument of this one call, and the user's last message adds none."""
    calls = calls_in(messages[at])
    if len(calls) != 1 or "weight" in messages[at]:
        return False
    values = [str(value) for value in calls[0][1].values()]
    mentions = Mentions(values)
    said = mentions.within("\n".join(it["content"] for it in messages[:at] if it["role"] == "assistant"))
    return bool(said) and said == set(map(str.lower, values)) and not mentions.within(text_of(messages[at - 1]))


def _rests_on(row: Row, text: str, messages: list[Json]) -> bool:
    """Whether `text` has no value and no digit but those of the row's that can be replaced."""
    mentions = Mentions(value for _, value in fields_in(messages))
    rest = mentions.replace(text, {value.lower(): "" for value in row.values()})
    return not mentions.find(rest) and not re.search(r"\d", rest)
