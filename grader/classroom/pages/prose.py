"""Anyone's Markdown as HTML that is safe inside the instructor's Jupyter: no tags of its own, and nothing fetched."""

import re
from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any

from markdown_it import MarkdownIt
from markdown_it.token import Token
from markupsafe import Markup

_IMAGE_TAG = re.compile(r"""<img\b[^<>]{0,500}?\bsrc=["']?(attachment:[^"'\s<>]+)[^<>]{0,500}>""", re.IGNORECASE)
_PICTURE = re.compile(r"data:image/[\w.+-]+;base64,[A-Za-z0-9+/=\s]+")


def render_prose(text: str, pictures: Mapping[str, str] | None = None) -> Markup:
    """`pictures` holds a data URI for each name that follows `attachment:` in the text."""
    return Markup(_markdown().render(_IMAGE_TAG.sub(r"![](\1)", text), {"pictures": pictures or {}}))


def is_picture(address: str) -> bool:
    return bool(_PICTURE.fullmatch(address))


class _Markdown(MarkdownIt):
    def validateLink(self, url: str) -> bool:
        return True  # `_link` and `_image` decide, more strictly.


@cache
def _markdown() -> MarkdownIt:
    markdown = _Markdown("js-default")  # That preset escapes HTML.
    markdown.add_render_rule("image", _image)
    markdown.add_render_rule("link_open", _link)
    return markdown


def _image(_: Any, tokens: Sequence[Token], place: int, options: Any, environment: dict[str, Any]) -> str:
    token = tokens[place]
    address = str(token.attrs["src"])
    picture = environment["pictures"].get(address.removeprefix("attachment:"), address)
    if is_picture(picture):
        return str(Markup('<img src="{}" alt="{}" style="max-width:100%">').format(picture, token.content))
    return str(Markup("<i>[a picture that is not inside the notebook: {}]</i>").format(address[:200]))


def _link(_: Any, tokens: Sequence[Token], place: int, *__: Any) -> str:
    address = str(tokens[place].attrs["href"])
    if not address.lower().startswith(("https://", "http://")):
        return "<a>"
    return str(Markup('<a href="{}" target="_blank" rel="noopener noreferrer">').format(address))
