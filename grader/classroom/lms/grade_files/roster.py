"""Who is in a class and in its teams, as a grade file or a list of groups has it."""

import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Generic, TypeVar

from course.errors import CourseError
from grader.classroom.lms.people import names_agree, team_key


@dataclass(frozen=True, slots=True)
class Person:
    system: str
    key: str  # What the system's download calls them, where the grade file has that.
    ids: tuple[str, ...]
    name: str
    email: str = ""
    group: str = ""
    alias: str = ""  # What Moodle calls everybody while grading is anonymous, such as "Participant".

    @property
    def identity(self) -> str:
        """The same in every export of the class."""
        return self.key or self.ids[0]

    def could_be(self, name: str) -> bool:
        """Whether a download's name, found with this row's number, is this person's. A team's number is not."""
        if self.alias and names_agree(name, self.alias):
            return True
        return names_agree(name, self.name) if self.name else not (name and self.group)


P = TypeVar("P", bound=Person)


class Roster(Generic[P]):
    def __init__(self, people: Iterable[P]) -> None:
        self.people = list(people)
        self._by_key: defaultdict[tuple[str, str], list[P]] = defaultdict(list)
        self._by_group: defaultdict[str, list[P]] = defaultdict(list)
        for person in self.people:
            self._by_key[person.system, person.key].append(person)
            if person.group:
                self._by_group[team_key(person.group)].append(person)

    def with_key(self, system: str, key: str) -> list[P]:
        return self._by_key.get((system, key), [])

    def team(self, name: str) -> list[P]:
        """The members of the group that a download calls `name`."""
        members = self._by_group.get(team_key(name), [])
        # Moodle's download keeps the marks that tell "C++" from "C". Canvas's does not.
        members = [one for one in members if one.system == "moodle" and _folded(one.group) == _folded(name)] or members
        if len(groups := sorted({_folded(person.group): person.group for person in members}.values())) > 1:
            raise CourseError(f"The team {name!r} could be any of {groups}. Rename one, and download again.")
        return members

    def corrected_by(self, people: Iterable[P]) -> "Roster[P]":
        """A newer list replaces the people and the teams that it names. The others stay: it may be of one section."""
        newer = Roster(people)
        named = {person.identity for person in newer.people}
        staying = [one for one in self.people if one.identity not in named and not newer._has_group(one.group)]
        return Roster([*staying, *newer.people])

    def is_changed_by(self, people: Iterable[P]) -> bool:
        return set(self.corrected_by(people).people) != set(self.people)

    def _has_group(self, group: str) -> bool:
        return team_key(group) in self._by_group


def _folded(group: str) -> str:
    """A list that was typed by hand may have one team as "Blue" and as "blue"."""
    return " ".join(unicodedata.normalize("NFKC", group).casefold().split())
