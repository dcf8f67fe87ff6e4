"""Which rows of a grade file take each mark.

An identifier decides, but a number counts only if the name beside it agrees: systems number teams, participants and
students from the same small integers. A name alone counts only if it is unique on both sides.
"""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from course.errors import CourseError
from grader.classroom.lms.exporting.marks import Mark
from grader.classroom.lms.grade_files.roster import Person, Roster
from grader.classroom.lms.grade_files.template import Template
from grader.classroom.lms.people import name_key, team_key

_KEY_IN_GRADE_FILE = ("canvas", "moodle", "blackboard")


@dataclass(frozen=True, slots=True)
class Entry(Person):
    """A person's row, with the few of its cells that an export looks at."""

    line: int = 0
    cells: dict[int, str] = field(default_factory=dict, compare=False)


@dataclass
class Match:
    """One person's mark. A team's mark makes a match for each member."""

    mark: Mark
    rows: list[Entry]
    strangers: list[Entry] = field(default_factory=list)  # Rows with their number and another name.


def could_match(template: Template, marks: Iterable[Mark], chosen: Iterable[str]) -> Callable[[Person], bool]:
    """A test that passes every row which one of these marks might take, so that the others need not be kept."""
    everyone = [one for mark in marks for one in (mark, *mark.of_each_member())]
    ids = {
        normal_id(text) for one in everyone for text in (one.key, one.login, one.lms_user_id, one.email, one.student)
    }
    ids = (ids | set(map(normal_id, chosen))) - {""}
    names = {_name_key(template, one.name or one.student) for one in everyone}
    teams = {team_key(name) for one in everyone for name in (one.lms_name, one.student)} - {""}
    return lambda person: (
        not ids.isdisjoint(map(normal_id, filter(None, (person.key, *person.ids, person.email.partition("@")[0]))))
        or _name_key(template, person.name) in names
        or bool(person.group and team_key(person.group) in teams)
    )


def match_rows(
    template: Template, entries: Sequence[Entry], marks: Sequence[Mark], chosen: Mapping[str, Sequence[str]]
) -> list[Match]:
    """Matches of one row each, or of none. Any doubt stops the export."""
    index = _Index(template, entries)
    matches = [match for mark in marks for match in index.by_identifier(mark, chosen)]
    taken = {person.line for match in matches for person in match.rows}
    for match in matches:
        if not match.rows and not index.shares_keys(match.mark):
            match.rows = [person for person in index.by_name(match.mark) if person.line not in taken]
    claims = Counter(person.line for match in matches for person in match.rows)
    doubts = [
        f"  {match.mark.label} fits " + " and ".join(map(describe, match.rows))
        for match in matches
        if len(match.rows) > 1 or any(claims[person.line] > 1 for person in match.rows)
    ]
    if doubts:
        raise CourseError(
            "\n".join([f"Nothing was exported, since rows of {template.path} and students do not pair off:", *doubts])
            + "\nSay who is who with --match STUDENT=ID, where ID is a username or identifier in the row. "
            "If a row is there twice, delete one."
        )
    return matches


def describe(person: Entry) -> str:
    return f"line {person.line} ({', '.join(dict.fromkeys(filter(None, (person.key, *person.ids))))})"


class _Index:
    def __init__(self, template: Template, entries: Sequence[Entry]) -> None:
        self._template, self._roster = template, Roster(entries)
        self._keys = self._group(lambda person: [normal_id(person.key)])
        self._ids = self._group(lambda person: map(normal_id, (person.key, *person.ids)))
        self._logins = self._group(lambda person: [normal_id(person.email.partition("@")[0])])
        self._names = self._group(lambda person: [_name_key(template, person.name)])

    def _group(self, labels: Callable[[Person], Iterable[str]]) -> dict[str, list[Entry]]:
        groups = defaultdict(list)
        for person in self._roster.people:
            for label in set(labels(person)) - {""}:
                groups[label].append(person)
        return dict(groups)

    def shares_keys(self, mark: Mark) -> bool:
        """Then a student whose key is missing has no row, and a row with the same name is somebody else's."""
        return mark.system == self._template.system and mark.system in _KEY_IN_GRADE_FILE

    def by_identifier(self, mark: Mark, chosen: Mapping[str, Sequence[str]]) -> Iterator[Match]:
        if mark.student not in chosen and (team := self._team(mark)):
            yield from (Match(mark, [person]) for person in team)
            return
        for one in [mark] if mark.student in chosen else mark.of_each_member():
            picked = [Match(one, self._chosen(identifier)) for identifier in chosen.get(one.student, ())]
            yield from picked or [self._own_row(one)]

    def _chosen(self, identifier: str) -> list[Entry]:
        if people := self._keys.get(normal_id(identifier)) or self._ids.get(normal_id(identifier)):
            return people
        raise CourseError(f"No row of {self._template.path} has the identifier {identifier!r}. Mend that --match.")

    def _team(self, mark: Mark) -> list[Entry]:
        """Moodle's worksheet has a Group column when work is handed in by teams."""
        name = mark.lms_name if mark.system == "moodle" else mark.student
        is_team = self._template.system == "moodle" and name and (mark.system == "moodle" or not name.isdigit())
        return self._roster.team(name) if is_team else []

    def _own_row(self, mark: Mark) -> Match:
        if self.shares_keys(mark):
            places = [(self._keys, mark.key)]
        else:
            places = [(self._ids, text) for text in (mark.lms_user_id, mark.login, mark.email, mark.student)]
            places.append((self._logins, mark.student))
        strangers = []
        for index, text in places:
            people = index.get(identifier := normal_id(text), [])
            rows = [person for person in people if not identifier.isdigit() or self._agrees(mark, text, person)]
            if rows:
                return Match(mark, rows)
            strangers += people
        return Match(mark, [], strangers)

    def _agrees(self, mark: Mark, number: str, person: Person) -> bool:
        name = mark.lms_name or mark.name
        is_foreign = number == mark.key and mark.system in ("canvas", "moodle", "brightspace")
        if is_foreign and not self.shares_keys(mark) and not name:  # One system's own number means nothing in another.
            return False
        return person.could_be(name)

    def by_name(self, mark: Mark) -> list[Entry]:
        return self._names.get(_name_key(self._template, mark.name or mark.student), [])


def _name_key(template: Template, name: str) -> str:
    return name_key(name, ascii_only=not template.sheet.is_unicode)


def normal_id(text: str) -> str:
    """Spreadsheets drop a number's leading zeros, and add marks of their own to keep them."""
    text = unicodedata.normalize("NFKC", text).strip().lstrip("#'").casefold()
    number = re.fullmatch(r'(?:=")?0*(\d+?)(?:[.,]0{1,2})?"?', text)
    return number[1] if number else text
