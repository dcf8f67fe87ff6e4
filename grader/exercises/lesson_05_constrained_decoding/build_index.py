"""The check of `build_index`."""

from dataclasses import replace
from random import Random
from typing import Any

from grader.engine.exercise import Case, Exercise, require
from grader.exercises.lesson_05_constrained_decoding.automata import (
    END,
    LOOP,
    SEAT,
    Table,
    random_moves,
    random_vocabulary,
    readable_texts,
    real_sized_vocabulary,
)
from grader.exercises.shared.real_size import AT_REAL_SIZE


def _index_case(rule: str, moves: Table, accepting: set[int], vocabulary: list[str], end: str = END) -> Case:
    end_of_turn, index = vocabulary.index(end), {}
    ordinary = {token: text for token, text in enumerate(vocabulary) if text and token != end_of_turn}
    for state in moves:
        ends = readable_texts(moves, state, max(map(len, ordinary.values())))
        index[state] = {token: ends[text] for token, text in ordinary.items() if text in ends}
    for state in accepting:
        index[state][end_of_turn] = state
    given = {"moves": moves, "accepting": accepting, "vocabulary": vocabulary, "end_of_turn": end_of_turn}
    return Case(rule, given, index)


def _random_build_index(rng: Random) -> Case:
    moves = random_moves(rng)
    accepting = set(rng.sample(list(moves), rng.randint(1, 2)))
    return _index_case("Try every token from every state.", moves, accepting, random_vocabulary(rng, "ab "))


def _judge_build_index(case: Case, got: Any) -> None:
    is_index = isinstance(got, dict) and all(isinstance(entry, dict) for entry in got.values())
    require(is_index, "Return a dict of dicts: for each state, each allowed token's id and the state that it leads to.")
    require(got.keys() == case.expected.keys(), "Every state of `moves` needs an entry, even an empty one.")
    for state, due in case.expected.items():
        require(all(type(token) is int for token in got[state]), "Use each token's id as the key, and not its text.")
        for token, text in enumerate(case.given["vocabulary"]):
            fate = f"lead to state {due[token]}" if token in due else "be left out"
            agrees = (token in got[state], got[state].get(token)) == (token in due, due.get(token))
            require(agrees, f"In state {state}, token {token} ({text!r}) should {fate}. {case.rule}")
    require(got == case.expected, "The index holds an id that is not in the vocabulary.")


BUILD_INDEX = Exercise(
    name="build_index",
    cases=[
        _index_case("Only an accepting state allows the end, and stays put.", {0: {"a": 1}, 1: {}}, {1}, ["a", END]),
        _index_case("A token is allowed if all its characters are.", SEAT, {3}, ["1", "12", "A", "2A", "A1", END]),
        _index_case("A state in which no token fits has an empty entry.", SEAT, {3}, [END, "12"]),
        _index_case("An accepting state keeps its other tokens too.", SEAT, {1, 3}, ["1", END, "A"]),
        _index_case("A token may lead to state 0.", LOOP, {0}, ["a", "b", "ab", END]),
        _index_case("A token with no text gets nowhere, and is never allowed.", LOOP, {1}, ["", "a", END]),
        _index_case("The end-of-turn token's text plays no part.", LOOP, {1}, ["b", "a"], end="a"),
        _index_case("Two ids can have the same text.", LOOP, {1}, ["a", "a", END]),
        _index_case("States can be any numbers.", {0: {"a": 7}, 7: {"a": 4}, 4: {}}, {4}, ["aa", END]),
        _index_case("Spaces and letter case count.", LOOP, {1}, [" a", "A", "a", END]),
        replace(
            _index_case("It works on a whole vocabulary.", LOOP, {1}, real_sized_vocabulary("a", "ba", END)),
            shown=f"build_index({LOOP}, {{1}}, vocabulary, end_of_turn)\n{AT_REAL_SIZE}",
        ),
    ],
    random_case=_random_build_index,
    judge=_judge_build_index,
    uses=["walk"],
    unchanged=["moves", "accepting", "vocabulary"],
    hints=[
        "Two loops: over the states of `moves`, and inside it over `enumerate(vocabulary)`. Call `walk` for each pair.",
        "Skip empty tokens and `end_of_turn`. Keep a token if `walk`'s result `is not None`: it may be 0.",
        "Then, for an accepting state, set `index[state][end_of_turn] = state`.",
    ],
)
