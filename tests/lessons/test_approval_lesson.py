"""What lesson 11's given cells promise, with a scripted model."""

from types import SimpleNamespace

import nbformat
import pytest

from course.agent.journal import Journal
from course.worlds.flights import Airline
from grader.engine.catalog import reference
from grader.lessons.build import solved_notebook
from tests.lessons.running import outputs_of, printed, run_notebook

SCRIPTED_MODEL = """
import types, course
call = {"id": "", "type": "function", "function": {"name": "book_flight", "arguments": '{"flight": "ZX59"}'}}
message = {"role": "assistant", "content": None, "tool_calls": [call]}
course.connect = lambda: types.SimpleNamespace(
    reply=lambda *_, **__: {"choices": [{"message": message, "finish_reason": "tool_calls"}]},
    chat=lambda messages, **_: messages[-1]["content"],
)
"""


@pytest.fixture(scope="module")
def cells():
    sources = [cell.source for cell in solved_notebook("11_approval").cells if cell.cell_type == "code"]
    return [source for source in sources if not source.startswith("check(")]


def place_of(words, cells):
    return next(place for place, source in enumerate(cells) if words in source)


def in_a_new_kernel(sources, folder):
    notebook = nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, [SCRIPTED_MODEL, *sources])))
    run_notebook(notebook, folder)
    assert outputs_of(notebook, "error") == []
    return printed(notebook.cells[-1])


def test_the_run_resumes_in_a_new_kernel_and_books_one_seat(cells, tmp_path):
    crash = place_of("def book_then_crash", cells)
    assert "in progress" in in_a_new_kernel([*cells[: crash + 1], cells[crash]], tmp_path)
    after = in_a_new_kernel([cells[crash + 1]], tmp_path)
    assert "Before: ['in progress']" in after and "After:  ['done']" in after and '"seat": "1A"' in after
    assert Journal(tmp_path / "my_journals" / "11_journal.db").messages("run 1")[0]["role"] == "system"
    assert len(Airline(path=tmp_path / "my_journals" / "11_airline.db").bookings()) == 1


@pytest.mark.parametrize(
    "call",
    [
        {"name": "book_flight", "arguments": None, "error": "It was cut off."},
        {"name": "book_flight", "arguments": {"flight": 59}},
        {"name": "upgrade", "arguments": {}},
        {"name": "search_flights", "arguments": {"destination": "Oslo", "date": "2027-03-04"}},
    ],
)
def test_only_a_valid_change_is_parked(cells, call):
    lesson = {}
    exec(cells[0], lesson)
    lesson["write_results"] = reference("write_results")
    lesson["mine"] = SimpleNamespace(check_call=reference("check_call"), needs_approval=reference("needs_approval"))
    for start in ("def record_turn", "def answer_now"):
        exec(cells[place_of(start, cells)].partition("\n\n\n")[0], lesson)
    journal, change = Journal(), {"id": "", "name": "book_flight", "arguments": {"flight": "ZX59"}}
    lesson["record_turn"](journal, "run", {"text": "", "calls": [change, call | {"id": ""}]}, lesson["answer_now"])
    state = reference("resume")(journal, "run", None)
    assert [entry["call"] for entry in journal.entries()] == [change]
    assert len(state["waiting"]) == 1 and [message["role"] for message in state["messages"]] == ["assistant", "tool"]
