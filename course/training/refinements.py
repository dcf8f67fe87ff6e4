"""Lets one conversation's user change a search in the words of another's, as with "Any that allow pets?".

The right call then has the changes and keeps every other argument, which is what a model most often gets wrong.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from random import Random
from typing import NamedTuple

from course.model.decoding.grammar import to_json
from course.training.examples import Example, Json, calls_in
from course.training.values import Mentions, choices_in, facts_by_reply, fields_in, follows_news, is_copyable


class _Refinement(NamedTuple):
    asked: str
    changes: Json


class Refinements:
    def __init__(self, examples: Sequence[Example]) -> None:
        self._by_tool: dict[str, list[_Refinement]] = defaultdict(list)
        for example in examples:
            for at, name, earlier in _places(example.messages):
                if at + 1 in example.replies and (refinement := _refinement(example, at, name, earlier)):
                    self._by_tool[name].append(refinement)

    def branches(self, messages: list[Json], random: Random) -> list[list[Json]]:
        """At most one episode, which leaves the conversation after some result has been told, and ends in a call."""
        possible = [
            (at, name, it.asked, earlier | it.changes)
            for at, name, earlier in _places(messages)
            for it in self._by_tool.get(name, [])
            if earlier | it.changes != earlier
        ]
        if not possible:
            return []
        at, name, asked, arguments = random.choice(possible)
        call = {"id": "refined", "type": "function", "function": {"name": name, "arguments": to_json(arguments)}}
        reply = {"role": "assistant", "content": "", "tool_calls": [call]}
        return [[*messages[:at], {"role": "user", "content": asked}, reply]]


def _places(messages: list[Json]) -> Iterator[tuple[int, str, Json]]:
    """Each place where the user has just heard of a result, with the name and the arguments of its one call."""
    facts, last_calls = facts_by_reply(messages), []
    for at, message in enumerate(messages):
        if "tool_calls" in message:
            last_calls = [] if "weight" in message else calls_in(message)
        elif len(last_calls) == 1 and follows_news(messages, facts, at):
            yield at, *last_calls[0]


def _refinement(example: Example, at: int, name: str, earlier: Json) -> _Refinement | None:
    """None unless the same tool is called again, with changes that come from the user's message alone."""
    calls, asked = calls_in(example.messages[at + 1]), example.messages[at]["content"]
    if [called for called, _ in calls] != [name] or calls[0][1] == earlier or earlier.keys() - calls[0][1].keys():
        return None
    said = Mentions(value for _, value in fields_in(example.messages) if is_copyable(value)).within(asked)
    changes = {key: it for key, it in calls[0][1].items() if earlier.get(key) != it or str(it).lower() in said}
    copied = {str(value).lower() for value in changes.values() if is_copyable(str(value))}
    return _Refinement(asked, changes) if said <= copied <= said | choices_in(example.tools) else None
