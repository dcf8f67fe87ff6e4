"""The solved notebooks of 0f71f33 keep their points, handed in as they are or merged into today's lessons."""

import json

import pytest

from course.paths import notebooks_dir
from grader.engine import catalog
from grader.engine.card import plain_card
from grader.engine.marking import mark
from grader.engine.migration.imports import migrated
from grader.engine.source.extract import extract
from grader.lessons.merge import merged
from tests.migration import code_of, lessons_of, solved

# The exercises whose rules CHANGELOG.md says have changed since.
CHANGED_RULES = {"carry_on", "read_tool_result"}


@pytest.mark.parametrize("lesson", lessons_of("0f71f33")[1:])
def test_its_solved_notebooks_pass(lesson, run):
    old = solved("0f71f33", lesson)["cells"]
    today = json.loads((notebooks_dir() / f"{lesson}.ipynb").read_bytes())["cells"]
    handed_in, upgraded = code_of(old), code_of(merged(old, today))
    verdicts = []
    for exercise in catalog.exercises_of(lesson):
        if f'check("{exercise.name}")' in handed_in and exercise.name not in CHANGED_RULES:
            verdicts.append(mark(exercise, handed_in, run=run))
            if needs(exercise, upgraded) != needs(exercise, migrated(handed_in)):
                verdicts.append(mark(exercise, upgraded, run=run))
    assert verdicts
    assert not [plain_card(verdict) for verdict in verdicts if verdict.status != "passed"]


def needs(exercise, cells):
    """The answer with its helpers. Imports are left out, since each lesson lays them out anew."""
    code = extract(exercise.name, cells, exercise.uses).code
    return "".join(code[code.find("def ") :].split())
