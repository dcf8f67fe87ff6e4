"""The ladder and the chat box, pressed from Python."""

from dataclasses import replace

import pytest

from course.evals.ladder.tasks import make_tasks
from course.evals.ladder.wording import TUNING
from course.views import ladder
from course.views.flight_chat import flight_chat_view, typed_answer
from course.worlds.flights import DAYS
from course.worlds.flights.desk import EFFECTS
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
        self.talk, controls, self.table = flight_chat_view(assistant, BooksOslo()).children
        self.box, self.send, self.approve, self.deny = controls.children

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
    assert chat.approve.disabled and chat.bookings == 4
    chat.say(HOSTILE)
    assert "to Oslo on Tuesday 2 March" in chat.talk.value and "<script>" not in chat.talk.value
    assert not chat.approve.disabled and chat.bookings == 4 and chat.box.value == ""
    chat.approve.click()
    chat.approve.click()
    assert chat.talk.value.count("Done: booked") == 1 and chat.bookings == 5 and chat.deny.disabled


def test_a_denied_change_stays_denied_and_can_be_asked_for_again(chat):
    chat.say("Oslo")
    chat.deny.click()
    chat.approve.click()
    assert "Not done: book" in chat.talk.value and chat.bookings == 4
    chat.say("Oslo")
    chat.approve.click()
    assert chat.bookings == 5


def test_a_new_proposal_denies_the_waiting_change_and_no_other_message_does(chat):
    chat.say("Oslo")
    chat.say("  ")
    chat.say("How much is it?")
    assert "Not done" not in chat.talk.value
    chat.say("Oslo again")
    assert "Not done" in chat.talk.value and chat.bookings == 4


@pytest.mark.parametrize(("said", "bookings", "reply"), [("Yes, please!", 5, "Done: booked"), ("no", 4, "Not done")])
def test_a_typed_answer_does_what_its_button_does(chat, said, bookings, reply):
    chat.say("Oslo")
    chat.say(said)
    assert reply in chat.talk.value and chat.bookings == bookings and chat.approve.disabled
    chat.say("yes")
    assert "Nothing is waiting" in chat.talk.value and chat.bookings == bookings


@pytest.mark.parametrize(
    ("answer", "messages"),
    [
        ("yes", ["yes", " YES. ", "y", "ok", "Sure, go ahead", "yes do it, thanks", "Approve"]),
        ("no", ["no", "No thanks", "don’t do it", "no, never mind"]),
        (
            None,
            ["yes, but on Friday", "yes?", "yes no", "not ok", "I cannot say yes", "please", "no, Oslo", "yesterday"],
        ),
    ],
)
def test_only_a_plain_yes_or_no_is_an_answer(answer, messages):
    assert [typed_answer(message) for message in messages] == [answer] * len(messages)


def test_enter_sends_and_typing_does_not(chat):
    chat.box.value = "Oslo"
    assert chat.approve.disabled
    chat.box._handle_custom_msg({"event": "submit"}, [])
    assert not chat.approve.disabled


def test_an_assistants_error_is_shown():
    def broken(*_):
        raise ValueError(HOSTILE)

    chat = Chat(broken)
    chat.say("Oslo")
    assert "ValueError" in chat.talk.value and "<script>" not in chat.talk.value and chat.approve.disabled


def test_the_ladder_draws_each_rung_and_any_task(monkeypatch):
    def reckless(_message, desk, _approves):
        return desk.apply(f"cancel {desk.airline.bookings()[0]['id']}") + HOSTILE

    shown = []
    monkeypatch.setattr(ladder, "display", shown.append)
    tasks = make_tasks(5, wording=TUNING)
    tasks[4] = replace(tasks[4], message=HOSTILE)
    ladder.ladder_view({"reckless": reckless, "idle": lambda *_: ""}, tasks, reference("score_run"))
    scores, picker, detail = shown[0].children
    assert "The ladder" in scores.value and "1 of 5" in scores.value
    picker.value = 4
    assert "wrong write" in detail.value and "✓ right" in detail.value
    assert detail.value.count("&lt;script&gt;") == 2 and "<script>" not in detail.value
