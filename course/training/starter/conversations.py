"""Writes conversations at the made-up services, with no model.

They practise what examples are too few to teach: to copy arguments and add none, to ask for what is missing, to keep
track of corrections, and to find what was asked in the right row of a result.
"""

import copy
import json
import re
from collections.abc import Callable, Iterator, Sequence
from random import Random
from typing import Any

from course.model.decoding.grammar import to_json
from course.training.examples import Json
from course.training.scripts.templates import type_out
from course.training.starter.services import Act, Service, services
from course.training.starter.wording import NAME, Values, Wording

_JSON_VALUE = re.compile(r"true|false|[1-9]\d*(\.\d*[1-9])?")
_PLACES = ("the first one", "the second one", "the third one")


def conversations(seed: int = 0) -> Iterator[list[list[Json]]]:
    """Without end, a conversation's episodes: its branches in the order in which they leave it, and then itself."""
    random, every = Random(seed), services()
    while True:
        for service in random.sample(every, len(every)):
            yield _Conversation(service, random).episodes()


class _Conversation:
    def __init__(self, service: Service, random: Random) -> None:
        self._service, self._random, self._words = service, random, Wording(service, random)
        self._facts = random.sample(service.facts, random.randint(3, 5))
        self._facts += [self._words.invent_field()] if self._chance(0.4) else []
        shown = [NAME, *random.sample([*service.needs, *self._facts], len(service.needs) + len(self._facts))]
        self._keys = {name: self._words.key(name) for name in shown}
        self._messages: list[Json] = []
        self._branches: list[list[Json]] = []
        self._search: Values = {}
        self._row: Values = {}
        self._unoffered: list[Values] = []

    def episodes(self) -> list[list[Json]]:
        act = self._random.choice(self._service.acts)
        if self._chance(0.25):
            self._request(act)
        elif self._find() if self._service.needs else self._look_up():
            self._browse()
            if self._chance(0.75):
                self._take(act)
        if self._chance(0.15):
            self._user("thanks")
            self._reply("bye")
        return [*self._branches, self._messages]

    def _find(self) -> bool:
        needs, takes = self._service.needs, self._service.takes
        said = self._user("search", details=self._wishes(self._some(needs, 0.6) + self._some(takes, 0.15)))
        return self._run_search(self._completed(said, needs, takes))

    def _look_up(self) -> bool:
        asked = self._asked() if self._chance(0.6) else []
        name = self._words.marked(NAME, spelt := self._words.draw(NAME))
        question = self._words.question(asked) if asked else ""
        self._call(
            self._service.find, self._user("look_up_asking" if asked else "look_up", name=name, question=question)
        )
        if self._chance(0.06):
            self._result({"error": "not found"})
            self._reply("none")
            return False
        self._row = self._new_row({NAME: spelt})
        self._result(self._shown(self._row))
        if asked:
            self._say(self._words.answer(self._row, asked))
        else:
            self._reply("found", self._asked())
        return True

    def _run_search(self, arguments: Values) -> bool:
        self._search = arguments
        self._call(self._service.find, arguments)
        count = self._random.choices(range(4), [1, 4, 10, 5])[0]
        rows = list({row[NAME]: row for row in (self._new_row(arguments) for _ in range(count))}.values())
        shown = [self._shown(row) for row in rows]
        self._result(shown if self._chance(0.7) else {"results": shown})
        if not rows:
            self._reply("none")
            return False
        self._row, *self._unoffered = rows
        if self._service.lists and self._unoffered:
            self._list(rows)
        else:
            self._reply("offers", self._some(self._facts, 0.12), count=str(len(rows)))
        return True

    def _list(self, rows: list[Values]) -> None:
        self._reply("lists", count=str(len(rows)), names=" and ".join(row[NAME] for row in rows))
        self._branch(lambda it: it._pick(rows))
        self._pick(rows)

    def _pick(self, rows: list[Values]) -> None:
        self._row, self._unoffered = self._random.choice(rows), []
        pick = self._row[NAME] if self._chance(0.6) else _PLACES[rows.index(self._row)]
        if self._chance(0.6):
            self._user("picks_asking", pick=pick, question=self._words.question(asked := self._asked()))
            self._say(self._words.answer(self._row, asked))
        else:
            self._user("picks", pick=pick)
            self._reply("picked", self._asked())

    def _browse(self) -> None:
        for _ in range(self._random.randint(1, 2)):
            self._branch(_Conversation._ask)
            if self._service.needs and self._chance(0.5):
                self._branch(lambda it: it._call(it._service.find, it._refined()))
            if self._unoffered and self._chance(0.6):
                self._next_row()
                self._branch(_Conversation._ask)
            elif self._service.needs and not self._unoffered and self._chance(0.1):
                self._branch(_Conversation._next_row)
            if self._chance(0.4):
                self._ask()
        if self._service.needs and self._chance(0.08):
            self._branch(_Conversation._search_again)

    def _search_again(self) -> None:
        if self._run_search(self._refined()):
            self._ask()

    def _ask(self) -> None:
        lacking = [name for name in self._service.facts if name not in self._row and self._words.fields[name].words]
        if lacking and self._chance(0.04):
            self._type(self._words.question([name := self._random.choice(lacking)]))
            self._reply("unknown", words=self._words.fields[name].words)
        else:
            self._type(self._words.user("ok") + self._words.question(asked := self._asked()))
            self._say(self._words.answer(self._row, asked))

    def _next_row(self) -> None:
        self._user("another")
        if self._unoffered:
            self._row, *self._unoffered = self._unoffered
            self._reply("offers_next", self._some(self._facts, 0.12))
        else:
            self._reply("no_more")

    def _refined(self) -> Values:
        spare = [name for name in self._service.takes if name in self._search and self._words.fields[name].words]
        if spare and self._chance(0.4):
            self._user("drops", words=self._words.fields[spare[0]].words)
            return {name: value for name, value in self._search.items() if name != spare[0]}
        changed = self._one_or_two([*self._service.needs, *self._service.takes])
        return self._search | self._user("refines", details=self._wishes(changed))

    def _request(self, act: Act) -> None:
        """The user knows what they want, and searches for nothing."""
        details = self._wishes(self._some([*act.needs, *act.defaults], 0.5))
        name = self._words.marked(NAME, self._words.draw(NAME))
        line = "request" if self._chance(0.7) else "request_unnamed"
        self._act(act, self._user(line, verb=act.verb, name=name, details=details))

    def _take(self, act: Act) -> None:
        known = {NAME: self._row[NAME]} | {name: it for name, it in self._search.items() if name in act.needs}
        details = self._wishes(self._some([it for it in [*act.needs, *act.defaults] if it not in known], 0.5))
        if self._chance(0.5):
            self._act(act, known | self._user("acts", verb=act.verb, details=details))
            return
        self._user("likes")
        self._reply("proposes", verb=act.verb)
        if self._chance(0.15):
            self._branch(_Conversation._decline)
        self._act(act, known | self._user("agrees" if details else "yes", details=details))

    def _act(self, act: Act, known: Values) -> None:
        arguments = {**act.defaults, **self._completed(known, [NAME, *act.needs], list(act.defaults))}
        arguments = {name: arguments[name] for name in [NAME, *act.needs, *act.defaults]}
        if self._service.confirms:
            self._confirm(act, arguments, list(arguments))
            while len(arguments) > 1 and self._chance(0.35):
                changes = self._user("corrects", details=self._wishes(self._one_or_two(list(arguments)[1:])))
                self._confirm(act, arguments := arguments | changes, list(changes if self._chance(0.6) else arguments))
            if self._chance(0.1):
                self._branch(_Conversation._decline)
        self._carry_out(act, arguments, is_agreed=self._service.confirms)

    def _confirm(self, act: Act, arguments: Values, names: list[str]) -> None:
        details = self._words.details({name: arguments[name] for name in names})
        self._reply(
            "confirms" if NAME in names else "confirms_change", verb=act.verb, name=arguments[NAME], details=details
        )

    def _carry_out(self, act: Act, arguments: Values, *, is_agreed: bool) -> None:
        asked = self._asked() if is_agreed and self._chance(0.55) else []
        if is_agreed:
            self._type(self._words.user("yes") + (f" {self._words.question(asked)}" if asked else ""))
        self._call(act.tool, arguments)
        if self._chance(0.07):
            self._result({"error": (error := self._words.error())})
            self._reply("failed", value=error)
        elif (movable := [name for name in ("time", "day") if name in arguments]) and self._chance(0.12):
            instead: Values = {movable[0]: self._words.draw(movable[0])}
            self._result({"error": "not available", "alternative": instead})
            self._reply("offers_instead", details=self._words.details(instead))
            self._carry_out(act, arguments | instead, is_agreed=True)
        else:
            self._report(arguments, asked)

    def _report(self, arguments: Values, asked: list[str]) -> None:
        self._row = (self._row or self._new_row({})) | arguments
        if asked or self._chance(0.3):
            self._result(
                self._shown(self._row) | _typed({it: arguments[it] for it in arguments if it not in self._keys})
            )
            self._reply("done", asked)
            self._branch(_Conversation._ask)
        elif self._chance(0.5):
            self._row["reference"] = self._words.draw("reference")
            self._result({"ok": True, self._words.key("reference"): self._row["reference"]})
            self._reply("done", ["reference"])
        else:
            self._result({"status": "done"})
            self._reply("done_in_full", name=arguments[NAME], details=self._words.details(arguments))

    def _decline(self) -> None:
        self._user("declines")
        self._reply("anything_else")

    def _completed(self, known: Values, needs: Sequence[str], takes: Sequence[str]) -> Values:
        """Asks for what is missing. A user may give less than was asked, or more."""
        while missing := [name for name in needs if name not in known]:
            self._say(self._words.prompt(asked := missing[: self._random.randint(1, 2)]))
            given = asked[: 1 if self._chance(0.15) else None]
            given += self._some([name for name in [*missing, *takes] if name not in [*asked, *known]], 0.15)
            is_bare = len(given) == len(asked) == 1 and self._chance(0.5)
            details = self._words.marked(given[0], self._words.draw(given[0])) if is_bare else self._wishes(given)
            known = known | self._user("gives", details=details)
        return known

    def _branch(self, turn: Callable[["_Conversation"], object]) -> None:
        """Something else that could have come next. It costs only its own tokens."""
        other = copy.copy(self)
        other._messages = list(self._messages)
        turn(other)
        self._branches.append(other._messages)

    def _new_row(self, known: Values) -> Values:
        return {name: known.get(name) or self._words.draw(name) for name in self._keys}

    def _shown(self, row: Values) -> Json:
        return _typed({key: row[name] for name, key in self._keys.items()})

    def _wishes(self, names: Sequence[str]) -> str:
        return self._words.wishes({name: self._words.draw(name) for name in names})

    def _asked(self) -> list[str]:
        return self._one_or_two(self._facts)

    def _one_or_two(self, names: Sequence[str]) -> list[str]:
        return self._random.sample(names, min(len(names), self._random.choice([1, 1, 1, 2, 2])))

    def _some(self, names: Sequence[str], share: float) -> list[str]:
        return [name for name in names if self._chance(share)]

    def _chance(self, share: float) -> bool:
        return self._random.random() < share

    def _user(self, line: str, **known: str) -> Values:
        return self._type(self._words.user(line, **known))

    def _type(self, marked: str) -> Values:
        text, [arguments] = type_out([marked], self._random)
        self._messages.append({"role": "user", "content": text})
        return arguments

    def _reply(self, line: str, facts: Sequence[str] = (), **known: str) -> None:
        said = self._words.assistant(line, **{"name": self._row.get(NAME, "")} | known)
        self._say(f"{said} {self._words.answer(self._row, facts)}")

    def _say(self, text: str) -> None:
        self._messages.append({"role": "assistant", "content": " ".join(text.replace(", .", ".").split())})

    def _call(self, tool: str, arguments: Values) -> None:
        order = [NAME, *self._service.needs, *self._service.takes] if tool == self._service.find else list(arguments)
        named = {self._service.key if it == NAME else it: arguments[it] for it in order if it in arguments}
        call = {"id": "call", "type": "function", "function": {"name": tool, "arguments": to_json(_typed(named))}}
        self._messages.append({"role": "assistant", "content": "", "tool_calls": [call]})

    def _result(self, data: Any) -> None:
        self._messages.append({"role": "tool", "tool_call_id": "call", "content": to_json(data)})


def _typed(values: Values) -> Json:
    return {key: json.loads(value) if _JSON_VALUE.fullmatch(value) else value for key, value in values.items()}
