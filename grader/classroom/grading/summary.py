"""What `grader grade` says when it is done: the totals, and everything that a person must look at."""

from collections.abc import Callable, Sequence

from grader.classroom.grading.batch import Graded
from grader.classroom.setup import MARKING_NOTEBOOK


def summary(lesson: str, graded: Sequence[Graded]) -> str:
    done = [entry for entry in graded if not entry.result.reason]
    lines = []
    if done:
        fresh, mean = sum(entry.is_fresh for entry in done), sum(entry.result.points or 0 for entry in done) / len(done)
        lines.append(f"{lesson}: {len(done)} graded ({fresh} marked now, {len(done) - fresh} unchanged).")
        lines.append(
            f"The mean is {mean:.1f} of {done[0].result.max_points:g} automatic points. Pages are in feedback/."
        )
    if waiting := sum(len(entry.unmarked & entry.result.written.keys()) for entry in done):
        lines.append(f"Written answers to mark: {waiting}. Run `jupyter lab {MARKING_NOTEBOOK}`.")
    if others := {entry.labels[cell] for entry in done for cell in entry.unmarked - entry.result.written.keys()}:
        lines.append(f"These tests wait for your marks in the formgrader: {', '.join(sorted(others))}.")
    lines += _list("The same code now gets another mark, from a newer check, test or seed", graded, _changes)
    lines += _list("Your marks are set aside, since the answer or its points changed", graded, _outdated)
    lines += _list("Late penalties", graded, _penalty)
    lines += _list("Marked, but worth a look", done, lambda entry: entry.result.flags)
    if review := [entry for entry in graded if entry.result.reason and entry.awaits_marks]:
        lines.append(f"Needs review, and has no mark: {len(review)}. Mend the files in submitted/, and run this again.")
        lines += [f"  {_who(entry)}: {entry.result.reason}" for entry in review]
    if by_hand := sum(bool(entry.result.reason) and not entry.awaits_marks for entry in graded):
        lines.append(f"Reviewed and marked by hand: {by_hand}.")
    return "\n".join(lines)


def _list(heading: str, graded: Sequence[Graded], describe: Callable[[Graded], list[str]]) -> list[str]:
    rows = [f"  {_who(entry)}: {'; '.join(found)}" for entry in graded if (found := describe(entry))]
    return [f"{heading}: {len(rows)}.", *rows] if rows else []


def _changes(entry: Graded) -> list[str]:
    overruled = dict.fromkeys(entry.standing.by_hand, " (your own mark counts)")
    return [
        f"{entry.labels[test]} was {old:g}, is {new:g}{overruled.get(test, '')}"
        for test, (old, new) in entry.changed.items()
    ]


def _outdated(entry: Graded) -> list[str]:
    return sorted(entry.labels[cell] for cell in entry.standing.outdated)


def _penalty(entry: Graded) -> list[str]:
    standing = entry.standing
    if standing.needs_time:
        return [f"{standing.lateness}, so `grader export` will ask for it"]
    return [f"{standing.late_penalty:g} off, {standing.lateness}"] if standing.late_penalty else []


def _who(entry: Graded) -> str:
    return f"{entry.result.student} ({entry.standing.name})" if entry.standing.name else str(entry.result.student)
