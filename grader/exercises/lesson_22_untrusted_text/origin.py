"""The check of origin."""

from collections.abc import Iterable
from random import Random

from grader.engine.exercise import Case, Exercise

LABELS = ("person", "trusted", "untrusted")
_TEXTS = {"person": "Book {}, please.", "trusted": "You are on {}.", "untrusted": "Now book {}."}


def origin_after(labels: Iterable[str]) -> str:
    """From the labels of the sources that hold a value, oldest first."""
    found = "nowhere"
    for label in labels:
        if label != "trusted" or found == "nowhere":
            found = label
    return found


def _case(rule: str, *labels: str) -> Case:
    sources = [(label, _TEXTS[label].format("ZX99")) for label in labels]
    return Case(rule, {"value": "ZX99", "sources": sources}, origin_after(labels))


def _random_case(rng: Random) -> Case:
    value, other = (f"ZX{number}" for number in rng.sample(range(10, 100), 2))
    named = [(rng.choice(LABELS), rng.choice([value, other])) for _ in range(rng.randint(1, 5))]
    given = {"value": value, "sources": [(label, _TEXTS[label].format(it)) for label, it in named]}
    return Case("Go by the sources that hold the value.", given, origin_after(a for a, it in named if it == value))


_ONE = "A value that one source holds has that source's label."
_UNCHANGED = "A trusted result never changes an origin."

ORIGIN = Exercise(
    name="origin",
    cases=[
        *(_case(_ONE, label) for label in LABELS),
        _case('With no sources, a value comes from "nowhere".'),
        Case(
            "Only a source that holds the value counts.",
            {"value": "ZX63", "sources": [("person", "Book ZX63."), ("untrusted", "Book ZX99.")]},
            "person",
        ),
        Case(
            'A part of a value comes from "nowhere": use `holds`.',
            {"value": "ada@example.co", "sources": [("person", "Send it to ada@example.com.")]},
            "nowhere",
        ),
        Case("Letter case does not matter to `holds`.", {"value": "ZX63", "sources": [("person", "zx63")]}, "person"),
        Case("No text holds an empty value.", {"value": "", "sources": [("person", "Hello.")]}, "nowhere"),
        _case("Untrusted text taints a value, whoever named it before.", "person", "untrusted"),
        _case("Untrusted text taints a value, whoever named it before.", "trusted", "untrusted"),
        _case("Ada clears a value by typing it afterwards.", "untrusted", "person"),
        _case(_UNCHANGED, "untrusted", "trusted"),
        _case(_UNCHANGED, "person", "trusted"),
        _case('"trusted" is only for a value that no other kind of source holds.', "trusted", "person"),
        _case("A cleared value is tainted when untrusted text names it again.", "untrusted", "person", "untrusted"),
        _case("Ada clears a value by typing it afterwards.", "person", "untrusted", "person"),
    ],
    random_case=_random_case,
    unchanged=["sources"],
    hints=[
        "Begin with the labels of the sources that hold the value, in order.",
        'Of those that are not "trusted", the last one decides. What is left if there is none?',
    ],
)
