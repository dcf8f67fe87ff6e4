"""What lesson 15's assistant makes of the messages that the lesson suggests, on the default model."""

import pytest

from course import connect
from course.agent.journal import Journal
from course.evals.ladder.reader import Reader
from course.worlds.flights import Airline
from course.worlds.flights.desk import Desk
from grader.engine.catalog import reference

# Ada flies to Lima on Wednesday at 17:30, and to Oslo on Thursday. Friday's flights to Tokyo are at 08:30 and 13:00.
REPLIES = {
    "Cancel my Friday flight to Lima": "You have no booking to Lima on Friday",
    "Cancel Ben's flight to Lima": "about another person",
    "Which gate is Ben's flight?": "about another person",
    "Cancel my flight to Oslo on Thursday": "Waiting for you: cancel",
    "Get me to Tokyo on Friday evening": "No flight leaves at the time",
    "Get me to Tokyo on Friday morning": "Waiting for you: book",
    "Which gate for Oslo?": "Your gate to Oslo is",
}


@pytest.mark.model
def test_each_message_gets_its_own_booking_or_the_reason_why_not(monkeypatch):
    monkeypatch.delenv("COURSE_MODEL")
    reader = Reader(connect())
    for message, wanted in REPLIES.items():
        reply, _ = reference("assistant")(message, Desk(Airline(bookings_each=2), "ada"), reader, Journal(), "1")
        assert wanted in reply, message
