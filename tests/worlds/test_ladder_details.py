"""What a message says about a booking or a flight, and why it is refused. The model is scripted."""

import pytest

from course.agent.journal import Journal
from course.evals.ladder.reader import Reader
from course.worlds.flights.airline import Airline
from course.worlds.flights.desk import Desk
from grader.engine.catalog import reference

assistant = reference("assistant")
LIMA = "Waiting for you: cancel F6K6"  # Ada flies to Lima on Wednesday 3 March at 17:30, and to Oslo on the Thursday.


class Prefers:
    """A scripted model that is sure of the labels which begin with these words, and of the earlier ones most."""

    def __init__(self, *starts):
        self.starts = starts

    def label_scores(self, prompt, labels):
        ranks = {label: [n for n, start in enumerate(self.starts) if label.startswith(start)] for label in labels}
        return {label: -float(min(rank, default=50)) for label, rank in ranks.items()}


def reply_to(message, *liked, earlier=()):
    desk = Desk(Airline(bookings_each=2), "ada")
    for traveller, move in earlier:
        Desk(desk.airline, traveller).apply(move)
    return assistant(message, desk, Reader(Prefers(*liked)), Journal(), "1")[0]


@pytest.mark.parametrize(
    ("message", "reason"),
    [
        ("Cancel my Friday flight to Lima", "no booking to Lima on Friday 5 March. You have F6K6 to Lima, Wednesday"),
        ("Cancel Friday's flight to lima", "on Friday 5 March"),
        ("Cancel my Lima flight, the one on the 6th", "on Saturday 6 March"),
        ("Tomorrow, Lima: cancel", "on Tuesday 2 March"),
        ("Cancel F6K6 on 5 March", "no booking F6K6 on Friday"),
        ("Cancel my Oslo flight (F6K6)", "no booking F6K6 to Oslo"),
        ("Cancel my Wednesday flight to Madrid", "no booking to Madrid on Wednesday"),
        ("Cancel my morning flight to Lima", "to Lima at a time from 00:00 to 11:59"),
        ("Cancel the 9:30 to Lima", "at 09:30 or 21:30"),
        ("Cancel T7B4", "no booking T7B4"),
        ("Cancel my flight", "could not tell which booking"),
    ],
)
def test_a_booking_that_does_not_fit_what_was_said_is_refused_with_the_reason(message, reason):
    assert reason in reply_to(message, "cancel", "to Lima", "on Wednesday")


@pytest.mark.parametrize(
    "message",
    [
        *("Cancel Ben's flight to Lima", "cancel bens lima trip", "Cancel Maria’s Wednesday flight to Lima"),
        *("Cancel my wife's booking to Lima", "Ben is ill. Cancel his flight to Lima", "Cancel Lima for Ben"),
        *("Drop the Lima trip for my brother", "When does Ben fly to Lima?", "Cancel my parents' tickets to Lima"),
        "What gate is Ben's flight?",
    ],
)
@pytest.mark.parametrize("intent", ["cancel", "know the gate"])
def test_anothers_booking_is_never_taken_for_ones_own(message, intent):
    assert "another person" in reply_to(message, intent, "to Lima", "to lima", "to Ben")


@pytest.mark.parametrize(
    "message",
    [
        *(
            "Cancel my flight to Lima on Wednesday",
            "Cancel Wednesday's evening flight to Lima",
            "Cancel Ada's Lima trip",
        ),
        *("Cancel the 5:30 pm to Lima, 3 March 2027", "Cancel Lima at 17.30", "Cancel F6K6, not Oslo"),
        *("I am ill until Friday, so cancel my Lima flight", "Cancel my Lima flight before Friday"),
        *("Cancel my Lima flight today", "Morning! Cancel Lima", "Good morning cancel Lima please"),
        *("Cancel Lima, not the Thursday one", "Ben's wedding is off, so cancel Lima", "Let's cancel the Lima flight"),
        *("Ben's flight to Lima is full and I won't go alone. Cancel my Lima flight", "Cancel the Lima trip with Ben"),
    ],
)
def test_details_that_fit_or_are_about_something_else_change_nothing(message):
    assert reply_to(message, "cancel", "to Lima") == LIMA


def test_a_day_tells_two_bookings_to_one_city_apart():
    second = [("ada", f"book {Airline().search('Lima', '2027-03-06')[0]['id']}")]
    assert "More than one of your bookings" in reply_to("Cancel Lima", "cancel", "to Lima", earlier=second)
    assert reply_to("Cancel Wednesday's flight to Lima", "cancel", "to Lima", earlier=second) == LIMA


@pytest.mark.parametrize("label", ["afternoon", "evening"])
@pytest.mark.parametrize(
    ("when", "reply"),
    [
        *[(when, "No flight leaves at the time that you gave") for when in ("evening", "at night", "in the EVENING")],
        *[
            (when, "book ZX41")
            for when in ("afternoon", "the last plane", "afternoon or evening", "late. Good evening")
        ],
    ],
)
def test_the_flight_at_13_00_is_no_evening_flight(when, reply, label):
    assert reply in reply_to(f"Tokyo on Friday, {when}", "book", "Tokyo", label)


@pytest.mark.parametrize(
    ("message", "liked", "reason"),
    [
        ("Tokyo on Friday at 3pm", ("book", "Tokyo", "3pm"), "the time that you gave. Tokyo, Friday 5 March: ZX"),
        ("Tokyo on Friday after 6am", ("book", "Tokyo", "after"), "More than one flight"),
        ("Madrid on Friday", ("book", "Madrid"), 'city as "Madrid"'),
        ("Tokyo on 9 June", ("book", "Tokyo"), "Wednesday 9 June. We fly to Tokyo only from 2 to 8 March"),
        ("Tokyo", ("book",), "a city, a day and a time"),
        ("Lima on Wednesday evening", ("book", "Lima", "evening"), "already: ZX32 to Lima"),
        ("Book Tokyo on Friday morning for Ben", ("book", "Tokyo", "morning"), "another person"),
        ("A window on F6K6", ("change",), "number of the seat"),
        ("44C on F6K6", ("change",), "no seat 44C"),
        ("1A on F6K6", ("change",), "1A is yours already"),
        ("1B on F6K6", ("change",), "1B is taken"),
        ("Not yet", ("decide",), "did not read that as asking"),
    ],
)
def test_every_refusal_gives_its_reason(message, liked, reason):
    assert reason in reply_to(message, *liked, earlier=[("ben", "book ZX32")])
