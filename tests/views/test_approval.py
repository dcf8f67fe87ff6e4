import pytest

from course.agent import Journal
from course.views.approval import approval_view
from grader.engine.catalog import reference


@pytest.fixture
def view():
    return approval_view(*map(reference, ("park", "approve", "resume")))


def press(view, *labels):
    controls, screen = view.children
    for label in labels:
        [button] = [control for control in controls.children if control.description == label]
        assert not button.disabled
        button.click()
        assert "view-error" not in screen.value
    return screen.value


def test_a_double_press_books_once(view):
    assert "Seats booked on ZX59: 0" in press(view)
    shown = press(view, "Approve", "Approve")
    assert "One request, one seat" in shown and "Answers given: 2. Calls of the tool: 1." in shown
    shown = press(view, "New request", "New request", "Approve")
    assert "One request, one seat" in shown and "run 2" in shown and "run 3" not in shown


def test_a_denial_stands_and_is_answered(view):
    shown = press(view, "Deny", "Approve", "Resume")
    assert "ZX59: 0" in shown and "✗ denied" in shown and "said no" in shown


@pytest.mark.parametrize(("keyed", "seats"), [(True, 1), (False, 2)])
def test_only_the_idempotency_key_saves_a_crash_from_booking_twice(view, keyed, seats):
    view.children[0].children[-1].value = keyed
    assert "approve returned: in progress" in press(view, "Approve, then crash", "Approve")
    shown = press(view, "Resume")
    assert f"ZX59: {seats}" in shown and "✓ done" in shown and ("Double booking" in shown) != keyed


def test_a_new_request_never_strands_one_that_crashed(view):
    assert "Press Resume to finish" in press(view, "Approve, then crash", "New request")
    shown = press(view, "Resume")
    assert "✓ done" in shown and "in progress" not in shown and "One request, one seat" in shown
    assert "run 2" in press(view, "New request")


def test_an_earlier_entry_that_is_in_progress_is_finished_first(tmp_path):
    parts = [reference(name) for name in ("park", "approve", "resume")]
    press(approval_view(*parts, folder=tmp_path), "Approve", *["New request", "Deny"] * 5)
    journal = Journal(tmp_path / "view_journal.db")
    journal.set(journal.entries()[0]["key"], "in progress")
    view = approval_view(*parts, folder=tmp_path)
    assert "in progress" in press(view) and "One request, one seat" in press(view, "Resume")
    assert journal.entries()[0]["status"] == "done"


def test_a_view_with_a_folder_opens_where_it_was_left(tmp_path):
    parts = [reference(name) for name in ("park", "approve", "resume")]
    press(approval_view(*parts, folder=tmp_path / "new"), "Approve, then crash")
    reopened = approval_view(*parts, folder=tmp_path / "new")
    assert "in progress" in press(reopened)
    assert "One request, one seat" in press(reopened, "Resume")


def test_what_the_journal_holds_stays_text():
    def park(journal, run, call):
        return reference("park")(journal, run, call | {"name": "<script>"})

    shown = press(approval_view(park, reference("approve"), reference("resume")), "Approve")
    assert "<script>" not in shown and "&lt;script&gt;" in shown
