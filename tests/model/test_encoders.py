"""The real reader. Lesson 20's run covers the embedder."""

import pytest

from course import load_reader
from course.errors import CourseError

pytestmark = pytest.mark.model


def test_the_readers_places_are_those_of_the_passage_as_it_was_given():
    passage = "Café 🧳 rules:\n\ta bag may weigh\n21 kg. A dog costs 48 euros."
    starts, ends, allowed, places = load_reader()("How much may a bag weigh?", passage)
    assert passage[places[starts.argmax()][0] : places[ends.argmax()][1]] == "21 kg"
    assert not allowed[0]
    inside = [place for place, is_allowed in zip(places, allowed, strict=True) if is_allowed]
    assert (inside[0][0], inside[-1][1]) == (0, len(passage))


def test_a_question_that_would_crowd_out_the_passage_is_refused():
    with pytest.raises(CourseError, match="400 characters"):
        load_reader()("Why? " * 100, "Because.")
