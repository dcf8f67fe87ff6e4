from types import SimpleNamespace

import pytest

from course.views.deltas import deltas_view
from course.views.loop import loop_view
from course.worlds.flights.tools import flight_schemas, flight_tools
from grader.engine.catalog import reference
from grader.engine.scripted import Script
from grader.exercises.shared.samples import turn
from tests.views.test_episode import BOOKING

OPENING = [{"role": "system", "content": "Be brief."}, {"role": "user", "content": "Book Oslo."}]
FRAGMENTS = [
    {"id": "c1", "function": {"name": "get_flight", "arguments": '{"fli'}},
    {"function": {"arguments": 'ght": "<script>"}'}},
]
CHUNKS = [
    *({"choices": [{"index": 0, "delta": {"tool_calls": [fragment]}}]} for fragment in FRAGMENTS),
    {"choices": [{"index": 0, "finish_reason": "tool_calls"}]},
    {"choices": [], "usage": {}},
]


def executor_for(airline):
    tools = flight_tools(airline, "ada")
    return lambda made: reference("dispatch")(made, flight_schemas(), tools, lambda _: None, lambda _: None)


def scripted_loop_view(model):
    return loop_view(model, executor_for, reference("run_turn"), reference("write_results"), OPENING)


def loop(turns):
    model = Script(turns, "The script ran out.")
    request, buttons, screen = scripted_loop_view(model).children
    ask, run, again = buttons.children
    return SimpleNamespace(model=model, request=request, ask=ask, run=run, again=again, screen=screen)


def test_only_running_a_call_books_and_only_asking_again_tells_the_model():
    view = loop(BOOKING)
    for button in (view.run, view.ask, view.run, view.ask):
        button.click()
    assert "only text until you run it" in view.screen.value and "table is empty" in view.screen.value
    view.run.click()
    assert "is made: ZX42 to Oslo" in view.screen.value
    view.ask.click()
    assert "Turn 3 has no calls" in view.screen.value and view.ask.disabled and view.run.disabled
    assert [len(history) for [history] in view.model.calls] == [2, 4, 6]


def test_a_new_request_starts_again_and_stays_text():
    view = loop([BOOKING[1], turn("Hello.")])
    view.ask.click()
    view.run.click()
    view.request.value = "<script>"
    view.ask.click()
    assert view.model.calls[-1] == [[OPENING[0], {"role": "user", "content": "<script>"}]]
    assert "table is empty" in view.screen.value and "<script>" not in view.screen.value


def test_after_a_failed_request_the_model_can_be_asked_again():
    view = loop([TimeoutError("No answer."), turn("Hello.")])
    view.ask.click()
    assert "No answer." in view.screen.value
    view.ask.click()
    assert "Turn 1 has no calls" in view.screen.value


@pytest.mark.parametrize(
    ("arrived", "point"), list(enumerate(["still arriving"] * 2 + ["Do not run it"] + ["Only now may"] * 2))
)
def test_a_streamed_call_may_run_only_once_the_turn_is_over(arrived, point):
    controls, screen = deltas_view(reference("join_openai_deltas"), CHUNKS).children
    controls.children[0].value = arrived
    assert point in screen.value and "<script>" not in screen.value
