"""One conversation with an agent that is made of the learner's parts. All that it knows is in the journal."""

import json
import uuid
from collections.abc import Callable, Collection
from dataclasses import dataclass, field

from course.agent.approval import read_answer
from course.agent.asking import Ask
from course.agent.boundary import Boundary
from course.agent.guards import held_to_facts, without_unsaid
from course.agent.journal import Entry, Journal
from course.agent.messages import Message, Turn
from course.agent.parts import Parts
from course.agent.toolbox import Toolbox
from course.errors import CourseError

LONGEST_MESSAGE = 2000
MAX_CALLS = 25


@dataclass
class Chat:
    parts: Parts
    ask: Ask
    toolbox: Toolbox
    journal: Journal = field(default_factory=Journal)
    name: str = field(default_factory=lambda: uuid.uuid4().hex)  # It is part of each idempotency key.
    # If given, any other words of the model's are kept from the person. If not, its words are held to the facts.
    sentences: Collection[str] | None = None
    max_calls: int = MAX_CALLS  # For one message.
    any_words: bool = False  # Shows the model's words as they are.
    tells_data: bool = True  # If not, a reply leaves out results that are JSON objects or lists: the model tells those.

    @property
    def messages(self) -> list[Message]:
        return self.journal.messages(self.name)

    @property
    def proposal(self) -> Entry | None:
        """The journal's entry for the move that waits for a yes, if one does."""
        entries = self.journal.entries(f"{self.name}/{len(self.messages)}")
        return next((entry for entry in entries if entry["status"] == "waiting"), None)

    @property
    def question(self) -> str:
        """The proposal as the person reads it, or "" if none waits."""
        return self.toolbox.describe(proposal["call"]["name"]) if (proposal := self.proposal) else ""

    def say(self, message: str) -> str:
        """The reply, as far as it goes without an approval. While a proposal waits, a message must answer it."""
        if not message.strip() or len(message) > LONGEST_MESSAGE:
            raise CourseError(
                f"A message needs from 1 to {LONGEST_MESSAGE:,} characters, and this has {len(message):,}."
            )
        if not self.proposal and any(last.get("tool_calls") for last in self.messages[-1:]):
            done = self.carry_on()  # A crash left a call open.
            if self.proposal:  # Nobody has seen it yet, so this message is no answer to it.
                return f"{done} {self._reminder()}".lstrip()
        if proposal := self.proposal:
            answer, says_more = read_answer(message, f"{proposal['call']['name']} {self.question}")
            if answer == "unclear":
                return self._reminder()
            if not says_more:
                return self.decide(answer)
            while self.proposal:
                self.decide("no")
        self.journal.append(self.name, {"role": "user", "content": message.strip()})
        return self.carry_on()

    def decide(self, answer: str, key: str | None = None) -> str:
        """Gives "yes" or "no" to the proposal, or only to the one with this key, and returns what follows."""
        if (proposal := self.proposal) and key in (None, proposal["key"]):
            word, _ = read_answer(answer, f"{proposal['call']['name']} {self.question}")
            self.parts.approve(self.journal, proposal["key"], word, self._boundary().execute)
        return self.carry_on()

    def carry_on(self) -> str:
        """Does whatever is left to do, as after a restart, and returns what the person is told of it."""
        before = len(self.messages)
        toolbox = self._boundary().for_the_loop()
        self.parts.carry_on(self.name, self._guarded_ask, toolbox, self.journal, max_calls=self.max_calls)
        told = [message for message in self.messages[before:] if self.tells_data or not _is_data(message)]
        return " ".join(filter(None, map(self.shown, told)))

    def shown(self, message: Message) -> str:
        """What the person sees of a message."""
        text: str = message["content"] or ""
        if message["role"] != "assistant" or self.any_words or not text or text in (self.sentences or ()):
            return text
        if self.sentences is None:
            return held_to_facts(text, self._facts())
        return "" if message.get("tool_calls") else "Please tell me in other words what you need."

    def talk(self, message: str, approves: Callable[[str], bool]) -> str:
        """The whole reply, where `approves(move)` answers each proposal at once."""
        replies = [self.say(message)]
        while proposal := self.proposal:
            replies.append(self.decide("yes" if approves(proposal["call"]["name"]) else "no"))
        return " ".join(filter(None, replies))

    def _boundary(self) -> Boundary:
        return Boundary(self.parts, self.toolbox, lambda: self.messages)

    def _guarded_ask(self, messages: list[Message]) -> Turn:
        return without_unsaid(self.ask(messages), self.toolbox, messages)

    def _reminder(self) -> str:
        return f"Please answer yes or no first. {self.question}"

    def _facts(self) -> str:
        """All that the model was told, and nothing that it wrote."""
        told = [*getattr(self.ask, "preamble", ()), *self.messages]
        texts = [message["content"] for message in told if message["role"] != "assistant"]
        return "\n".join([*texts, json.dumps(self.toolbox.schemas, ensure_ascii=False)])


def _is_data(message: Message) -> bool:
    """By its first character, since a long one is cut short."""
    return message["role"] == "tool" and str(message["content"]).startswith(("{", "["))
