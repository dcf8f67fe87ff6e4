from dataclasses import replace

import pytest

from course.agent import Chat, Journal, Toolbox
from course.errors import CourseError
from course.worlds.flights import Airline
from grader.engine.catalog import References
from tests.conversations.scripted import calls, says, scripted_chat

BOOK = calls("book", city="Tokyo", day="Friday", which="earlier")


def test_a_write_waits_through_a_restart_and_happens_once(tmp_path):
    def reopened(turns):
        airline = Airline(path=tmp_path / "airline.db")
        return airline, scripted_chat(airline, turns, journal=Journal(tmp_path / "chat.db"), name="Ada")

    airline, chat = reopened([BOOK])
    chat.say("Tokyo on Friday, early")
    assert airline.bookings() == []
    (airline, chat), (_, second_tab) = reopened([]), reopened([])
    assert chat.proposal["call"]["name"].startswith("book ZX")
    assert chat.decide("yes").startswith("Booked")
    assert second_tab.decide("yes") == ""
    assert len(airline.bookings()) == 1


def test_a_crash_just_after_the_write_does_not_repeat_it():
    airline = Airline()
    chat = scripted_chat(airline, [BOOK])
    working = chat.toolbox

    def apply_and_crash(move, key):
        working.apply(move, key)
        raise ConnectionError

    chat.toolbox = replace(working, apply=apply_and_crash)
    with pytest.raises(ConnectionError):
        chat.talk("Tokyo on Friday, early", lambda move: True)
    chat.toolbox = working
    assert chat.carry_on().startswith("Booked")
    assert len(airline.bookings()) == 1


YES = ["Yes!", "y", "ok", "OK.", "yes please", "Yes, book it", "sure, go ahead", "please do", "that's fine, thanks"]
NO = ["no", "N", "No thanks", "don’t", "no, stop", "never mind"]
UNCLEAR = ["yes, but Saturday", "yes, cancel it", "cancel it", "ok?", "yes no", "yes, not that one", "no problem", "hm"]


@pytest.mark.parametrize("typed", YES + NO + UNCLEAR)
def test_a_proposal_waits_until_it_is_clearly_answered(typed):
    airline = Airline()
    chat = scripted_chat(airline, [BOOK])
    chat.say("Tokyo on Friday, early")
    reply = chat.say(typed)
    assert (len(airline.bookings()), chat.proposal is not None) == (typed in YES, typed in UNCLEAR)
    assert reply.startswith("Please answer yes or no") == (typed in UNCLEAR)
    assert sum(message["role"] == "user" for message in chat.messages) == 1


def test_what_follows_a_no_goes_to_the_model():
    chat = scripted_chat(Airline(), [BOOK])
    chat.say("Tokyo on Friday, early")
    chat.say("No, on Saturday")
    assert (chat.proposal, chat.messages[-2]["content"]) == (None, "No, on Saturday")


def test_a_button_answers_only_the_proposal_that_was_shown():
    airline = Airline()
    chat = scripted_chat(airline, [BOOK, calls("book", city="Oslo", day="Friday", which="earlier")])
    chat.say("Tokyo and Oslo on Friday, early")
    shown = chat.proposal["key"]
    chat.decide("yes", shown)
    chat.decide("yes", shown)
    assert len(airline.bookings()) == 1 and "Oslo" in chat.question


def test_a_denial_goes_back_to_the_model_and_is_not_proposed_again():
    proposed = []
    chat = scripted_chat(Airline(), [BOOK, BOOK])
    reply = chat.talk("Tokyo on Friday, early", lambda move: bool(proposed.append(move)))
    assert reply == f"Not done: {proposed[0]} Sorry, I could not work that out."
    assert len(proposed) == 1


def test_a_claim_that_the_model_makes_up_never_reaches_the_traveller():
    chat = scripted_chat(Airline(), [says("Booked! Your gate is B2."), says("Which day?")], sentences={"Which day?"})
    assert [chat.say("Oslo"), chat.say("Oslo")] == ["Please tell me in other words what you need.", "Which day?"]


@pytest.mark.parametrize("message", [" ", "x" * 2001])
def test_an_empty_or_endless_message_is_refused_and_not_stored(message):
    chat = scripted_chat(Airline(), [])
    with pytest.raises(CourseError, match="from 1 to 2,000"):
        chat.say(message)
    assert chat.messages == []


def test_data_can_be_left_for_the_model_to_tell():
    def balance(account: str):
        return {"balance": 120} if account == "main" else "There is no such account."

    turns = iter([calls("balance", account="old"), calls("balance", account="main"), says("You have 120.")])
    chat = Chat(References(), lambda messages: next(turns), Toolbox.of(reads=[balance]), tells_data=False)
    assert chat.say("My balance?") == "There is no such account. You have 120."
