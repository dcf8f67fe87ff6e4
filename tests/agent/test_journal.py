import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from course.agent.journal import Journal
from course.agent.messages import assistant_message
from course.errors import CourseError
from course.worlds.flights.airline import Airline
from grader.engine import catalog
from grader.engine.catalog import reference

CALL = {"id": "c1", "name": "book_flight", "arguments": {"flight": "ZX59"}}

APPROVE_UNTIL_KILLED = """
import sys
from course.worlds.flights.airline import Airline

def wait_for_the_kill(moment):
    if moment == sys.argv[4]:
        print(moment, flush=True)
        sys.stdin.read()

def execute(call, key):
    wait_for_the_kill("before acting")
    booking = Airline(path=sys.argv[2]).book("ada", call["arguments"]["flight"], idempotency_key=key)
    wait_for_the_kill("after acting")
    return {"id": call["id"], "content": booking["id"], "is_error": False}

from course.agent.journal import Journal
approve(Journal(sys.argv[1]), sys.argv[3], "yes", execute)
wait_for_the_kill("after recording")
"""

WRITE_UNTIL_KILLED = """
import itertools, sys
from course.agent.journal import Journal
journal = Journal(sys.argv[1])
for number in itertools.count():
    journal.append("run", {"number": number, "padding": "x" * 20_000})
    print(number, flush=True)
"""


def kill_at(line, script, *arguments):
    command = [sys.executable, "-c", script, *map(str, arguments)]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:
        reached = any(printed.strip() == line for printed in process.stdout)
        process.kill()
    assert reached and process.returncode != 0


@pytest.mark.parametrize(
    ("moment", "status", "seats"),
    [("before acting", "in progress", 0), ("after acting", "in progress", 1), ("after recording", "done", 1)],
)
def test_a_process_killed_during_an_approval_is_resumed_to_one_booking(tmp_path, moment, status, seats):
    journal_file, airline_file = tmp_path / "journal.db", tmp_path / "airline.db"
    airline, journal = Airline(path=airline_file), Journal(journal_file)
    journal.append("run", assistant_message({"text": "", "calls": [CALL]}))
    key = reference("park")(journal, "run", CALL)
    journal.close()
    script = "from __future__ import annotations\n" + catalog.reference_code("approve") + "\n" + APPROVE_UNTIL_KILLED
    kill_at(moment, script, journal_file, airline_file, key, moment)

    def execute(call, key):
        booking = airline.book("ada", call["arguments"]["flight"], idempotency_key=key)
        return {"id": call["id"], "content": booking["id"], "is_error": False}

    journal = Journal(journal_file)
    assert (journal.get(key)["status"], len(airline.bookings())) == (status, seats)
    messages = reference("resume")(journal, "run", execute)["messages"]
    [booking] = airline.bookings()
    assert messages[1:] == [{"role": "tool", "tool_call_id": "c1", "content": booking["id"]}]


def test_a_kill_in_the_middle_of_writing_loses_no_step_that_had_returned(tmp_path):
    kill_at("10", WRITE_UNTIL_KILLED, tmp_path / "journal.db")
    numbers = [message["number"] for message in Journal(tmp_path / "journal.db").messages("run")]
    assert len(numbers) > 10 and numbers == list(range(len(numbers)))


@pytest.mark.parametrize("shared", [True, False], ids=["one connection", "a connection each"])
def test_of_many_simultaneous_moves_one_wins(tmp_path, shared):
    journal = Journal(tmp_path / "journal.db")
    journal.add("key", "run", CALL)
    rivals = [journal if shared else Journal(tmp_path / "journal.db") for _ in range(8)]
    with ThreadPoolExecutor(8) as pool:
        assert sum(pool.map(lambda rival: rival.move("key", "waiting", "in progress"), rivals)) == 1


def test_an_entry_is_a_copy_that_a_second_add_cannot_replace():
    journal, text = Journal(), "Zürich'); DROP TABLE actions; --\0"
    call = CALL | {"arguments": {"note": text}}
    assert journal.add(text, "run", call) and not journal.add(text, "other", CALL)
    call["arguments"]["note"] = "changed"
    assert journal.get(text)["call"]["arguments"] == {"note": text}
    assert (journal.entries("other"), journal.messages("run"), journal.get("nothing")) == ([], [], None)


@pytest.mark.parametrize(
    ("misuse", "says"),
    [
        (lambda journal: journal.set("key", "in_progress"), "'in progress'"),
        (lambda journal: journal.move("key", "pending", "done"), "'waiting'"),
        (lambda journal: journal.add(("a", "b"), "run", CALL), "string"),
        (lambda journal: journal.append("run", [{"role": "user"}]), "one message"),
    ],
)
def test_a_slip_is_named(misuse, says):
    with pytest.raises(CourseError, match=says):
        misuse(Journal())


def test_a_file_that_is_no_journal_of_this_format_is_refused_and_left_alone(tmp_path):
    (tmp_path / "notes.db").write_text("My notes. " * 50, encoding="utf-8")
    Airline(path=tmp_path / "airline.db")
    Journal(tmp_path / "newer.db").close()
    with closing(sqlite3.connect(tmp_path / "newer.db")) as db:
        db.execute("PRAGMA user_version = 2")
    for name, says in [("notes.db", "Cannot open"), ("airline.db", "not a journal"), ("newer.db", "format 2")]:
        before = (tmp_path / name).read_bytes()
        with pytest.raises(CourseError, match=says):
            Journal(tmp_path / name)
        assert (tmp_path / name).read_bytes() == before
    with pytest.raises(CourseError, match="folder that exists"):
        Journal(tmp_path / "missing" / "journal.db")


def turn_with_ids(*ids):
    calls = [CALL | {"id": id, "arguments": {"flight": f"ZX{number}"}} for number, id in enumerate(ids)]
    return assistant_message({"text": "", "calls": calls})


@pytest.mark.parametrize("shared", ["", "call_1"])
@pytest.mark.parametrize("first", [0, 1, 2])
def test_of_calls_with_one_id_each_waits_until_it_is_decided(shared, first):
    approve, resume = reference("approve"), reference("resume")

    def execute(call, _key):
        return {"id": call["id"], "content": call["arguments"]["flight"], "is_error": False}

    journal = Journal()
    journal.append("run", turn_with_ids(shared, shared, shared))
    resume(journal, "run", execute)
    keys = [entry["key"] for entry in journal.entries()]
    for key in [keys.pop(first), *keys]:
        approve(journal, key, "yes", execute)
        waiting = {entry["key"] for entry in journal.entries() if entry["status"] == "waiting"}
        assert [set(resume(journal, "run", execute)["waiting"]) for _ in range(2)] == [waiting] * 2
    turn, *results = journal.messages("run")
    asked = {call["id"]: f"ZX{number}" for number, call in enumerate(turn["tool_calls"])}
    assert len(results) == 3 and {result["tool_call_id"]: result["content"] for result in results} == asked


def test_results_stored_under_a_shared_id_answer_its_calls_in_order():
    journal, result = Journal(), {"role": "tool", "tool_call_id": "", "content": "Booked."}
    journal.extend("run", [turn_with_ids("", ""), result, result, turn_with_ids(""), result])
    assert [message.get("tool_call_id") for message in journal.messages("run")] == [None, "", "call_1", None, ""]


def test_extend_stores_all_of_its_messages_or_none():
    journal = Journal()
    with pytest.raises(CourseError, match="a dict"):
        journal.extend("run", [{"role": "user", "content": "Hello."}, "Hello."])
    journal.extend("run", [])
    assert journal.runs() == []
