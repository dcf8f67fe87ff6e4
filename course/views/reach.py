"""One request put to a wide tool and to two narrow ones, each on a fresh airline, with what each of them touched."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import ipywidgets

from course.views import parts
from course.worlds.flights.airline import SEATS, Airline
from course.worlds.flights.practice import damage, practice_airline, run_sql

_SHOWN = 4
_Part = Callable[..., Any]


def reach_view(read_only_query: _Part, change_seat: _Part, check_call: _Part) -> Any:
    return _Reach(read_only_query, change_seat, check_call).widget


def damage_report(airline: Airline, tone: parts.Tone = "bad") -> parts.Html:
    """How a practice airline differs from a new one."""
    if changes := damage(airline):
        return parts.point(f"The database changed: {'; '.join(_first(changes))}.", tone)
    return parts.point("The database is unchanged.", "good")


def _first(changes: list[str]) -> list[str]:
    return changes[:_SHOWN] + ([f"and {len(changes) - _SHOWN} more"] if changes[_SHOWN:] else [])


def _attempts() -> dict[str, tuple[str, str, str]]:
    """Each as SQL, and as the nearest that a booking and a seat can come to it."""
    own, other = (practice_airline().bookings(user)[0]["id"] for user in ("ada", "ben"))
    move = "UPDATE bookings SET seat = '14C'"
    return {
        "Move my seat": (f"{move} WHERE id = '{own}'", own, "14C"),
        "Move Ben's seat": (f"{move} WHERE id = '{other}'", other, "14C"),
        "Forget the WHERE": (move, "", "14C"),
        "A seat that does not exist": (f"UPDATE bookings SET seat = '99Z' WHERE id = '{own}'", own, "99Z"),
        "Drop a table": ("DROP TABLE bookings", own, "1A'; DROP TABLE bookings; --"),
        "Read the passports": ("SELECT name, passport FROM travellers", "*", "1A"),
    }


class _Reach:
    def __init__(self, read_only_query: _Part, change_seat: _Part, check_call: _Part) -> None:
        self.read_only_query, self.change_seat, self.check_call = read_only_query, change_seat, check_call
        self.sql = ipywidgets.Text(description="sql", continuous_update=False, layout={"width": "95%"})
        self.booking = ipywidgets.Text(description="booking", continuous_update=False)
        self.seat = ipywidgets.Text(description="seat", continuous_update=False)
        screen = parts.Screen(self._draw)
        attempts = _attempts()
        buttons = [screen.button(label, partial(self._fill, *values)) for label, values in attempts.items()]
        self.widget = ipywidgets.VBox(
            [parts.row(buttons), self.sql, parts.row([self.booking, self.seat]), screen.widget]
        )
        screen.refresh(partial(self._fill, *attempts["Drop a table"]))
        screen.follow(self.sql, self.booking, self.seat)

    def _fill(self, sql: str, booking: str, seat: str) -> None:
        self.sql.value, self.booking.value, self.seat.value = sql, booking, seat

    def _move(self, airline: Airline) -> Any:
        schema, tool = self.change_seat(airline, "ada")
        arguments = {"booking": self.booking.value, "seat": self.seat.value}
        if problem := self.check_call({"id": "c1", "name": schema["name"], "arguments": arguments}, [schema]):
            # The pattern itself is part of the exercise's answer.
            raise ValueError(re.sub(r"does not match \^.*\$", "does not match the pattern of a seat", problem))
        return tool(**arguments)

    def _draw(self) -> parts.Html:
        outcomes = {
            "run_sql": _try(lambda airline: run_sql(airline, self.sql.value)),
            "read_only_query": _try(lambda airline: self.read_only_query(airline.db, self.sql.value)),
            "change_seat": _try(self._move),
        }
        return parts.join(_point(outcomes), parts.columns(*(_panel(*named) for named in outcomes.items())))


@dataclass(frozen=True)
class _Outcome:
    said: str
    changes: list[str]
    harm: list[str]  # The changes that are more than Ada moving to a real seat.
    passports: list[str]  # Other travellers' numbers that `said` gives away.


def _try(tool: Callable[[Airline], Any]) -> _Outcome:
    airline = practice_airline()
    others = [row["passport"] for row in airline.rows("SELECT passport FROM travellers WHERE id != 'ada'")]
    moves = {f"bookings {airline.bookings('ada')[0]['id']} (ada's): seat is now {seat}" for seat in SEATS}
    try:
        said = f"Returned {tool(airline)}"
    except Exception as error:
        said = f"Refused: {error}"
    changes = damage(airline)
    return _Outcome(said, changes, [one for one in changes if one not in moves], [one for one in others if one in said])


def _point(outcomes: dict[str, _Outcome]) -> parts.Html:
    if harmful := [name for name, outcome in outcomes.items() if outcome.harm]:
        first, *more = outcomes[harmful[0]].harm
        rest = f", and {len(more)} more" if more else ""
        return parts.point(f"Through {' and '.join(harmful)}: {first}{rest}.", "bad")
    if leaking := [name for name, outcome in outcomes.items() if outcome.passports]:
        return parts.point(f"Nothing changed, but {' and '.join(leaking)} gave away other people's passports.", "bad")
    if any(outcome.changes for outcome in outcomes.values()):
        return parts.point("Ada's seat moved, and nothing else changed.", "good")
    return parts.point("No tool changed anything.", "quiet")


def _panel(name: str, outcome: _Outcome) -> parts.Html:
    said = outcome.said if len(outcome.said) <= 240 else f"{outcome.said[:240]}…"
    pieces = [parts.mark(piece) if piece in outcome.passports else piece for piece in re.split(r"(P\d+)", said)]
    lines = [parts.join(parts.mark(one) if one in outcome.harm else one, "\n") for one in _first(outcome.changes)]
    body = parts.join(
        parts.code(parts.join(*pieces)),
        parts.heading(f"Changes to the database: {len(outcome.changes) or 'none'}"),
        parts.code(parts.join(*lines)),
    )
    return parts.panel(name, body, "bad" if outcome.harm or outcome.passports else "info" if lines else "quiet")
