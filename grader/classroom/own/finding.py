"""Which of a student's files is their work on a notebook of the instructor's own."""

from collections.abc import Collection
from dataclasses import replace
from pathlib import Path

from grader.classroom.handout import Handout, defined_names, grade_id
from grader.classroom.submissions.contents import NeedsReview
from grader.classroom.submissions.finding import Found, find_work, readable_work
from grader.classroom.submissions.reading import Work


def find_assigned_work(path: Path, handout: Handout, beside: Collection[str]) -> Found:
    """`beside` names the scripts that were handed out with the notebook. Raises NeedsReview with the cause."""
    if handout.is_lesson:
        return replace(find_work(path, handout.lesson), supplied=handout.supplied)
    return Found(handout.lesson, _find_own_work(path, handout, beside))


def scripts_beside(source: Path) -> list[str]:
    return sorted(file.name for file in source.parent.rglob("*.py"))


def _find_own_work(path: Path, handout: Handout, beside: Collection[str]) -> Work:
    works, faults = readable_work(path)
    works = [work for work in works if Path(work.file).name not in beside]
    fitting = [work for work in works if _fits(work, handout)]
    fitting = [work for work in fitting if not work.file.lower().endswith(".py")] or fitting
    if not fitting:
        causes = faults + [f"{work.file} has too little of {handout.lesson} in it" for work in works]
        raise NeedsReview(f"{'; '.join(causes[:5])}." if causes else "No notebook was handed in.")
    if len(fitting) > 1:
        names = ", ".join(work.file for work in fitting[:5])
        raise NeedsReview(f"{len(fitting)} different files hold this notebook, and only one can count: {names}.")
    [work] = fitting
    if faults:
        raise NeedsReview(f"{work.file} can be read, but may not be the one meant: {'; '.join(faults[:5])}.")
    if work.doubt:
        raise NeedsReview(work.doubt)
    if work.has_conflict:
        raise NeedsReview(f"{work.file} has git's conflict markers (<<<<<<<) in its code, from an unfinished merge.")
    return work


def _fits(work: Work, handout: Handout) -> bool:
    """It has half of the handout's text, or defines half of what is asked for. Ids such as q1 recur too often."""
    wanted = {name for part in handout.parts for name in part.defines}
    defined = {name for source in work.code for name in defined_names(source)}
    fixed = [cell for cell in handout.cells if grade_id(cell) not in {part.name for part in handout.parts}]
    if wanted and len(wanted & defined) >= len(wanted) / 2:
        return True
    if not fixed:
        return any(cell.grade_id in handout.worth for cell in work.cells)
    return sum(handout.gave(cell.source) for cell in work.cells if cell.source.strip()) >= len(fixed) / 2
