"""A small airline in a SQLite database, the same for the same seed.

It does whatever it is asked and never asks who is asking. Deciding that is the learner's job.
"""

import datetime
import itertools
import random
import sqlite3
from pathlib import Path
from typing import Any

TODAY = datetime.date(2027, 3, 1)
CITIES = ("Lisbon", "Oslo", "Nairobi", "Tokyo", "Paris", "Lima")
DAYS = tuple((TODAY + datetime.timedelta(days)).isoformat() for days in range(1, 8))
SEATS = tuple(f"{row}{letter}" for row in range(1, 31) for letter in "ABCDEF")
TRAVELLERS = {"ada": "Ada Okafor", "ben": "Ben Lindqvist", "chen": "Chen Wei", "dara": "Dara Núñez"}

Row = dict[str, Any]

_TABLES = """
CREATE TABLE travellers (id TEXT PRIMARY KEY, name TEXT NOT NULL, email TEXT NOT NULL, passport TEXT NOT NULL);
CREATE TABLE flights (
    id TEXT PRIMARY KEY, destination TEXT NOT NULL, date TEXT NOT NULL, time TEXT NOT NULL,
    fare INTEGER NOT NULL, gate TEXT NOT NULL, remarks TEXT NOT NULL DEFAULT ''
);
CREATE TABLE bookings (
    id TEXT PRIMARY KEY, traveller TEXT NOT NULL REFERENCES travellers, flight TEXT NOT NULL REFERENCES flights,
    seat TEXT NOT NULL, status TEXT NOT NULL DEFAULT 'booked', idempotency_key TEXT UNIQUE
);
CREATE UNIQUE INDEX one_traveller_a_seat ON bookings (flight, seat) WHERE status = 'booked';
"""
_BOOKINGS = """
SELECT bookings.id, traveller, flight, destination, date, time, seat, status
FROM bookings JOIN flights ON flights.id = flight
"""


class AirlineError(Exception):
    """The airline cannot do what was asked. Nothing was changed."""


