"""The check of `bm25`."""

import math
from random import Random
from statistics import fmean
from typing import Any

from grader.engine.exercise import Case, Exercise, require, same


def _bm25_case(rule: str, query: str, passages: list[str], **settings: float) -> Case:
    words, k1, b = [passage.split() for passage in passages], settings.get("k1", 1.2), settings.get("b", 0.75)
    postings = {
        term: {number: own.count(term) for number, own in enumerate(words) if term in own}
        for term in sorted({term for own in words for term in own})
    }
    lengths = [len(own) for own in words]

    def part(term: str, own: list[str]) -> float:
        rarity = math.log((len(words) + 1) / (len(postings[term]) + 0.5))
        return rarity / (1 + k1 * (1 - b + b * len(own) / fmean(lengths)) / own.count(term))

    shared = {number: sorted(set(query.split()) & set(own)) for number, own in enumerate(words)}
    expected = {number: sum(part(term, words[number]) for term in some) for number, some in shared.items() if some}
    return Case(rule, {"query": query.split(), "postings": postings, "lengths": lengths, **settings}, expected)


def _random_bm25(rng: Random) -> Case:
    def some_words() -> str:
        return " ".join(rng.choices(["bag", "fee", "dog", "seat", "gate"], k=rng.randint(1, 5)))

    passages = [some_words() for _ in range(rng.randint(1, 5))]
    settings = {"k1": rng.choice([0.5, 1.2, 2.0]), "b": rng.choice([0.25, 0.75, 1.0])}
    return _bm25_case("Add up rarity times weight, over the query's terms.", some_words(), passages, **settings)


def _judge_bm25(case: Case, got: Any) -> None:
    require(isinstance(got, dict), "Return a dict from each passage's number to its score.")
    require(got.keys() <= case.expected.keys(), "Leave out each passage that has none of the query's terms.")
    require(same(case.expected, dict(got)), case.rule)


BM25 = Exercise(
    name="bm25",
    cases=[
        _bm25_case("For one term, the score is its rarity times its weight.", "dog", ["dog fee", "bag fee"]),
        _bm25_case("A passage's score is the sum over the query's terms.", "dog fee", ["dog fee", "bag fee"]),
        _bm25_case(
            "A repeat in a passage raises the weight, and not the rarity, which counts passages.",
            "bag",
            ["bag bag bag", "bag fee fee", "dog fee fee"],
        ),
        _bm25_case(
            "A passage's length is compared with the average of all passages.",
            "bag",
            ["bag", "bag fee fee", "dog dog fee fee gate gate seat seat"],
        ),
        _bm25_case("A term that no passage has adds nothing.", "horse fee", ["dog fee", "bag"]),
        _bm25_case("A term that the query repeats counts once.", "dog dog", ["dog fee", "bag"]),
        _bm25_case("With no term to look for, the dict is empty.", "", ["dog fee"]),
        _bm25_case("Use the `k1` and `b` that are given.", "bag", ["bag", "bag bag fee"], k1=2.0, b=0.25),
    ],
    random_case=_random_bm25,
    judge=_judge_bm25,
    unchanged=["query", "postings", "lengths"],
    hints=[
        "Go through the terms, and not through the passages: `postings` says which passages have each term.",
        "For each term of `set(query)`, take `counts = postings.get(term, {})`. Then `n` is `len(counts)`.",
        "For each `passage, count` in `counts.items()`, add `rarity * weight` to `scores.get(passage, 0)`.",
    ],
)
