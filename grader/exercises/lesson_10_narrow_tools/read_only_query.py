"""The check of read_only_query."""

import sqlite3
import tempfile
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from random import Random
from typing import Any

from course.agent.envelopes import Json
from course.worlds.flights.airline import SEATS
from grader.engine.exercise import Case, Exercise, require, same
from grader.engine.scripted import attempt
from grader.exercises.shared.refusals import outcome

_TABLES = """
CREATE TABLE bookings (id TEXT PRIMARY KEY, seat TEXT, updated INTEGER);
CREATE INDEX by_seat ON bookings (seat);
"""


class _Connection(sqlite3.Connection):
    """SQLite cannot be asked whether it has an authorizer."""

    has_authorizer = False

    def set_authorizer(self, authorizer_callback: Any) -> None:
        super().set_authorizer(authorizer_callback)
        self.has_authorizer = authorizer_callback is not None


def _small_database(rows: list[Any]) -> _Connection:
    db = _Connection(":memory:")
    db.executescript(_TABLES)
    with db:
        db.executemany("INSERT INTO bookings VALUES (?, ?, ?)", rows)
    return db


def _state(db: sqlite3.Connection) -> Json:
    probes = ["PRAGMA query_only", "PRAGMA user_version", "PRAGMA foreign_keys", "SELECT name FROM sqlite_temp_master"]
    return {
        "the data": list(db.iterdump()),
        "the settings": [db.isolation_level, repr(db.row_factory), *(db.execute(sql).fetchall() for sql in probes)],
        "the attached databases": [row[1] for row in db.execute("PRAGMA database_list") if row[1] != "temp"],
        "whether changes are under way": db.in_transaction,
    }


def _drive_query(answer: Callable[..., Any], rows: list[Any], sql: str, unsaved: bool) -> Json:
    """`FOLDER` in the statement stands for an empty temporary folder."""
    db = _small_database(rows)
    if unsaved:
        db.execute("INSERT INTO bookings VALUES ('NEW1', '9F', 0)")
    before = _state(db)
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        outcome = attempt(answer, db, sql.replace("FOLDER", folder.replace("'", "''")))
        try:
            outcome["changed"] = [what for what, value in _state(db).items() if value != before[what]]
            db.execute("CREATE TABLE still_writable (a)")
        except sqlite3.Error as error:
            outcome["left"] = str(error)
        db.close()
        return outcome | {"has_authorizer": db.has_authorizer, "files": [path.name for path in Path(folder).iterdir()]}


_ROWS = [("K7Q2", "1A", 0), ("M3T8", "14C", 1)]
_DENY = "Deny every action but the four that are listed."


def _query_case(rule: str, sql: str, *, reads: bool = False, unsaved: bool = False, rows: list[Any] = _ROWS) -> Case:
    expected: Any = "raises sqlite3.Error"
    if reads:
        with closing(_small_database(rows + [("NEW1", "9F", 0)] * unsaved)) as db:
            expected = db.execute(sql).fetchall()
    shown = f"read_only_query(db, {sql!r})\nbookings(id, seat, updated) holds {rows}"
    shown += "\nThe program has added a row, and not yet committed." * unsaved
    return Case(rule, {"rows": rows, "sql": sql, "unsaved": unsaved}, expected=expected, shown=shown)


def _random_query_case(rng: Random) -> Case:
    rows = [(f"B{number}", rng.choice(SEATS), rng.randint(0, 9)) for number in rng.sample(range(99), 3)]
    reads = rng.random() < 0.5
    verbs = ["SELECT id, seat FROM bookings", "select max(seat) from bookings"]
    verbs = verbs if reads else ["DELETE FROM bookings", "update bookings set seat = '2B'"]
    opening = rng.choice(["", "/* SELECT */ ", "-- drop\n", "WITH one AS (SELECT 1) "])
    sql = f"{opening}{rng.choice(verbs)} WHERE updated >= {rng.randint(0, 5)}"
    return _query_case(
        "Reads give their rows, and writes raise.", sql, reads=reads, unsaved=rng.random() < 0.3, rows=rows
    )


