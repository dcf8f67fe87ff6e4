import ast
from importlib import import_module

import pytest

from course.agent import Journal
from course.views import tokens_view
from course.worlds.flights import Airline
from grader import demo
from grader.engine import catalog
from grader.engine.migration import homes
from grader.engine.migration.imports import migrated
from grader.engine.migration.released import released_names
from grader.engine.source.statements import statements_of
from tests.migration import RELEASES, code_of, lessons_of, solved


def run(*cells):
    names = {}
    for cell in migrated(cells):
        exec(cell, names)
    return names


def imported_by_released_notebooks():
    cells = (cell for old in RELEASES for lesson in lessons_of(old) for cell in code_of(solved(old, lesson)["cells"]))
    nodes = (node for cell in cells for statement in statements_of(cell) for node in ast.walk(statement.node))
    imports = (node for node in nodes if isinstance(node, ast.ImportFrom) and node.module in released_names())
    return sorted({(node.module, alias.name) for node in imports for alias in node.names})


def test_every_name_that_a_released_notebook_imports_arrives():
    names = [(module, name) for module, name in imported_by_released_notebooks() if module not in ("course", "grader")]
    assert len(names) > 100
    lost = [
        f'"{module}.{name}": "course.ITS.NEW.PATH",'
        for module, name in names
        if homes.home_of(module, name) is None and f"{module}.{name}" not in homes.RENAMED
    ]
    advice = "Add these to RENAMED in grader/engine/migration/homes.py, with None for one that has gone for good:"
    assert not lost, "\n".join([advice, *lost])


def test_the_table_leads_from_released_names_to_real_ones():
    for old, new in homes.RENAMED.items():
        module, name = old.rsplit(".", 1)
        assert name in released_names()[module]
        assert new is None or hasattr(import_module(new.rpartition(".")[0]), new.rpartition(".")[2])


@pytest.mark.parametrize(
    ("imports", "use"),
    [
        ("from course.worlds.journal import Journal", "Journal"),
        ("from course.worlds.journal import Journal as Log", "Log"),
        ("from course.worlds.journal import (\n    Entry,  # a row (or so)\n    Journal,\n)", "Journal"),
        ("from course.worlds.journal \\\n    import Entry, \\\n    Journal", "Journal"),
        ("from course.worlds.journal import *", "Journal"),
        ("import course.worlds.journal", "course.worlds.journal.Journal"),
        ("import json, course.worlds.journal, os.path", "json and os and course.worlds.journal.Journal"),
        ("import course.worlds.journal as j", "j.Journal"),
        ("import course.worlds.journal as j", "getattr(j, 'Journal')"),
        ("from course.worlds import journal, flights", "flights.Airline and journal.Journal"),
        ("from course import worlds", "worlds.journal.Journal"),
        ("import course", "course.worlds.journal.Journal"),
        ("def f():\n    from course.worlds.journal import Entry, Journal\n    return Journal", "f()"),
        ("def f():\r\n\timport course.worlds.journal\r\n\treturn course.worlds.journal.Journal", "f()"),
        ("if True: from course.worlds.journal import Entry, Journal; x = Journal", "x"),
        ("import course.worlds.journal", "f'{course.worlds.journal.Journal}' and course.worlds.journal.Journal"),
        ("from importlib import import_module", "import_module('course.worlds.journal').Journal"),
    ],
)
def test_every_form_of_import(imports, use):
    cells = migrated([imports, f"found = {use}"])
    assert run(*cells)["found"] is Journal
    assert "worlds.journal" not in "".join(cells)
    assert migrated(cells) == cells


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("from grader.lessons import demo as found", demo),
        ("from course.worlds.flight_tools import Airline as found", Airline),  # That module only imported it.
        ("from course.views import token_strip\nfound = token_strip.tokens_view", tokens_view),
        ("import course.views.token_strip\nfound = course.views.token_strip.tokens_view", tokens_view),
        ("from course.worlds import ladder\nfound = ladder.values.WEEKDAYS[0].lower()[:3]", "mon"),
        ("from course.worlds.flights import TRAVELLERS\nfound = 'ada' in TRAVELLERS", True),
        ("from course.worlds.flights import *\nfound = Airline and 'ada' in TRAVELLERS", True),
        ("from course.worlds import flights\nfound = flights.Airline and 'ada' in flights.TRAVELLERS", True),
    ],
)
def test_names_of_the_inner_modules(code, expected):
    assert run(code)["found"] == expected
    assert migrated(migrated([code])) == migrated([code])


def test_a_name_goes_to_its_public_module_and_not_to_a_namesake():
    code = "from course.worlds.journal import Journal\nfrom course.worlds.turns import prompt_for"
    assert migrated([code]) == (code.replace("worlds.journal", "agent"),)


def test_a_name_that_has_gone_costs_only_the_code_that_runs_it(monkeypatch):
    monkeypatch.setitem(homes.RENAMED, "course.worlds.journal.Entry", None)
    cell = "from course.worlds.journal import Journal, Entry\ndef first(entry: Entry | None): return Journal"
    assert "# No longer part of the course: Entry" in migrated([cell])[0]
    assert run(cell)["first"](None) is Journal
    with pytest.raises(TypeError):
        run(cell, "Entry()")


def test_magics_and_unfinished_code_are_no_obstacle():
    cell = "%%time\n!echo it's\nfrom course.worlds.journal import Journal  # mine\ndef park(:\n"
    assert migrated([cell]) == (cell.replace("worlds.journal", "agent"),)


@pytest.mark.parametrize(
    "code",
    [
        "# from course.worlds.journal import Journal",
        'note = """\nfrom course.worlds.journal import Journal\n"""',
        "print('see course.worlds.journal.Journal')",
        "from course.worlds.flights import Airlnie",
        "from . import course\nfrom mine.course.worlds.journal import Journal",
        "course = Course()\ncourse.worlds.journal.Journal",
        "from course.worlds import maze\ndef f(maze): return maze.trail, maze.position",
        "from course.views import token_strip\ntoken_strip([])",
    ],
)
def test_all_else_is_left_as_it_was_typed(code):
    assert migrated([code]) == (code,)


@pytest.mark.parametrize("lesson", catalog.all_lessons())
def test_todays_lessons_are_left_alone(lesson):
    cells = (*catalog.code_cells(lesson, live=False), *catalog.code_cells(lesson, live=True))
    assert migrated(cells) == cells
