"""An answer that is a span of a passage, chosen from a reader's logits by the learner's `best_span`."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from course.agent.documents.passages import Passage

if TYPE_CHECKING:
    from course.model.encoders import Reading

Read = Callable[[str, str], "Reading"]
BestSpan = Callable[..., tuple[int, int, float]]


@dataclass(frozen=True)
class Span:
    passage: Passage
    start: int
    end: int
    confidence: float

    @property
    def text(self) -> str:
        return self.passage.text[self.start : self.end]


def read_span(reader: Read, best_span: BestSpan, question: str, passage: Passage) -> Span:
    starts, ends, allowed, places = reader(question, passage.text)
    if not allowed.any():  # A tokenizer may drop every character of a passage.
        return Span(passage, 0, 0, float("-inf"))
    first, last, confidence = best_span(starts, ends, allowed)
    return Span(passage, places[first][0], places[last][1], float(confidence))
