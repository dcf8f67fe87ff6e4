"""A rule for the agent: what it says after a search is sentences of the documents, and the program names their files.

It shows that a sentence is there, and not that it answers the question or is true.
"""

import json
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

from course.agent.asking import Asker
from course.agent.documents.passages import Passage
from course.agent.documents.search import Documents, terms
from course.agent.messages import Json, Message, Turn

SEARCH = Documents.search_documents.__name__
DECLINED = "I found nothing in the documents to quote as an answer."

_MOST_SEARCHES = 3  # For one message.
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+(?![\sa-z])|\n\s*\n|\n(?= *[-*+|] )")
_COPY = "Copy the sentence of the text that answers the question, word for word. If no sentence answers it, reply NONE."
# A small model follows the last example most. If that one declines, it declines everything.
_EXAMPLES = [
    (
        "The library opens at nine. It is closed on Sundays.\n\nA book may be kept for three weeks. A late book costs "
        "2 euros.",
        "How long can I keep a book?",
        "A book may be kept for three weeks.",
    ),
    ("The pool is 25 metres long. Towels are free.", "Who built the tower?", "NONE"),
    (
        "Tea costs 3 euros. Cake is served after two, in the garden.\n\nThe shop sells maps.",
        "Where can I eat cake?",
        "Cake is served after two, in the garden.",
    ),
]


@dataclass(frozen=True)
class Quoting:
    """It stands in for `ask`. `chat` gives the model's reply to some messages as text, as `llm.chat` does."""

    ask: Asker
    chat: Callable[[list[Message]], str]
    documents: Documents
    find_quote: Callable[[str, str], tuple[int, int] | None]

    @property
    def preamble(self) -> Sequence[Message]:
        return self.ask.preamble

    def __call__(self, messages: list[Message]) -> Turn:
        asked_at = max(at for at, message in enumerate(messages) if message["role"] == "user")
        question, results = messages[asked_at]["content"], list(_results(messages[asked_at:]))
        searches = {_query(arguments): text for name, arguments, text in results if name == SEARCH}
        is_only_tool, turn = len(self.ask.schemas) == 1, self.ask(messages)
        if not (is_only_tool or (results and results[-1][0] == SEARCH)):
            # Words beside a first search would be an answer from memory.
            return turn | {"text": ""} if any(call["name"] == SEARCH for call in turn["calls"]) else turn
        for call in turn["calls"][:1]:
            if call["name"] != SEARCH:
                is_of_use = not is_only_tool
            else:
                is_of_use = len(searches) < _MOST_SEARCHES and _query(call["arguments"]) not in ["", *searches]
            if is_of_use:
                return turn | {"text": ""}
        if not searches:  # The model would have answered from memory.
            call = {"id": f"call_{len(messages)}", "name": SEARCH, "arguments": {"query": question}}
            return {"text": "", "calls": [call], "stop": "calls"}
        # A search that the boundary refused has shown nothing, and so nothing of it may be quoted.
        found = [it for query, text in searches.items() for it in self.documents.search(query) if it.text in text]
        if any(message["role"] == "user" for message in messages[:asked_at]):
            question = _with_its_subject(question, list(searches)[-1])
        return {"text": self._answer(question, list(dict.fromkeys(found))), "calls": [], "stop": "done"}

    def _answer(self, question: str, passages: list[Passage]) -> str:
        reply = self.chat(_copying(question, passages)) if passages else ""
        # One word, such as "No", would be found almost anywhere.
        pieces = [it for line in reply.splitlines() for it in _SENTENCE_END.split(line) if len(it.split()) > 1]
        return "\n".join(dict.fromkeys(filter(None, (self._cited(it, passages) for it in pieces)))) or DECLINED

    def _cited(self, quote: str, passages: list[Passage]) -> str | None:
        for passage in passages:
            if span := self.find_quote(quote, passage.text):
                return f"“{_whole_sentences(passage.text, *span)}” ({passage.place})"
        return None


def _results(messages: list[Message]) -> Iterator[tuple[str, Json, str]]:
    """Each call's tool, its arguments and its result."""
    for message, result in pairwise(messages):
        for call in (message.get("tool_calls") or [])[:1]:
            yield call["function"]["name"], json.loads(call["function"]["arguments"]), result["content"]


def _query(arguments: Json | None) -> str:
    return str((arguments or {}).get("query", ""))


def _with_its_subject(question: str, query: str) -> str:
    """A later question may be only "And a dog?". The model's query then says what it is about."""
    return question if set(terms(query)) <= set(terms(question)) else f"{question} ({query})"


def _copying(question: str, passages: list[Passage]) -> list[Message]:
    messages = [{"role": "system", "content": _COPY}]
    for text, asked, reply in [*_EXAMPLES, ("\n\n".join(it.text for it in passages), question, "")]:
        messages.append({"role": "user", "content": f"{text}\n\nWhich sentence answers this? {asked}"})
        messages.append({"role": "assistant", "content": reply})
    return messages[:-1]


def _whole_sentences(text: str, start: int, end: int) -> str:
    """Or "allowed in a checked bag" could be quoted from a sentence that says "never"."""
    gaps = list(_SENTENCE_END.finditer(text))
    first = max((gap.end() for gap in gaps if gap.end() <= start), default=0)
    last = min((gap.start() for gap in gaps if gap.start() >= end), default=len(text))
    return " ".join(text[first:last].split())
