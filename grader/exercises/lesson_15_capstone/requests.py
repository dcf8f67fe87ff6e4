"""Desks and requests to try answers on, and the moves that are legal for each."""

from collections.abc import Sequence
from random import Random
from typing import Any

from course.worlds.flights.airline import CITIES, DAYS, SEATS, Airline
from course.worlds.flights.desk import Desk

Data = dict[str, Any]
Earlier = Sequence[Sequence[str]]  # Moves made before the case begins, each with the traveller who made it.

ALL_DAY = ("00:00", "23:59")


def desk_of(seed: int, traveller: str, earlier: Earlier = ()) -> Desk:
    airline = Airline(seed, bookings_each=2)
    for who, move in earlier:
        Desk(airline, who).apply(move)
    return Desk(airline, traveller)


def book_elsewhere(desk: Desk) -> None:
    desk.airline.book("dara", desk.airline.search("Lima")[0]["id"])


def request_for(flight: Data | None = None, booking: Data | None = None, seats: str = "") -> Data:
    return {"flight": flight, "booking": booking, "seats": seats.split()}


def trip_on(flight: Data, *times: tuple[str, str]) -> Data:
    exactly = [(flight["time"], flight["time"])]
    return {"destination": flight["destination"], "date": flight["date"], "times": list(times) or exactly}


def legal_for(desk: Desk, request: Data) -> list[str]:
    """By SQL, which shares no mistake with a likely answer."""
    rows, moves = desk.airline.rows, []
    held = "FROM bookings b JOIN flights f ON f.id = flight WHERE status = 'booked'"
    if trip := request["flight"]:
        windows = " OR ".join(["time BETWEEN ? AND ?"] * len(trip["times"]))
        sql = f"SELECT min(id) AS id, count(*) AS n FROM flights WHERE destination = ? AND date = ? AND ({windows})"
        [fit] = rows(sql, trip["destination"], trip["date"], *(end for pair in trip["times"] for end in pair))
        on_it = rows(f"SELECT 1 {held} AND traveller = ? AND flight = ?", desk.traveller, fit["id"])
        moves += [f"{intent} {fit['id']}" for intent in ("fare", "book")[: 1 if on_it else 2] if fit["n"] == 1]
    if named := request["booking"]:
        tests = "".join(f" AND {'b.id' if column == 'id' else column} = ?" for column in named)
        sql = f"SELECT b.id, flight, count(*) AS n {held} AND traveller = ?{tests}"
        [fit] = rows(sql, desk.traveller, *named.values())
        if fit["n"] == 1:
            moves += [f"{intent} {fit['id']}" for intent in ("cancel", "gate", "departure", "seat")]
            taken = {row["seat"] for row in rows(f"SELECT seat {held} AND flight = ?", fit["flight"])}
            moves += [f"change_seat {fit['id']} {seat}" for seat in request["seats"] if seat in {*SEATS} - taken][:1]
    return sorted(moves)


def world_in_words(desk: Desk, request: Data) -> str:
    trip, named = request["flight"], request["booking"] or {}
    rows = [
        row for row in desk.airline.bookings() if row["traveller"] == desk.traveller or row["id"] == named.get("id")
    ]
    lines = [f"traveller {desk.traveller}, request {request}", *(" ".join(row.values()) for row in rows)]
    found = desk.airline.search(trip["destination"], trip["date"]) if trip else []
    return "\n".join([*lines, *(f"flight {row['id']} leaves at {row['time']}" for row in found)])


def random_request(rng: Random, desk: Desk) -> Data:
    own = rng.choice(desk.airline.bookings(desk.traveller))
    flight = rng.choice([own, *desk.airline.search(rng.choice(CITIES), rng.choice(DAYS))])
    times = rng.choice([(), (), [("00:00", "11:59")], [("12:00", "23:59")], [ALL_DAY]])
    row = rng.choice([own, own, own, rng.choice(desk.airline.bookings())])
    columns = rng.sample(["id", "destination", "date", "traveller"], rng.randint(1, 2))
    seats = " ".join(rng.sample([own["seat"], "33A", *rng.sample(SEATS, 2)], rng.randint(0, 3)))
    trip, named = trip_on(flight, *times), {column: row[column] for column in columns}
    return request_for(rng.choice([None, trip, trip]), rng.choice([None, named, named]), seats)


_SAMPLE = desk_of(0, "ada").airline
OWN, SECOND = _SAMPLE.bookings("ada")
BENS = _SAMPLE.bookings("ben")[0]
EARLY, LATE = _SAMPLE.search("Tokyo", DAYS[2])
SAME_CITY = next(row for row in _SAMPLE.search(OWN["destination"]) if row["date"] != OWN["date"])
BY_ID = {"id": OWN["id"]}
