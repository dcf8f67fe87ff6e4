"""Who has answers of one shape, in enough code that chance is a poor explanation."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from grader.classroom.folder import ClassFolder
from grader.classroom.grading.result import Result
from grader.classroom.handout import RUBRIC, Handout, source_of
from grader.classroom.likeness.shape import Program, Shape
from grader.classroom.lms.records import load_record
from grader.classroom.written.model_answers import model_answers
from grader.engine.catalog import reference_code

# In statements and expressions beyond the stub's. A line has about 7. People who work alone often write a loop of 40
# alike, and several short answers alike are less telling than one long one.
LONG_ANSWER = 60
WHOLE_LESSON = 80
ALL_BUT_ONE = 100
LONG_PROSE = 25  # Words.

_Key = frozenset[tuple[str, Shape]]


@dataclass(frozen=True, eq=False)
class Author:
    name: str
    texts: dict[str, str]  # By answer cell.
    shapes: dict[str, Shape]
    code: _Key  # Those of the shapes that are not prose.
    lesson: _Key  # The same without the exercises that the instructor has added.
    is_student: bool = True
    team: str = ""


@dataclass(frozen=True)
class Match:
    authors: tuple[Author, ...]  # The solutions come first, if they are one of them.
    answers: dict[str, int]  # With how many other students have each in that shape.
    size: int
    labels: dict[str, str]  # What a reader calls each answer.


def find_matches(folder: ClassFolder, lesson: str) -> list[Match]:
    """Largest first. Students who match the solutions are each set beside those, not beside one another."""
    handout = Handout(folder.release(lesson), lesson)
    reader = Reader(handout)
    authors = list(_solutions(folder, handout, reader))
    for result in folder.results(lesson):
        record = load_record(folder, str(result.student), lesson)
        authors.append(reader.student(result, record.team if record else ""))
    holders: defaultdict[_Key, list[Author]] = defaultdict(list)
    for author in authors:
        for key in set(telling_sets(author)):
            holders[key].append(author)
    writers = Counter(item for author in authors if author.is_student for item in author.shapes.items())
    shared: defaultdict[tuple[Author, ...], set[tuple[str, Shape]]] = defaultdict(set)
    for key, group in holders.items():
        students = [author for author in group if author.is_student]
        if not group[0].is_student:
            for student in students:
                shared[group[0], student] |= key
        elif len({student.team or student for student in students}) > 1 and not _is_chance(key, students, writers):
            shared[tuple(students)] |= key
    order, matches = [part.name for part in handout.parts], []
    for alike, items in shared.items():
        named = sum(author.is_student for author in alike)
        others = {item[0]: writers[item] - named for item in sorted(items, key=lambda item: order.index(item[0]))}
        matches.append(Match(alike, others, sum(shape.size for _, shape in items), handout.labels))
    return sorted(matches, key=lambda match: (-match.size, [author.name for author in match.authors]))


def _is_chance(key: _Key, students: list[Author], writers: Counter[tuple[str, Shape]]) -> bool:
    """In a class of 200, some two share all but one answer by chance, if each of those is a usual way to write it."""
    is_whole = any(key in (student.code, student.lesson) for student in students)
    return len(key) > 1 and not is_whole and all(writers[item] > len(students) for item in key)


def telling_sets(author: Author) -> Iterator[_Key]:
    code = author.code
    for item in author.shapes.items():
        if item[1].size >= (LONG_ANSWER if item in code else LONG_PROSE):
            yield frozenset([item])
    for whole in {code, author.lesson}:
        total = sum(shape.size for _, shape in whole)
        if total >= WHOLE_LESSON:
            yield whole
        yield from (whole - {item} for item in whole if total - item[1].size >= ALL_BUT_ONE)


class Reader:
    def __init__(self, handout: Handout) -> None:
        self._parts, self._exercises = handout.parts, handout.exercises
        given = "\n".join(source_of(cell) for cell in handout.cells if cell["cell_type"] == "code")
        self._asked_for = {name for part in handout.parts for name in part.defines}
        self._imports = re.findall(r"^(?:import|from) .*", given, re.MULTILINE)
        stubs = {part.name: part.stub for part in handout.parts if part.is_code}
        self._stubs = self._shapes(stubs, [])

    def student(self, result: Result, team: str) -> Author:
        written = {name: text for name, text in result.written.items() if name not in result.guessed}
        texts = {part.name: written.get(part.name) or result.code_of(part.name) for part in self._parts}
        helpers = [cell.source for cell in result.cells if cell.kind == "code"]
        return self.author(str(result.student), texts, helpers, team=team)

    def author(self, name: str, texts: dict[str, str], cells: Sequence[str], **details: Any) -> Author:
        shapes = {}
        for answer, shape in self._shapes(texts, cells).items():
            # Three of a stub's nodes are the `raise NotImplementedError()` that the answer replaces.
            given = max(0, self._stubs[answer].size - 3) if answer in self._stubs else 0
            if shape != self._stubs.get(answer) and shape.size > given:
                shapes[answer] = Shape(shape.tokens, shape.size - given)
        prose = {part.name for part in self._parts if not part.is_code}
        code = frozenset(item for item in shapes.items() if item[0] not in prose)
        lesson = frozenset(item for item in code if item[0] in self._exercises)
        return Author(name, texts, shapes, code, lesson, **details)

    def _shapes(self, texts: dict[str, str], cells: Sequence[str]) -> dict[str, Shape]:
        program, shapes = Program([*self._imports, *cells, *texts.values()]), {}
        for part in (part for part in self._parts if texts.get(part.name)):
            if part.is_code:
                shapes[part.name] = program.shape(texts[part.name], sorted(part.defines), self._asked_for)
            else:
                said = tuple(re.findall(r"\w+", texts[part.name].casefold()))
                shapes[part.name] = Shape(said, len(said))
        return shapes


def _solutions(folder: ClassFolder, handout: Handout, reader: Reader) -> Iterator[Author]:
    """Today's public solutions, and those in source/, which may be an earlier edition's or the instructor's own."""
    public = {name: reference_code(name) for name in handout.exercises}
    kept = model_answers(folder, handout.lesson, required=[])
    texts = {part.name: kept.get(part.name, "") for part in handout.parts if not part.is_task}
    texts |= {name: _model_answer(texts[name]) for name in handout.questions.keys() & texts.keys()}
    name = "The public solutions" if handout.is_lesson else "Your own answers"
    yield reader.author(name, texts, [], is_student=False)
    yield reader.author("The public solutions", public, [], is_student=False)


def _model_answer(cell: str) -> str:
    return cell.partition(RUBRIC)[0].removeprefix("**Model answer.**").strip()
