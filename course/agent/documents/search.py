"""An index of passages, and the tool that searches it. The learner's `bm25` does the ranking."""

import heapq
import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Mapping
from functools import lru_cache
from pathlib import PurePath

import snowballstemmer

from course.agent.documents.passages import Passage, passages_of

Postings = dict[str, dict[int, int]]  # For each term, the passages that have it, and how often.
Score = Callable[[list[str], Postings, list[int]], dict[int, float]]  # Lesson 20's `bm25`.

PASSAGES = 3  # That one search gives.
NOTHING_FOUND = "No passage has any of those words."


def terms(text: str) -> list[str]:
    """Its words without case, accents or English endings: "Checked bags" gives ["check", "bag"]."""
    plain = re.sub("[\u0300-\u036f\u00ad]", "", unicodedata.normalize("NFKD", text).casefold())
    return [_stem(word) for word in re.findall(r"[^\W_]+", plain)]


class Documents:
    """`texts` holds each file's text by its name, as `read_folder` gives them."""

    def __init__(self, texts: Mapping[str, str], score: Score, limit: int = PASSAGES) -> None:
        self._score, self._limit = score, limit
        self.passages = [passage for source, text in texts.items() for passage in passages_of(source, text)]
        self.postings: Postings = {}
        self.lengths: list[int] = []
        for number, passage in enumerate(self.passages):
            # A paragraph often leaves its subject to the headings, or else to the file's name.
            counts = Counter(terms(f"{passage.heading or PurePath(passage.source).stem} {passage.text}"))
            self.lengths.append(counts.total())
            for term, count in counts.items():
                self.postings.setdefault(term, {})[number] = count

    def ranked(self, query: str, limit: int | None = None) -> list[tuple[Passage, float]]:
        """The best passages with their scores. Of equal ones, the earlier comes first."""
        scores = self._score(terms(query), self.postings, self.lengths) if self.passages else {}
        best = heapq.nsmallest(self._limit if limit is None else limit, scores, key=lambda it: (-scores[it], it))
        return [(self.passages[number], scores[number]) for number in best]

    def search(self, query: str, limit: int | None = None) -> list[Passage]:
        return [passage for passage, _ in self.ranked(query, limit)]

    def search_documents(self, query: str) -> str:
        """Search the documents, and give the passages that best match the query's words."""
        found = [
            f"[{' | '.join(filter(None, [passage.place, passage.heading]))}]\n{passage.text}"
            for passage in self.search(query)
        ]
        return "\n\n".join(found) or NOTHING_FOUND


@lru_cache(maxsize=2**18)
def _stem(word: str) -> str:
    return str(snowballstemmer.stemmer("english").stemWord(word))  # A stemmer holds state, so threads cannot share one.
