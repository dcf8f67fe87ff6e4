from dataclasses import replace

import pytest

from course.errors import CourseError
from grader.engine import catalog, child, limits
from grader.engine.card import html_card, plain_card
from grader.engine.child import Output
from grader.engine.exercise import Case, Exercise
from grader.engine.marking import mark


def doubling(number):
    return Case("Twice the number.", {"number": number}, 2 * number)


DOUBLE = Exercise(
    name="double",
    cases=[doubling(1), doubling(2)],
    random_case=lambda rng: doubling(rng.randrange(10**6, 10**7)),
    random_count=2,
    hints=[],
    seconds=0.3,
    forbids=["fractions"],
)


def marked(body, **options):
    return mark(DOUBLE, ["import os, sys", "def double(number):\n    " + body.replace("\n", "\n    ")], **options)


RUNAWAYS = {
    "loops": ("while True:\n    number += 1", "ran out of time"),
    "loops under a bare except": (
        "while True:\n    try:\n        number += 1\n    except:\n        pass",
        "out of time",
    ),
    "holds the interpreter": ("return 9 ** 9 ** 10", "ran out of time"),
    "prints without end": ("while True:\n    print('x' * 999)", "ran out of time"),
    "writes without end": ("while True:\n    os.write(1, b'x' * 999)", "ran out of time"),
    "exits": ("sys.exit(0)", "tried to exit"),
    "calls exit": ("exit()", "tried to exit"),
    "ends its process": ("os._exit(0)", "ended without returning"),
    "asks for input": ("try:\n    return input()\nexcept Exception:\n    return 2 * number", "input()"),
    "exhausts memory": ("hoard = []\nwhile True:\n    hoard.append(bytes(10**8))", "ran out of memory"),
    "recurses": ("return double(number)", "RecursionError"),
    "returns too much": ("return 'x' * 20_000_000", "far more data"),
    "returns a huge number": ("return 10**5000", "ValueError"),
    "returns a loop": ("loop = []\nloop.append(loop)\nreturn loop", "RecursionError"),
    "equals everything": ("return type('All', (), {'__eq__': lambda *_: True})()", "type All"),
    "is an int that equals everything": ("return type('All', (int,), {'__eq__': lambda *_: True})()", "Twice"),
    "loads the model": ("import course.model", "without the model"),
    "uses a forbidden library": ("import fractions", "write that part yourself"),
    "borrows the reference": ("from grader import mine\nreturn mine.double(number)", "your own code"),
}


@pytest.mark.parametrize(("body", "says"), RUNAWAYS.values(), ids=RUNAWAYS)
def test_a_runaway_answer_gets_a_card(body, says):
    verdict = marked(body)
    assert (verdict.status, verdict.points) == ("failed", 0)
    assert says in verdict.message
    assert len(plain_card(verdict)) < 3000


def test_an_answer_that_sleeps_is_stopped_by_the_clock(monkeypatch):
    monkeypatch.setattr(child.Job, "wall_seconds", 1)
    assert "ran out of time" in marked("__import__('time').sleep(999)").message


def test_memory_is_watched_where_the_system_sets_no_limit(monkeypatch):
    monkeypatch.setattr(limits, "MEMORY_LIMIT", 50 * 1024**2)
    assert "ran out of memory" in marked("hoard = b'x' * 10**8\n__import__('time').sleep(999)").message


def test_noise_does_not_cost_a_right_answer(capfd):
    verdict = marked("print('x' * 10**7)\nprint('\\d', file=sys.stderr)\nos.write(2, b'!')\nreturn 2 * number")
    assert (verdict.status, verdict.points) == ("passed", 3)
    assert capfd.readouterr() == ("", "")


def test_the_card_shows_the_first_failing_case_with_its_prints():
    assert plain_card(marked("print('seen', number)\nreturn 2"), tips=False).splitlines() == [
        "double: not yet (1 of 4 cases)",
        "  case      double(2)",
        "  expected  4",
        "  got       2",
        "  printed   seen 2",
        "Twice the number.",
    ]


@pytest.mark.parametrize(
    ("line", "says"),
    [
        ("np.exp(1000.0)", "Cell In[2], line 4: RuntimeWarning: overflow encountered in exp\n  np.exp(1000.0)"),
        ("np.mean([])", "Cell In[2], line 4: RuntimeWarning: Mean of empty slice"),
        ("traceback.print_stack()", 'File "Cell In[2]", line 4, in double\n    traceback.print_stack()'),
    ],
)
def test_a_card_names_the_learners_cell_and_no_file(line, says):
    answer = f"# My answer\nimport os, traceback\ndef double(number):\n    {line}\ncheck('double')"
    prints = mark(DOUBLE, ["import numpy as np", "", answer]).prints
    assert says in prints and ".py" not in prints


def test_a_card_shows_a_few_lines_of_a_flood():
    lines = marked("for _ in range(400):\n    print(0)").prints.splitlines()
    assert lines == ["0"] * limits.PRINT_LINES + ["... and 760 more characters"]


def test_code_in_a_cards_sentence_is_set_as_code():
    verdict = replace(marked("return 0"), message="Use `a < b`, and no ```json fence```.")
    assert "Use <code>a &lt; b</code>, and no ```json fence```." in html_card(verdict)


def test_the_learners_text_stays_text():
    verdict = marked("print('<script>\\x1b[2J\\ud800')\nraise ValueError('<img src=x>')")
    assert "<script>" not in html_card(verdict) and "<img" not in html_card(verdict)
    assert b"\x1b" not in plain_card(verdict).encode("utf-8")


def test_a_failed_import_is_named_in_place_of_the_name_that_it_left_missing():
    verdict = mark(DOUBLE, ["import nummpy as np", "def double(number):\n    return np.multiply(number, 2)"])
    assert "nummpy" in verdict.message


def test_a_syntax_error_is_not_mistaken_for_a_stub():
    verdict = mark(DOUBLE, ["def double(number):\n    pass", "def double(number):\n    return number *"])
    assert verdict.status == "failed" and "line 2" in verdict.message


def test_hard_coded_outputs_fail_hidden_cases_and_learn_nothing_of_them(monkeypatch):
    monkeypatch.setenv(child.SEED_VARIABLE, "s3cret")
    table = {case.given["number"]: case.expected for case in DOUBLE.visible_cases()}
    body = f"assert '{child.SEED_VARIABLE}' not in os.environ\nprint(number)\nreturn {table}[number]"
    assert marked(body).status == "passed"
    verdict = marked(body, hidden_seed="s3cret")
    assert verdict.status == "failed"
    assert not any(str(case.given["number"]) in repr(verdict) for case in DOUBLE.random_cases("hidden:s3cret"))


def test_a_mistake_in_an_earlier_exercise_costs_once():
    cells = ["import numpy as np", "def softmax(*args):\n    return 0", catalog.reference_code("sample")]
    assert mark(replace(catalog.find_exercise("sample"), random_count=0), cells).status == "passed"


@pytest.mark.parametrize(
    "data", [b"", b"\xff", b"[]\n" * 4, b'{"value": {"array": 1}, "prints": ""}\n', b"[" * 10**5], ids=len
)
def test_garbage_from_the_child_is_a_failure(data):
    def run(job):
        started = [b'{"ready": true, "prints": ""}'] + [b'{"value": null, "changed": [], "prints": ""}'] * 2
        return Output(b"\n".join([*started, data]), "exit")

    assert marked("return 2 * number", run=run).status == "failed"


def test_a_misspelt_exercise_gets_a_suggestion():
    with pytest.raises(CourseError, match='Did you mean "softmax"'):
        catalog.find_exercise("sofmax")
