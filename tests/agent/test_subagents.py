"""A subagent's context, budget and answer. A script stands in for the model."""

import re

import pytest

from course.agent import Toolbox, assistant_message, subagent
from course.errors import CourseError
from tests.agent.servers import PARTS
from tests.conversations.scripted import calls, says


def scripted(*turns):
    left, requests = iter(turns), []

    def reply(messages, tools, **options):
        requests.append({"messages": messages, "tools": tools, **options})
        turn = next(left)
        return {
            "choices": [
                {"message": assistant_message(turn), "finish_reason": "tool_calls" if turn["calls"] else "stop"}
            ]
        }

    return reply, requests


def double(number: int) -> int:
    return 2 * number


def test_each_task_has_a_context_of_its_own_and_no_tools():
    reply, requests = scripted(says("One."), says("Two."))
    run = subagent(PARTS, reply, "Be brief.", max_tokens=9)
    assert [run("first"), run("long " * 1000)] == ["One.", "Two."]
    messages = [{"role": "system", "content": "Be brief."}, {"role": "user", "content": "long " * 1000}]
    assert requests[1] == {"messages": messages, "tools": [], "max_tokens": 9}


def test_only_its_last_words_come_back():
    reply, requests = scripted(calls("double", number=21), says("It is even."))
    assert subagent(PARTS, reply, "", Toolbox.of(reads=[double]))("Double 21") == "It is even."
    assert requests[1]["messages"][-1]["content"] == "42"


def test_it_stops_at_its_own_budget_of_calls():
    reply, requests = scripted(*(calls("double", number=number) for number in range(9)))
    assert "Sorry" in subagent(PARTS, reply, "", Toolbox.of(reads=[double]), max_calls=2)("Go on")
    assert len(requests) == 3


def test_it_is_given_no_tool_that_writes():
    with pytest.raises(CourseError, match="Give double to the main agent"):
        subagent(PARTS, scripted()[0], "", Toolbox.of(writes=[double]))


@pytest.mark.parametrize(("emitted", "words"), [('{"answer": "yes"}', "yes"), ("Well, no.", "Well, no."), ("[]", "[]")])
def test_a_pattern_is_asked_for_and_a_server_that_ignores_it_is_not_hidden(emitted, words):
    reply, requests = scripted(says(emitted))
    assert subagent(PARTS, reply, "", pattern="yes|no")("Is it?") == words
    pattern = requests[0]["response_format"]["json_schema"]["schema"]["properties"]["answer"]["pattern"]
    assert [bool(re.search(pattern, it)) for it in ("no", "yes, and", "oh no")] == [True, False, False]
