import random

from grader.engine.exercise import Case, Exercise

_BOOKS = ["The Hobbit", "The Road", "Dune"]


def _case(rule: str, words: str, names: list[str], expected: str | None) -> Case:
    return Case(rule, {"words": words, "names": names}, expected)


def _random_case(rng: random.Random) -> Case:
    words = ["".join(rng.choices(letters, k=7)) for letters in ("abcd", "efgh", "ijkl", "mnop")]
    names = [f"{word.title()} Tales" for word in rng.sample(words, 4)]
    meant = rng.choice(names)
    said, expected = rng.choice([(meant.upper(), meant), (meant[:7], meant), (meant[1:], meant), ("tales", None)])
    return _case("Go by the first rule that any name fits.", said, names, expected)


CLOSEST_NAME = Exercise(
    name="closest_name",
    cases=[
        _case("A name that equals the words is the answer.", "Dune", _BOOKS, "Dune"),
        _case("Compare in lower case, and return the name as it is spelt in names.", "THE road", _BOOKS, "The Road"),
        _case("A name fits if each of the words is one of its words.", "hobbit", _BOOKS, "The Hobbit"),
        _case(
            "The words may come in any order, and with gaps.",
            "darkness left",
            ["Left Hand of Darkness"],
            "Left Hand of Darkness",
        ),
        _case("Each of the words must be in the name, not just one.", "the sea", ["The Hobbit"], None),
        _case("Part of a word is not a word.", "hob", _BOOKS, None),
        _case("A close spelling fits, at a cutoff of 0.8.", "the hobit", _BOOKS, "The Hobbit"),
        _case("A close spelling fits, in any letter case.", "DUNNE", ["DUNE"], "DUNE"),
        _case("A spelling below the cutoff of 0.8 does not fit.", "dusk", ["Duck"], None),
        _case("If several names fit the rule, return None.", "the", _BOOKS, None),
        _case("If several names are close, return None.", "mission c", ["Mission A", "Mission B"], None),
        _case("If several names equal the words, return None.", "it", ["It", "IT"], None),
        _case("An equal name wins over those that only hold the words.", "dune", ["Dune Messiah", "Dune"], "Dune"),
        _case("Ignore white space around the words.", " dune\n", ["Dune Messiah", "Dune"], "Dune"),
        _case(
            "A name that holds the words wins over a close spelling.", "stone", ["Stones", "Stone Soup"], "Stone Soup"
        ),
        _case(
            "If several names fit a rule, do not try the next.", "stone", ["Stone Age", "Stone Soup", "Stones"], None
        ),
        _case("Empty words fit no name.", " ", ["Dune"], None),
        _case("With no names, return None.", "dune", [], None),
        _case("Empty words fit no name, not even an empty one.", "", [""], None),
        _case(
            "A name's words fit in any letter case.", "ÉMILE", ["Émile and the Detectives"], "Émile and the Detectives"
        ),
        _case(
            "Words are split at any white space.", "left  hand\tof", ["Left Hand of Darkness"], "Left Hand of Darkness"
        ),
        _case("A word may be said twice.", "hobbit hobbit", _BOOKS, "The Hobbit"),
        _case("Words are split at white space only.", "moby", ["Moby-Dick"], None),
        _case("Punctuation is part of a word.", "dune", ["Dune: Messiah"], None),
        _case("Punctuation is part of a word.", "c++", ["C Primer", "C++ Primer"], "C++ Primer"),
        _case("Each of the words must be in the name, not the other way round.", "the dune", _BOOKS, None),
        _case(
            "The same words in another order are not an equal name.", "road the", ["The Road", "The Road Home"], None
        ),
        _case("A spelling that is exactly at the cutoff of 0.8 fits.", "dunes", ["Tunes"], "Tunes"),
        _case("An accent makes another letter.", "cafe", ["Café"], None),
        _case("Ignore white space around the words, for a close spelling too.", "   dunne   ", _BOOKS, "Dune"),
        _case("If several names are close, return None, though one is closer.", "hobit", ["Hobbit", "Hobbits"], None),
        _case("Names that differ only in letter case are several names.", "dunne", ["Dune", "DUNE"], None),
        _case("Names that differ only in letter case are several names.", "road", ["The Road", "THE ROAD"], None),
    ],
    random_case=_random_case,
    hints=[
        "Make one list of names for each rule. `first or second or third` is the first list that is not empty.",
        "`set(a) <= set(b)` says whether each of a is in b. An empty set is in everything, so deal with that first.",
    ],
)
