"""Episodes for training: a simulated person talks, and an assistant that is right by construction answers.

No model takes part. The simulator draws what the person wants first and the words second, so it knows the right call.
The results come from the real tools. docs/training.md describes a script.
"""

import fnmatch
import itertools
import random
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

from course.agent.messages import Message, assistant_message
from course.agent.toolbox import Toolbox, Unsettled
from course.errors import CourseError
from course.training.scripts.templates import Arguments, Phrases, expand, type_out

Episode = list[Message]
Call = tuple[str, Arguments]

START = "start"
_SAME_TOOL = "same"
_NEXT_CALL = re.compile(r"<then=(\w+)>")
_MOST_DRAWS = 200


@dataclass(frozen=True, kw_only=True)
class Turn:
    """One kind of thing that a person may say, and the right response to it."""

    says: Sequence[str]  # Templates.
    after: Sequence[str] = ("*",)  # Patterns for the situations in which it may come, such as "book:day".
    weight: float = 1
    call: str = ""  # A tool, or "same" for the last one.
    keep: Sequence[str] = ()  # Patterns for the last call's arguments that still hold, unless the message gives others.
    reply: str = ""  # Words in place of the call, which is then only remembered. "$question" asks the last one again.
    leads_to: str = ""  # The situation after a reply, if it is another.
    preface: str = ""  # Words that come before the closing, such as a limit that the message ran into.
    aside: bool = False  # Afterwards the person goes back to the job that this interrupted.

    def __post_init__(self) -> None:
        for name in ("says", "after", "keep"):
            if isinstance(value := getattr(self, name), str):
                raise CourseError(f"A turn's {name} must be a list. Write [{value!r}].")
        if not (self.says and (self.call or self.reply)):
            raise CourseError(f"A turn needs something in says, and a call or a reply. This one says {self.says}.")


@dataclass(frozen=True, kw_only=True)
class Script:
    system: str
    turns: Sequence[Turn]
    closings: Mapping[str, str]  # What the assistant says after a result. The first pattern that fits counts.
    phrases: Phrases = field(default_factory=dict)
    subject: str = r"(?!)"  # A pattern for ids. The first in a result is "$it" in the arguments of later calls.
    denials: float = 0.12  # The share of proposals that the person refuses.
    lengths: Sequence[int] = (1, 2, 3, 3, 4, 4, 5, 5, 6, 7)  # Messages in a conversation.
    # For a job that takes several calls of one tool: from a call, its outcome and subject, to the next arguments.
    repeat: Callable[[Call, str, str], Arguments | None] = lambda call, outcome, subject: None

    @property
    def sentences(self) -> set[str]:
        """All that the assistant ever says in its own words."""
        closings = {f"{turn.preface} {closing}".strip() for turn in self.turns for closing in self.closings.values()}
        return {*closings, *self.closings.values(), *(turn.reply for turn in self.turns)} - {"", "$question"}


# A fresh world: its tools, and a function that draws values for the templates of a message about one of them.
World = tuple[Toolbox, Callable[[str], Phrases]]


@dataclass(frozen=True)
class _State:
    situation: str = START  # After a result, "tool:outcome". The outcome is done, denied, or what was lacking.
    call: Call = ("", {})
    later_calls: Sequence[Call] = ()  # Asked for, and waiting until the present one is settled.
    it: str = ""
    named: str = ""  # The last result's subject even if the call lacked something, when there is no "it" yet.
    preface: str = ""
    question: str = ""
    interrupted: "_State | None" = None


def simulate(
    script: Script, new_world: Callable[[random.Random], World], seed: int = 0, *, branches: int = 0
) -> Iterator[list[Episode]]:
    """Without end, the episodes of one conversation after another. The last of each list is the whole conversation.

    Before it come up to `branches` others for each message. They share its beginning, go on with another message, and
    stop at the response to it. Training reads a shared beginning once, so a branch teaches a decision for few tokens.
    """
    for number in itertools.count():
        rng = random.Random(f"{seed}:{number}")
        yield _Conversation(script, new_world(rng), rng).episodes(branches)


