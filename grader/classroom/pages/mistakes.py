"""The mistake that most students made in an exercise, in words that give none of them away."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from grader.classroom.grading.result import Result
from grader.classroom.handout import Handout, grade_id, source_of
from grader.engine.verdict import Verdict

_LEFT_OUT = "…"
_RAISED, _WHERE = "It raised ", " It was at: "  # As grader/engine/records.py words an error.
_NUMBER = r"(?<![\w'\"])(?:0x[\da-f]+|-?\d+(?:\.\d+)?(?:e[+-]?\d+)?)"
_QUOTED = r"""\B'[^']*'\B|"[^"]*\""""
_IN_AN_ERROR, _IN_A_HINT = re.compile(f"({_NUMBER})"), re.compile(f"({_QUOTED}|{_NUMBER})")
# A path, a web address or an email address. Between quotes it may hold spaces.
_ADDRESS = re.compile(
    r"""(?<=['"`])(?:~|\w+:|\.\.?)?(?:/|\\\\)[^'"`]+(?=['"`])|[^\s'"`(]*(?:[/\\][\w.~-]+[/\\]+\w|\w@\w)[^\s'"`),]*"""
)


@dataclass(frozen=True)
class Failure:
    verdict: Verdict
    author: str  # The same for all who handed in one file.
    names: frozenset[str]  # The words of the student's name and id.
    own_words: frozenset[str]  # The words of the message that stand in the student's cells.

    @classmethod
    def of(cls, verdict: Verdict, result: Result, name: str) -> "Failure":
        written = _words(" ".join([verdict.code, *(cell.source for cell in result.cells)]))
        names = _words(f"{name} {str(result.student).partition('@')[0]}")
        author = result.files_digest or str(result.student)
        return cls(verdict, author, frozenset(n for n in names if len(n) > 2), written & _words(verdict.message))


@dataclass(frozen=True)
class Mistake:
    count: int
    message: str
    rule: str


class MistakeFinder:
    def __init__(self, handout: Handout | None) -> None:
        cells, tests = (handout.cells, handout.worth) if handout else ([], {})
        self._given_words = _words(" ".join(map(source_of, cells)))
        self._tests = "\n".join(source_of(cell) for cell in cells if grade_id(cell) in tests)

    def most_common(self, failures: Sequence[Failure]) -> Mistake | None:
        """By message, since many mistakes break each rule. Messages that differ only in their values are one."""
        kinds = defaultdict(list)
        for failure in failures:
            pieces, test_line = self._read(failure.verdict.message)
            kinds[tuple(pieces[::2]), test_line].append((failure, pieces))
        if not kinds:
            return None
        (_, test_line), found = max(kinds.items(), key=lambda kind: len(kind[1]))
        alike, messages = zip(*found, strict=True)
        shared = "".join(same[0] if len(set(same)) == 1 else _LEFT_OUT for same in zip(*messages, strict=True))
        rules = Counter(each.verdict.rule for each in alike if _rule_adds_something(each.verdict))
        message = self._without_people(shared, alike) + (_WHERE + test_line if test_line else "")
        return Mistake(len(alike), message, max(rules, key=rules.__getitem__, default=""))

    def _read(self, message: str) -> tuple[list[str], str]:
        """Its fixed words and its values in turn, and the line of a test that it stopped at.

        What an error quotes, such as a missing key, is the mistake itself. What a check quotes is one student's result.
        """
        text, _, line = message.partition(_WHERE)
        values = _IN_AN_ERROR if _RAISED in text else _IN_A_HINT
        is_a_tests = line.rstrip(f".{_LEFT_OUT}") in self._tests
        return values.split(_ADDRESS.sub(_LEFT_OUT, text)), line if is_a_tests else ""

    def _without_people(self, message: str, alike: Sequence[Failure]) -> str:
        """Leaves out names, and whatever only one author wrote, which may be a name that the gradebook lacks."""
        names = {name for failure in alike for name in failure.names}
        is_one_author = len({failure.author for failure in alike}) == 1
        private = names | (alike[0].own_words - self._given_words if is_one_author else set())

        def shown(word: re.Match[str]) -> str:
            has_a_name = any(name in word[0].casefold() for name in names if len(name) > 4)
            is_an_errors_name = word.string.endswith(_RAISED, 0, word.start())
            return _LEFT_OUT if has_a_name or (_words(word[0]) & private and not is_an_errors_name) else word[0]

        return re.sub(rf"{_LEFT_OUT}(?: {_LEFT_OUT})+", _LEFT_OUT, re.sub(r"\w+", shown, message))


def _rule_adds_something(verdict: Verdict) -> bool:
    """Code that raises on every case says nothing about the rule of the first."""
    always_raises = _RAISED in verdict.message and not verdict.cases_passed
    return verdict.rule not in verdict.message and not always_raises


def _words(text: str) -> frozenset[str]:
    return frozenset(re.findall(r"[^\W_]+", text.casefold()))
