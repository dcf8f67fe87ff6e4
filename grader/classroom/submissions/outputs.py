"""What a code cell showed when its notebook was saved: text and pictures, and nothing that could run."""

import base64
import re
from collections.abc import Iterator
from typing import Any

from grader.classroom import limits

_TEXT_CHARACTERS = 5_000
_MOST_OUTPUTS = 50
_COLOUR = re.compile(r"\x1b\[[\d;]*m")


def saved_outputs(outputs: Any) -> Iterator[str]:
    """Each is a text, or a picture as a data: address. Whatever is left out is named in its place."""
    outputs = outputs if isinstance(outputs, list) else []
    room = limits.PICTURE_BYTES
    for output in outputs[:_MOST_OUTPUTS]:
        if picture := _picture(output):
            room -= len(picture)
            yield picture if room >= 0 else f"[a picture past the limit of {limits.megabytes(limits.PICTURE_BYTES)}]"
        elif text := _text(output):
            more = len(text) - _TEXT_CHARACTERS
            yield _COLOUR.sub("", text[:_TEXT_CHARACTERS]).rstrip() + f"\n[{more:,} more characters]" * (more > 0)
    if len(outputs) > _MOST_OUTPUTS:
        yield f"[{len(outputs) - _MOST_OUTPUTS:,} more outputs]"


def _picture(output: Any) -> str:
    match output:
        case {"data": {"image/svg+xml": drawing}}:  # No script in it runs while it is the source of an <img>.
            return f"data:image/svg+xml;base64,{base64.b64encode(_joined(drawing).encode(errors='replace')).decode()}"
        case {"data": dict(data)}:
            for kind in ("image/png", "image/jpeg", "image/gif", "image/webp"):
                if encoded := "".join(_joined(data.get(kind)).split()):
                    return f"data:{kind};base64,{encoded}"
    return ""


def _text(output: Any) -> str:
    match output:
        case {"text": text} | {"data": {"text/plain": text}}:
            return _joined(text)
        case {"ename": name, "evalue": value}:
            return f"{name}: {value}"
        case {"data": dict(data)} if data:
            return f"[an output that only Jupyter can show: {', '.join(data)}]"
    return ""


def _joined(text: Any) -> str:
    return "".join(line for line in (text if isinstance(text, list) else [text]) if isinstance(line, str))
