"""The two files that a learner takes from the last lesson: a page of results, and their tools."""

import datetime
import inspect
import itertools
import pprint
from collections.abc import Callable, Collection, Mapping, Sequence
from pathlib import Path
from typing import Any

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
from {package} import Toolbox, Unsettled, serve_toolbox

DATA = {data}


{source}

toolbox = {name}(DATA)
sentences = {sentences}  # The chat shows no other words of the model's.

if __name__ == "__main__":
    serve_toolbox(toolbox)
'''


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
    return _save_beside_others(Path("my_results.html"), page)


def save_desk(open_desk: Callable[[Any], object], data: object, package: str, sentences: Collection[str] = ()) -> str:
    """A file that needs only the package that `grader package` writes. Returns its name."""
    shown = pprint.pformat(data, width=100, sort_dicts=False)
    allowed, source = pprint.pformat(sorted(sentences) or None), inspect.getsource(open_desk)
    text = _DESK.format(package=package, data=shown, source=source, name=open_desk.__name__, sentences=allowed)
    return _save_beside_others(Path("my_desk.py"), text)


def _save_beside_others(wanted: Path, text: str) -> str:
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
    return path.name
