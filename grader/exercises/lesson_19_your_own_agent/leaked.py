import random

from grader.engine.exercise import Case, Exercise

_SEVEN = "could you please renew my book today"
_LONG = "so " * 150 + "is due"


def _case(rule: str, messages: list[str], training: list[str], expected: list[str], **n: int) -> Case:
    return Case(rule, {"messages": messages, "training": training, **n}, expected)


def _random_case(rng: random.Random) -> Case:
    n, words = rng.randint(2, 4), [f"w{number}" for number in rng.sample(range(1000), 12)]
    lengths = [rng.randint(1, 6) for _ in range(4)]
    messages = [f"hi {' '.join(words[at : at + length])} bye" for at, length in enumerate(lengths)]
    expected = [message for message, length in zip(messages, lengths, strict=True) if length >= n]
    return _case("Look for a shared run of n words.", messages, [" ".join(words)], expected, n=n)


LEAKED = Exercise(
    name="leaked",
    cases=[
        _case(
            "A message that shares a run of n words is returned.",
            ["so renew it now"],
            ["do renew it too"],
            ["so renew it now"],
            n=2,
        ),
        _case("A shorter run is no leak.", ["so renew it now"], ["do renew it too"], [], n=3),
        _case(
            "The run may end either text, or be the whole of it.", ["so renew it"], ["renew it"], ["so renew it"], n=2
        ),
        _case(
            "Ignore letter case and punctuation, and return the message unchanged.",
            ["Renew, IT!"],
            ["RENEW it?"],
            ["Renew, IT!"],
            n=2,
        ),
        _case(
            "The words must be in a row, and in the same order.",
            ["it renew", "renew all it"],
            ["renew it now"],
            [],
            n=2,
        ),
        _case("Compare whole words.", ["new it"], ["renew items"], [], n=2),
        _case("A run never goes on from one text into the next.", ["renew it"], ["please renew", "it is due"], [], n=2),
        _case("A message of fewer than n words has no run.", ["renew it", ""], ["renew it", ""], [], n=3),
        _case(
            "Return each leaked message once, in order, whichever texts it is in.",
            *(["c d e", "x y", "a b"], ["a b", "c d e", "c d"], ["c d e", "a b"]),
            n=2,
        ),
        _case("A message that is given twice is returned twice.", ["a b", "a b"], ["a b"], ["a b", "a b"], n=2),
        _case("n is 7 unless given.", [_SEVEN, _SEVEN.replace("today", "now")], [_SEVEN], [_SEVEN]),
        _case("An apostrophe or a hyphen ends a word.", ["don't re-lend"], ["don t re lend"], ["don't re-lend"], n=4),
        _case("A number is a word.", ["gate 12 now", "gate 13 now"], ["gate 13 now"], ["gate 13 now"], n=2),
        _case("An underscore is part of a word.", ["give_back it"], ["give back it"], [], n=2),
        _case("A word can be in any alphabet.", ["ДВЕ книги", "un café"], ["две книги", "un cafè"], ["ДВЕ книги"], n=2),
        _case("Compare word by word, and not the letters run together.", ["a new"], ["an ew"], [], n=2),
        _case("Small words count too.", ["renew the book", "of the"], ["renew a book of the"], ["of the"], n=2),
        _case("A word counts each time that it comes.", ["no no no", "no no"], ["no no no"], ["no no no"], n=3),
        _case("A run goes on over lines, and the message stays as it is.", [" a.\nb "], ["a\n\nb"], [" a.\nb "], n=2),
        _case("A run never goes on from one message into the next.", ["so renew", "it is"], ["renew it"], [], n=2),
        _case("Messages are compared with the training, and not with each other.", ["a b", "a b"], [], [], n=2),
        _case("A run can be one word.", ["renew it", "no"], ["it"], ["renew it"], n=1),
        _case("One shared run is enough, however long the rest.", [_LONG], ["is due"], [_LONG], n=2),
        _case("One shared run is enough, however long the rest.", ["is due"], [_LONG], ["is due"], n=2),
    ],
    random_case=_random_case,
    hints=[
        "Write a helper that gives the set of a text's runs, each as a tuple of words.",
        "A list of `k` words has `k - n + 1` runs. Put all the training's runs in one set.",
    ],
)
