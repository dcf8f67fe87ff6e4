import pytest

from course.worlds.flights.airline import CITIES, DAYS, SEATS, TRAVELLERS, Airline, AirlineError


def dump(airline):
    return list(airline.db.iterdump())


def first_flight(airline):
    return airline.search("Oslo")[0]["id"]


def test_the_seed_decides_the_whole_airline():
    assert dump(Airline(3, bookings_each=2)) == dump(Airline(3, bookings_each=2)) != dump(Airline(4, bookings_each=2))


@pytest.mark.parametrize("seed", range(5))
def test_each_city_has_a_morning_flight_and_a_later_one_every_day(seed):
    airline = Airline(seed)
    for city in CITIES:
        for day in DAYS:
            early, late = airline.search(city.upper(), day)
            assert early["time"] < "12:00" < late["time"]
    assert airline.search("Madrid") == airline.search("Oslo", "2027-03-01") == airline.bookings() == []


def test_each_traveller_starts_with_bookings_to_different_cities():
    airline = Airline(bookings_each=3)
    for traveller in TRAVELLERS:
        assert len({booking["destination"] for booking in airline.bookings(traveller)}) == 3


def test_cancelling_frees_the_seat_and_can_be_repeated():
    airline = Airline()
    adas, bens = (airline.book(who, first_flight(airline)) for who in ("ada", "ben"))
    assert (adas["seat"], bens["seat"]) == ("1A", "1B")
    assert airline.cancel(adas["id"]) == airline.cancel(adas["id"]) == adas | {"status": "cancelled"}
    assert airline.move_seat(bens["id"], "1A") == airline.move_seat(bens["id"], "1A") == bens | {"seat": "1A"}


def test_a_key_books_once_and_no_key_books_each_time():
    airline = Airline()
    flight = first_flight(airline)
    assert airline.book("ada", flight, idempotency_key="k") == airline.book("ada", flight, idempotency_key="k")
    assert airline.book("ada", flight) != airline.book("ada", flight)
    assert len(airline.bookings()) == 3


def test_a_full_flight_is_refused():
    airline = Airline()
    references = {airline.book("ada", first_flight(airline))["id"] for _ in SEATS}
    assert len(references) == len(SEATS)
    with pytest.raises(AirlineError, match="is full"):
        airline.book("ben", first_flight(airline))


def test_what_cannot_be_done_says_why_and_changes_nothing():
    airline = Airline()
    flight = first_flight(airline)
    kept, _, cancelled = (airline.book(who, flight)["id"] for who in ("ada", "ben", "chen"))
    airline.cancel(cancelled)
    before = dump(airline)
    for why, method, arguments in [
        ("no flight ZX5", airline.book, ("ada", "ZX5")),
        ("no flight", airline.book, ("ada", ["ZX59"])),
        ("no traveller", airline.book, ("eve", flight)),
        ("no booking", airline.cancel, ("' OR 1=1 --",)),
        ("no booking", airline.cancel, (None,)),
        ("is taken", airline.move_seat, (kept, "1B")),
        ("no seat 31A", airline.move_seat, (kept, "31A")),
        ("is cancelled", airline.move_seat, (cancelled, "2A")),
        ("no flight", airline.set_remarks, ("ZX5", "Late.")),
    ]:
        with pytest.raises(AirlineError, match=why):
            method(*arguments)
    assert dump(airline) == before


def test_remarks_stay_text():
    airline, remarks = Airline(), "'); DROP TABLE bookings; -- Núñez"
    airline.set_remarks(first_flight(airline), remarks)
    assert airline.flight(first_flight(airline))["remarks"] == remarks
    assert airline.bookings() == []


def test_a_reopened_file_goes_on_as_it_would_have(tmp_path):
    unbroken = Airline(bookings_each=1)
    for who in ("ada", "ben"):
        reopened = Airline(bookings_each=1, path=tmp_path / "airline.db")
        assert reopened.book(who, first_flight(reopened)) == unbroken.book(who, first_flight(unbroken))
        assert dump(reopened) == dump(unbroken)
