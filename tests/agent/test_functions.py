"""Typed Python functions as tools, through the whole loop. A script stands in for the model."""

import datetime
import json
from typing import Literal

import pytest

from course.agent import Chat, Journal, Toolbox
from course.errors import CourseError
from tests.agent.servers import PARTS
from tests.conversations.scripted import calls, says


def chat_on(toolbox, *turns, parts=PARTS, **settings):
    left = iter(turns)
    return Chat(parts, lambda messages: next(left, says("Next?")), toolbox, **settings)


@pytest.fixture
def bank():
    paid = []

    def pay(
        amount: float,
        urgent: bool,
        names: list[str],
        day: datetime.date | None = None,
        account: Literal["current", "savings"] = "current",
    ) -> dict[str, object]:
        """Pay people."""
        paid.append((amount, urgent, names, day, account))
        if names == ["Nobody"]:
            raise OSError("The line went dead")
        return {"fee": 35, "day": day, "pin": "1234"}

    async def fee(times=1):
        return {"fee": 35 * times, "pin": "1234"}

    return Toolbox.of(reads=[fee], writes=[pay], secret_keys=["pin"]), paid


PAYMENT = {"amount": 50, "urgent": False, "names": ["Ann"]}


def test_the_hints_are_the_schema(bank):
    _, pay = bank[0].schemas
    assert pay == {
        "name": "pay",
        "description": "Pay people.",
        "input_schema": {
            "type": "object",
            "properties": {
                "amount": {"type": "number"},
                "urgent": {"type": "boolean"},
                "names": {"type": "array", "items": {"type": "string"}},
                "day": {"anyOf": [{"type": "string", "format": "date"}, {"type": "null"}]},
                "account": {"type": "string", "enum": ["current", "savings"]},
            },
            "required": ["amount", "urgent", "names"],
            "additionalProperties": False,
        },
    }
    assert list(pay["input_schema"]["properties"])[:2] == ["amount", "urgent"]


def test_a_result_is_json_without_its_secrets(bank):
    assert chat_on(bank[0], calls("fee", times=2)).say("Fee?") == '{"fee": 70, "pin": "[hidden]"} Next?'


def test_an_ordinary_function_runs_after_a_yes_even_in_another_process(bank, tmp_path):
    toolbox, paid = bank
    chat_on(toolbox, calls("pay", **PAYMENT, day="2027-03-04"), journal=Journal(tmp_path / "j"), name="a").say("Pay")
    assert paid == []
    reply = chat_on(toolbox, journal=Journal(tmp_path / "j"), name="a").say("ok")
    assert paid == [(50.0, False, ["Ann"], datetime.date(2027, 3, 4), "current")]
    assert reply == '{"fee": 35, "day": "2027-03-04", "pin": "[hidden]"} Next?'


@pytest.mark.parametrize(
    "wrong", [{"urgent": "false"}, {"amount": "50"}, {"names": "Ann"}, {"day": "soon"}, {"account": "x"}, {"more": 1}]
)
def test_nobody_is_asked_to_approve_a_call_that_does_not_fit(bank, wrong):
    chat = chat_on(bank[0], calls("pay", **PAYMENT | wrong))
    reply = chat.say("Pay")
    assert reply.startswith("Bad arguments for pay") and next(iter(wrong)) in reply
    assert chat.proposal is None


def test_an_ordinary_function_is_never_run_twice(bank):
    toolbox, paid = bank
    failing = chat_on(toolbox, calls("pay", **PAYMENT | {"names": ["Nobody"]}))
    assert "The line went dead. It may or may not" in failing.talk("Pay", lambda move: True)
    crashed = chat_on(toolbox, calls("pay", **PAYMENT))
    crashed.say("Pay")
    crashed.journal.set(crashed.proposal["key"], "in progress")
    assert "may or may not" in crashed.carry_on()
    assert len(paid) == 1


def test_every_call_crosses_the_learners_boundary():
    class Watched:
        def __getattr__(self, name):
            return getattr(PARTS, name)

        def dispatch(self, call, *rest):
            crossed.append(call["name"])
            return PARTS.dispatch(call, *rest)

    def look():
        return {}["gate"]

    def cancel():
        raise AssertionError

    crossed = []
    toolbox = Toolbox.of(reads=[look], writes=[cancel], permit=lambda call: "Sign in." * (call["name"] == "cancel"))
    reply = chat_on(toolbox, calls("look"), calls("cancel"), parts=Watched()).say("Go")
    assert (crossed, reply) == (["look", "cancel"], "Error: 'gate' Error: Sign in. Next?")


def test_a_move_and_what_apply_returns():
    def renew(title=""):
        return f"renew {title}"

    toolbox = Toolbox.of(reads=[], writes=[renew], apply=lambda move, key: {"made": move})
    assert toolbox.schemas[0]["input_schema"]["properties"] == {"title": {"type": "string"}}
    reply = chat_on(toolbox, calls("renew", title="Emma")).talk("Renew", lambda move: move == "renew Emma")
    assert json.loads(reply.removesuffix(" Next?")) == {"made": "renew Emma"}


def test_a_function_that_cannot_be_a_tool_is_named():
    def starred(*cities): ...

    def hinted(journal: Journal): ...

    for function in (starred, hinted):
        with pytest.raises(CourseError, match=f"{function.__name__} cannot be a tool"):
            Toolbox.of(reads=[function])
