"""What a reply must do to be right."""

import itertools
import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from course.errors import CourseError
from course.model.chat.messages import read_messages
from course.training.examples import Example, Faults, Json, calls_in
from course.training.values import facts_by_reply

KINDS = ("calls", "answers", "talk")


class WantedCall(NamedTuple):
    name: str
    forms: dict[str, list[Any]]
    """The right values of each argument."""

    def accepts(self, function: Json) -> bool:
        arguments = _arguments(function)
        return (
            function.get("name") == self.name
            and isinstance(arguments, dict)
            and arguments.keys() == self.forms.keys()
            and all(any(_same(value, form) for form in self.forms[key]) for key, value in arguments.items())
        )


@dataclass(frozen=True)
class Check:
    example: Example
    at: int
    calls: Sequence[WantedCall] = ()
    says: Sequence[str] = ()

    @property
    def kind(self) -> str:
        return "calls" if self.calls else "answers" if self.says else "talk"

    @property
    def prompt(self) -> list[Json]:
        return [{key: part for key, part in it.items() if key != "weight"} for it in self.example.messages[: self.at]]

    def accepts(self, reply: Json) -> bool:
        """Calls that are made together may come in any order."""
        made = [call.get("function") or {} for call in reply.get("tool_calls") or []]
        if made or self.calls:
            fitting = [[at for at, function in enumerate(made) if wanted.accepts(function)] for wanted in self.calls]
            return len(made) == len(self.calls) and any(len(set(it)) == len(made) for it in itertools.product(*fitting))
        said = _plain(reply.get("content") or "")
        return bool(said) and all(_plain(value) in said for value in self.says)


def checks_of(examples: Sequence[Example]) -> list[Check]:
    """Each line's own `checks` or, if it has none, one for each of its replies."""
    checks: list[Check] = []
    faults = Faults()
    for example in examples:
        with faults.on_line(example.line):
            if example.checks is None:
                checks += _from_conversation(example)
            elif isinstance(example.checks, list):
                checks += [_read(example, fields, f"checks[{at}]") for at, fields in enumerate(example.checks)]
            else:
                raise CourseError("checks must be a list. Leave it out to check every reply of the conversation.")
    faults.refuse_any()
    if not checks:
        raise CourseError("Every line's list of checks is empty. Leave them out to check every reply.")
    return checks


def _from_conversation(example: Example) -> list[Check]:
    """The calls that were made, or else the values from results that the reply was the first to tell."""
    facts, checks = facts_by_reply(example.messages), []
    for at in example.replies:
        calls = calls_in(example.messages[at])
        wanted = [WantedCall(name, {key: [value] for key, value in given.items()}) for name, given in calls]
        checks.append(Check(example, at, wanted, () if calls else facts[at].values))
    return checks


def _read(example: Example, fields: Any, where: str) -> Check:
    at = fields.get("at") if isinstance(fields, dict) else None
    if type(at) is not int or not 1 <= at <= len(example.messages):
        raise CourseError(f'{where} needs "at": how many messages the model reads, from 1 to {len(example.messages)}.')
    read_messages(example.messages[:at], [])
    forms, says = fields.get("arguments") or {}, fields.get("says")
    if isinstance(fields.get("call"), str):
        if isinstance(forms, dict) and all(isinstance(listed, list) and listed for listed in forms.values()):
            return Check(example, at, calls=[WantedCall(fields["call"], forms)])
        raise CourseError(
            f'The arguments of {where} each need a list of right values, as {{"city": ["Rome", "Roma"]}}.'
        )
    if isinstance(says, list) and all(type(value) in (str, int, float) for value in says):
        return Check(example, at, says=[str(value) for value in says])
    raise CourseError(f'{where} needs "call", with a tool\'s name, or "says", with a list of values that may be empty.')


def _arguments(function: Json) -> Any:
    given = function.get("arguments") or {}
    try:
        return json.loads(given) if isinstance(given, str) else given
    except ValueError:
        return None


def _same(value: Any, form: Any) -> bool:
    """Of one JSON type, so 2 is 2.0 but neither "2" nor, for 1, true."""
    match value, form:
        case str(), str():
            return _plain(value) == _plain(form)
        case list(), list():
            return len(value) == len(form) and all(map(_same, value, form))
        case dict(), dict():
            return value.keys() == form.keys() and all(_same(value[key], form[key]) for key in form)
    return isinstance(value, bool) == isinstance(form, bool) and bool(value == form)


def _plain(text: str) -> str:
    return "".join(filter(str.isalnum, text.lower()))
