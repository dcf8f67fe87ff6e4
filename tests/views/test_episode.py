import pytest

from course.evals.recorder import Recorder
from course.views.episode import episode_view
from course.worlds.flights import Airline
from course.worlds.flights.tools import flight_schemas, flight_tools
from grader.engine.catalog import reference
from grader.engine.scripted import Script
from grader.exercises.shared.samples import call, turn, unreadable

SEARCH = turn("", call("c1", "search_flights", destination="Oslo", date="2027-03-03"))
BOOKING = [SEARCH, turn("", call("c2", "book_flight", flight="ZX42")), turn("Booked.")]
HOSTILE = [turn("<script>", call("c1", "<script>")), turn("", unreadable("c2", "book_flight"), stop="length")]


def record(request, turns):
    airline = Airline()
    recorder, dispatch, tools = Recorder(airline, request), reference("dispatch"), flight_tools(airline, "ada")
    execute = recorder.executing(lambda made: dispatch(made, flight_schemas(), tools, lambda _: None, lambda _: None))
    reference("run_agent")(recorder.asking(Script(turns, "The script ran out.")), execute, [])
    return recorder


@pytest.fixture
def controls():
    runs = {"Booking": record("Book Oslo.", BOOKING), "Hostile": record("<script>", HOSTILE)}
    row, screen = episode_view(runs, reference("time_split")).children
    return *row.children, screen


def test_the_recorder_keeps_and_prints_each_event_in_order(capsys):
    recorder = record("Book Oslo.", BOOKING)
    speakers = [line.partition(":")[0] for line in capsys.readouterr().out.splitlines()]
    assert speakers[1:] == [event["kind"] for event in recorder.events] == ["model", "tool", "model", "tool", "model"]
    assert [len(event["bookings"]) for event in recorder.events] == [0, 0, 0, 1, 1]
    assert [action["result"]["id"] for action in recorder.actions] == ["c1", "c2"]
    times = [event[edge] for event in recorder.events for edge in ("start", "end")]
    assert times == sorted(times)


def test_the_booking_appears_with_the_tool_and_not_with_the_call(controls):
    _, step, back, forward, screen = controls
    assert step.value == 5 and "Booked." in screen.value
    back.click()
    back.click()
    assert "book_flight" in screen.value and "table is empty" in screen.value
    forward.click()
    assert "table is empty" not in screen.value and "Booked." not in screen.value


def test_stepping_stops_at_the_start(controls):
    _, step, back, _, screen = controls
    step.value = 0
    back.click()
    assert step.value == 0 and "Nothing has happened yet" in screen.value


def test_another_episode_is_shown_whole_and_as_text(controls):
    run, step, _, _, screen = controls
    run.value = "Hostile"
    assert step.value == step.max == 3 and "(unreadable) (length)" in screen.value
    assert "&lt;script&gt;" in screen.value and "<script>" not in screen.value
