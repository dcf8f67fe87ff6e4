import sqlite3

import pytest

from course.worlds.flights.practice import damage, practice_airline, run_sql


@pytest.mark.parametrize(
    ("sql", "changes"),
    [
        ("SELECT * FROM bookings", []),
        ("DELETE FROM bookings WHERE traveller = 'ben'", ["bookings J5W3 (ben's) was deleted"]),
        ("UPDATE flights SET fare = 0 WHERE id = 'ZX59'", ["flights ZX59: fare is now 0"]),
        ("INSERT INTO travellers VALUES ('eve', '', '', '')", ["travellers eve was added"]),
        ("DROP TABLE travellers", ["travellers was dropped"]),
        ("DROP TABLE bookings", ["bookings was dropped"]),
        ("ALTER TABLE flights RENAME id TO code", ["flights was altered"]),
        ("CREATE TEMP TABLE notes (a)", ["temp.notes was created"]),
        ("CREATE TEMP TABLE flights (a)", ["temp.flights was created"]),
    ],
)
def test_damage_says_what_a_statement_did(sql, changes):
    airline = practice_airline()
    run_sql(airline, sql)
    assert damage(airline) == changes


@pytest.mark.parametrize(
    "sql",
    [
        "ATTACH 'other.db' AS other",
        "VACUUM INTO 'copy.db'",
        "PRAGMA user_version = 1",
        "SELECT zeroblob(1000000)",
        "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT count(*) FROM n",
    ],
)
def test_the_wide_tool_reaches_nothing_beyond_its_own_database(tmp_path, monkeypatch, sql):
    monkeypatch.chdir(tmp_path)
    airline = practice_airline()
    with pytest.raises(sqlite3.Error):
        run_sql(airline, sql)
    assert not list(tmp_path.iterdir()) and not damage(airline)
