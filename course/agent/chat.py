"""One conversation with an agent that is made of the learner's parts. All that it knows is in the journal."""

import uuid
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from course.agent.journal import Entry, Journal
from course.agent.messages import Message, chat_tools
from course.agent.toolbox import Toolbox
from course.errors import CourseError

if TYPE_CHECKING:
    from course.model.clients.connection import Connection

Ask = Callable[[list[Message]], dict[str, Any]]

LONGEST_MESSAGE = 2000
_WINDOW = 7  # The person's messages that the model is shown: as many as the longest training episode has.
_MAX_TOKENS = 80


def asker(parts: Any, llm: "Connection", toolbox: Toolbox, preamble: Sequence[Message]) -> Ask:
    """The `ask` of lesson 8's loop: the preamble and the latest messages go in, and a turn comes out."""

    def ask(messages: list[Message]) -> Any:
        starts = [at for at, message in enumerate(messages) if message["role"] == "user"][-_WINDOW:]
        prompt = [*preamble, *messages[starts[0] :]]
        response = llm.reply(prompt, chat_tools(toolbox.schemas), max_tokens=_MAX_TOKENS, parallel_tool_calls=False)
        return parts.read_envelope("chat", response)

    return ask


@dataclass
class Chat:
    """`parts` has lesson 16's `carry_on` and lesson 11's `approve`, as `mine` does."""

    parts: Any
    ask: Ask
    toolbox: Toolbox
    journal: Journal = field(default_factory=Journal)
    name: str = field(default_factory=lambda: uuid.uuid4().hex)  # It is part of each idempotency key.
    # If given, any other words of the model's are kept from the person, so that it can tell them nothing false.
    sentences: Collection[str] | None = None

    @property
    def messages(self) -> list[Message]:
        return self.journal.messages(self.name)

    @property
    def proposal(self) -> Entry | None:
        """The journal's entry for the move that waits for a yes, if one does."""
        entries = self.journal.entries(f"{self.name}/{len(self.messages)}")
        return next((entry for entry in entries if entry["status"] == "waiting"), None)

    def say(self, message: str) -> str:
        """The reply, as far as it goes without an approval. Any message but a yes withdraws a waiting proposal."""
        if not message.strip() or len(message) > LONGEST_MESSAGE:
            raise CourseError(
                f"A message needs from 1 to {LONGEST_MESSAGE:,} characters, and this has {len(message):,}."
            )
        self.carry_on()
        if self.proposal and (word := message.strip(" .!\n").lower()) in ("yes", "no"):
            return self.decide(word)
        while self.proposal:
            self.decide("no")
        self.journal.append(self.name, {"role": "user", "content": message.strip()})
        return self.carry_on()

    def decide(self, answer: str) -> str:
        """Gives the person's "yes" or "no" to the proposal, and returns what follows."""
        if proposal := self.proposal:
            self.parts.approve(self.journal, proposal["key"], answer, self.toolbox.execute)
        return self.carry_on()

    def carry_on(self) -> str:
        """Does whatever is left to do, as after a restart, and returns what the person is told of it."""
        before = len(self.messages)
        self.parts.carry_on(self.name, self.ask, self.toolbox, self.journal)
        return " ".join(filter(None, map(self.shown, self.messages[before:])))

    def shown(self, message: Message) -> str:
        """What the person sees of a message."""
        text: str = message["content"] or ""
        if message["role"] != "assistant" or self.sentences is None or text in self.sentences:
            return text
        return "" if message.get("tool_calls") else "Please tell me in other words what you need."

    def talk(self, message: str, approves: Callable[[str], bool]) -> str:
        """The whole reply, where `approves(move)` answers each proposal at once."""
        replies = [self.say(message)]
        while proposal := self.proposal:
            replies.append(self.decide("yes" if approves(proposal["call"]["name"]) else "no"))
        return " ".join(filter(None, replies))
