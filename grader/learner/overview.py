"""The progress view: the lesson in hand by exercise, and the whole course by lesson."""

import re
from collections.abc import Callable
from html import escape

from course.errors import CourseError
from grader.engine import catalog
from grader.learner import kept, notebook

_CHECK = re.compile(r"""\bcheck\(["'](\w+)""")
_GRID = "display:grid;grid-template-columns:max-content 1fr;gap:4px 16px;margin-top:8px"


def progress() -> None:
    """Shows which exercises of this lesson you have passed, and how far you are in the core of every other."""
    lessons, problems = _standing()
    everything = {name: done for row in lessons.values() for name, done in row.items()}
    core, further = _split(everything)
    title = f"{_count(core, ' of ')} core exercises passed, and {_count(further, ' of ')} further ones"
    current = _lesson_in_hand(lessons)
    lines = [f"{current}: {_listed(lessons[current], _label, '  ')}"] if current else []
    counts = "Core: " + "  ".join(f"{lesson[:2]}: {_count(_split(row)[0], '/')}" for lesson, row in lessons.items())
    html = (
        f'<b>{title}</b> <progress value="{sum(core.values())}" max="{len(core)}"></progress>'
        + _grid({current: lessons[current]} if current else {})
        + "".join(f'<div style="margin-top:8px">✗ {escape(problem)}</div>' for problem in problems)
        + f'<details style="margin-top:8px"><summary style="cursor:pointer">Every lesson</summary>{_grid(lessons)}'
        + "</details>"
    )
    notebook.show("\n".join([title, *lines, counts, *problems]), html=html)


def _standing() -> tuple[dict[str, dict[str, bool]], list[str]]:
    """Whether each exercise of each lesson has a kept answer, and what is wrong with those that cannot be used."""
    lessons = {lesson: dict.fromkeys(catalog.exercise_names(lesson), False) for lesson in catalog.lesson_names()}
    problems = []
    for exercises in lessons.values():
        for name in exercises:
            try:
                exercises[name] = kept.read(name) is not None
            except (CourseError, OSError) as error:
                problems.append(str(error))
    return lessons, problems


def _lesson_in_hand(lessons: dict[str, dict[str, bool]]) -> str | None:
    """That of the latest check in this kernel, or else the first whose core is not finished."""
    checked = [name for cell in (notebook.history() if notebook.shell() else []) for name in _CHECK.findall(cell)]
    latest = (lesson for name in reversed(checked) for lesson in lessons if name in lessons[lesson])
    unfinished = (lesson for lesson, row in lessons.items() if not all(_split(row)[0].values()))
    return next(latest, None) or next(unfinished, None)


def _split(row: dict[str, bool]) -> tuple[dict[str, bool], dict[str, bool]]:
    """The core exercises, and the further ones."""
    further = {name: done for name, done in row.items() if catalog.is_further(name)}
    return {name: done for name, done in row.items() if name not in further}, further


def _count(row: dict[str, bool], between: str) -> str:
    return f"{sum(row.values())}{between}{len(row)}"


def _listed(row: dict[str, bool], show: Callable[[str, bool], str], gap: str) -> str:
    core, further = (gap.join(map(show, part, part.values())) for part in _split(row))
    return f"{core}{gap}· further:{gap}{further}" if further else core


def _grid(lessons: dict[str, dict[str, bool]]) -> str:
    rows = (f"<span>{lesson}</span><span>{_listed(row, _chip, ' ')}</span>" for lesson, row in lessons.items())
    return f'<div style="{_GRID}">{"".join(rows)}</div>'


def _label(name: str, done: bool) -> str:
    return f"{'✓' if done else '○'} {name}"


def _chip(name: str, done: bool) -> str:
    look = "background:#2e9e5b30;font-weight:600" if done else "opacity:.75"
    return f'<span style="display:inline-block;padding:0 6px;border-radius:4px;{look}">{_label(name, done)}</span>'
