"""One question's way through the documents: the ranked passages, the span in its source, and the reply."""

from functools import lru_cache
from typing import Any

import ipywidgets

from course.agent.documents.passages import Passage
from course.agent.documents.search import NOTHING_FOUND, Documents
from course.agent.documents.spans import BestSpan, Read, Span, read_span
from course.views import parts


def documents_view(documents: Documents, reader: Read, best_span: BestSpan, question: str) -> Any:
    asked = parts.text_box("Question", question)
    threshold = ipywidgets.IntSlider(0, min=-25, max=25, description="Threshold", continuous_update=False)

    @lru_cache(maxsize=1)  # Moving the slider need not run the model.
    def read(question: str, passage: Passage) -> Span:
        return read_span(reader, best_span, question, passage)

    def draw() -> parts.Html:
        if not (ranked := documents.ranked(asked.value)):
            return parts.point(f"The program declines. {NOTHING_FOUND}", "quiet")
        span, most = read(asked.value, ranked[0][0]), ranked[0][1]
        rows = [
            {"search score": parts.bar(score / most, f"{score:.1f}"), "passage": _shown(passage, span)}
            for passage, score in ranked
        ]
        return parts.join(_outcome(span, threshold.value), parts.table(rows))

    screen = parts.Screen(draw)
    screen.follow(asked, threshold)
    screen.refresh()
    return ipywidgets.VBox([asked, threshold, screen.widget])


def _outcome(span: Span, threshold: int) -> parts.Html:
    reason = f"The reader's confidence in the marked words is {span.confidence:.1f}, and the threshold is {threshold}."
    if span.confidence < threshold:
        return parts.join(parts.point("The program declines.", "quiet"), reason)
    return parts.join(parts.point(f"“{span.text}” ({span.passage.place})"), reason)


def _shown(passage: Passage, span: Span) -> parts.Html:
    text = passage.text
    if passage == span.passage:
        text = parts.join(text[: span.start], parts.mark(span.text, "info"), text[span.end :])
    return parts.join(parts.heading(parts.join(parts.chip(passage.place), " ", passage.heading)), text)
