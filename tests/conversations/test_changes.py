"""Moving a booking, all of the bookings, and cancelled ones: what the tools do with a call."""

import pytest

from course.agent.toolbox import Unsettled
from course.worlds.flights import Airline, flight_toolbox
from grader.engine.catalog import reference

LIMA = "F6K6"  # On Wednesday 3 March at 17:30. Ada also flies to Oslo on the Thursday.


@pytest.fixture
def airline():
    return Airline(bookings_each=2)


@pytest.fixture
def toolbox(airline):
    return flight_toolbox(airline, "ada", reference("choose_seat"))


@pytest.mark.parametrize(
    ("target", "city", "day", "index"),
    [
        ({"new_which": "morning"}, "Lima", 3, 0),
        ({"new_which": "other"}, "Lima", 3, 0),
        ({"new_day": "Friday", "new_which": "earlier"}, "Lima", 5, 0),
        ({"new_day": "Friday", "new_which": "same"}, "Lima", 5, 1),
        ({"new_day": "day before", "new_which": "later"}, "Lima", 2, 1),
        ({"new_day": "two days later", "new_which": "later"}, "Lima", 5, 1),
        ({"new_day": "day after tomorrow", "new_which": "earlier"}, "Lima", 3, 0),
        ({"new_city": "Paris", "new_which": "morning"}, "Paris", 3, 0),
    ],
)
def test_a_booking_moves_and_keeps_what_was_not_named(airline, toolbox, target, city, day, index):
    flight, seat = airline.search(city, f"2027-03-0{day}")[index]["id"], airline.move_seat(LIMA, "20C")["seat"]
    move = toolbox.tools["change_flight"](city="Lima", **target)
    assert move == f"change_flight {LIMA} {flight}"
    assert toolbox.apply(move, "key") == toolbox.apply(move, "key")
    assert (airline.booking(LIMA)["flight"], airline.booking(LIMA)["seat"]) == (flight, seat)
    assert len(airline.bookings("ada")) == 2


@pytest.mark.parametrize(
    ("target", "lacking"),
    [
        ({}, "new_day"),
        ({"new_day": "9 June"}, "new_day"),
        ({"new_day": "soon"}, "new_day"),
        ({"new_day": "Friday"}, "new_flight"),
        ({"new_city": "Rome"}, "new_city"),
        ({"new_which": "evening"}, "nothing"),
    ],
)
def test_no_move_is_proposed_until_the_new_flight_is_settled(toolbox, target, lacking):
    with pytest.raises(Unsettled) as raised:
        toolbox.tools["change_flight"](city="Lima", **target)
    assert raised.value.lacking == lacking


def test_a_moved_booking_gets_another_seat_if_its_own_is_taken(airline, toolbox):
    move = toolbox.tools["change_flight"](city="Lima", new_which="morning")
    taken = airline.book("ben", move.split()[2])["seat"]
    assert taken == airline.booking(LIMA)["seat"]
    toolbox.apply(move, "key")
    assert airline.booking(LIMA)["seat"] != taken


@pytest.mark.parametrize("meanwhile", ["cancel {0}", "book {1}"])
def test_a_move_that_was_overtaken_while_it_waited_is_refused(airline, toolbox, meanwhile):
    move = toolbox.tools["change_flight"](city="Lima", new_which="morning")
    toolbox.apply(meanwhile.format(*move.split()[1:]), "first")
    before = airline.bookings()
    assert toolbox.execute({"id": "c", "name": move}, "second")["is_error"]
    assert airline.bookings() == before


def test_the_card_says_one_seat_and_that_a_booking_to_the_same_city_stands(toolbox):
    lima, tokyo = (toolbox.tools["book"](city=city, day="Friday", which="morning") for city in ("Lima", "Tokyo"))
    assert f"{LIMA} to Lima, Wednesday 3 March at 17:30 would stand as well" in toolbox.describe(lima)
    assert "one seat" in toolbox.describe(tokyo) and "stand" not in toolbox.describe(tokyo)


@pytest.mark.parametrize("approves", [True, False])
@pytest.mark.parametrize(
    ("city", "cities"), [("", ["Lima", "Oslo", "Lima"]), ("Lima", ["Lima", "Lima"]), ("not Lima", ["Oslo"])]
)
def test_all_takes_each_booking_once_whatever_the_answers(airline, toolbox, approves, city, cities):
    airline.book("ada", airline.search("Lima", "2027-03-07")[0]["id"])
    which, proposed = "all", []
    for _ in cities:
        move = toolbox.tools["cancel"](city=city, which=which)
        proposed.append(move.split()[1])
        which = f"all after {proposed[-1]}"
        if approves:
            toolbox.apply(move, move)
    assert [airline.booking(it)["destination"] for it in dict.fromkeys(proposed)] == cities
    with pytest.raises(Unsettled, match="the last of them"):
        toolbox.tools["cancel"](city=city, which=which)


def test_a_misread_exception_does_not_become_all(toolbox):
    with pytest.raises(Unsettled, match="No booking of yours fits"):
        toolbox.tools["cancel"](city="not Cuzco", which="all")


def test_a_read_takes_all_at_once(toolbox):
    assert toolbox.tools["show_booking"](which="all").count("gate") == 2


@pytest.mark.parametrize("tool", ["show_booking", "paid", "cancel", "change_seat", "change_flight"])
@pytest.mark.parametrize("named", [{"which": LIMA}, {"which": "ZX32"}, {"city": "lima"}, {"day": "Wednesday"}])
def test_a_cancelled_booking_is_said_to_be_cancelled(airline, toolbox, tool, named):
    airline.cancel(LIMA)
    with pytest.raises(Unsettled, match=f"{LIMA} to Lima, Wednesday 3 March is cancelled"):
        toolbox.tools[tool](**named)


def test_a_cancelled_booking_is_listed_and_can_be_booked_again(airline, toolbox):
    flight = airline.cancel(LIMA)["flight"]
    assert toolbox.tools["list_bookings"]().endswith("Wednesday 3 March is cancelled.")
    assert toolbox.tools["book"](which=LIMA) == f"book {flight}"
