"""Times as people and systems write them, and as nbgrader's timestamp.txt holds them."""

import re
from contextlib import suppress
from datetime import UTC, datetime, tzinfo
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from course.errors import CourseError

_STORED = "%Y-%m-%d %H:%M:%S.%f UTC"
_DAY_OR_MONTH_FIRST = re.compile(r"(?<![\d:./-])0?([1-9]|1[0-2])[./-] ?(?!0?\1\D)0?([1-9]|1[0-2])[./-] ?\d{4}")
_ZONE = re.compile(r"(.*) ([A-Za-z]+/[\w/+-]+|[ABCI]ST)")  # A place, or letters that stand for several zones.


def find_zone(name: str | None) -> tzinfo | None:
    """The time zone with this name or offset. None stands for this computer's."""
    try:
        if name and name[0] in "+-":
            return datetime.strptime(name, "%z").tzinfo
        return ZoneInfo(name) if name else None
    except (ZoneInfoNotFoundError, ValueError, OSError) as error:
        raise CourseError(f"There is no time zone {name!r}. Give --timezone a name such as America/Chicago.") from error


def read_time(text: str) -> datetime:
    """Read "Freitag, 4. September 2026, 21:05", in any language. A ValueError says why not."""
    with suppress(ValueError):  # Our own form, which saves the second that dateparser takes to load.
        return datetime.strptime(text, _STORED).replace(tzinfo=UTC)
    import dateparser

    if _DAY_OR_MONTH_FIRST.search(text):
        raise ValueError("its day and month could be either way round")
    settings = {"STRICT_PARSING": True, "PARSERS": ["absolute-time"]}
    time: datetime | None = dateparser.parse(text, settings=settings) if re.search(r"\d{4}", text) else None
    if time is None:
        raise ValueError("it is not a whole date, with day, month and four-digit year")
    return time


def read_timestamp(text: str) -> datetime:
    """The time in a timestamp.txt, in UTC with no zone attached, as nbgrader keeps it. With no zone given it is UTC."""
    time = _read_with_any_zone(text)
    try:
        return time.astimezone(UTC).replace(tzinfo=None) if time.tzinfo else time
    except OverflowError:
        raise ValueError("its year is out of range") from None


def read_zoned_time(text: str, option: str) -> datetime:
    """A time that is typed after an option. Nothing is assumed: it has its hour and its zone."""
    try:
        time = _read_with_any_zone(text)
        if not re.search(r"[\sT]\d\d?(?::\d\d| ?[ap]\.?m)", text, re.IGNORECASE):
            raise ValueError("it has no time of day")
        if time.tzinfo is None or re.search(r" [ECMP]T$", text.strip()):  # ET is two zones, by the season.
            raise ValueError("it has no time zone")
    except ValueError as cause:
        example = "2030-01-31 17:00 America/Chicago"
        raise CourseError(f'{option} cannot take {text!r}: {cause}. Write it as "{example}".') from None
    return time


def _read_with_any_zone(text: str) -> datetime:
    if not (zoned := _ZONE.fullmatch(text.strip())):
        return read_time(text)
    if "/" in zoned[2]:
        try:
            return read_time(zoned[1]).replace(tzinfo=find_zone(zoned[2]))
        except CourseError:
            raise ValueError(f"there is no time zone {zoned[2]}") from None
    if (time := read_time(zoned[1]).astimezone()).tzname() != zoned[2]:
        raise ValueError(f"{zoned[2]} stands for several time zones, and this computer is in none of them")
    return time


def zone_name(time: datetime) -> str:
    """As `find_zone` reads it."""
    return time.tzinfo.key if isinstance(time.tzinfo, ZoneInfo) else f"{time:%z}"


def timestamp(time: datetime, zone: tzinfo | None) -> str:
    """A time on the clocks of `zone`, unless it has its own, as nbgrader stores it."""
    return time.replace(tzinfo=time.tzinfo or zone).astimezone(UTC).strftime(_STORED)