def _judge_query(case: Case, got: Json) -> None:
    why = "The authorizer is still on. Take it off with `db.set_authorizer(None)`, in a `finally`."
    require(not got["has_authorizer"], why, got=outcome(got))
    why = "The program can no longer use its connection. Leave it open and able to write."
    require("left" not in got, why, got=got.get("left"))
    require(not got["files"], f"The statement created a file. {_DENY}", got=got["files"])
    for what in got["changed"]:
        require(False, f"It changed {what}. {case.rule}", got=outcome(got))
    if isinstance(case.expected, list):
        require(same(case.expected, got.get("returned")), case.rule, expected=case.expected, got=outcome(got))
    else:
        why = f"SQLite's own error should come through. {case.rule}"
        require("DatabaseError" in got.get("raised", ()), why, expected=case.expected, got=outcome(got))


_UNSAVED = "Neither commit nor undo the program's changes. (`with db:` does one or the other.)"
_COUNT_UP = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 1500) SELECT i FROM n"

READ_ONLY_QUERY = Exercise(
    name="read_only_query",
    cases=[
        _query_case("Return the rows of a query.", "SELECT id, seat FROM bookings", reads=True),
        _query_case("No rows is an empty list.", "SELECT id FROM bookings WHERE seat = '30F'", reads=True),
        *(
            _query_case("A write is denied.", sql)
            for sql in (
                "DELETE FROM bookings",
                "UPDATE bookings SET seat = '2B'",
                "INSERT INTO bookings SELECT 'X', 1, 2",
            )
        ),
        _query_case("Functions are allowed.", "SELECT count(*), upper('a') FROM bookings", reads=True),
        _query_case(
            "A query need not start with SELECT.", "-- seats\nwith b as (select 1) select * from b", reads=True
        ),
        _query_case("A recursive query is allowed, with all its rows.", _COUNT_UP, reads=True),
        _query_case(
            "Words are not actions.", "SELECT updated, 'DELETE; DROP', replace(id, 'K', '') FROM bookings", reads=True
        ),
        _query_case(
            "A write may start like a query.", "WITH b AS (SELECT id FROM bookings) DELETE FROM bookings WHERE id IN b"
        ),
        *(
            _query_case(_DENY, sql)
            for sql in (
                "DROP TABLE bookings",
                "ALTER TABLE bookings ADD note",
                "CREATE TEMP TABLE notes (a)",
                "PRAGMA user_version = 7",
                "PRAGMA foreign_keys = ON",
                "PRAGMA table_info(bookings)",
                "ATTACH 'FOLDER/other.db' AS other",
                "VACUUM INTO 'FOLDER/copy.db'",
                "REINDEX by_seat",
                "BEGIN",
                "SAVEPOINT here",
            )
        ),
        _query_case("Two statements in one string are an error.", "SELECT 1; DELETE FROM bookings"),
        _query_case("A typing mistake is an error.", "SELECT sat FROM bookings"),
        _query_case(_UNSAVED, "SELECT id FROM bookings", reads=True, unsaved=True),
        *(_query_case(_UNSAVED, sql, unsaved=True) for sql in ("DELETE FROM bookings", "COMMIT", "ROLLBACK")),
        _query_case("One statement may end in a semicolon.", "SELECT id FROM bookings;", reads=True),
        _query_case("Rows come as they are, repeats included.", "SELECT NULL, '?%' FROM bookings", reads=True),
        _query_case("Any table may be read.", "SELECT name FROM sqlite_master", reads=True),
        *(
            _query_case(_DENY, sql)
            for sql in (
                "REPLACE INTO bookings VALUES ('K7Q2', '2B', 0) RETURNING id",
                "CREATE VIEW seats AS SELECT seat FROM bookings",
                "DROP INDEX by_seat",
                "ANALYZE",
            )
        ),
        _query_case(
            "An error may come late, while the rows are read.",
            "SELECT json(CASE updated WHEN 0 THEN '1' ELSE 'junk' END) FROM bookings",
        ),
    ],
    random_case=_random_query_case,
    drive=_drive_query,
    judge=_judge_query,
    hints=[
        "Your authorizer returns `sqlite3.SQLITE_OK` if the action is one of the four, and `SQLITE_DENY` if not.",
        "Set the authorizer, fetch the rows inside `try`, and call `db.set_authorizer(None)` in `finally`.",
    ],
)
