import json

import pytest

from course.agent.envelopes import ENVELOPES, wrap
from course.agent.messages import assistant_message
from course.errors import CourseError
from course.worlds.flights.airline import CITIES, Airline
from course.worlds.flights.tools import booking_examples, cancel_example, example, flight_schemas, flight_tools
from grader.engine.catalog import reference
from grader.exercises.shared.samples import call, turn, unreadable


def test_the_tools_act_for_their_user_and_check_no_rights():
    airline = Airline()
    adas, bens = flight_tools(airline, "ada"), flight_tools(airline, "ben")
    flight = adas["search_flights"]("Oslo", "2027-03-03")[1]["flight"]
    booked = adas["book_flight"](flight)
    assert (adas["list_bookings"](), bens["list_bookings"]()) == ([booked], [])
    assert bens["get_flight"](flight)["destination"] == "Oslo"
    assert bens["get_traveller"]("ada")["name"] == "Ada Okafor"
    assert bens["cancel_booking"](booked["booking"]) == booked | {"status": "cancelled"}


def test_the_examples_make_valid_calls_and_give_no_answer_away():
    messages = booking_examples() + cancel_example()
    made = [one for message in messages for one in message.get("tool_calls", [])]
    assert [one["id"] for one in made] == [message["tool_call_id"] for message in messages if message["role"] == "tool"]
    assert len({one["id"] for one in made}) == len(made) == 5
    for one in made:
        read = reference("read_call")(one["id"], *one["function"].values())
        assert reference("check_call")(read, flight_schemas()) is None
    assert not any(word in json.dumps(messages) for word in (*CITIES, "ZX"))


def test_an_examples_ids_are_short_plain_and_distinct_whatever_its_arguments():
    step = ("run_sql", {"sql": "SELECT seat FROM bookings WHERE id = 'M3T8'"}, [["4C"]])
    ids = {message.get("tool_call_id") for message in example("Which seat?", step, step, reply="4C.")} - {None}
    assert len(ids) == 2 and all(len(one) == 9 and one.isalnum() for one in ids)


def test_a_call_goes_into_the_history_encoded_once():
    calls = [call("c1", "add_note", note="Núñez"), unreadable("c2", "book_flight")]
    written = assistant_message(turn("", *calls))["tool_calls"]
    assert [one["function"]["arguments"] for one in written] == ['{"note": "Núñez"}', "{}"]


@pytest.mark.parametrize("envelope", ENVELOPES)
@pytest.mark.parametrize("text", ["", "Olá"])
@pytest.mark.parametrize("stop", ["", "length", "refusal"])
def test_a_wrapped_turn_reads_back_the_same(envelope, text, stop):
    for calls in ([], [call("c1", "book_flight", flight="ZX41"), call("c2", "list_bookings")]):
        played = turn(text, *calls, stop=stop)
        assert reference("read_envelope")(envelope, wrap(envelope, played)) == played


def test_an_unknown_envelope_is_refused_with_the_choices():
    with pytest.raises(CourseError, match="chat, responses, anthropic"):
        wrap("gemini", turn("Hello."))
