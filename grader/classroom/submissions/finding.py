"""Which of a student's files is their work on a lesson. Names count for nothing: a file is known by what it defines."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path

from grader.classroom import limits
from grader.classroom.submissions.archives import LINK, File, Unreadable
from grader.classroom.submissions.contents import REFUSALS, NeedsReview, files_in
from grader.classroom.submissions.reading import Work, decode, read_notebook
from grader.classroom.submissions.scripts import read_script
from grader.engine.catalog import exercise_names, lesson_names

_DEFINITION = re.compile(r"^[ \t]*(?:(?:async +)?def|class) +(\w+)|^(?:%time +)?(\w+) *[:=]", re.MULTILINE)
_NOTEBOOK_START = re.compile(rb'[\s\xef\xbb\xbf\xfe\xff]*\{.*"(?:cells|nbformat|worksheets)"', re.DOTALL)
_MAY_HOLD_WORK = (".py", ".zip", ".7z", ".rar", ".tar", ".gz", ".tgz", ".bz2", ".xz")
_MOST_NAMED = 5


@dataclass(frozen=True)
class Found:
    lesson: str
    work: Work
    scripts: tuple[str, ...] = ()  # Python files beside the notebook that define exercises too.
    doubt: str = ""  # Why this may be only a part of the work. If so, only full marks are sure.
    supplied: tuple[str, ...] = ()  # The lesson's exercises that were not asked for.


@dataclass
class _Pile:
    notebooks: list[Work] = field(default_factory=list)
    scripts: list[Work] = field(default_factory=list)
    faults: list[str] = field(default_factory=list)  # One for each file that is not readable work.
    damaged: list[str] = field(default_factory=list)  # Those of the faults that hide a notebook of this lesson.
    unread: list[str] = field(default_factory=list)  # Those that might.


def find_work(path: Path, lesson: str | None = None) -> Found:
    """The work on `lesson`, or on whichever lesson it is, at or under `path`. Raises NeedsReview with the cause."""
    pile = _sort_files(path, lesson)
    lesson = lesson or next(filter(None, map(_likeliest_lesson, pile.notebooks + pile.scripts)), None)
    notebooks = _distinct(work for work in pile.notebooks if lesson and _is_about(work, lesson))
    scripts = _distinct(work for work in pile.scripts if lesson and _is_about(work, lesson))
    candidates = notebooks or scripts
    if not (lesson and candidates):
        causes = pile.faults + [_why_not(work) for work in pile.notebooks + pile.scripts]
        raise NeedsReview(f"{_listed(causes, '; ')}." if causes else "No notebook was handed in.")
    if len(candidates) > 1:
        names = _listed([work.file for work in candidates], ", ")
        raise NeedsReview(f"{len(candidates)} different files hold this lesson, and only one can count: {names}.")
    [work] = candidates
    if pile.damaged:
        raise NeedsReview(f"{work.file} can be read, but may not be the one meant: {_listed(pile.damaged, '; ')}.")
    if work.has_conflict:
        raise NeedsReview(f"{work.file} has git's conflict markers (<<<<<<<) in its code, from an unfinished merge.")
    doubt = work.doubt
    if pile.unread:
        doubt = f"{work.file} does not pass every check, and may not be all the work: {_listed(pile.unread, '; ')}."
    return Found(lesson, _with_answers_as_code(work, lesson), tuple(s.file for s in scripts if s is not work), doubt)


def readable_work(path: Path) -> tuple[list[Work], list[str]]:
    """Each different notebook and then each script, whatever its lesson, and the faults of files that may hide more."""
    pile = _sort_files(path, None)
    return _distinct(pile.notebooks + pile.scripts), pile.damaged + pile.unread


def _sort_files(path: Path, lesson: str | None) -> _Pile:
    pile = _Pile()
    for file in files_in(path):
        _add(pile, file, lesson)
        if len(pile.notebooks) > limits.SUBMISSION_NOTEBOOKS:
            raise NeedsReview(f"There are more notebooks than the limit of {limits.SUBMISSION_NOTEBOOKS}.")
        if len(pile.scripts) > limits.SUBMISSION_SCRIPTS:
            raise NeedsReview(f"There are more Python files than the limit of {limits.SUBMISSION_SCRIPTS}.")
    return pile


def _add(pile: _Pile, file: File, lesson: str | None) -> None:
    name, text = file.name.lower(), None
    try:
        if file.name == REFUSALS:
            pile.unread += [f"not collected: {line}" for line in file.head().decode(errors="replace").splitlines()]
            pile.faults += pile.unread
        elif name.endswith(".ipynb") or _NOTEBOOK_START.match(file.head().replace(b"\0", b"")):
            text = decode(file.read())
            pile.notebooks.append(read_notebook(file.name, text))
        elif name.endswith(".py"):
            _add_script(pile, file, lesson)
        else:
            raise Unreadable("is not a notebook (.ipynb)")
    except Unreadable as cause:
        pile.faults.append(fault := f"{file.name} {cause}")
        if text is not None:
            starts = [f"def {exercise}(" for exercise in exercise_names(lesson)] if lesson else ["def "]
            if any(start in text for start in starts):
                pile.damaged.append(fault)
            elif text.lstrip().startswith("{") and "cut off" in fault:  # It may end above the first exercise.
                pile.unread.append(fault)
        elif name.endswith(".ipynb") and file.fault != LINK:
            pile.damaged.append(fault)
        elif name.endswith(_MAY_HOLD_WORK) or file.fault not in ("", LINK):
            pile.unread.append(fault)


def _add_script(pile: _Pile, file: File, lesson: str | None) -> None:
    if file.size > limits.PICTURE_BYTES:
        raise Unreadable(f"is over the limit of {limits.megabytes(limits.PICTURE_BYTES)} for a Python file")
    text = decode(file.read())
    if lesson and not any(name in text for name in exercise_names(lesson)):
        pile.faults.append(f"{file.name} defines none of the exercises")
    else:
        pile.scripts.append(read_script(file.name, text))


def _share(work: Work, lesson: str) -> float:
    """How much of the lesson's exercises the work defines. It goes by the text, since the code may not parse."""
    code = _with_answers_as_code(work, lesson).code
    defined = {function or variable for source in code for function, variable in _DEFINITION.findall(source)}
    names = exercise_names(lesson)
    return len(defined.intersection(names)) / len(names)


