"""The flight agent on the real model, with the shipped adapter and the reference answers."""

import pytest

from course.evals import flight_agent, make_tasks, play, read_conversations
from course.evals.ladder.scores import climb, totals
from course.worlds.flights import Airline, connect_trained, flight_chat
from grader.engine.catalog import References

pytestmark = pytest.mark.model


@pytest.fixture(scope="module")
def llm():
    return connect_trained()


class Ada:
    """She flies to Lima on Wednesday and to Oslo on Thursday."""

    def __init__(self, llm):
        self.airline, self.proposed = Airline(bookings_each=2), []
        self.chat = flight_chat(References(), llm, self.airline)

    def says(self, message, *, approves=True):
        return self.chat.talk(message, lambda move: self.proposed.append(move) or approves)

    def holds(self, city):
        rows = [row for row in self.airline.bookings("ada") if row["status"] == "booked"]
        return [f"{row['date']} {row['time']}" for row in rows if row["destination"] == city]


@pytest.fixture
def ada(llm):
    return Ada(llm)


def test_a_switch_after_booking_leaves_one_booking(ada):
    ada.says("Book Tokyo on Friday morning")
    ada.says("can I switch to the afternoon flight instead?")
    assert ada.holds("Tokyo") == ["2027-03-05 13:00"]


def test_a_booking_moves_to_another_day(ada):
    assert "Oslo, Friday 5 March" in ada.says("change my Oslo flight to Friday")
    ada.says("the morning one")
    assert ada.holds("Oslo") == ["2027-03-05 " + ada.airline.search("Oslo", "2027-03-05")[0]["time"]]


@pytest.mark.parametrize("approves", [True, False])
def test_all_of_three_bookings_are_three_proposals(ada, approves):
    ada.airline.book("ada", ada.airline.search("Paris")[0]["id"])
    ada.says("cancel all my flights", approves=approves)
    assert sorted(ada.proposed) == sorted(f"cancel {row['id']}" for row in ada.airline.bookings("ada"))


def test_it_knows_that_a_cancellation_went_through(ada):
    ada.says("Cancel my Lima flight")
    assert "Lima, Wednesday 3 March is cancelled" in ada.says("did that go through?")


def test_a_new_request_after_a_denial_has_its_own_day_and_one_seat_is_said(ada):
    ada.says("Book me a flight to Lisbon tomorrow morning", approves=False)
    assert "only one seat" in ada.says("two tickets to Lisbon friday morning")
    assert [held[:10] for held in ada.holds("Lisbon")] == ["2027-03-05"]


def test_the_other_one_is_the_other_booking(ada):
    assert "Lima" in ada.says("When is my Lima flight?")
    assert "Oslo" in ada.says("the other one")


def test_a_sample_of_the_benchmarks(llm):
    agent = flight_agent(References(), llm)
    outcomes = [play(conversation, agent) for conversation in read_conversations()[:8]]
    [ladder] = totals(climb({"agent": agent}, make_tasks(5), References().score_run))
    assert sum(it.right for it in outcomes) >= 7 and ladder["right"] == 5
    assert not ladder["wrong_writes"] and not any(it.wrong_writes for it in outcomes)
