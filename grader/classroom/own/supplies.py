"""What of the course an instructor's tests are given, so that a missed exercise costs its points once."""

import ast
import builtins
from collections.abc import Iterable, Iterator

from grader.classroom.handout import Handout, Part, grade_id, source_of
from grader.classroom.own.trusted import Trusted
from grader.engine import catalog
from grader.engine.source.statements import statements_of


def lesson_exercises(handout: Handout) -> tuple[str, ...]:
    """Those that the notebook's code calls by their bare names."""
    names = catalog.exercise_names(handout.lesson) if handout.is_lesson else []
    return tuple(name for name in names if name not in _asked_for(handout))


def references_for(sources: Iterable[str], handout: Handout) -> dict[str, dict[str, object]]:
    """Of the lesson's exercises, and of any other that this code may take from `mine`."""
    nodes = [node for source in sources for node in _nodes(source)]
    attributes = [node for node in nodes if isinstance(node, ast.Attribute)]
    wanted = {*lesson_exercises(handout), *(node.attr for node in attributes)}
    is_passed_whole = sum(map(_is_mine, nodes)) > sum(_is_mine(node.value) for node in attributes)
    references: dict[str, dict[str, object]] = {}
    for name in (name for lesson in catalog.all_lessons() for name in catalog.exercise_names(lesson)):
        if name in wanted or is_passed_whole:
            exercise = catalog.find_exercise(name)
            references |= catalog.references_for(exercise)
            references[name] = {"code": catalog.reference_code(name), "uses": list(exercise.uses)}
    return references


def withheld(handout: Handout) -> tuple[str, ...]:
    """The course's exercises that one of the instructor's asks for again. `mine` must not answer those."""
    return tuple(sorted(filter(catalog.is_exercise, _asked_for(handout))))


def supplied_to(test: Trusted, part: Part, handout: Handout) -> tuple[str, ...]:
    """The lesson's exercises that this test is not about. `part` is the answer above it."""
    exercises, names = lesson_exercises(handout), _names_read(test.source)
    tested = names.intersection(exercises)
    is_under_own_answer = bool(part.stub) and part.is_code and part.name not in handout.exercises
    if part.name in exercises and (test.name == f"check_{part.name}" or part.name in names):
        tested = {part.name}
    elif names & _asked_for(handout) or (is_under_own_answer and (not tested or names - _given_names(handout))):
        return exercises
    # One that names nothing may test any of them through a helper.
    return tuple(name for name in exercises if tested and name not in tested)


def _asked_for(handout: Handout) -> set[str]:
    return {name for part in handout.parts if part.name not in handout.exercises for name in part.defines}


def _given_names(handout: Handout) -> set[str]:
    """A test that reads any other name reads an answer to one of the instructor's exercises."""
    own = {part.name for part in handout.parts if part.stub and part.name not in handout.exercises}
    cells = [cell for cell in handout.cells if cell["cell_type"] == "code" and grade_id(cell) not in own]
    bound = {name for cell in cells for statement in statements_of(source_of(cell)) for name in statement.binds}
    return bound | set(vars(builtins))


def _names_read(source: str) -> set[str]:
    statements = statements_of(source)
    free = {name for each in statements for name in each.reads} - {name for each in statements for name in each.binds}
    return free | {node.attr for node in _nodes(source) if isinstance(node, ast.Attribute) and _is_mine(node.value)}


def _nodes(source: str) -> Iterator[ast.AST]:
    return (node for statement in statements_of(source) for node in ast.walk(statement.node))


def _is_mine(node: ast.AST) -> bool:
    return isinstance(node, ast.Name) and node.id == "mine"
