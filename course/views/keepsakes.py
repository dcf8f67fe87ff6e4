"""The files that a learner takes from lesson 19: their examples, a page of results, and their tools."""

import ast
import contextlib
import datetime
import inspect
import itertools
import json
import pprint
import symtable
import sys
import textwrap
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, Literal, get_args, get_origin

from course.errors import CourseError
from course.evals.playing import Outcome
from course.views import parts
from course.views.outcomes import headline, story

_PAGE = """<!doctype html>
<html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width">
<meta name="color-scheme" content="light dark">
<title>{title}</title>
<body style="font-family:system-ui,sans-serif;max-width:760px;margin:2em auto;padding:0 1em;line-height:1.4">
<h1>{title}</h1><p>{date}</p>{body}</body></html>
"""
_DESK = '''"""An agent's tools, for `python -m {package} --toolbox` or, run as a program, for `--mcp`."""

import {package} as mine
from {package} import {imported}

{source}


toolbox = {name}({data})
sentences = {sentences}  # If there are any, the chat shows no other words of the model's.

if __name__ == "__main__":
    serve_toolbox(toolbox)
'''
_IN_PACKAGE = ("Toolbox", "Unsettled", "serve_toolbox", "was_said")


def save_examples(examples: Sequence[Mapping[str, Any]], wanted: Path) -> Path:
    """As JSON Lines, for `course train`. The same examples always get the same file, and others another."""
    return _save_beside_others(wanted, "".join(f"{json.dumps(it, ensure_ascii=False)}\n" for it in examples))


def save_results(answers: Any, title: str, runs: Mapping[str, Sequence[Outcome]]) -> str:
    """`answers` has lesson 16's `wilson` and `compare`. Returns the file's name."""
    marks = {name: [outcome.right for outcome in outcomes] for name, outcomes in runs.items()}
    rows = []
    for name, rights in marks.items():
        low, high = answers.wilson(sum(rights), len(rights))
        rows.append(
            {"agent": name, "right": f"{sum(rights)} of {len(rights)}", "95% interval": f"{low:.0%} to {high:.0%}"}
        )
    first, *_, last = marks
    body = [
        parts.table(rows),
        f"The sign test of {first} against {last} gives p = {answers.compare(marks[first], marks[last])['p']:.2g}.",
    ]
    for name, outcomes in runs.items():
        body.append(parts.Html(f"<h2>{parts.text(name)}</h2>"))
        for outcome in outcomes:
            summary = parts.text(headline(outcome))
            body.append(parts.Html(f"<details><summary>{summary}</summary>{story(outcome)}</details>"))
    page = _PAGE.format(title=parts.text(title), date=datetime.date.today(), body=parts.join(*body))
    return _save_beside_others(Path("my_results.html"), page).name


def save_desk(open_desk: Callable[[Any], object], data: object, package: str, sentences: Collection[str] = ()) -> str:
    """Returns the file's name. It has `open_desk` and all that this uses, and needs the package but not the course."""
    text = _DESK.format(
        package=package,
        imported=", ".join(_IN_PACKAGE),
        source="\n".join(_definitions(open_desk, {"mine", *_IN_PACKAGE, open_desk.__name__})).strip(),
        name=open_desk.__name__,
        data=_literal("the desk's data", data),
        sentences=pprint.pformat(sorted(sentences) or None),
    )
    return _save_beside_others(Path("my_desk.py"), text).name


def _definitions(function: Any, defined: set[str]) -> Iterator[str]:
    """The code of whatever it uses of its notebook, and then its own."""
    source = textwrap.dedent(inspect.getsource(function))
    scopes = [symtable.symtable(source, "desk", "exec")]
    for scope in scopes:
        scopes += scope.get_children()
    used = {it.get_name() for scope in scopes for it in scope.get_symbols() if it.is_global() and it.is_referenced()}
    for name in sorted(used & function.__globals__.keys()):
        if name not in defined:
            defined.add(name)
            value = function.__globals__[name]
            is_helper = getattr(value, "__globals__", None) is function.__globals__ and value.__name__ == name
            yield from _definitions(value, defined) if is_helper else [_binding(name, value)]
    yield f"\n\n{source}"


def _binding(name: str, value: Any) -> str:
    """An import of it, or else its value."""
    home = value.__name__ if inspect.ismodule(value) else getattr(value, "__module__", None) or ""
    own_name = getattr(value, "__name__", "")
    if get_origin(value) is Literal:
        return f"import typing\n{name} = typing.Literal[{_literal(name, get_args(value))}]"
    if home.partition(".")[0] not in ("__main__", "course", "grader"):
        renamed = f" as {name}" * (name != own_name)
        if inspect.ismodule(value):
            return f"import {home}{renamed}"
        if own_name and getattr(sys.modules.get(home), own_name, None) is value:
            return f"from {home} import {own_name}{renamed}"
    return f"{name} = {_literal(name, value)}"


def _literal(name: str, value: object) -> str:
    shown = pprint.pformat(value, width=100, sort_dicts=False)
    with contextlib.suppress(ValueError, SyntaxError):
        if ast.literal_eval(shown) == value:
            return shown
    raise CourseError(
        f"The file cannot hold {name}, which is not plain data, a function or a library's name. "
        "Make it inside the function that uses it."
    )


def _save_beside_others(wanted: Path, text: str) -> Path:
    numbered = (wanted.with_stem(f"{wanted.stem}_{number}") for number in itertools.count(2))
    try:
        path = next(
            it for it in itertools.chain([wanted], numbered) if not it.exists() or it.read_bytes() == text.encode()
        )
        path.write_bytes(text.encode())
    except OSError as error:
        raise CourseError(
            f"Cannot write {wanted}: {error.strerror}. Work in a folder that you may write to."
        ) from error
    return path
