"""nbgrader's formgrader puts names and ids into its pages as HTML, inside the instructor's own Jupyter session.

It has no setting for its templates, so this replaces the two members of its handlers through which all pages pass.
"""

import re
import sys
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from html import escape
from typing import Any

from jinja2 import Environment, FileSystemLoader

_HANDLERS = "nbgrader.server_extensions.formgrader.handlers"
_SCRIPT_STRING = re.compile(r'(var \w+ = )"\{\{ ([\w.]+) \}\}";')
_FROM_STUDENTS = ("student", "first_name", "last_name", "notebook_path")


def escape_formgrader_pages() -> None:
    """Does nothing outside a Jupyter server that has loaded the formgrader."""
    if handlers := sys.modules.get(_HANDLERS):
        handlers.BaseHandler.render = _render
        handlers.BaseHandler.exporter = property(lambda handler: _Exporter(handler.settings["nbgrader_exporter"]))


def _render(_: object, name: str, **values: object) -> str:
    return _environment().get_template(name).render(values)


@cache
def _environment() -> Environment:
    return Environment(loader=_Loader(sys.modules[_HANDLERS].template_path), autoescape=True)


class _Loader(FileSystemLoader):
    def get_source(self, environment: Environment, template: str) -> tuple[str, str, Callable[[], bool]]:
        """In a script, HTML's escapes would turn the id o'neil into another."""
        source, path, is_current = super().get_source(environment, template)
        return _SCRIPT_STRING.sub(r"\1{{ \2 | string | tojson }};", source), path, is_current


@dataclass(frozen=True)
class _Exporter:
    """Renders one submission, through nbconvert's templates, which escape nothing."""

    stock: Any

    def from_filename(self, filename: str, resources: dict[str, Any]) -> Any:
        escaped = {name: escape(resources[name]) for name in _FROM_STUDENTS if resources.get(name)}
        return self.stock.from_filename(filename, resources=resources | escaped)
