"""The chat with `--documents`."""

from dataclasses import replace
from pathlib import Path
from typing import Protocol, cast

from course.agent.asking import Asker
from course.agent.documents.files import read_folder
from course.agent.documents.quoting import SEARCH, Quoting
from course.agent.documents.search import Documents, Score
from course.agent.messages import Message
from course.agent.parts import Parts
from course.agent.printable import printable
from course.agent.toolbox import Toolbox
from course.errors import CourseError
from course.model.clients.adapting import without_thought


class _DocumentParts(Parts, Protocol):
    bm25: Score

    def find_quote(self, quote: str, text: str) -> tuple[int, int] | None: ...


def open_documents(parts: Parts, folder: Path) -> Documents:
    if lacking := [name for name in ("bm25", "find_quote") if not hasattr(parts, name)]:
        raise CourseError(f"--documents needs your {', '.join(lacking)}. Pass lesson 20, and make a new package.")
    texts, unread = read_folder(folder)
    for name, why in unread.items():
        print(printable(f"Not read: {name}: {why}.").replace("\n", r"\n"))
    documents = Documents(texts, cast(_DocumentParts, parts).bm25)
    if not documents.passages:
        raise CourseError(f"{folder} holds no text to search. Put .txt, .md or .pdf files in it.")
    print(f"Files read: {len(texts):,}. What a search finds in them is sent to the model's server.")
    return documents


def with_search(toolbox: Toolbox, documents: Documents) -> Toolbox:
    if SEARCH in toolbox.tools:
        raise CourseError(f"--documents adds the tool {SEARCH}, and another has that name. Rename it, or leave it out.")
    search = Toolbox.of(reads=[documents.search_documents])
    schemas, tools = [*toolbox.schemas, *search.schemas], {**toolbox.tools, **search.tools}
    return replace(toolbox, schemas=schemas, tools=tools, effects={**toolbox.effects, **search.effects})


def quoting(parts: Parts, ask: Asker, documents: Documents) -> Quoting:
    def chat(messages: list[Message]) -> str:
        return without_thought(parts.read_envelope("chat", ask.reply(messages, []))["text"] or "")

    return Quoting(ask, chat, documents, cast(_DocumentParts, parts).find_quote)
