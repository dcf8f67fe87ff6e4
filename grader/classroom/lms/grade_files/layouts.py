"""Each system's headings: which columns say who a row is, and which take grades."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain, takewhile

from grader.classroom.lms.grade_files.sheet import Row

# Headings as `_plain` leaves them.
_IDS = {"id", "sisuserid", "sisloginid", "integrationid", "username", "orgdefinedid", "studentid", "idnumber", "login"}
_IDS |= {"loginid", "userid"}
_EMAILS = {"email", "emailaddress"}
_NAMES = ("firstname", "lastname", "surname", "fullname", "name", "student")
_OTHERS = {"section", "rootaccount", "endoflineindicator", "lastaccess", "availability", "childcourseid", "status"}
_GROUPS = {
    *("group", "groupname", "team", "teamname", "gruppe", "groupe", "grupo", "grup", "gruppo", "groep", "grupa"),
    *("grupp", "ryhmä", "skupina", "csoport", "группа", "група", "グループ", "小组"),
}
_MOODLE_GRADE = {
    *("grade", "bewertung", "note", "calificación", "qualificació", "nota", "valutazione", "cijfer", "beoordeling"),
    *("ocena", "betyg", "karakter", "arvosana", "známka", "оценка", "оцінка", "評点", "成绩"),
}
PARTICIPANT = re.compile(r"[^\W\d][^\d@]*?(\d+)")
_BLACKBOARD_COLUMN = re.compile(r"(?P<title>.*?)\s*(?:\[[^\[\]]*?(?P<max>\d[\d.,]*)?[^\[\]\d]*\])?\s*\|\s*\d+", re.S)
_BRIGHTSPACE_COLUMN = re.compile(
    r"(?P<title>.*?)[\s_]*Points[\s_]Grade\s*(?:<.*?MaxPoints:(?P<max>[\d.,]+).*|<.*)?", re.I
)
_BLACKBOARD_DISPLAY = re.compile(r"\d (?:Percentage|Letter|Text|Complete/Incomplete)\]", re.I)
_STATED_MAXIMUM = re.compile(
    r"(?P<title>.*?)\s*(?:[(\[]?(?:(?:(?<!\d)/|out of|max\.?:?) ?(?P<of>\d[\d.,]*)|%)"
    r"|[(\[](?P<points>[\d.,]+)(?= ?[pm]))"
    r"(?: ?(?:points|pts|marks))?[)\]]?",
    re.I,
)
_CANVAS_COLUMN = re.compile(r"(?P<title>.*?)\s*\(\d+\)")
_CANVAS_TOTAL = re.compile(r"(current|final|override)(score|points|grade|status)$")


@dataclass(frozen=True)
class Column:
    index: int
    heading: str
    title: str
    maximum: str = ""
    takes_points: bool = True  # Not letters, a percentage or a scale of words.


@dataclass
class Layout:
    system: str
    columns: list[Column]
    key: int | None = None
    ids: list[int] = field(default_factory=list)
    names: list[int] = field(default_factory=list)
    group: int | None = None
    submitted: int | None = None  # This and the rest are Moodle's.
    changeable: int | None = None
    comments: int | None = None


def _plain(heading: str) -> str:
    return re.sub(r"[\W_]", "", heading.casefold())


def _where(headings: Sequence[str], wanted: Iterable[str]) -> list[int]:
    return [index for index, heading in enumerate(headings) if _plain(heading) in wanted]


def _last(headings: Sequence[str], wanted: Iterable[str]) -> int | None:
    """An institution's extra fields come before the system's own, and may have the same heading."""
    return max(_where(headings, wanted), default=None)


def _by_headings(system: str, headings: Sequence[str], columns: list[Column], key: str = "") -> Layout:
    keys = _where(headings, {key}) if key else []
    names = [index for name in _NAMES for index in _where(headings, {name})]
    ids, group = _where(headings, _IDS | _EMAILS), _last(headings, _GROUPS)
    return Layout(system, columns, keys[0] if keys else None, ids, names, group)


def _columns(pattern: re.Pattern[str], headings: Sequence[str]) -> list[Column]:
    matches = [(index, pattern.fullmatch(heading)) for index, heading in enumerate(headings)]
    return [Column(index, match[0], match["title"], match["max"] or "") for index, match in matches if match]


def _unknown_columns(headings: Sequence[str]) -> list[Column]:
    known = {"", *_IDS, *_EMAILS, *_NAMES, *_OTHERS, *_GROUPS}
    return [Column(index, heading, heading) for index, heading in enumerate(headings) if _plain(heading) not in known]


def _with_stated_maximum(column: Column) -> Column:
    """People write "Lab 1 / 20", "Lab 1 (out of 20)", "Lab 1 [20 points]" or "Lab 1 (%)"."""
    if not (match := _STATED_MAXIMUM.fullmatch(column.heading)):
        return column
    return replace(column, title=match["title"], maximum=match["of"] or match["points"] or "100")


def _canvas_groups(headings: Sequence[str], body: Sequence[Row]) -> Layout | None:
    """The list that a group set's page exports."""
    return _by_headings("canvas", headings, [], key="canvasuserid") if _where(headings, {"canvasuserid"}) else None


