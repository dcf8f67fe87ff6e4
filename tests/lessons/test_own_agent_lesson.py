"""Lesson 19's desk and examples, which learners copy. No model takes part."""

import datetime

import pytest

from grader.engine.catalog import References
from grader.lessons.build import source_cells

MONDAY = datetime.date(2027, 3, 1)


@pytest.fixture(scope="module")
def lesson():
    sources = [cell.source for cell in source_cells("19_your_own_agent") if cell.cell_type == "code"]
    names = {}
    exec(sources[0], names)
    names["mine"] = References()
    for source in sources:
        if source.startswith(("NAME =", "TESTS =", "EXAMPLES =", "def new_desk", "def faults_in")):
            exec(source.partition("\nCOUNT =")[0].partition("\nresults(")[0], names)
    return names


def test_the_examples_can_be_learnt_and_hold_no_test(lesson):
    examples = lesson["read_transcripts"](References(), lesson["EXAMPLES"], lesson["new_desk"])
    made_up, leaked = lesson["faults_in"](examples).values()
    assert {name for name, _ in made_up} == {"copies"}
    assert leaked == []


@pytest.mark.parametrize(
    ("words", "day"), [("Tomorrow", 2), ("today", 1), ("next Friday", 5), ("on the 12th", 12), ("March 18th", 18)]
)
def test_a_day_is_read_as_people_say_it(lesson, words, day):
    assert lesson["to_date"](words, MONDAY) == datetime.date(2027, 3, day)


def test_a_hold_outlives_a_restart_and_is_made_once(lesson, tmp_path):
    def restarted():
        return lesson["open_desk"](tmp_path / "desk.db", MONDAY)

    move = restarted().tools["reserve"](title="hobbit", day="Friday", copies=3)
    for each in (move, move, "cancel Emma"):
        restarted().apply(each, "key")
    assert lesson["rows"](restarted()) == [
        {"title": "The Hobbit", "copies": 3, "edition": "paperback", "day": "2027-03-05"}
    ]
