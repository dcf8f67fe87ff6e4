from dataclasses import replace

import pytest

from course.agent.journal import Journal
from course.errors import CourseError
from course.worlds.flights import Airline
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


@pytest.mark.parametrize(("typed", "bookings"), [("Yes!", 1), ("no", 0), ("yes, but Saturday", 0)])
def test_only_a_plain_yes_approves_a_waiting_proposal(typed, bookings):
    airline = Airline()
    chat = scripted_chat(airline, [BOOK])
    chat.say("Tokyo on Friday, early")
    chat.say(typed)
    assert (len(airline.bookings()), chat.proposal) == (bookings, None)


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
