"""`course eval`: its rules, and its report on a server whose replies are scripted."""

import re

import pytest

from course.errors import CourseError
from course.evals.next_turns.checks import checks_of
from course.training.examples import read_examples
from course_cli.main import main
from tests.model.stand_in import stand_in
from tests.training.shop import TOOLS, call, calls, conversation, says, user, write

FIND = {"call": "find", "arguments": {"title": ["Moby Dick", "The Whale"], "copies": [1]}}


@pytest.fixture
def read_checks(tmp_path):
    return lambda *lines: checks_of(read_examples(write(tmp_path / "file", *lines)))


def asking(*checks):
    return {"messages": conversation(0), "tools": TOOLS, "checks": list(checks)}


@pytest.mark.parametrize(
    ("check", "reply", "right"),
    [
        (FIND, calls(call("find", copies=1, title="moby-dick")), True),
        (FIND, calls(call("find", title="The Whale", copies=1.0)) | {"content": "A moment."}, True),
        (FIND, calls(call("find", title="Moby", copies=1)), False),
        (FIND, calls(call("find", title="Moby Dick", copies="1")), False),
        (FIND, calls(call("find", title="Moby Dick", copies=True)), False),
        (FIND, calls(call("find", title="Moby Dick")), False),
        (FIND, calls(call("find", title="Moby Dick", copies=1, cover="soft")), False),
        (FIND, calls(call("order", title="Moby Dick", copies=1)), False),
        (FIND, calls(*[call("find", title="Moby Dick", copies=1)] * 2), False),
        (FIND, calls({"function": {"name": "find", "arguments": '{"title": "Mo'}}), False),
        (FIND, says("find Moby Dick 1"), False),
        ({"says": ["1200.50", "B-417"]}, says("b417, for $1,200.50"), True),
        ({"says": ["1200.50", "B-417"]}, says("$1,200.50"), False),
        ({"says": ["B-417"]}, calls(call("order", title="A")) | {"content": "B-417"}, False),
        ({"says": []}, says("Hello"), True),
        ({"says": []}, says(" \n"), False),
        ({"says": []}, says(None), False),
    ],
)
def test_a_reply_is_right_by_the_rules(read_checks, check, reply, right):
    [read] = read_checks(asking({"at": 1, **check}))
    assert read.accepts(reply) == right


def test_without_checks_they_come_from_the_conversation(read_checks):
    checks = read_checks(conversation(0))
    assert [it.kind for it in checks] == ["calls", "answers", "answers", "talk", "calls", "answers", "talk"]
    assert all(it.accepts(conversation(0)[it.at]) for it in checks)
    assert [it.accepts(conversation(6)[it.at]) for it in checks] == [it.kind == "talk" for it in checks]


def test_calls_made_together_may_come_in_any_order(read_checks):
    first, second = call("order", title="A"), call("order", 2, title="B")
    [check] = read_checks([user("Both"), calls(first, second)])
    assert check.accepts(calls(second, first))
    assert not check.accepts(calls(first, first))


@pytest.mark.parametrize(
    ("check", "cause"),
    [
        ({"at": 99, "says": []}, "from 1 to 14"),
        ({"at": 2, "says": []}, "no result"),
        ({"at": 1}, "needs .call."),
        ({"at": 1, "says": "B-417"}, "a list of values"),
        ({"at": 1, "call": "find", "arguments": {"title": "A"}}, "a list of right values"),
    ],
)
def test_a_bad_check_gets_its_line_and_the_cause(read_checks, check, cause):
    with pytest.raises(CourseError, match=f"Line 2: .*{cause}"):
        read_checks(conversation(0), asking(check))


def test_a_server_is_scored_on_its_own_replies_with_the_halves_apart(tmp_path, monkeypatch, capsys):
    file = write(tmp_path / "file", *(conversation(number)[:4] for number in range(3)))
    with stand_in() as server:
        server.answer = lambda _: (200, {"choices": [{"message": says("It is \x1b[2J$1,200.")}]}, {})
        monkeypatch.setenv("COURSE_BASE_URL", server.address)
        monkeypatch.setenv("COURSE_API_MODEL", "theirs")
        assert main(["eval", str(file)]) == 0
    assert sorted(len(it.json["messages"]) for it in server.requests) == [1, 1, 1, 3, 3, 3]
    assert all(it.json["tools"] == TOOLS for it in server.requests)
    printed = capsys.readouterr().out
    assert re.search(r"first half +0 of 2, 0% \(0 to 66%\) +1 of 2, 50% \(9 to 91%\) +none", printed)
    assert re.search(r"second half +0 of 1.*\nall +0 of 3.* 1 of 3", printed)
    assert re.search(r'wanted: words with "1310".*\| got: It is', printed)
    assert "Line 3" not in printed
    assert "\x1b" not in printed
