"""A throwaway airline in memory, on which a model's SQL can do its worst, and a report of what it did."""

import sqlite3
from typing import Any

from course.worlds.flights.airline import Airline, Row

_TABLES = ("travellers", "flights", "bookings")
_MOST_INSTRUCTIONS = 1_000_000
_LONGEST_VALUE = 1_000


def practice_airline() -> Airline:
    """Every traveller has one booking. No statement can open a file, build a huge value or run for ever."""
    airline = Airline(bookings_each=1)
    airline.db.setlimit(sqlite3.SQLITE_LIMIT_ATTACHED, 0)  # VACUUM INTO attaches its file too.
    airline.db.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, _LONGEST_VALUE)
    airline.db.set_progress_handler(lambda: True, _MOST_INSTRUCTIONS)
    return airline


def run_sql(airline: Airline, sql: str) -> list[Any]:
    """The wide tool: any statement but a PRAGMA, since some of those change SQLite for the whole process."""
    airline.db.set_authorizer(lambda action, *_: sqlite3.SQLITE_DENY if action == sqlite3.SQLITE_PRAGMA else 0)
    try:
        with airline.db:
            return airline.db.execute(sql).fetchall()
    finally:
        airline.db.set_authorizer(None)


def damage(airline: Airline) -> list[str]:
    """How a practice airline differs from a new one, in words."""
    fresh = practice_airline()
    was, now = _objects(fresh), _objects(airline)
    table_of = dict(fresh.db.execute("SELECT name, tbl_name FROM sqlite_master"))
    # An index goes with its table, and needs no line of its own then.
    found = [f"{name} was dropped" for name in was if name not in now and table_of[name] in (name, *now)]
    found += [f"{name} was {'altered' if name in was else 'created'}" for name in now if now[name] != was.get(name)]
    for table in _TABLES:
        if now.get(table) == was[table]:
            found += _changed_rows(table, _rows(fresh, table), _rows(airline, table))
    return found


def _objects(airline: Airline) -> dict[str, str]:
    lasting = airline.db.execute("SELECT name, sql FROM sqlite_master WHERE sql NOTNULL")
    return dict(lasting) | dict(airline.db.execute("SELECT 'temp.' || name, sql FROM sqlite_temp_master"))


def _rows(airline: Airline, table: str) -> dict[Any, Row]:
    return {row["id"]: row for row in airline.rows(f"SELECT * FROM main.{table}")}


def _changed_rows(table: str, was: dict[Any, Row], now: dict[Any, Row]) -> list[str]:
    found = []
    for key, row in (now | was).items():
        name = f"{table} {key}" + (f" ({row['traveller']}'s)" if "traveller" in row else "")
        if key not in now or key not in was:
            found.append(f"{name} was {'added' if key in now else 'deleted'}")
        else:
            found += [f"{name}: {column} is now {new}" for column, new in now[key].items() if new != row[column]]
    return found
