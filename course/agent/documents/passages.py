"""Cuts a document into passages, which are what is searched and read."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

from course.agent.documents.files import MARKDOWN, PAGE_BREAK

LONGEST = 1500  # Characters. In English that fits a reader's 512 tokens, with the question.
SHORTEST = 80  # A shorter paragraph, such as a title or the line before a list, stays with the next.

_LONGEST_HEADING = 200
_PARAGRAPH_END = re.compile(r"\n\s*\n")
_PLACES_TO_CUT = [re.compile(pattern) for pattern in (r"[.!?]\s", r"\n", r"\s")]  # The best first.


@dataclass(frozen=True)
class Passage:
    source: str  # The file's name.
    text: str  # Exactly as it stands there.
    heading: str = ""  # Those above it, such as "Baggage > Cabin bags".
    page: int | None = None  # From 1, if the file has several.

    @property
    def place(self) -> str:
        return f"{self.source}, page {self.page}" if self.page else self.source


def passages_of(source: str, text: str) -> Iterator[Passage]:
    """One for each paragraph, as far as their lengths allow. None crosses a heading or a page's end."""
    pages = text.split(PAGE_BREAK)
    for number, page in enumerate(pages, 1):
        for heading, section in _sections(page) if source.lower().endswith(MARKDOWN) else [("", page)]:
            for piece in filter(None, map(str.strip, _pieces(section))):
                yield Passage(source, piece, heading[:_LONGEST_HEADING], number if len(pages) > 1 else None)


def _sections(markdown: str) -> Iterator[tuple[str, str]]:
    from markdown_it import MarkdownIt

    # A line of dashes would make a heading of a whole paragraph, or of the front matter.
    tokens = MarkdownIt().disable(["inline", "lheading"]).parse(markdown)
    lines, start = markdown.split("\n"), 0
    above: dict[str, str] = {}  # By level: "h1", "h2" and so on.
    for opening, title in pairwise(tokens):
        if opening.type == "heading_open" and opening.map:
            yield " > ".join(above.values()), "\n".join(lines[start : opening.map[0]])
            above = {level: it for level, it in above.items() if level < opening.tag} | {opening.tag: title.content}
            start = opening.map[1]
    yield " > ".join(above.values()), "\n".join(lines[start:])


def _pieces(section: str) -> Iterator[str]:
    start = 0
    while start < len(section):
        limit = start + LONGEST
        ends = _PARAGRAPH_END.finditer(section, start, limit)
        if paragraph := next((it for it in ends if len(" ".join(section[start : it.end()].split())) >= SHORTEST), None):
            end = paragraph.end()
        elif limit >= len(section):
            end = limit
        else:
            cuts = ([it.end() for it in place.finditer(section, start + SHORTEST, limit)] for place in _PLACES_TO_CUT)
            end = next(filter(None, cuts), [limit])[-1]
        yield section[start:end]
        start = end
