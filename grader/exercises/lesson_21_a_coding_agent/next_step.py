"""The check of `next_step`."""

from random import Random

from grader.engine.exercise import Case, Exercise


def _case(rule: str, events: str, tries: int, expected: str) -> Case:
    return Case(rule, {"events": events.split(), "tries": tries}, expected)


def _random_case(rng: Random) -> Case:
    writes, tries = rng.randint(1, 5), rng.randint(1, 6)
    on_red = "ask" if writes < tries else "give up"
    ending, expected = rng.choice([("", "test"), ("green", "done"), ("red", on_red), ("stop red", "give up")])
    return _case("The verdict on the latest write decides.", "red write " * writes + ending, tries, expected)


NEXT_STEP = Exercise(
    name="next_step",
    cases=[
        _case("Before the first run there is no verdict.", "", 2, "test"),
        _case("On red, with tries left, the model gets a turn.", "red", 2, "ask"),
        _case("A write puts a red verdict out of date.", "red write", 2, "test"),
        _case("From red to green is done.", "red write green", 2, "done"),
        _case("Count the writes, and not the red runs: one try is left.", "red write red", 2, "ask"),
        _case("On red, with no try left, give up.", "red write red write red", 2, "give up"),
        _case("More writes than tries also leave none.", "red write write write red", 2, "give up"),
        _case("The last try is tested too.", "red write", 1, "test"),
        _case("Green on the last try is done.", "red write green", 1, "done"),
        _case("A write puts a green verdict out of date.", "red write green write", 5, "test"),
        _case("Only the latest run is the verdict.", "green write red", 2, "ask"),
        _case("Tests that were green all along show nothing.", "green", 2, "ask"),
        _case("Green all along goes on, however many writes there were.", "green write green", 1, "ask"),
        _case("Any earlier red counts, and not only the first run.", "green write red write green", 5, "done"),
        _case("Any earlier red counts, however long ago.", "red write green write green", 5, "done"),
        _case("After a stop, red gives up though tries are left.", "red write stop red", 5, "give up"),
        _case("After a stop, green is done.", "green write stop green", 5, "done"),
        _case("Even after a stop, nothing is decided without a verdict.", "red write stop", 5, "test"),
        _case("A stop does not put the verdict out of date.", "red stop", 5, "give up"),
    ],
    random_case=_random_case,
    unchanged=["events"],
    hints=[
        "Find the verdict first. Go through the events: a run sets it, a write clears it, and a stop leaves it alone.",
        'Then there are three cases: none, green and red. `"stop" in events` and `events.count("write")` do the rest.',
    ],
)
