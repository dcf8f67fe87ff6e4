"""Copied words to values."""

import random

import pytest

from course.worlds.flights import values

FOURTH = [
    *(
        "Thursday",
        "thu",
        "Thurs",
        "thrusday",
        "March 4th",
        "4 March",
        "Mar. 4",
        "the 4th",
        "4th of March",
        "2027-03-04",
    ),
    *("Thursday the 4th", "Thu, 4 Mar", "March the fourth", "the fourth", "March 4, 2027", "4/3", "03/04/2027"),
    *("in 3 days", "in three days", "three days from now"),
]


@pytest.mark.parametrize("span", FOURTH)
def test_ways_to_say_one_day(span):
    assert values.to_date(span) == "2027-03-04"


@pytest.mark.parametrize(
    ("span", "day"), [("a week today", "08"), ("a week tomorrow", "09"), ("one week from Thursday", "11")]
)
def test_a_week_after_a_day_is_not_that_day(span, day):
    assert values.to_date(span) == f"2027-03-{day}"


@pytest.mark.parametrize(
    ("span", "date"),
    [
        *[("tomorrow", "2027-03-02"), ("tomorow", "2027-03-02"), ("day after tomorrow", "2027-03-03")],
        *[("Monday", "2027-03-08"), ("today", "2027-03-01"), ("12 June", "2027-06-12"), ("Feb 2", "2028-02-02")],
        *[(span, None) for span in ("31 April", "first", "4", "may", "money", "the", "", "2027-13-01", "14C")],
    ],
)
def test_other_days_and_no_days(span, date):
    assert values.to_date(span) == date


@pytest.mark.parametrize(
    ("span", "times"),
    [
        *[(span, ["15:00"]) for span in ("3 p.m.", "3pm", "3 PM", "15:00", "15.00", "1500", "three in the afternoon")],
        *[(span, ["07:30"]) for span in ("07:30", "7:30am", "half past seven in the morning", "seven thirty a.m")],
        *[("7:30", ["07:30", "19:30"]), ("12am", ["00:00"]), ("12 pm", ["12:00"]), ("9 o’clock", ["09:00", "21:00"])],
    ],
)
def test_times(span, times):
    assert values.to_windows(span) == [(time, time) for time in times]


def test_bounds_and_no_times():
    assert values.to_windows("before noon") == [("00:00", "12:00")]
    assert values.to_windows("after 3") == [("15:00", "23:59")]
    assert values.to_windows("around 9am") == [("08:00", "10:00")]
    assert not any(map(values.to_windows, ("4", "25:00", "9A", "after lunch", "afternoon", "4 10 AM", "")))


@pytest.mark.parametrize("span", ["14C", "14c", "14-C", "14 C", "row 14, seat C", "C in row 14"])
def test_seats(span):
    assert values.to_seat(span) == "14C"


def test_part_of_a_value_has_the_value_of_the_whole():
    assert values.spans("the day after tomorrow", values.to_date)["tomorrow"] == "2027-03-03"
    assert values.spans("at 3:30 p.m.", values.to_windows)["3:30"] == [("15:30", "15:30")]


def test_a_time_is_not_a_seat():
    assert values.spans("at 6 a.m. or 7a.m.", values.to_seat) == {}


def test_any_text_is_read_without_error_and_only_its_own_words_are_offered():
    rng = random.Random(0)
    pieces = [*FOURTH, "after", "half", "²", "٣", "99", "0", ":", "/", "pm", "row", "İ", "noon", "0000-00-00", "\n"]
    for _ in range(200):
        message = rng.choice([" ", ""]).join(rng.choices(pieces, k=4))
        for read in (values.to_date, values.to_windows, values.to_seat, values.to_reference):
            assert all(span in message for span in values.spans(message, read))
