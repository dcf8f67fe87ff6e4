"""One reply as raw tokens, inside a service's envelope, and as the turn that the learner's code reads from it."""

import json
import re
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any

import ipywidgets

from course.agent.envelopes import ENVELOPES, Json, wrap
from course.views import parts

if TYPE_CHECKING:
    from course.model.local import Model

_Function = Callable[..., Any]
_MOST_TOKENS = 300
_BOOK = '<tool_call>{"name": "book_flight", "arguments": {"flight": "ZX59"}}</tool_call>'
_EXAMPLES = {
    "Two calls": f'One moment. <tool_call>{{"name": "list_bookings", "arguments": {{}}}}</tool_call>{_BOOK}',
    "Cut off": _BOOK.partition("9")[0],
    "Thinking aloud": f"<think>Perhaps {_BOOK} No, ask first.</think>Which day?",
}


def envelopes_view(
    model: "Model", parse_tool_calls: _Function, read_envelope: _Function, write_results: _Function, text: str
) -> Any:
    raw = ipywidgets.Textarea(text, description="Raw text", rows=3, layout={"width": "95%"})
    choices = [(label, envelope) for envelope, label in ENVELOPES.items()]
    envelope = ipywidgets.ToggleButtons(options=choices, style={"button_width": "auto"})

    def draw() -> parts.Html:
        prose, calls = parse_tool_calls(raw.value)
        readable = [call for call in calls if call["arguments"] is not None]
        sent = {"text": prose, "calls": readable, "stop": "calls" if readable else "done"}
        turns = {name: read_envelope(name, wrap(name, sent)) for name in ENVELOPES}
        results = [{"id": call["id"], "content": "(the tool's result)", "is_error": False} for call in readable]
        show = partial(_json, facts=[call[key] for call in readable for key in ("id", "name")])
        reply = show(write_results(envelope.value, results)) if results else "There is no call to answer."
        return parts.join(
            _point(calls, list(turns.values())),
            parts.panel("1. As tokens", _tokens(model, raw.value)),
            parts.columns(
                parts.panel(f"2. The service sends {ENVELOPES[envelope.value]}", show(wrap(envelope.value, sent))),
                parts.panel("3. The program reads a turn", show(turns[envelope.value]), "info"),
                parts.panel("4. The program would answer", reply, "info"),
            ),
        )

    screen = parts.Screen(draw)
    examples = {"The model's reply": text, **_EXAMPLES}
    buttons = [screen.button(label, partial(setattr, raw, "value", words)) for label, words in examples.items()]
    screen.follow(raw, envelope)
    screen.refresh()
    return ipywidgets.VBox([parts.row(buttons), raw, envelope, screen.widget])


def _point(calls: list[Json], turns: list[Json]) -> parts.Html:
    if malformed := [call["id"] for call in calls if call["arguments"] is None]:
        return parts.point(f"{malformed[0]} is malformed. It is reported, not repaired, and is left out below.", "bad")
    if any(turn != turns[0] for turn in turns):
        return parts.point("The three envelopes were read as different turns.", "bad")
    count = {0: "no call", 1: "1 call"}.get(len(calls), f"{len(calls)} calls")
    return parts.point(f"All three envelopes give the same turn, with {count}. Nothing has run.")


def _tokens(model: "Model", text: str) -> parts.Html:
    ids = model.encode(text)
    chips = [parts.chip(parts.code(parts.visible(model.decode([token])))) for token in ids[:_MOST_TOKENS]]
    whole = [parts.Html(f'<span style="display:inline-block;margin:1px 2px">{chip}</span>') for chip in chips]
    return parts.join(*whole, f" ({len(ids):,} tokens)")


def _json(value: object, facts: list[str]) -> parts.Html:
    """With each of `facts` marked, so that the eye can follow it from one form to the next."""
    quoted = [json.dumps(fact, ensure_ascii=False) for fact in facts]
    text = json.dumps(value, indent=1, ensure_ascii=False)
    pieces = re.split(f"({'|'.join(map(re.escape, quoted))})", text) if quoted else [text]
    return parts.code(parts.join(*(parts.mark(piece, "info") if piece in quoted else piece for piece in pieces)))