def _canvas(headings: Sequence[str], body: Sequence[Row]) -> Layout | None:
    plain = set(map(_plain, headings))
    if "id" not in plain or not plain & {"student", "section", "sisloginid"}:
        return None
    if _columns_where(headings[:1], body, _is_participant) and _plain(headings[0]) == "id":  # Moodle in German.
        return None
    # "Points Possible", in the account's language, is a row of numbers above the first that has an ID.
    above = takewhile(lambda row: not re.search(r"\d", row[_last(headings, {"id"})]), body)
    labelled = (row for row in body if "pointspossible" in map(_plain, row.values))
    numeric = (row for row in above if any(value[:1].isdigit() for value in row.values[1:]))
    possible = next(chain(labelled, numeric), None)
    columns = []
    for column in _unknown_columns(headings):
        maximum, match = possible[column.index] if possible else "", _CANVAS_COLUMN.fullmatch(column.heading)
        if not _CANVAS_TOTAL.search(_plain(column.heading)) and "readonly" not in _plain(maximum):
            columns.append(Column(column.index, column.heading, match["title"] if match else column.title, maximum))
    return _by_headings("canvas", headings, columns, key="id")


def _blackboard(headings: Sequence[str], body: Sequence[Row]) -> Layout | None:
    columns = _columns(_BLACKBOARD_COLUMN, headings)
    if not columns or any(re.search(r'\t|","|";"', heading) for heading in headings):  # Cut at the wrong delimiter.
        return None
    columns = [column for column in columns if _plain(column.title) not in ("total", "weightedtotal", "overallgrade")]
    columns = [replace(column, takes_points=not _BLACKBOARD_DISPLAY.search(column.heading)) for column in columns]
    layout = _by_headings("blackboard", headings, columns, key="username")
    if layout.key is None and len(headings) > 3 and min((column.index for column in columns), default=0) > 2:
        layout.key, layout.ids, layout.names = 2, [2], [1, 0]  # Translated: last name, first name, username.
    return layout if layout.key is not None else None


def _brightspace(headings: Sequence[str], body: Sequence[Row]) -> Layout | None:
    layout = _by_headings("brightspace", headings, _columns(_BRIGHTSPACE_COLUMN, headings))
    return layout if layout.ids and (layout.columns or _where(headings, {"endoflineindicator"})) else None


def _moodle(headings: Sequence[str], body: Sequence[Row]) -> Layout | None:
    """Its headings are translated, so go by what the rows hold: "Participant 7", and a maximum after the grade."""
    body = [row for row in body if sum(map(bool, row.values)) > 1 and row.values != list(headings)]
    named = _where(headings, {"identifier"})
    keys = named or _columns_where(headings, body, _is_participant)
    if not keys or sum(map(bool, headings)) < 3 or re.search(r"\d", headings[keys[0]]):
        return None
    maxima = _columns_where(headings, body, lambda value: bool(re.fullmatch(r"\d+([.,]\d+)?", value)))
    maxima = _where(headings, {"maximumgrade"}) or [i for i in maxima if i > 2 and len({row[i] for row in body}) == 1]
    # An extra field may be headed Grade or Note too. The real one comes just before its maximum, or its scale.
    grades = _where(headings, _MOODLE_GRADE) or [index - 1 for index in maxima[-1:]]
    if not grades or not (named or (maxima and not any(headings[: keys[0]]))):
        return None
    scales = _where(headings, {"scale"})
    grades = [index for index in grades if index + 1 in maxima + scales][-1:] or grades
    maximum = next(filter(None, (row[maxima[-1]] for row in body)), "") if maxima and not scales else ""
    columns = [Column(index, headings[index], headings[index], maximum, not scales) for index in grades]
    emails = _columns_where(headings, body, lambda value: bool(re.fullmatch(r"(\S+@\S+)?", value)))
    ids = [index for index in emails if any(row[index] for row in body)] + _where(headings, _IDS - {"id"})
    # With anonymous grading the status stands where the name would, and many rows share one.
    after = min(keys[0] + 1, len(headings) - 1)
    is_status = _plain(headings[after]) == "status" or 2 * len({row[after] for row in body}) <= len(body)
    names = _where(headings, {"fullname"}) or ([] if is_status or after in ids else [after])
    layout = Layout("moodle", columns, keys[0], ids, names, _last(headings, _GROUPS))
    layout.changeable = _last(headings, {"gradecanbechanged"})
    # In every language the last columns are "... (submission)", perhaps its text, "... (grade)", and the comments.
    times = [index for index, heading in enumerate(headings) if index > grades[-1] and re.search("[(（]", heading)]
    layout.submitted = _last(headings, {"lastmodifiedsubmission"}) or (times[0] if len(times) > 1 else None)
    translated = times[-1] + 1 if not named and times and times[-1] + 2 == len(headings) else None
    layout.comments = _last(headings, {"feedbackcomments"}) or translated
    return layout


def _is_participant(value: str) -> bool:
    return bool(PARTICIPANT.fullmatch(value))


def _columns_where(headings: Sequence[str], body: Sequence[Row], fits: Callable[[str], bool]) -> list[int]:
    return [index for index in range(len(headings)) if body and all(fits(row[index]) for row in body)]


def _other(headings: Sequence[str], body: Sequence[Row]) -> Layout | None:
    """Any table with a column of identifiers, such as a registrar's list."""
    layout = _by_headings("other", headings, list(map(_with_stated_maximum, _unknown_columns(headings))))
    return layout if layout.ids else None


RECOGNISERS = (_canvas_groups, _canvas, _blackboard, _brightspace, _moodle, _other)
