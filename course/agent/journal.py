"""A run's messages and its parked actions, in a SQLite file that outlives the process.

Each method is one SQL statement, on disk before it returns: a crash can fall between two steps but never inside one.
The journal enforces no order of statuses. Running an action exactly once is the learner's job.
"""

import itertools
import json
import sqlite3
import threading
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from course.agent.messages import Message
from course.errors import CourseError

STATUSES = ("waiting", "in progress", "done", "denied")

Entry = dict[str, Any]

_FORMAT = 1
_APPLICATION = int.from_bytes(b"TtoA")  # Tells a journal from any other SQLite file.
_TABLES = f"""
BEGIN IMMEDIATE;
CREATE TABLE IF NOT EXISTS messages (run TEXT NOT NULL, message TEXT NOT NULL);
CREATE TABLE IF NOT EXISTS actions (
    key TEXT PRIMARY KEY, run TEXT NOT NULL, call TEXT NOT NULL, status TEXT NOT NULL, result TEXT NOT NULL
);
PRAGMA application_id = {_APPLICATION};
PRAGMA user_version = {_FORMAT};
COMMIT;
"""
_ENTRIES = "SELECT key, run, call, status, result FROM actions"


class Journal:
    """Several threads may share one, and several processes may open the same file."""

    def __init__(self, path: str | Path = ":memory:") -> None:
        self._one_step = threading.Lock()
        try:
            self._db = sqlite3.connect(path, isolation_level=None, check_same_thread=False)
            self._prepare(path)
        except sqlite3.Error as error:
            raise CourseError(
                f"Cannot open the journal {path}: {error}. Name a new file in a folder that exists."
            ) from None

    def __del__(self) -> None:
        self.close()

    def close(self) -> None:
        if hasattr(self, "_db"):
            self._db.close()

    def append(self, run: str, message: Message) -> None:
        self.extend(run, [message])

    def extend(self, run: str, messages: Iterable[Message]) -> None:
        """Appends them in one step: a crash leaves all of them or none."""
        values: list[str] = []
        for message in messages:
            if not isinstance(message, dict):
                raise CourseError(
                    f"The journal appends one message, a dict, at a time. This is a {type(message).__name__}."
                )
            values += [run, json.dumps(message)]
        if values:
            self._write(f"INSERT INTO messages VALUES {', '.join(['(?, ?)'] * (len(values) // 2))}", *values)

    def messages(self, run: str) -> list[Message]:
        """As they were appended, except that the calls of one turn come back with ids that differ."""
        rows = self._read("SELECT message FROM messages WHERE run = ? ORDER BY rowid", run)
        return list(_with_calls_told_apart(json.loads(message) for (message,) in rows))

    def runs(self) -> list[str]:
        """Those that have a message, oldest first."""
        return [run for (run,) in self._read("SELECT run FROM messages GROUP BY run ORDER BY min(rowid)")]

    def add(self, key: str, run: str, call: dict[str, Any]) -> bool:
        """Stores a waiting entry. If the key is taken it changes nothing, and returns False."""
        if not isinstance(key, str):
            raise CourseError(f"A journal's key must be a string. This is a {type(key).__name__}.")
        return self._write(
            "INSERT OR IGNORE INTO actions VALUES (?, ?, ?, 'waiting', 'null')", key, run, json.dumps(call)
        )

    def get(self, key: str) -> Entry | None:
        return next(map(_entry, self._read(f"{_ENTRIES} WHERE key = ?", key)), None)

    def entries(self, run: str | None = None) -> list[Entry]:
        """Oldest first."""
        return list(map(_entry, self._read(f"{_ENTRIES} WHERE run = coalesce(?, run) ORDER BY rowid", run)))

    def set(self, key: str, status: str, result: dict[str, Any] | None = None) -> None:
        """Overwrites the status and the result, whatever they were."""
        self._write("UPDATE actions SET status = ?, result = ? WHERE key = ?", _known(status), json.dumps(result), key)

    def move(self, key: str, old: str, new: str, result: dict[str, Any] | None = None) -> bool:
        """Like `set`, but only if the status is `old` at that very moment. Returns whether it was."""
        sql = "UPDATE actions SET status = ?, result = ? WHERE key = ? AND status = ?"
        return self._write(sql, _known(new), json.dumps(result), key, _known(old))

    def _prepare(self, path: str | Path) -> None:
        sql = "SELECT *, (SELECT count(*) FROM sqlite_master) FROM pragma_application_id, pragma_user_version"
        [(application, version, objects)] = self._read(sql)
        if (application, objects) == (0, 0):
            self._db.executescript(_TABLES)
        elif application != _APPLICATION:
            raise CourseError(f"{path} is a database but not a journal. Give the journal a file of its own.")
        elif version != _FORMAT:
            raise CourseError(
                f"{path} is a journal in format {version}, and this course reads {_FORMAT}. Upgrade the course."
            )

    def _read(self, sql: str, *values: object) -> list[Any]:
        with self._one_step:
            return self._db.execute(sql, values).fetchall()

    def _write(self, sql: str, *values: object) -> bool:
        with self._one_step:
            return self._db.execute(sql, values).rowcount > 0


def with_own_ids(calls: Sequence[dict[str, Any]]) -> list[dict[str, Any]]:
    """One turn's calls, with a new id for each that repeats an earlier one's: "", "" become "", "call_1".

    Some servers give every call the same id. A result names its call by id alone, so once one of two such calls is
    answered, nothing says which is still open.
    """
    ids = [call.get("id") for call in calls]
    spare = (name for number in itertools.count(1) if (name := f"call_{number}") not in ids)
    return [call | {"id": next(spare)} if ids[at] in ids[:at] else call for at, call in enumerate(calls)]


def _with_calls_told_apart(messages: Iterable[Message]) -> Iterator[Message]:
    """Results that were stored under a shared id answer its calls in order."""
    unanswered: dict[Any, Any] = {}  # From each call's own id to the one that it was stored with.
    for message in messages:
        if calls := message.get("tool_calls"):
            message["tool_calls"] = with_own_ids(calls)
            unanswered = {own.get("id"): call.get("id") for own, call in zip(message["tool_calls"], calls, strict=True)}
        elif "tool_call_id" in message:
            given = message["tool_call_id"]
            message["tool_call_id"] = next((own for own, stored in unanswered.items() if stored == given), given)
            unanswered.pop(message["tool_call_id"], None)
        yield message


def _entry(row: tuple[str, str, str, str, str]) -> Entry:
    key, run, call, status, result = row
    return {"key": key, "run": run, "call": json.loads(call), "status": status, "result": json.loads(result)}


def _known(status: str) -> str:
    if status not in STATUSES:
        raise CourseError(f"{status!r} is no status of the journal. Use one of {', '.join(map(repr, STATUSES))}.")
    return status
