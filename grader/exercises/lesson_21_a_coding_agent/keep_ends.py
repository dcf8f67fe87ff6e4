"""The check of `keep_ends`."""

import string
from random import Random

from grader.engine.exercise import Case, Exercise


def _case(rule: str, text: str, limit: int, expected: str) -> Case:
    return Case(rule, {"text": text, "limit": limit}, expected)


def _random_case(rng: Random) -> Case:
    half = rng.randint(0, 8)
    sizes = half, rng.randint(0, 30), half + rng.randint(0, 1)
    start, middle, end = ("".join(rng.choices(string.ascii_letters, k=size)) for size in sizes)
    expected = f"{start}\n[{len(middle)} cut]\n{end}" if middle else start + end
    return _case("Keep both ends, and count what is cut.", start + middle + end, len(start + end), expected)


KEEP_ENDS = Exercise(
    name="keep_ends",
    cases=[
        _case("A short text stays as it is.", "abc", 10, "abc"),
        _case("Keep half from each end, and count what is left out.", "abcdefghij", 4, "ab\n[6 cut]\nij"),
        _case("A text of exactly `limit` characters is not cut.", "abcd", 4, "abcd"),
        _case("If `limit` is odd, the end gets the extra character.", "abcdefghij", 5, "ab\n[5 cut]\nhij"),
        _case("One character too many is cut, though the note is longer.", "abcde", 4, "ab\n[1 cut]\nde"),
        _case("With a limit of 1, only the last character stays.", "abc", 1, "\n[2 cut]\nc"),
        _case("With a limit of 0, only the note is left. `text[-0:]` is the whole text.", "abc", 0, "\n[3 cut]\n"),
        _case("An empty text stays empty.", "", 0, ""),
        _case("Spaces and line ends are characters like any other.", " a\nbcd\ne\n", 6, " a\n\n[3 cut]\n\ne\n"),
    ],
    random_case=_random_case,
    hints=[
        "Work out two numbers first: how many characters stay at the start, and how many are cut.",
        "The end begins at the sum of those two numbers.",
    ],
)
