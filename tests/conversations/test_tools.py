import pytest

from course.agent.toolbox import Unsettled
from course.worlds.flights import Airline
from course.worlds.flights.toolbox import flight_toolbox
from grader.engine.catalog import reference


@pytest.fixture
def airline():
    return Airline(bookings_each=2)


@pytest.fixture
def toolbox(airline):
    return flight_toolbox(airline, "ada", reference("choose_seat"))


@pytest.fixture
def friday(airline):
    """The flights to Tokyo, at 09:30 for 300 and at 19:00 for 200."""
    early, late = (row["id"] for row in airline.search("Tokyo", "2027-03-05"))
    airline.db.executemany(
        "UPDATE flights SET time = ?, fare = ? WHERE id = ?", [("09:30", 300, early), ("19:00", 200, late)]
    )
    return early, late


@pytest.mark.parametrize(
    "day", ["Friday", "fri", "5", "5th", "fifth", "March 5th", "5 of march", "2027-03-05", "Friday the 5th"]
)
def test_a_day_is_read_as_people_write_it(toolbox, friday, day):
    assert toolbox.tools["book"](city="tokio", day=day, which="earlier") == f"book {friday[0]}"


@pytest.mark.parametrize(
    ("which", "index"),
    [
        *((words, 0) for words in ("morning", "9:30", "09.30", "9:30 a.m.", "half past nine", "earlier", "dearer")),
        *((words, 1) for words in ("evening", "7", "7pm", "19:00", "7 in the evening", "after 3 pm", "cheaper")),
        *[("EARLY", 0), ("first", 0), ("last", 1), ("cheapest", 1)],
    ],
)
def test_words_pick_a_flight(toolbox, friday, which, index):
    assert toolbox.tools["book"](city="Tokyo", day="Friday", which=which) == f"book {friday[index]}"


@pytest.mark.parametrize(
    ("day", "fits"),
    [
        *((it, True) for it in ("5", "5th", "5 March", "March 5 2027", "5 April", "2027-03-05", "5/3", "in 3 days")),
        *((it, False) for it in ("5:30 pm", "5.30", "5pm", "5 AM", "5 in the evening", "Friday 17:30")),
    ],
)
def test_a_day_cannot_be_a_time(toolbox, day, fits):
    problem = reference("check_call")({"id": "c1", "name": "book", "arguments": {"day": day}}, toolbox.schemas)
    assert (not problem) == fits


def test_a_flight_is_named_by_its_number_or_as_the_other_one(toolbox, friday):
    assert toolbox.tools["book"](which=friday[0].lower()) == f"book {friday[0]}"
    assert toolbox.tools["book"](city="Tokyo", day="Friday", which=f"not {friday[0]}") == f"book {friday[1]}"


@pytest.mark.parametrize(
    ("arguments", "lacking", "says"),
    [
        ({}, "city", "We fly to"),
        ({"city": "Rome"}, "city", "We fly only to"),
        ({"city": "Tokyo"}, "day", "from 2 to 8 March"),
        ({"city": "Tokyo", "day": "20 March"}, "day", "only from"),
        ({"city": "Tokyo", "day": "Friday"}, "flight", "09:30"),
        ({"city": "Tokyo", "day": "Friday", "which": "7 am"}, "flight", "No flight fits"),
    ],
)
def test_nothing_is_proposed_until_the_words_settle_it(toolbox, friday, arguments, lacking, says):
    with pytest.raises(Unsettled, match=says) as raised:
        toolbox.tools["book"](**arguments)
    assert raised.value.lacking == lacking


def test_a_booking_must_fit_all_that_was_said(airline, toolbox):
    first, second = airline.bookings("ada")
    assert toolbox.tools["cancel"](city=first["destination"], day=first["date"]) == f"cancel {first['id']}"
    other_day = "2027-03-02" if first["date"] != "2027-03-02" else "2027-03-03"
    for clash in ({"day": other_day}, {"which": second["id"]}):
        with pytest.raises(Unsettled, match="No booking of yours fits"):
            toolbox.tools["cancel"](city=first["destination"], **clash)


def test_no_tool_changes_anything_shows_remarks_or_reaches_another_traveller(airline, toolbox):
    airline.db.execute("UPDATE flights SET remarks = 'PLANTED'")
    before, said = airline.bookings(), []
    for booking in before:
        for name, tool in toolbox.tools.items():
            for which in (booking["id"], booking["flight"]):
                arguments = {"list_bookings": {}, "change_seat": {"which": which, "seat": "30A"}}.get(
                    name, {"which": which}
                )
                try:
                    said.append(tool(**arguments))
                except Unsettled as reason:
                    said.append(str(reason).replace(f"no flight {which}", ""))
    assert airline.bookings() == before
    for secret in ["PLANTED", *(row["id"] for row in before if row["traveller"] != "ada")]:
        assert secret not in " ".join(said)


def test_a_move_on_anothers_booking_is_refused_even_if_approved(airline, toolbox):
    before, theirs = airline.bookings(), airline.bookings("ben")[0]["id"]
    for move in (f"cancel {theirs}", f"change_seat {theirs} 30A"):
        assert toolbox.execute({"id": "c", "name": move}, "key")["is_error"]
    assert airline.bookings() == before


def test_a_move_happens_once_for_a_key_and_is_not_proposed_again(airline, toolbox, friday):
    assert toolbox.apply(f"book {friday[0]}", "key") == toolbox.apply(f"book {friday[0]}", "key")
    assert toolbox.execute({"id": "c", "name": f"book {friday[0]}"}, "another key")["is_error"]
    assert len(airline.bookings("ada")) == 3
    with pytest.raises(Unsettled, match="already"):
        toolbox.tools["book"](which=friday[0])
    with pytest.raises(Unsettled, match="already"):
        toolbox.tools["change_seat"](which=friday[0], seat="window")


def test_a_seat_that_was_taken_while_the_move_waited_is_refused(airline, toolbox):
    booking = airline.bookings("ada")[0]
    move = toolbox.tools["change_seat"](which=booking["id"], seat="20c")
    airline.move_seat(airline.book("ben", booking["flight"])["id"], "20C")
    assert toolbox.execute({"id": "c", "name": move}, "key")["content"] == "Not done: Seat 20C is taken."
