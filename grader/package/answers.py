"""The answers that go into a package, each cut down to the statements that it needs outside the course."""

import ast
from collections.abc import Iterator
from dataclasses import dataclass

from grader.engine import catalog
from grader.engine.source.statements import Statement, statements_of
from grader.engine.supplied import supplied_in
from grader.learner import kept, notebook

_READS_BY_NAME = {"eval", "exec", "globals"}
_FROM_THE_COURSE = '''\
def {name}(*args, **kwargs):
    """Your class may mark this further exercise, so the installed course runs it until you pass it."""
    from grader.engine.catalog import reference

    return reference("{name}")(*args, **kwargs)'''


@dataclass(frozen=True)
class Answer:
    name: str
    is_own: bool  # Or else it is the reference.
    statements: list[Statement]  # An import among them has one name.
    calls: list[str]  # The other answers that it reads by their bare names.


def exercises() -> list[str]:
    return [name for lesson in catalog.lesson_names() for name in catalog.exercise_names(lesson)]


def gather() -> list[Answer]:
    """In the course's order, so that each comes after those that it calls.

    A student is never given the code of an exercise that their class may mark.
    """
    given = _class_notebooks()
    is_student = notebook.in_class() or bool(given)
    supplied = {name for name in supplied_in(given) if f'check(\\"{name}\\")' not in given}
    answers = []
    for name in exercises():
        if (code := kept.read(name)) is not None:
            answers.append(_answer(name, code, is_own=True))
        elif not is_student or name in supplied:
            answers.append(_answer(name, catalog.reference_code(name), is_own=False))
        elif catalog.is_further(name):
            answers.append(_answer(name, _FROM_THE_COURSE.format(name=name), is_own=False))
    return answers


def _class_notebooks() -> str:
    """Their files' text. A terminal cannot ask a kernel, so it looks beside the answers, and one folder down."""
    home = kept.folder.parent
    paths = [
        *home.glob("*.ipynb"),
        *(path for lesson in catalog.all_lessons() for path in home.glob(f"{lesson}/*.ipynb")),
    ]
    texts = (path.read_text(encoding="utf-8", errors="replace") for path in paths if path.is_file())
    return "".join(text for text in texts if "class_mode()" in text)


def names_read(statements: list[Statement]) -> set[str]:
    return {node.id for statement in statements for node in ast.walk(statement.node) if isinstance(node, ast.Name)}


def _answer(name: str, code: str, *, is_own: bool) -> Answer:
    statements = [part for statement in statements_of(code) for part in _one_name_each(statement)]
    supplied = [other for other in exercises()[: exercises().index(name)] if _is_supplied(other, name, statements)]
    statements = [it for it in statements if it.text not in [f"{other} = mine.{other}" for other in supplied]]
    read = names_read(statements)
    if read.isdisjoint(_READS_BY_NAME):
        statements = [it for it in statements if not _is_unused_import(it, read | {name})]
        supplied = [other for other in supplied if other in read]
    if "display" in {word for it in statements for word in it.reads} - {word for it in statements for word in it.binds}:
        statements += statements_of("display = print")  # A notebook has it unimported.
    return Answer(name, is_own, statements, supplied)


def _is_supplied(other: str, name: str, statements: list[Statement]) -> bool:
    binders = [statement.text for statement in statements if other in statement.binds]
    return f"{other} = mine.{other}" in binders or (not binders and other in catalog.find_exercise(name).uses)


def _is_unused_import(statement: Statement, read: set[str]) -> bool:
    is_future = getattr(statement.node, "module", None) == "__future__"
    return statement.is_import and not is_future and statement.binds.isdisjoint({"*", *read})


def _one_name_each(statement: Statement) -> Iterator[Statement]:
    match statement.node:
        case ast.Import(names=aliases):
            for alias in aliases:
                yield from statements_of(ast.unparse(ast.Import([alias])))
        case ast.ImportFrom(module=module, names=aliases, level=level):
            for alias in aliases:
                yield from statements_of(ast.unparse(ast.ImportFrom(module, [alias], level)))
        case _:
            yield statement
