"""The check of `allowed_tokens`."""

from dataclasses import replace
from random import Random
from typing import Any

import numpy as np

from grader.engine.exercise import Case, Exercise, require
from grader.exercises.lesson_05_constrained_decoding.automata import (
    END,
    random_vocabulary,
    random_words,
    real_sized_vocabulary,
)
from grader.exercises.shared.real_size import AT_REAL_SIZE


def _allowed_case(rule: str, vocabulary: list[str], so_far: str, choices: list[str], end: str = END) -> Case:
    end_of_turn = vocabulary.index(end)
    stops = [(choice, stop) for choice in choices for stop in range(len(so_far) + 1, len(choice) + 1)]
    onward = {choice[:stop] for choice, stop in stops}
    ids = {token for token, text in enumerate(vocabulary) if so_far + text in onward} - {end_of_turn}
    given = {"vocabulary": vocabulary, "so_far": so_far, "choices": choices, "end_of_turn": end_of_turn}
    return Case(rule, given, ids | {end_of_turn} if so_far in choices else ids)


def _random_allowed_tokens(rng: Random) -> Case:
    choices = random_words(rng, "ab ", rng.randint(2, 4), longest=4)
    so_far = rng.choice(choices)[: rng.randint(0, 3)]
    return _allowed_case("The text must stay the start of some choice.", random_vocabulary(rng, "ab "), so_far, choices)


def _judge_allowed_tokens(case: Case, got: Any) -> None:
    is_ids = isinstance(got, set | list | tuple | np.ndarray) and all(isinstance(t, int | np.integer) for t in got)
    require(is_ids, "Return a set of token ids: positions in `vocabulary`, and not the tokens' text.")
    vocabulary, so_far = case.given["vocabulary"], case.given["so_far"]
    for token in sorted(set(got) ^ case.expected):
        require(0 <= token < len(vocabulary), f"There is no token {token}. Ids are positions in `vocabulary`.")
        verdict = "must be allowed" if token in case.expected else "must not be allowed"
        require(False, f"After {so_far!r}, token {token} ({vocabulary[token]!r}) {verdict}. {case.rule}")


_PIECES, _CITIES = ["L", "Li", "ma", "s", "sbon", "Oslo", "mas", END], ["Lima", "Lisbon", "Oslo"]

ALLOWED_TOKENS = Exercise(
    name="allowed_tokens",
    cases=[
        _allowed_case("A token may be the start of a choice, or all of it.", _PIECES, "", _CITIES),
        _allowed_case("A token must go on from the text so far, and not run past the choice.", _PIECES, "Li", _CITIES),
        _allowed_case("After a whole choice, the turn may end.", _PIECES, "Lima", _CITIES),
        _allowed_case(
            "A whole choice may be the start of a longer one.", ["1", "4", "ZX", END], "ZX4", ["ZX4", "ZX41"]
        ),
        _allowed_case("If the text has left every choice, nothing is allowed.", _PIECES, "Pa", _CITIES),
        _allowed_case("Letter case and spaces count.", [END, "Oslo", " Oslo", "oslo", "Oslo "], "", ["Oslo"]),
        _allowed_case("A token with no text gets nowhere, and is never allowed.", ["", "a", END], "a", ["a", "aa"]),
        _allowed_case("Two ids can have the same text.", ["a", END, "a"], "", ["a"]),
        _allowed_case("The end-of-turn token goes by its id, and its text plays no part.", ["<", END], "", [END]),
        _allowed_case("The end-of-turn token goes by its id, whatever its text.", ["", "a"], "a", ["a"], end=""),
        _allowed_case("Every character of a choice stands for itself.", ["a", ".", "(", END], "", [".5", "(b"]),
        _allowed_case("With no choices, nothing is allowed.", ["a", END], "", []),
        replace(
            _allowed_case("It works on a whole vocabulary.", real_sized_vocabulary(*_PIECES), "Li", _CITIES),
            shown=f'allowed_tokens(vocabulary, "Li", {_CITIES}, end_of_turn)\n{AT_REAL_SIZE}',
        ),
    ],
    random_case=_random_allowed_tokens,
    judge=_judge_allowed_tokens,
    unchanged=["vocabulary", "choices"],
    hints=[
        "Go through `enumerate(vocabulary)`, and ask of each token what the text would be with it added.",
        "It fits if its text is not empty and `choice.startswith(so_far + text)` for some choice.",
        "Leave `end_of_turn` out of that loop. Add it afterwards if `so_far in choices`.",
    ],
)
