"""Pages and parts of pages, from the templates beside this file. Every value is escaped unless it is Markup."""

import re
from functools import cache

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup, escape

from grader.classroom.pages.prose import is_picture, render_prose
from grader.engine.card import html_card


def page(template: str, **values: object) -> str:
    """A whole document: self-contained, with no scripts."""
    return _environment().get_template(f"{template}.html").render(values)


def fragment(macro: str, *arguments: object) -> Markup:
    """One of the macros in parts.html."""
    return Markup(getattr(_environment().get_template("parts.html").module, macro)(*arguments))


def in_markdown(html: str) -> str:
    """On one line, which Jupyter's Markdown leaves as it is, and with no pair of dollar signs read as mathematics."""
    one_line = html.strip().replace("\n", "&#10;").replace("\r", "").replace("$", "&#36;")
    return f'<div class="tex2jax_ignore mathjax_ignore">{one_line}</div>'


@cache
def _environment() -> Environment:
    loader = PackageLoader("grader.classroom.pages")
    environment = Environment(
        loader=loader,
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    environment.filters |= {
        "prose": render_prose,
        "number": lambda value: f"{round(value, 2):g}",
        "percent": lambda share: f"{share:.0%}",
        "card": lambda verdict: Markup(html_card(verdict, tips=False)),
        "with_code": lambda text: Markup(re.sub("`([^`]+)`", r"<code>\1</code>", str(escape(text)))),
    }
    environment.tests["picture"] = is_picture
    return environment
