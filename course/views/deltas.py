"""A service's stream, chunk by chunk, beside the turn that a joiner would make of it if it ended there."""

import json
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import ipywidgets

from course.agent.envelopes import Json
from course.evals.recorder import describe_call
from course.views import parts
from course.views.stepping import step_buttons

_Join = Callable[[Iterable[Json]], Json]
_SHOWN = 3


def deltas_view(join_deltas: _Join, chunks: Sequence[Json]) -> Any:
    arrived = ipywidgets.IntSlider(min(len(chunks), _SHOWN), max=len(chunks), description="Arrived")
    screen = parts.Screen(lambda: _draw(join_deltas, chunks, arrived.value))
    screen.follow(arrived)
    screen.refresh()
    return ipywidgets.VBox([parts.row([arrived, *step_buttons(screen, arrived)]), screen.widget])


def _draw(join_deltas: _Join, chunks: Sequence[Json], arrived: int) -> parts.Html:
    turn = join_deltas(iter(chunks[:arrived]))
    latest = {f"chunk {place}": _describe(chunk) for place, chunk in list(enumerate(chunks[:arrived], 1))[-_SHOWN:]}
    so_far = {
        "text": repr(turn["text"]),
        "JSON text": _argument_text(chunks[:arrived]) or "none yet",
        "calls": "\n".join(map(describe_call, turn["calls"])) or "none",
        "stop": parts.mark(turn["stop"], "bad" if turn["stop"] == "incomplete" else "info"),
    }
    return parts.join(
        _point(turn),
        parts.columns(
            parts.panel("The turn, if the stream ended here", parts.results(so_far), "info"),
            parts.panel(f"{arrived} of {len(chunks)} chunks have arrived. The latest:", parts.results(latest)),
        ),
    )


def _point(turn: Json) -> parts.Html:
    if turn["stop"] == "calls":
        return parts.point("The stream says that the turn is over. Only now may the call run.", "good")
    if turn["stop"] != "incomplete":
        return parts.point(f'The turn ended with "{turn["stop"]}". There is nothing to run.')
    if turn["calls"] and all(call["arguments"] for call in turn["calls"]):
        return parts.point("The call's JSON is whole, but the turn is not over. Do not run it.", "bad")
    return parts.point("The turn is still arriving.", "quiet")


def _describe(chunk: Json) -> str:
    """What the chunk adds, without the keys that are empty."""
    choice = _choice(chunk)
    added = (choice.get("delta") or {}) | {"finish_reason": choice.get("finish_reason")}
    return json.dumps({key: value for key, value in added.items() if value}, ensure_ascii=False)


def _argument_text(chunks: Sequence[Json]) -> str:
    fragments = [one for chunk in chunks for one in (_choice(chunk).get("delta") or {}).get("tool_calls") or []]
    return "".join(str((fragment.get("function") or {}).get("arguments") or "") for fragment in fragments)


def _choice(chunk: Json) -> Json:
    return next(iter(chunk.get("choices") or []), {})
