"""What differs between a student's last result and their new one, and whether the work or the check is the cause."""

import hashlib
import re

from grader.classroom.grading.result import Result
from grader.classroom.handout import Handout, Part, defined_names, words


def answer_digests(result: Result, handout: Handout, whole: str) -> dict[str, str]:
    """By answer or test cell, a digest of the work that a person marks there. `whole` is that of all the files."""
    digests: dict[str, str] = {}
    for part in handout.parts:
        if _is_unread(result):  # Any other upload may be other work.
            work = [whole]
        elif part.is_task:  # Its work may be anywhere.
            work = [words(text) for text in (*result.written.values(), *(cell.source for cell in result.cells))]
        elif part.is_written and not part.is_code:
            work = [words(result.written.get(part.name, ""))]
        else:
            work = _code_behind(result, part)
        digests |= dict.fromkeys([part.name, *part.tests], hashlib.sha256(ascii(work).encode()).hexdigest()[:16])
    return digests


def unchanged_cells(previous: Result, result: Result, handout: Handout) -> set[str]:
    """For a result that was stored with no digests of its answers."""
    same_files = previous.files_digest == result.files_digest
    parts = [part for part in handout.parts if same_files or _is_same_answer(previous, result, part)]
    return {cell for part in parts for cell in (part.name, *part.tests)}


def changed_marks(previous: Result, result: Result, handout: Handout) -> dict[str, tuple[float, float]]:
    """By test cell, the points before and now, where the same code was judged differently."""
    changes = {}
    for part in handout.parts:
        is_same = previous.code_digest == result.code_digest
        if is_same or (not previous.code_digest and _is_same_answer(previous, result, part)):
            for test in part.tests:
                old, new = previous.verdict_of(test), result.verdict_of(test)
                if old and new and old.points * new.max_points != new.points * old.max_points:
                    changes[test] = old.points, new.points
    return changes


def _is_unread(result: Result) -> bool:
    return bool(result.reason and not result.code_digest)


def _is_same_answer(previous: Result, result: Result, part: Part) -> bool:
    if _is_unread(previous):
        return not previous.files_digest and bool(result.reason)
    if part.is_written:
        old, new = (words(each.written.get(part.name, "")) for each in (previous, result))
        return old == new or (not previous.files_digest and old == words(_as_format_1(result, part.name)))
    if previous.code_digest:
        return _code_behind(previous, part) == _code_behind(result, part)
    # Format 1 kept the lines that it had run, some of them the handout's, and not the student's cells.
    old, now = previous.code_of(part.name), words(part.stub if not (own := result.code_of(part.name)) else own)
    definition = old.partition(f"def {part.name}(")[2].partition("\n\n\n")[0]
    return words(definition) in now and bool(definition or not own)


def _as_format_1(result: Result, question: str) -> str:
    """Format 1 kept a picture that was typed in as it stood, and one that was attached as a dead link."""
    text = result.written.get(question, "")
    for name, uri in result.pictures.items():
        text = text.replace(f"attachment:{name}", "attachment:image.png" if "![image.png]" in text else uri)
    return text


def _code_behind(result: Result, part: Part) -> list[str]:
    """The answer, and the student's other cells that define something which it names."""
    code = result.written.get(part.name) or result.code_of(part.name)
    named = set(re.findall(r"\w+", code))
    helpers = [cell.source for cell in result.cells if not cell.answers and defined_names(cell.source) & named]
    return [source.strip() for source in (code, *helpers)]
