import time
from datetime import UTC, datetime

import pytest

from course.errors import CourseError
from grader.classroom.lms.times import read_time, read_timestamp, read_zoned_time
from tests.lms.samples import LESSON, SYSTEMS, make_folder, tree


@pytest.mark.parametrize(
    "text",
    [
        "Wednesday, 4 November 2026, 9:05 PM",
        "Mittwoch, 4. November 2026, 21:05",
        "miércoles, 4 de noviembre de 2026, 21:05",
        "keskiviikko, 4. marraskuuta 2026, 21:05",
        "2026年 11月 4日(水曜日) 21:05",
    ],
)
def test_moodles_times_in_any_language(text):
    assert read_time(text) == datetime(2026, 11, 4, 21, 5)


@pytest.mark.parametrize(
    "text", ["Sep 4, 2026 905 PM", "Sept. 4, 2026 9_05\u202fp.m.", "04 September 2026 2105", "4 sept. 2026 21 h 05"]
)
def test_brightspaces_times_have_no_colon(collect, folder, text):
    collect({f"7-1 - Ada - {text}/x.ipynb": ""}, "--timezone", "UTC")
    assert tree(folder.submitted("7", LESSON))["timestamp.txt"] == "2026-09-04 21:05:00.000000 UTC"


@pytest.mark.parametrize(
    "text",
    [
        "2026-09-14 19:05:00.000000 UTC",
        "2026-09-14 19:05",
        "2026-09-14 21:05:00 CEST",
        "2026-09-14 21:05:00 +0200",
        "2026-09-14T21:05:00+02:00",
        "2026-09-14 14:05:00 America/Chicago",
        "14.09.2026 19:05",
        "9/14/2026 7:05 PM",
        "Mon Sep 14 19:05:00 UTC 2026",
    ],
)
def test_a_timestamp_is_read_in_utc(text):
    assert read_timestamp(text) == datetime(2026, 9, 14, 19, 5)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("04.09.2026 21:05", "either way round"),
        ("Fri 9/4/2026 9:05 PM", "either way round"),
        ("21:05", "whole date"),
        ("26-09-04 21:05", "four-digit year"),
        ("2026-09-04 21:05:00 Mars/Olympus", "no time zone"),
    ],
)
def test_a_timestamp_is_never_guessed_at(text, cause):
    with pytest.raises(ValueError, match=cause):
        read_timestamp(text)


@pytest.mark.skipif(not hasattr(time, "tzset"), reason="changes the time zone")
def test_letters_that_name_several_zones_count_only_for_this_computers(monkeypatch):
    try:
        with monkeypatch.context() as patch:
            patch.setenv("TZ", "Asia/Shanghai")
            time.tzset()
            assert read_timestamp("2026-01-09 21:05:00 CST") == datetime(2026, 1, 9, 13, 5)
            with pytest.raises(ValueError, match="several time zones"):
                read_timestamp("2026-01-09 21:05:00 IST")
    finally:
        time.tzset()


def test_a_folders_own_timestamp_is_left_for_grading_to_judge(collect, folder):
    collect({"ada/x.ipynb": "", "ada/timestamp.txt": "04.09.2026 21:05"})
    assert tree(folder.submitted("ada", LESSON))["timestamp.txt"] == "04.09.2026 21:05"


def test_a_worksheets_time_that_a_spreadsheet_rewrote_is_pointed_out(collect, tmp_path):
    sample = SYSTEMS["moodle"]
    make_folder(tmp_path, {"sheet.csv": sample.filled().replace("Friday, 4 September 2026, 9:05 PM", "4/9/2026 21:05")})
    out = collect(dict.fromkeys(sample.files, ""), "--worksheet", tmp_path / "sheet.csv")
    assert "either way round. These have no time: Ada Lovelace." in out


@pytest.mark.parametrize(
    "text",
    [
        "2030-01-31 17:00:00 -0500",
        "2030-01-31T17:00-05:00",
        "2030-01-31 17:00 America/New_York",
        "31 January 2030 5pm EST",
        "2030-01-31 22:00 UTC",
    ],
)
def test_a_typed_time_has_a_zone(text):
    assert read_zoned_time(text, "--due") == datetime(2030, 1, 31, 22, tzinfo=UTC)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("2030-01-31 17:00", "no time zone"),
        ("2030-07-31 17:00 ET", "no time zone"),
        ("2030-01-31 America/Chicago", "no time of day"),
        ("1/2/2030 17:00 UTC", "either way round"),
        ("Friday 17:00 UTC", "whole date"),
    ],
)
def test_a_typed_time_is_never_guessed_at(text, cause):
    with pytest.raises(CourseError, match=f"--due cannot take .*{cause}"):
        read_zoned_time(text, "--due")