class _Conversation:
    def __init__(self, script: Script, world: World, rng: random.Random) -> None:
        self._script, (self._toolbox, self._values), self._rng = script, world, rng
        self._messages: Episode = [{"role": "system", "content": script.system}]
        self._state = _State()

    def episodes(self, branches: int) -> list[Episode]:
        episodes = []
        for left in reversed(range(self._rng.choice(self._script.lengths))):
            episodes += [self._messages + self._exchange()[0] for _ in range(branches)]
            exchange, self._state = self._exchange()
            self._messages += exchange
            # A last result would cost more tokens than it teaches.
            if exchange[-1].get("tool_calls") and (left or not branches or self._has_more_to_teach()):
                self._act()
        return [*episodes, self._messages]

    def _has_more_to_teach(self) -> bool:
        state = self._state
        return bool(state.later_calls or state.preface or self._script.repeat(state.call, "done", "$it"))

    def _exchange(self) -> tuple[Episode, _State]:
        """A message, the assistant's first response to it, and the state then. Nothing is changed."""
        state = self._state.interrupted or self._state
        turn, text, calls = self._draw(state)
        said: Message = {"role": "user", "content": text}
        state = replace(state, preface=turn.preface)
        if turn.aside:
            state = replace(state, interrupted=state)
        if calls:
            goes_on = turn.call == _SAME_TOOL and not calls[1:]
            state = replace(state, call=calls[0], later_calls=state.later_calls if goes_on else calls[1:])
        if not turn.reply:
            return [said, self._call_message(state.call)], state
        reply = turn.reply.replace("$question", state.question)
        state = replace(state, situation=turn.leads_to or state.situation)
        return [said, {"role": "assistant", "content": reply}], state

    def _draw(self, state: _State) -> tuple[Turn, str, list[Call]]:
        turns = [
            turn for turn in self._script.turns if any(fnmatch.fnmatchcase(state.situation, it) for it in turn.after)
        ]
        if self._state.interrupted:  # Only a message that takes the old job up shows that it is meant.
            turns = [turn for turn in turns if turn.keep and not turn.reply] or turns
        if not turns:
            raise CourseError(f"No turn of the script can come after {state.situation!r}. Add it to one's `after`.")
        for _ in range(_MOST_DRAWS):
            turn = self._rng.choices(turns, [turn.weight for turn in turns])[0]
            parts = [
                state.call[0] if turn.call == _SAME_TOOL else turn.call,
                *_NEXT_CALL.split(self._rng.choice(turn.says)),
            ]
            tools, templates = parts[::2], parts[1::2]
            marked = [
                expand(template, {**self._script.phrases, **self._values(tool)}, self._rng)
                for tool, template in zip(tools, templates, strict=True)
            ]
            text, found = type_out(marked, self._rng)
            kept = [name for pattern in turn.keep for name in fnmatch.filter(state.call[1], pattern)]
            found[0] = {name: state.call[1][name] for name in kept} | found[0]
            first = self._filled(found[0], state)
            if text and first is not None:
                return turn, text, [(tool, it) for tool, it in zip(tools, [first, *found[1:]], strict=True) if tool]
        raise CourseError(f"No template of the script can be filled after {state.situation!r}.")

    def _filled(self, arguments: Arguments, state: _State) -> Arguments | None:
        """With "$it", and "$day" for the last call's `day`, filled in. None if one of them has no value yet."""
        known = {"it": state.it, "named": state.named, **state.call[1]}
        if not all(known.get(name) for value in arguments.values() for name in re.findall(r"\$(\w+)", value)):
            return None
        return {name: re.sub(r"\$(\w+)", lambda it: known[it[1]], value) for name, value in arguments.items() if value}

    def _call_message(self, call: Call) -> Message:
        name, arguments = call
        listed = {it["name"]: it["input_schema"]["properties"] for it in self._toolbox.schemas}
        if name not in listed or arguments.keys() - listed[name].keys():
            raise CourseError(
                f"The script calls {name} with {arguments}, and no tool has that name and those arguments."
            )
        ordered = {key: arguments[key] for key in listed[name] if key in arguments}  # As the grammar orders them.
        return assistant_message({"text": "", "calls": [{"id": self._call_id(), "name": name, "arguments": ordered}]})

    def _call_id(self) -> str:
        return f"call_{sum(message['role'] == 'tool' for message in self._messages)}"

    def _act(self) -> None:
        """Answers the open call, makes those that waited for it, and ends the assistant's turn."""
        while True:
            state = self._state
            outcome, result = self._result(*state.call)
            self._messages.append({"role": "tool", "tool_call_id": self._call_id(), "content": result})
            named = subject[0] if (subject := re.search(self._script.subject, result)) else ""
            it = named if outcome in ("done", "denied") else ""
            state = replace(state, situation=f"{state.call[0]}:{outcome}", it=it, named=named)
            if again := self._script.repeat(state.call, outcome, named):
                self._state = replace(state, call=(state.call[0], again))
                self._messages.append(self._call_message(self._state.call))
                continue
            arguments = self._filled(state.later_calls[0][1], state) if state.later_calls else None
            if outcome != "done" or arguments is None:
                break
            self._state = replace(state, call=(state.later_calls[0][0], arguments), later_calls=state.later_calls[1:])
            self._messages.append(self._call_message(self._state.call))
        closings = (words for it, words in self._script.closings.items() if fnmatch.fnmatchcase(state.situation, it))
        closing = next(closings, None)
        if closing is None:
            raise CourseError(f"The script has no closing for {state.situation!r}. Add one, or one for '*'.")
        self._messages.append({"role": "assistant", "content": f"{state.preface} {closing}".strip()})
        self._state = replace(state, question=closing)

    def _result(self, name: str, arguments: Arguments) -> tuple[str, str]:
        """What lesson 16's `settle` would answer."""
        try:
            result = self._toolbox.tools[name](**arguments)
        except ValueError as error:
            return error.lacking if isinstance(error, Unsettled) else "failed", str(error)
        if self._toolbox.effects[name] == ["read"]:
            return "done", result
        if self._rng.random() < self._script.denials:
            return "denied", f"Not done: {result}"
        return "done", self._toolbox.apply(result, self._call_id())
