"""What a student wrote, set apart from what they were given: their written answers, code and pictures."""

import hashlib
import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import takewhile
from urllib.parse import quote

from grader.classroom.grading.result import OwnCell, Result
from grader.classroom.handout import Handout, Part, defined_names, words
from grader.classroom.submissions.reading import Cell, Work

_DATA_URI = re.compile(r"data:image/[\w.+-]+;base64,[A-Za-z0-9+/=]+")


def with_own_words(result: Result, works: Sequence[Work], handout: Handout) -> Result:
    """Several works are the candidates of a submission that needs review. None of its answers is then known blank."""
    pictures: dict[str, str] = {}
    written = {} if result.reason else {name: "" for name, part in handout.questions.items() if not part.is_task}
    guessed, own, outputs = [], [], {}
    for work in works:
        cells = [cell if handout.gave(cell.source) else _without_pictures(cell, pictures) for cell in work.cells]
        used: set[int] = set()
        for name, question in handout.questions.items():
            places, is_guess = _answer(cells, question, handout)
            if places and not written.get(name):
                written[name] = "\n\n".join(cells[place].source.strip("\n").rstrip() for place in places)
                outputs[name] = [output for place in places for output in cells[place].outputs]
                guessed += [name] * (is_guess or len(works) > 1)
                used.update(places)
        own += [
            OwnCell(cell.kind, cell.source, answers_in(cell, handout), work.file if len(works) > 1 else "")
            for place, cell in enumerate(cells)
            if place not in used and not handout.gave(cell.source)
        ]
    notice = " ".join(filter(None, (work.notice for work in works)))
    result = replace(result, written=written, guessed=tuple(guessed), outputs=outputs)
    return replace(result, notice=notice, cells=tuple(own), pictures=pictures)


def answers_in(cell: Cell, handout: Handout) -> tuple[str, ...]:
    """The answer cells that this one is, or that it defines something of."""
    parts = [part for part in handout.parts if not part.is_written]
    names = defined_names(cell.source) if cell.kind == "code" else set()
    is_an_answer = any(part.name == cell.grade_id for part in parts)
    # Two of an instructor's exercises may both ask for `result`. The cell's own id then says which it is.
    return tuple(
        part.name
        for part in parts
        if part.name == cell.grade_id or (part.defines & names and (part.name in names or not is_an_answer))
    )


def _answer(cells: list[Cell], question: Part, handout: Handout) -> tuple[list[int], bool]:
    """The places of the answer cell and of the new cells under it. Failing that, a guess at new prose elsewhere."""

    def is_free(place: int) -> bool:
        cell = cells[place]
        return not (cell.grade_id or handout.gave(cell.source) or answers_in(cell, handout))

    def below(place: int) -> list[int]:
        filled = (later for later in range(place + 1, len(cells)) if cells[later].source.strip())
        return list(takewhile(is_free, filled))

    if marked := [place for place, cell in enumerate(cells) if cell.grade_id == question.name]:
        typed = [place for place in marked if not handout.gave(cells[place].source)]
        if found := typed + below(marked[-1]):
            return found, not (typed or question.is_task)
    elif question.prompt:  # A script, or a notebook whose editor has dropped the cells' metadata.
        ends = words(question.prompt), words(question.prompt.strip().rpartition("\n\n")[2])
        prompts = [place for place, cell in enumerate(cells) if words(cell.source) in ends]
        if prompts and (found := below(prompts[-1])):
            return found, False
    kind = "code" if question.is_code else "prose"
    return [place for place, cell in enumerate(cells) if cell.kind == kind and is_free(place)], True


def _without_pictures(cell: Cell, pictures: dict[str, str]) -> Cell:
    """Moves each picture to `pictures`, under a name made from its content: Jupyter calls them all image.png."""

    def keep(uri: str) -> str:
        name = hashlib.sha256(uri.encode("utf-8", "replace")).hexdigest()[:16]
        pictures[name] = uri
        return f"attachment:{name}"

    if cell.kind == "code":
        return cell
    source = cell.source
    for name, uri in sorted(cell.attachments.items(), key=lambda item: -len(item[0])):
        for spelling in (name, quote(name)):
            if f"attachment:{spelling}" in source:
                source = source.replace(f"attachment:{spelling}", keep(uri))
    return replace(cell, source=_DATA_URI.sub(lambda match: keep(match[0]), source))
