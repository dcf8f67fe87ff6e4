import re
from collections import Counter

import pytest

from course.errors import CourseError
from course.worlds.house import HELD_OUT, PRACTICE, REPLIES, play
from grader.engine.catalog import References

ANSWERS = References()


def test_each_wish_is_met_by_its_own_reply_and_no_other():
    for (message, wish), right in zip(PRACTICE.items(), REPLIES, strict=False):
        assert [it for it in REPLIES if ANSWERS.end_state_reward(wish, *play(ANSWERS, message, it))] == [right]


def test_the_wishes_are_equally_common_and_no_held_out_message_is_practised():
    for part, count in ((PRACTICE, 32), (HELD_OUT, 16)):
        assert list(Counter(map(repr, part.values())).values()) == [count] * len(REPLIES)
    practised, held_out = ({tuple(re.findall(r"\w+", it.lower())) for it in part} for part in (PRACTICE, HELD_OUT))
    assert not practised & held_out


def test_an_unknown_reply_is_refused():
    with pytest.raises(CourseError, match="knows no reply 'oven hotter'"):
        play(ANSWERS, "Bake.", "oven hotter")
