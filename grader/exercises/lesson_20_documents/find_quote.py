"""The check of `find_quote`."""

import re
from random import Random

from grader.engine.exercise import Case, Exercise


def _quote_case(rule: str, quote: str, text: str) -> Case:
    words = re.findall(r"\w+", quote)
    found = words and re.search(r"\b" + r"\W+".join(words) + r"\b", text, re.IGNORECASE)
    return Case(rule, {"quote": quote, "text": text}, found.span() if found else None)


def _random_quote(rng: Random) -> Case:
    def written(words: list[str]) -> str:
        return "".join(rng.choice([word, word.upper()]) + rng.choice([" ", " ", ", ", "\n", ". "]) for word in words)

    words = ["a", "bag", "bags", "7", "17", "kg"]
    text = rng.choices(words, k=rng.randint(3, 9))
    start = rng.randrange(len(text))
    quote = text[start : start + rng.randint(1, 3)] + rng.choices(words, k=rng.choice([0, 0, 1]))
    return _quote_case("Find the first place that has the same words in a row.", written(quote), written(text))


_BAG = "A bag may weigh 21 kg."

FIND_QUOTE = Exercise(
    name="find_quote",
    cases=[
        _quote_case("`text[start:end]` runs from the first word to the end of the last.", "may weigh", _BAG),
        _quote_case("If a word differs, the text does not say it.", "weigh 23 kg", _BAG),
        _quote_case("The quotation may end with the text's last word.", "21 kg", _BAG),
        _quote_case("Letter case plays no part.", "a BAG", _BAG),
        _quote_case("Whatever stands between words plays no part.", "weigh 21 kg", "It may weigh:\n  **21** kg"),
        _quote_case("The quotation's own punctuation plays no part.", '"(21 kg)."', _BAG),
        _quote_case("Only whole words match: 1 is not 21.", "1 kg", _BAG),
        _quote_case("Only whole words match: 2 is not 21.", "weigh 2", _BAG),
        _quote_case("No word may be left out.", "Dogs are allowed", "Dogs are not allowed."),
        _quote_case("The words must keep their order.", "Oslo to Lima", "From Lima to Oslo."),
        _quote_case("Of several places, take the first.", "7 kg", "Not 17 kg but 7 kg, just 7 kg."),
        _quote_case("A match may begin inside one that failed.", "no no fee", "no no no fee"),
        _quote_case("A quotation with no words proves nothing.", " ... ", _BAG),
        _quote_case("A letter with an accent is part of its word.", "caf", "The café is open."),
        _quote_case("Positions are in `text` itself, which `lower` can make longer.", "7 kg", "To İzmir: 7 kg."),
    ],
    random_case=_random_quote,
    hints=[
        'Compare lists of words, and not strings. `re.finditer(r"\\w+", text)` gives each word with its place.',
        "Put each word in lower case. Then try each position: do the next `len(wanted)` words equal `wanted`?",
        "Return the `.start()` of the first of those matches, and the `.end()` of the last.",
    ],
)
