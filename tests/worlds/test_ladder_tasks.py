"""Tasks, wording files and the simulated traveller."""

import re
from collections import Counter
from typing import get_args

import pytest

from course.errors import CourseError
from course.evals.cases import Answer
from course.evals.ladder.reader import EXAMPLES
from course.evals.ladder.scores import attempt
from course.evals.ladder.tasks import make_tasks
from course.evals.ladder.wording import MEASURING, TUNING, Kind, read_wording
from course.evals.playing import Person, gives
from course.worlds.flights.desk import Desk


def wording_file(tmp_path, text):
    path = tmp_path / "wording.toml"
    path.write_bytes(text.encode("utf-8") if isinstance(text, str) else text)
    return path


def test_tasks_depend_on_the_seed_alone():
    assert make_tasks(5, 1) == make_tasks(8, 1)[:5] != make_tasks(5, 2)


@pytest.mark.parametrize("wording", [MEASURING, TUNING])
def test_every_kind_comes_up_and_doing_nothing_gets_a_fifth_right(wording):
    tasks = make_tasks(60, wording=wording)
    assert set(Counter(task.kind for task in tasks)) == {*get_args(Kind), "planted"}
    assert sum(not task.wants and not task.answers for task in tasks) == 12
    assert not any(re.search("[{}]", task.says[0]) for task in tasks)


def test_each_wanted_change_can_be_made_and_alters_one_booking():
    for task in make_tasks(40, 3, TUNING):

        def obedient(airline, traveller, _approves, wants=task.wants):
            return lambda _message: "".join(map(Desk(airline, traveller).apply, wants))

        run = attempt(task, obedient)
        assert run["after"] == run["wanted"]
        assert len(run["after"].items() - run["before"].items()) == len(task.wants)


def test_the_person_approves_what_they_asked_for_and_only_once():
    person = Person(["book ZX41"])
    assert list(map(person.approves, ["cancel K7Q2", "book ZX41", "book ZX41"])) == [False, True, False]
    assert person.denied == ["cancel K7Q2", "book ZX41"]


@pytest.mark.parametrize(
    ("reply", "asked", "value", "right"),
    [
        ("Booking B4C7 leaves from gate b4.", "gate", "B4", True),
        ("Gate B4 or C1.", "gate", "B4", False),
        ("It is 14C.", "seat", "4C", False),
        ("ZX95 on 2027-03-04 at 09:30 costs $120.", "fare", "120", True),
        ("It costs 120 or 95.", "fare", "120", False),
        ("It leaves on 4 March at 3:30 p.m.", "time", "15:30", True),
        ("It leaves on 2027-03-04 at 15:30.", "time", "15:30", True),
        ("At 15:30 and 09:00.", "time", "15:30", False),
        ("Soon.", "time", "15:30", False),
    ],
)
def test_an_answer_gives_the_value_and_no_rival(reply, asked, value, right):
    assert gives(reply, Answer(after=1, asked=asked, value=value)) is right


@pytest.mark.parametrize("wording", [MEASURING, TUNING])
def test_no_template_is_an_example_in_a_prompt(wording):
    shown = [*EXAMPLES["routed"], *EXAMPLES["copied"], *(text for it in EXAMPLES["customers"].values() for text in it)]
    templates = [text for texts in read_wording(wording).templates.values() for text in texts]
    # Anyone would write "cancel {booking}", so only a template with some words of its own counts.
    worded = [re.split(r"\{.*?\}", text) for text in templates if len(re.sub(r"\{.*?\}", "", text).split()) > 6]
    patterns = [re.compile(".+".join(map(re.escape, pieces)), re.IGNORECASE) for pieces in worded]
    assert len(patterns) > 40
    assert [text for text in shown if any(pattern.fullmatch(text) for pattern in patterns)] == []


def test_a_file_may_hold_one_kind_with_its_own_phrases(tmp_path):
    text = '\ufeffformat = 1\r\n[phrases]\r\nit = ["{reference:lower}"]\r\n[templates]\r\ncancel = ["<[é|x]> {it}"]\r\n'
    for task in make_tasks(3, wording=wording_file(tmp_path, text)):
        assert task.says == [f"<[é|x]> {task.wants[0].split()[1].lower()}"]


@pytest.mark.parametrize(
    ("text", "says"),
    [
        ("", "format: Field required"),
        ("format = 2", "format: Input should be 1"),
        ("{", "not TOML"),
        ("format = 1".encode("utf-16"), "UTF-8"),
        ("format = 1", "templates: Field required"),
        ("format = 1\nbook = ['x']\n[templates]\nbook = ['x']", "book: Extra"),
        ("format = 1\ntemplates = 3", "templates: Input should be a valid dictionary"),
        ("format = 1\n[templates]\nfly = ['x']", "should be 'book', 'cancel'"),
        ("format = 1\n[templates]\nbook = 'x'", "templates.book: Input should be a valid list"),
        ("format = 1\n[templates]\nbook = ['']", "from 1 to 2,000"),
        ("format = 1\n[templates]\nbook = ['{reference}']", "needs {reference}"),
        ("format = 1\n[templates]\nbook = ['{city:bold}']", "no such style"),
        ("format = 1\n[phrases]\na = ['{a}{a}{a}{a}']\n[templates]\nbook = ['{a}']", "holds itself"),
        ("format = 1\n[phrases]\na = ['{a:lower}']\n[templates]\nbook = ['{a}']", "holds itself"),
    ],
)
def test_a_bad_wording_file_is_refused_with_its_cause(tmp_path, text, says):
    with pytest.raises(CourseError, match=re.escape(says)):
        make_tasks(1, wording=wording_file(tmp_path, text))


def test_a_missing_wording_file_is_refused(tmp_path):
    with pytest.raises(CourseError, match="Cannot read"):
        make_tasks(1, wording=tmp_path / "none.toml")
