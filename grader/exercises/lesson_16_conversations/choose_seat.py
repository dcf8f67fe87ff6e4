import random

from course.worlds.flights.airline import SEATS
from grader.engine.exercise import Case, Exercise

_PLACE_OF = dict(zip("ABCDEF", ["window", "middle", "aisle", "aisle", "middle", "window"], strict=True))


def _case(rule: str, wish: str, current: str, free: list[str]) -> Case:
    def distance(seat: str) -> int:
        return -1 if seat == current else abs(SEATS.index(seat) // 6 - SEATS.index(current) // 6)

    fitting = [seat for seat in SEATS if seat in (current, *free) and wish in (seat, _PLACE_OF[seat[-1]])]
    return Case(rule, {"wish": wish, "current": current, "free": free}, min(fitting, key=distance, default=None))


def _random_case(rng: random.Random) -> Case:
    current, *free = rng.sample(SEATS, rng.randint(2, 12))
    return _case("Take the nearest free seat that fits.", rng.choice([*_PLACE_OF.values(), free[0]]), current, free)


CHOOSE_SEAT = Exercise(
    name="choose_seat",
    cases=[
        _case("A seat that is asked for by number, and is free, is the answer.", "14C", "9D", ["2A", "14C"]),
        _case("If no free seat fits, return None.", "14C", "9D", ["2A", "14D"]),
        _case("If no free seat fits, return None.", "window", "9D", ["2B", "14D"]),
        _case("With no free seat at all, return None.", "window", "9D", []),
        _case("A seat's number must match in full: 4C is not 14C.", "4C", "9D", ["14C", "24C"]),
        _case("A window seat has the letter A or F.", "window", "9D", ["9C", "9F"]),
        _case("An aisle seat has the letter C or D.", "aisle", "9A", ["9B", "9D"]),
        _case("A middle seat has the letter B or E.", "middle", "9A", ["9C", "9E"]),
        _case("If the current seat already fits, return it.", "window", "9F", ["9A", "10A"]),
        _case("If the current seat already fits, return it, though it is not free.", "9D", "9D", ["2A"]),
        _case("Take the seat that is the fewest rows away, forwards or back.", "window", "9D", ["2A", "10F", "20A"]),
        _case("Rows can have two digits.", "aisle", "21A", ["2C", "19C"]),
        _case("Of seats equally far away, take the lowest row, as a number.", "window", "10D", ["11A", "9F"]),
        _case("In one row, take the earliest letter.", "window", "9D", ["9F", "9A"]),
        _case("In one row, take the earliest letter, in whatever order they come.", "middle", "9D", ["9B", "9E"]),
        _case("Of seats equally far away, take the lowest row, in whatever order.", "aisle", "5A", ["4D", "6C"]),
        _case("Only rows count as distance, and letters do not.", "window", "9E", ["10F", "9A"]),
        _case("The nearest seat that fits may be far away.", "window", SEATS[1], [SEATS[2], SEATS[-1]]),
        _case("A seat's number must match in full: 14C is not 4C.", "14C", "9D", ["4C"]),
        _case("A seat that is asked for by number is that seat, and no other.", "14C", "9C", ["15C", "14C"]),
        _case("If the current seat already fits, return it, even on a full flight.", "aisle", "12D", []),
        _case("If the current seat already fits, return it.", "middle", "12E", ["12B"]),
    ],
    random_case=_random_case,
    unchanged=["free"],
    hints=[
        "A seat's letter is `seat[-1]`, and its row is `int(seat[:-1])`.",
        "A seat fits if it equals the wish, or if its letter is in `LETTERS.get(wish, '')`. Try `current` first.",
        "`min(seats, key=..., default=None)` with a tuple as the key: the distance, the row, and the letter.",
    ],
)
