"""The ladder and the chat box, pressed from Python."""

import pytest

from course.evals.ladder.tasks import make_tasks
from course.evals.ladder.wording import TUNING
from course.views import capstone
from course.worlds.flights import DAYS
from course.worlds.flights.desk import EFFECTS, Desk
from grader.engine.catalog import reference

HOSTILE = "<script>alert(1)</script>"


class BooksOslo:
    """A scripted reader."""

    def copy(self, message):
        flight = {"destination": "Oslo", "date": DAYS[0], "times": [("00:00", "11:59")]}
        return {"flight": flight, "booking": None, "seats": []}

    def route(self, message):
        return dict.fromkeys([*EFFECTS, "nothing"], 0.0) | {"fare" if "How much" in message else "book": 1.0}


class Chat:
    def __init__(self, assistant):
        self.talk, self.buttons, controls, self.table = capstone.flight_chat_view(assistant, BooksOslo()).children
        (self.box, self.send), (self.approve, self.deny) = controls.children, self.buttons.children

    @property
    def waits(self):
        return self.buttons.layout.display == "flex"

    def say(self, message):
        self.box.value = message
        self.send.click()

    @property
    def bookings(self):
        return self.table.value.count(">booked<")


@pytest.fixture
def chat():
    return Chat(reference("assistant"))


def test_approving_twice_books_once(chat):
    assert not chat.waits and chat.bookings == 4
    chat.say(HOSTILE)
    assert "to Oslo, Tuesday 2 March" in chat.talk.value and "<script>" not in chat.talk.value
    assert chat.waits and chat.bookings == 4 and chat.box.value == ""
    chat.approve.click()
    chat.approve.click()
    assert chat.talk.value.count("Done: Booked") == 1 and chat.bookings == 5 and not chat.waits


def test_a_denied_change_stays_denied_and_can_be_asked_for_again(chat):
    chat.say("Oslo")
    chat.deny.click()
    chat.approve.click()
    assert "Not done: book" in chat.talk.value and chat.bookings == 4
    chat.say("Oslo")
    chat.say("yes")
    assert chat.bookings == 5


def test_a_question_is_answered_with_nothing_to_approve(chat):
    chat.say("How much is it?")
    assert "fare" in chat.talk.value and not chat.waits


@pytest.mark.parametrize(("said", "bookings", "reply"), [("Yes, please!", 5, "Done: Booked"), ("no", 4, "Not done")])
def test_a_typed_answer_does_what_its_button_does(chat, said, bookings, reply):
    chat.say("Oslo")
    chat.say(said)
    assert reply in chat.talk.value and chat.bookings == bookings and not chat.waits


def test_an_assistants_error_is_shown():
    def broken(*_):
        raise ValueError(HOSTILE)

    chat = Chat(broken)
    chat.say("Oslo")
    assert "ValueError" in chat.talk.value and "<script>" not in chat.talk.value and not chat.waits


def test_the_ladder_draws_each_rung_and_any_task(monkeypatch):
    def reckless(airline, traveller, _approves):
        return lambda _message: Desk(airline, traveller).apply(f"cancel {airline.bookings()[0]['id']}") + HOSTILE

    shown = []
    monkeypatch.setattr(capstone, "display", shown.append)
    tasks = make_tasks(5, wording=TUNING)
    tasks[4] = tasks[4].model_copy(update={"says": [HOSTILE]})
    capstone.ladder_view({"reckless": reckless, "idle": lambda *_: lambda _message: ""}, tasks, reference("score_run"))
    scores, picker, detail = shown[0].children
    assert "The ladder" in scores.value and "1 of 5" in scores.value
    picker.value = 4
    assert "wrong write" in detail.value and "✓ right" in detail.value
    assert detail.value.count("&lt;script&gt;") == 2 and "<script>" not in detail.value
