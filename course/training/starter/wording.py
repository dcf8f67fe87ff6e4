"""Puts one conversation's fields and values into words."""

import re
from collections.abc import Mapping, Sequence
from random import Random

from course.training.scripts.templates import expand
from course.training.starter.services import Field, Service, fields, read

Values = dict[str, str]  # By field. A row and a call's arguments are both these.

NAME = "name"  # The field that says which row is meant.

_NUMBER_WORDS = dict(zip("23456789", ["two", "three", "four", "five", "six", "seven", "eight", "nine"], strict=True))


class Wording:
    def __init__(self, service: Service, random: Random) -> None:
        self._random, self._thing = random, service.thing
        own = Field(keys=service.key, words=service.thing, value=service.name)
        self.fields = fields() | {NAME: own}

    def user(self, line: str, **known: str) -> str:
        return self._expand(f"{{{line}}}", read("wording")["user"] | known)

    def assistant(self, line: str, **known: str) -> str:
        return self._expand(f"{{{line}}}", read("wording")["assistant"] | known)

    def error(self) -> str:
        return self._expand(read("wording")["tool"]["error"])

    def invent_field(self) -> str:
        noun, (ending, value) = self._expand("{noun}"), self._random.choice(list(read("fields")["endings"].items()))
        name = f"{noun}_{ending}"
        self.fields[name] = Field(keys=name, words=f"{noun} {ending}", value=value)
        return name

    def key(self, name: str) -> str:
        return self._expand(self.fields[name].keys)

    def draw(self, name: str) -> str:
        field = self.fields[name]
        if field.they:
            return self._random.choice(["true", "false"])
        return self._random.choice(list(field.meanings)) if field.meanings else self._expand(field.value)

    def marked(self, name: str, value: str) -> str:
        """The value as a user would give it, marked as an argument for `type_out`."""
        spelt = self.fields[name].meanings.get(value)
        if value in _NUMBER_WORDS and self._random.random() < 0.4:
            spelt = _NUMBER_WORDS[value]
        elif name == "amount" and len(value) > 3 and self._random.random() < 0.6:
            spelt = f"{int(value):,}"
        return f"<{name}={value}>{self._expand(spelt)}" if spelt else f"<{name} {value}>"

    def wishes(self, values: Values) -> str:
        """Such as "in <town Leeds> that have parking<parking=true>"."""
        parts = [
            self._expand(f"[and they must|if they|where they] {field.they}<{name}=true>")
            if (field := self.fields[name]).they
            else self._expand(field.says, {"value": self.marked(name, value)})
            for name, value in self._random.sample(list(values.items()), len(values))
        ]
        return self._random.choice([" ", " ", ", ", " and "]).join(parts)

    def details(self, values: Values) -> str:
        """The same as the assistant would repeat them, without the row's name."""
        said = (self._expand(self.fields[name].says, {"value": it}) for name, it in values.items() if name != NAME)
        return " ".join(said)

    def question(self, names: Sequence[str]) -> str:
        """A user's, about a row."""
        first, *others = (self.fields[name] for name in names)
        if not any(it.they for it in (first, *others)) and self._random.random() < 0.4:
            words = " and ".join(it.words for it in (first, *others))
            return self.user("about_plainly", words=words) if self._random.random() < 0.4 else self._about(words) + "?"
        asked = [
            self.user("about_flag", they=it.they) if it.they else self._either(it.asks, self._about(it.words))
            for it in (first, *others)
        ]
        return _sentences(self._random.choice(["? ", " and ", ", and ", "? Also, "]).join(asked)) + "?"

    def answer(self, row: Values, names: Sequence[str]) -> str:
        told = []
        for name in names:
            if (field := self.fields[name]).they:
                told.append(self.assistant(f"tells_{row[name]}", they=field.they))
            else:
                plainly = self.assistant("tells", words=field.words, value=row[name])
                told.append(self._either(self._expand(field.tells, {"value": row[name]}), plainly))
        return _sentences(self._random.choice([". ", " and ", ", and "]).join(told)) + "." if told else ""

    def prompt(self, names: Sequence[str]) -> str:
        """The assistant's, for missing arguments."""
        wanted = (self.fields[name] for name in names)
        asked = [self._either(it.prompts, self.assistant("about", words=it.words)) for it in wanted]
        return self.assistant("prompt", question=_sentences(", and ".join(asked)) + "?")

    def _about(self, words: str) -> str:
        return self.user("about", words=words)

    def _either(self, own: str, plain: str) -> str:
        return self._expand(own) if own and self._random.random() < 0.55 else plain

    def _expand(self, template: str, known: Mapping[str, str] | None = None) -> str:
        return expand(template, {**read("fields")["phrases"], "thing": self._thing, **(known or {})}, self._random)


def _sentences(text: str) -> str:
    return re.sub(r"(?:^|(?<=[.?] ))[a-z]", lambda letter: letter[0].upper(), text)