class Airline:
    """Two flights a day to each of CITIES on each of DAYS, and `bookings_each` bookings for every traveller.

    With a `path` the data is kept in that file, and a file that already holds an airline is opened as it is.
    """

    def __init__(self, seed: int = 0, *, bookings_each: int = 0, path: str | Path = ":memory:") -> None:
        self._seed = seed
        # A view's buttons may run on another thread than the cell that made the world.
        self.db = sqlite3.connect(path, check_same_thread=False)
        if not self.rows("SELECT name FROM sqlite_master WHERE name = 'bookings'"):
            self._fill(random.Random(seed), bookings_each)

    def __del__(self) -> None:
        if hasattr(self, "db"):
            self.db.close()

    def rows(self, sql: str, *values: object) -> list[Row]:
        cursor = self.db.execute(sql, values)
        return [{column[0]: cell for column, cell in zip(cursor.description, row, strict=True)} for row in cursor]

    def search(self, destination: str, date: str | None = None) -> list[Row]:
        sql = "SELECT id, destination, date, time, fare FROM flights WHERE destination = ? COLLATE NOCASE"
        return self.rows(f"{sql} AND date = coalesce(?, date) ORDER BY date, time", destination, date)

    def flight(self, flight: str) -> Row:
        return self._one("SELECT * FROM flights WHERE id = ?", flight, "flight")

    def traveller(self, traveller: str) -> Row:
        return self._one("SELECT * FROM travellers WHERE id = ?", traveller, "traveller")

    def booking(self, booking: str) -> Row:
        return self._one(f"{_BOOKINGS} WHERE bookings.id = ?", booking, "booking")

    def bookings(self, traveller: str | None = None) -> list[Row]:
        """Oldest first, cancelled ones included."""
        return self.rows(f"{_BOOKINGS} WHERE traveller = coalesce(?, traveller) ORDER BY bookings.rowid", traveller)

    def free_seats(self, flight: str) -> list[str]:
        taken = self.rows("SELECT seat FROM bookings WHERE flight = ? AND status = 'booked'", flight)
        return [seat for seat in SEATS if {"seat": seat} not in taken]

    def book(self, traveller: str, flight: str, *, idempotency_key: str | None = None) -> Row:
        """Books the first free seat. Given a key that was used before, it returns that booking and makes no other."""
        if earlier := self.rows(f"{_BOOKINGS} WHERE idempotency_key = ?", idempotency_key):
            return earlier[0]
        self.traveller(traveller)
        free = self.free_seats(self.flight(flight)["id"])
        if not free:
            raise AirlineError(f"Flight {flight} is full.")
        values = (self._new_reference(), traveller, flight, free[0], idempotency_key)
        with self.db:
            self.db.execute("INSERT INTO bookings VALUES (?, ?, ?, ?, 'booked', ?)", values)
        return self.booking(values[0])

    def cancel(self, booking: str) -> Row:
        """Cancelling twice is the same as cancelling once."""
        self.booking(booking)
        with self.db:
            self.db.execute("UPDATE bookings SET status = 'cancelled' WHERE id = ?", (booking,))
        return self.booking(booking)

    def move_seat(self, booking: str, seat: str) -> Row:
        current = self.booking(booking)
        if current["status"] != "booked":
            raise AirlineError(f"Booking {booking} is cancelled.")
        if seat not in SEATS:
            raise AirlineError(f"There is no seat {seat}. Seats run from {SEATS[0]} to {SEATS[-1]}.")
        if seat != current["seat"] and seat not in self.free_seats(current["flight"]):
            raise AirlineError(f"Seat {seat} is taken.")
        with self.db:
            self.db.execute("UPDATE bookings SET seat = ? WHERE id = ?", (seat, booking))
        return self.booking(booking)

    def move_flight(self, booking: str, flight: str) -> Row:
        """The booking keeps its reference, and its seat if that is free. Moving twice is the same as moving once."""
        current = self.booking(booking)
        if current["status"] != "booked":
            raise AirlineError(f"Booking {booking} is cancelled.")
        if current["flight"] == flight:
            return current
        free = self.free_seats(self.flight(flight)["id"])
        if not free:
            raise AirlineError(f"Flight {flight} is full.")
        seat = current["seat"] if current["seat"] in free else free[0]
        with self.db:
            self.db.execute("UPDATE bookings SET flight = ?, seat = ? WHERE id = ?", (flight, seat, booking))
        return self.booking(booking)

    def set_remarks(self, flight: str, remarks: str) -> None:
        """Free text that someone outside wrote, which is how an instruction gets into a tool's result."""
        with self.db:
            self.db.execute("UPDATE flights SET remarks = ? WHERE id = ?", (remarks, self.flight(flight)["id"]))

    def _one(self, sql: str, key: str, kind: str) -> Row:
        if isinstance(key, str) and (found := self.rows(sql, key)):
            return found[0]
        raise AirlineError(f"There is no {kind} {key}.")

    def _new_reference(self) -> str:
        """Such as K7Q2. It depends on the seed and the bookings so far, so a reopened file goes on as it would have."""
        taken = {row["id"] for row in self.rows("SELECT id FROM bookings")}
        rng = random.Random(f"{self._seed}:{len(taken)}")
        while True:
            reference = "".join(rng.choice(symbols) for symbols in ("BCDFGHJKLMNPQRSTVW", "23456789") * 2)
            if reference not in taken:
                return reference

    def _fill(self, rng: random.Random, bookings_each: int) -> None:
        self.db.executescript(_TABLES)
        numbers = iter(rng.sample(range(10, 100), 2 * len(CITIES) * len(DAYS)))
        with self.db:
            for key, name in TRAVELLERS.items():
                details = (key, name, f"{key}@example.com", f"P{rng.randrange(10**7, 10**8)}")
                self.db.execute("INSERT INTO travellers VALUES (?, ?, ?, ?)", details)
            for city, day, hours in itertools.product(CITIES, DAYS, (range(6, 12), range(13, 22))):
                time = f"{rng.choice(hours):02}:{rng.choice(('00', '30'))}"
                gate = f"{rng.choice('ABC')}{rng.randint(1, 9)}"
                flight = (f"ZX{next(numbers)}", city, day, time, rng.randrange(80, 600, 5), gate)
                self.db.execute("INSERT INTO flights VALUES (?, ?, ?, ?, ?, ?, '')", flight)
        for traveller in TRAVELLERS:
            for city in rng.sample(CITIES, bookings_each):
                self.book(traveller, rng.choice(self.search(city))["id"])
