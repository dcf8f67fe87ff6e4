"""The airline's bookings, with whatever changed standing out."""

from collections.abc import Sequence

from course.views import parts
from course.worlds.flights.airline import Row

_VERBS = {"booked": "made", "cancelled": "cancelled"}
_COLUMNS = ("id", "traveller", "flight", "seat", "status")


def bookings_table(
    bookings: Sequence[Row], before: Sequence[Row] | None = None, tone: parts.Tone = "info"
) -> parts.Html:
    """Rows that were not in `before` just as they are now are marked."""
    rows = [{key: booking[key] for key in _COLUMNS} for booking in bookings]
    marked = {place: tone for place, booking in enumerate(bookings) if before is not None and booking not in before}
    return parts.table(rows, empty="The bookings table is empty.", marked=marked)


def describe_change(before: Sequence[Row], after: Sequence[Row]) -> str:
    """Such as "Ben's booking J5W3 is cancelled: ZX78 to Oslo on 2027-03-03 at 09:00." Empty if nothing changed."""
    return " ".join(
        f"{row['traveller'].title()}'s booking {row['id']} is {_VERBS[row['status']]}: "
        f"{row['flight']} to {row['destination']} on {row['date']} at {row['time']}."
        for row in after
        if row not in before
    )
