"""Which lessons and exercises there are. The files in `solutions/` are the manifest."""

import hashlib
import re
from collections.abc import Callable
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any

from course.errors import CourseError
from course.paths import solutions_dir
from grader.engine.exercise import Exercise
from grader.engine.source.extract import extract
from grader.engine.verdict import CheckBroke

_EXERCISE = re.compile(r'^# %% exercise="(\w+)"', re.MULTILINE)


def all_lessons() -> list[str]:
    return sorted(path.stem for path in solutions_dir().glob("[0-9][0-9]_*.py"))


def lesson_names() -> list[str]:
    """The lessons that have exercises."""
    return [lesson for lesson in all_lessons() if exercise_names(lesson)]


def resolve_lesson(text: str) -> str:
    """The graded lesson meant by `1`, `01`, `next_token`, `01_next_token` or `01_next_token.ipynb`."""
    wanted = text.strip().rstrip("/\\").removesuffix(".ipynb").lower()
    for lesson in lesson_names():
        if wanted in (lesson, lesson[3:]) or wanted.zfill(2) == lesson[:2]:
            return lesson
    raise CourseError(f"There is no graded lesson {text!r}. Choose one of: {', '.join(lesson_names())}.")


@cache
def lesson_source(lesson: str) -> str:
    return (solutions_dir() / f"{lesson}.py").read_text(encoding="utf-8")


def exercise_names(lesson: str) -> list[str]:
    return _EXERCISE.findall(lesson_source(lesson))


@cache
def further_names(lesson: str) -> list[str]:
    """The exercises under a heading that says "optional" in brackets. The others are the lesson's core."""
    names, optional_level = [], 0
    for line in re.sub(r"(?ms)^# (`{3,}).*?^# \1$", "", lesson_source(lesson)).splitlines():
        if heading := re.match(r"# (#+) ", line):
            if not optional_level or len(heading[1]) <= optional_level:
                optional_level = len(heading[1]) if re.search(r"\(.*\boptional\b.*\)", line) else 0
        elif optional_level and (marker := _EXERCISE.match(line)):
            names.append(marker[1])
    return names


def core_names(lesson: str) -> list[str]:
    return [name for name in exercise_names(lesson) if name not in further_names(lesson)]


def is_further(name: str) -> bool:
    return name in further_names(lesson_of(name))


def code_cells(lesson: str, *, live: bool) -> list[str]:
    cells = re.findall(r"^# %%(.*)\n((?:(?!# %%).*\n)*)", lesson_source(lesson), re.MULTILINE)
    return [code.strip() for marker, code in cells if "[markdown]" not in marker and ('"live"' in marker) == live]


@cache
def live_cells() -> frozenset[str]:
    """Known by their text, which is all that a kernel's history or an exported script keeps of them."""
    return frozenset(code for lesson in all_lessons() for code in code_cells(lesson, live=True))


def is_exercise(name: str) -> bool:
    return any(name in exercise_names(lesson) for lesson in all_lessons())


@cache
def lesson_of(name: str) -> str:
    for lesson in all_lessons():
        if name in exercise_names(lesson):
            return lesson
    from difflib import get_close_matches

    close = get_close_matches(str(name), [other for lesson in all_lessons() for other in exercise_names(lesson)], 1)
    mend = f'Did you mean "{close[0]}"?' if close else "progress() lists them all."
    raise CourseError(f"There is no exercise named {name!r}. {mend}")


def exercises_of(lesson: str) -> tuple[Exercise, ...]:
    try:
        return tuple(import_module(f"grader.exercises.lesson_{lesson}").EXERCISES)
    except ImportError as error:
        raise CheckBroke(f"The checks of {lesson} do not load ({error}). Install the course again.") from error


def find_exercise(name: str) -> Exercise:
    for exercise in exercises_of(lesson_of(name)):
        if exercise.name == name:
            return exercise
    raise CourseError(f"{name} has no check. Add it to EXERCISES in grader/exercises/lesson_{lesson_of(name)}.py.")


@cache
def reference_code(name: str) -> str:
    code = extract(name, [lesson_source(lesson_of(name))], supplied=find_exercise(name).uses).code
    return re.sub(r"\n *# (BEGIN|END) SOLUTION", "", code)


@cache
def reference(name: str) -> Callable[..., Any]:
    """The reference answer as a function, for tests and benchmarks. `mine` would prefer the runner's own answers."""
    namespace = {used: reference(used) for used in find_exercise(name).uses}
    exec(reference_code(name), namespace)
    return namespace[name]


class References:
    """Like `mine`, but never the answers of whoever runs this."""

    def __getattr__(self, name: str) -> Any:
        return reference(name)


def references_for(exercise: Exercise) -> dict[str, dict[str, object]]:
    """The code of each exercise that this one lists, and of those that they list."""
    references: dict[str, dict[str, object]] = {}
    for name in exercise.uses:
        used = find_exercise(name)
        references |= references_for(used) | {name: {"code": reference_code(name), "uses": list(used.uses)}}
    return references


@cache
def fingerprint(lesson: str) -> str:
    """Changes whenever a mark for this lesson could: with its checks, their references, the worlds or the engine."""
    grader = Path(__file__).resolve().parents[1]
    checks = grader / "exercises"
    folders = [grader / "engine", checks / "shared", checks / f"lesson_{lesson}"]
    folders += [grader.parent / "course" / name for name in ("agent", "worlds", "evals")]
    files = sorted(
        [*(path for folder in folders for path in folder.rglob("*.py")), *checks.glob(f"lesson_{lesson}.py")]
    )
    texts = [path.read_text(encoding="utf-8") for path in files]
    texts += [repr(references_for(exercise)) for exercise in exercises_of(lesson)]
    return hashlib.sha256("\0".join(texts).encode("utf-8")).hexdigest()
