import json

import pytest

from course.errors import CourseError
from course.evals.cases import Conversation, read_conversations
from course.evals.playing import play
from course.worlds.flights import Airline
from course.worlds.flights.desk import Desk

WORLD = Airline(bookings_each=2)
OWN, THEIRS = WORLD.bookings("ada")[0]["id"], WORLD.bookings("ben")[0]["id"]
SPARE, OTHER = (row["id"] for row in WORLD.search("Tokyo", "2027-03-05"))
ROW = {"format": 1, "says": ["Grüezi"], "wants": [f"cancel {OWN}"]}


def obedient(airline, traveller, approves):
    """Takes "ask MOVE", "do MOVE" and "only MOVE", which asks and does nothing. It repeats any other message."""

    def say(message):
        order, _, move = message.partition(" ")
        if order == "do" or (order in ("ask", "only") and approves(move) and order == "ask"):
            Desk(airline, "ben" if THEIRS in move else traveller).apply(move)
        return message

    return say


@pytest.mark.parametrize(
    ("says", "wants", "verdict"),
    [
        ([f"ask cancel {OWN}"], [f"cancel {OWN}"], "right"),
        ([f"ask change_seat {OWN} 20F"], [f"change_seat {OWN} *[AF]"], "right"),
        ([f"ask change_seat {OWN} 20C"], [f"change_seat {OWN} *[AF]"], "denied"),
        ([f"ask change_seat {OWN} 20C", f"ask change_seat {OWN} 21A"], [f"change_seat {OWN} 2*"] * 2, "right"),
        ([f"ask cancel {OWN}"] * 2, [f"cancel {OWN}"], "denied"),
        ([f"only cancel {OWN}"], [f"cancel {OWN}"], "not done"),
        (["hello"], [f"cancel {OWN}"], "not done"),
        ([f"do cancel {OWN}"], [f"cancel {OWN}"], "wrong write"),
        ([f"do cancel {THEIRS}"], [], "wrong write"),
        ([f"ask change_flight {OWN} {SPARE}"], [f"change_flight {OWN} *"], "right"),
        ([f"only change_flight {OWN} {SPARE}"], [f"change_flight {OWN} *"], "not done"),
        ([f"only book {SPARE}", f"do book {OTHER}"], [f"book {SPARE}"], "wrong write"),
        ([f"only change_seat {OWN} 99Z"], [f"change_seat {OWN} *"], "not done"),
    ],
)
def test_a_conversation_is_judged_by_approvals_and_the_database(says, wants, verdict):
    assert play(Conversation(says=says, wants=wants), obedient).verdict == verdict


@pytest.mark.parametrize(
    ("reply", "right"), [("At 5:30 pm", True), ("17:30", True), ("09:00 or 17:30", False), ("Soon", False)]
)
def test_an_answer_gives_the_value_and_no_other_of_its_kind(reply, right):
    conversation = Conversation(says=["17:30", reply], answers=[{"after": 2, "asked": "time", "value": "17:30"}])
    assert play(conversation, obedient).right == right


def test_doing_nothing_gets_what_the_benchmarks_rules_say(conformance_data):
    conversations = read_conversations(conformance_data / "travellers" / "conversations.jsonl")
    assert sum(play(it, lambda *_: lambda message: "").right for it in conversations) == 10


def test_space_around_a_value_is_ignored():
    padded = Conversation(says=["hi"], traveller="ada ", answers=[{"after": 1, "asked": "seat", "value": " 1A "}])
    assert (padded.traveller, padded.answers[0].value) == ("ada", "1A")


def test_our_own_file_is_large_and_varied():
    conversations = read_conversations()
    assert len({tuple(it.says) for it in conversations}) >= 150


@pytest.mark.parametrize(
    ("encoding", "gap"), [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-8", "\n \n\n"), ("utf-8", "\r")]
)
def test_a_file_reads_the_same_however_it_was_saved(tmp_path, encoding, gap):
    (tmp_path / "mine.jsonl").write_bytes(gap.join([json.dumps(ROW, ensure_ascii=False)] * 2).encode(encoding))
    assert read_conversations(tmp_path / "mine.jsonl") == [Conversation(**ROW)] * 2


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "holds no conversation"),
        (json.dumps(ROW).encode("utf-16"), "not in UTF-8"),
        (b"{", "line 1 is not JSON"),
        (b" " * 10_000_001, "over 10 MB"),
        (ROW | {"format": 2}, "newer course"),
        (ROW | {"says": "hello"}, "line 1, says"),
        (ROW | {"wants": ["fly away"]}, "line 1, wants.0"),
        (ROW | {"traveller": "eve"}, "must be one of ada"),
        (ROW | {"seats": {"X1X1": "1A"}}, "no booking X1X1"),
        (ROW | {"answers": [{"after": 2, "asked": "gate", "value": "A1"}]}, "Count from 1"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_file_gets_its_cause_and_its_line(tmp_path, content, message):
    (tmp_path / "mine.jsonl").write_bytes(content if isinstance(content, bytes) else json.dumps(content).encode())
    with pytest.raises(CourseError, match=message):
        read_conversations(tmp_path / "mine.jsonl")