def _likeliest_lesson(work: Work) -> str | None:
    share, _, lesson = max((_share(work, name), name == work.claimed_lesson, name) for name in lesson_names())
    return lesson if share else None


def _is_about(work: Work, lesson: str) -> bool:
    # Another lesson's notebook may have a helper that shares a name with one exercise.
    share = _share(work, lesson)
    return share > 0.5 or (share > 0 and _likeliest_lesson(work) == lesson)


def _why_not(work: Work) -> str:
    other = _likeliest_lesson(work)
    return f"{work.file} is another lesson, {other}" if other else f"{work.file} defines none of the exercises"


def _with_answers_as_code(work: Work, lesson: str) -> Work:
    """One stray key in Jupyter turns a code cell into Markdown. Like nbgrader, we turn an answer cell back."""
    names = set(exercise_names(lesson)) - {cell.grade_id for cell in work.cells if cell.kind == "code"}
    cells = tuple(replace(cell, kind="code") if cell.grade_id in names else cell for cell in work.cells)
    return replace(work, cells=cells)


def _distinct(works: Iterable[Work]) -> list[Work]:
    copies: dict[tuple[str, ...], Work] = {}
    for work in works:
        copies.setdefault(tuple(cell.source.strip() for cell in work.cells if cell.source.strip()), work)
    return list(copies.values())


def _listed(items: list[str], separator: str) -> str:
    more = [f"and {len(items) - _MOST_NAMED} more"] if len(items) > _MOST_NAMED else []
    return separator.join(items[:_MOST_NAMED] + more)
