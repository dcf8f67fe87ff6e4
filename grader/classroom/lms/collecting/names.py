"""Whose a file is, and which attempt, from the name that each system gives it."""

import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime
from itertools import takewhile
from pathlib import PurePosixPath

from course.errors import CourseError
from grader.classroom.lms.file_names import printable
from grader.classroom.lms.times import read_time, read_timestamp
from grader.classroom.submissions.archives import File, Unreadable
from grader.classroom.submissions.reading import decode


@dataclass(frozen=True)
class Claim:
    file: File
    key: str  # The system's own identifier for the student.
    path: tuple[str, ...]  # Where the file goes in the student's folder.
    name: str = ""
    attempt: str = ""  # The same for files that were handed in together.
    order: float | None = None  # Greater for a later attempt. None where the name does not tell.
    local_time: datetime | None = None
    timestamp: str = ""  # Already in nbgrader's form.
    late: bool = False
    upload: str = ""  # The name under which the system takes feedback back.
    login: str = ""  # The student number or username that some Brightspace sites put beside the name.


Reader = Callable[[Sequence[File], str], list[Claim]]
_Fit = tuple[File, re.Match[str], tuple[str, ...]]

_CANVAS = re.compile(
    r"(?:(?P<hidden_late>LATE_)?(?P<hidden>anon_[A-Za-z0-9]{4,8})|(?P<name>.*?)(?P<late>_LATE|_late)?_(?P<key>[1-9]\d*))_"
    r"(?:(?P<attachment>[1-9]\d*)_(?P<file>.+)|(?:text|link)\.html)"
)
_DATED = re.compile(r"\D*_(?:20\d\d_[01]?\d_[0-3]?\d|[0-3]?\d_[0-3]?\d_20\d\d)(?:\D|$)")
_MOODLE = re.compile(r"(?P<name>.*?)(?:_(?P<key>\d+))?_assignsubmission_[a-z]+(?:_(?P<file>.*))?")
_BLACKBOARD = re.compile(
    r"(?P<head>.+_.+?)_(?:attempt|[^\W\d_]+)_(?P<time>\d{4}(?:-\d\d){5})(?:_(?P<file>.+)|(?P<receipt>\.txt))"
)
_BRIGHTSPACE = re.compile(
    r"(?P<key>\d+)-\d+ - (?P<name>.+?) ?- "
    r"(?P<time>(?:(?!- ).)*(?<![A-Za-z\d])20\d\d(?!\d)(?:(?! - ).)*)(?: - (?P<file>.+))?"
)
_EXCHANGE = re.compile(r"(?P<key>.+)\+(?P<lesson>[^+]+)\+(?P<time>\d{4}-\d\d-\d\d[ T][\d:.]+ ?\+?[^+]*)(?:\+[^+]+)?")
_PATTERNS = {
    "moodle": _MOODLE,
    "blackboard": _BLACKBOARD,
    "brightspace": _BRIGHTSPACE,
    "exchange": _EXCHANGE,
    "canvas": _CANVAS,
}
_LESSON_NAME = re.compile(r"\d\d_[a-z][a-z_]*")
_COPY_MARK = re.compile(r"( ?\(\d+\)| copy|-Copy\d+)+$")
_UPLOADED_AGAIN = re.compile(
    r"(?:-[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}|-\d+|(?:[ _+]|%20)?\(\d+\)|[ _]copy(?: \d+)?|-copy\d+)+(?=\.|$)"
)
_CLOCK = re.compile(r"(?<= )(\d\d?)(?:[_.h-]| h | )?(\d\d)(?=(?:\s?[ap]\.? ?m\.?)?$)", re.IGNORECASE)
_WRAPPERS = {"submissions", "submitted", "download", "downloads"}


def detect(files: Sequence[File], lesson: str) -> str:
    """The system whose names fit most of the work. "folder" if none does, and an error if that is in doubt."""
    work = [file for file in files if _is_work(file.parts[-1])] or files
    fitting = {system: _matches(pattern, work) for system, pattern in _PATTERNS.items()}
    fitting["canvas"] = _surely_canvas(fitting["canvas"])
    system = max(fitting, key=lambda system: len(fitting[system]))
    if 2 * len(fitting[system]) > len(work):
        return system
    # Inside a student's own folder, a name that fits is chance.
    if outermost := [file.parts[0] for file, match, _ in fitting[system] if match[0] == file.parts[0]]:
        raise CourseError(
            f"Only {len(outermost)} of {len(work)} files are named as {system} names them, such as "
            f"{printable(outermost[0])}. Say what made this download: --system {system}, or --system folder."
        )
    return "folder"


def _surely_canvas(found: list[_Fit]) -> list[_Fit]:
    """Its pattern is loose: it fits cy_2026_10_03.ipynb, and ada_1_2_final.ipynb beside bo_1_2_final.ipynb."""
    names = defaultdict(set)
    for _, match, _ in found:
        names[match["key"]].add(match["name"])
    return [fit for fit in found if len(names[fit[1]["key"]]) == 1 and not _DATED.match(fit[1][0])]


def _is_work(name: str) -> bool:
    return name.lower().endswith((".ipynb", ".zip"))


def _matches(pattern: re.Pattern[str], files: Sequence[File]) -> list[_Fit]:
    """Each file with the outermost of its names that fits, and the path below that."""
    found = []
    for file in files:
        for depth, part in enumerate(file.parts, 1):
            if match := pattern.fullmatch(part):
                inner = match.groupdict().get("file")
                found.append((file, match, ((inner,) if inner else ()) + file.parts[depth:] or (part,)))
                break
    return found


def _canvas(files: Sequence[File], lesson: str) -> list[Claim]:
    """Canvas numbers uploads in order. It adds -1 or a UUID to a name that was used before, and a browser adds (1)."""
    claims = [
        Claim(
            file,
            match["key"] or match["hidden"],
            path,
            match["name"] or "",
            order=int(match["attachment"] or 0),
            late=bool(match["late"] or match["hidden_late"]),
            upload=match[0] if match["attachment"] else "",
        )
        for file, match, path in _matches(_CANVAS, files)
    ]
    newest = {_canvas_file(claim): claim.order for claim in sorted(claims, key=lambda claim: claim.order or 0)}
    return [
        claim if claim.order == newest[_canvas_file(claim)] else replace(claim, attempt=str(claim.order))
        for claim in claims
    ]


def _canvas_file(claim: Claim) -> tuple[str, str]:
    return claim.key, _UPLOADED_AGAIN.sub("", claim.path[0].lower())


def _moodle(files: Sequence[File], lesson: str) -> list[Claim]:
    """A team has its group's name and number. Students who are in no group hand in as one team, with no number."""
    claims = [
        Claim(file, match["key"] or match["name"], path, match["name"].replace("_", " ").strip(), order=file.modified)
        for file, match, path in _matches(_MOODLE, files)
    ]
    # Anonymous grading calls everybody "Participant", in the site's language.
    is_anonymous = len({claim.name for claim in claims}) == 1 < len({claim.key for claim in claims})
    is_anonymous &= all(" " not in claim.name for claim in claims)
    return [replace(claim, name="") if is_anonymous or claim.name == "Participant" else claim for claim in claims]


def _blackboard(files: Sequence[File], lesson: str) -> list[Claim]:
    """Names begin TITLE_USERNAME and both may hold underscores, so the receipts, or else the common start, decide."""
    found = _matches(_BLACKBOARD, files)
    people = {
        match["head"]: person for file, match, _ in found if match["receipt"] and (person := _receipt(file, match))
    }
    titles = {head.removesuffix(username) for head, (username, _) in people.items()}
    titles = titles or {_common_title([match["head"] for _, match, _ in found], lesson)}
    claims = []
    for file, match, path in found:
        head = match["head"]
        title = max((title for title in titles if title and head.startswith(title)), key=len, default="")
        username, name = people.get(head, (head.removeprefix(title) if title else head.rpartition("_")[2], ""))
        try:
            time = datetime.strptime(match["time"], "%Y-%m-%d-%H-%M-%S")
        except ValueError:
            continue
        if username:
            claims.append(_timed(Claim(file, username, path, name, match["time"]), time))
    return claims


def _receipt(file: File, match: re.Match[str]) -> tuple[str, str] | None:
    """The username and name on a receipt's first line: "Name: Ada Lovelace (ada)"."""
    try:
        text = file.head()[:500].decode("utf-8-sig", "replace")
    except Unreadable:
        return None
    line = re.match(r"[^:\n]*: *([^\n]*?) *\(([^()\n]+)\) *(?:[\r\n]|$)", text)
    return (line[2], line[1]) if line and match["head"].endswith(f"_{line[2]}") else None


def _common_title(heads: list[str], lesson: str) -> str:
    places = zip(*(head.split("_")[:-1] for head in heads), strict=False)
    common = "".join(f"{words[0]}_" for words in takewhile(lambda words: len(set(words)) == 1, places))
    return "".join(common.partition(f"{lesson}_")[:2])


def _brightspace(files: Sequence[File], lesson: str) -> list[Claim]:
    claims = []
    for file, match, path in _matches(_BRIGHTSPACE, files):
        name, login = _name_and_login(match["name"])
        claim = Claim(file, match["key"], path, name, match["time"], upload=match[0][: match.end("time")], login=login)
        with suppress(ValueError):
            claim = _timed(claim, read_time(_CLOCK.sub(r"\1:\2", match["time"])))  # A file's name cannot hold a colon.
        claims.append(claim)
    return claims


def _name_and_login(text: str) -> tuple[str, str]:
    """From "N0000001 - Ann Roe", "Ann Roe - aroe" or "Ann Roe"."""
    parts = text.split(" - ")
    words = [part for part in parts if " " not in part]
    login = next((word for word in words if re.search(r"[\d@]", word)), words[0] if len(words) == 1 else "")
    name = " - ".join(part for part in parts if part != login)
    return (name, login) if name else (text, "")


def _timed(claim: Claim, time: datetime) -> Claim:
    return replace(claim, local_time=time, order=_seconds(time))


def _seconds(time: datetime) -> float:
    return (time.replace(tzinfo=None) - datetime(1970, 1, 1)).total_seconds()


def _exchange(files: Sequence[File], lesson: str) -> list[Claim]:
    claims = []
    for file, match, path in _matches(_EXCHANGE, files):
        if match["lesson"] == lesson:
            claim = Claim(file, match["key"], path, attempt=match[0], timestamp=match["time"])
            with suppress(ValueError):  # Grading names the cause.
                claim = replace(claim, order=_seconds(read_timestamp(match["time"])))
            claims.append(claim)
    return claims


def _folder(files: Sequence[File], lesson: str) -> list[Claim]:
    """STUDENT/..., STUDENT/LESSON/..., STUDENT.ipynb or STUDENT_LESSON.ipynb, perhaps inside one wrapping folder."""
    tops = {file.parts[0] for file in files if len(file.parts) > 1 or _is_work(file.parts[0])}
    claims = _plain_claims(files, lesson, skip=0)
    if len(tops) == 1:
        inner = _plain_claims(files, lesson, skip=1)
        with_work = {claim.key for claim in inner if _is_work(claim.path[-1])}
        own_notebook = any(len(file.parts) == 2 and file.parts[1].startswith(lesson) for file in files)
        zipped_folder = files[0].zipped and len(with_work) > 1 and not own_notebook
        if zipped_folder or tops.pop().lower() in {lesson, *_WRAPPERS}:
            claims = inner
    tidy = {claim.key for claim in claims if claim.attempt}
    return [claim for claim in claims if claim.attempt or claim.key not in tidy]


def _plain_claims(files: Sequence[File], lesson: str, skip: int) -> list[Claim]:
    claims = []
    for file in files:
        top, *below = file.parts[skip:] or ("",)
        if below:
            key, in_lesson = top, below[0] == lesson and len(below) > 1
            path = tuple(below[in_lesson:])
            if len(below) > 1 and not in_lesson and _LESSON_NAME.fullmatch(below[0]):
                continue
        else:
            key, in_lesson, path = _student_in_file_name(top, lesson), False, (top,)
        if key and not _LESSON_NAME.fullmatch(key):
            claim = Claim(file, key, path, attempt=lesson if in_lesson else "", order=file.modified)
            claims.append(replace(claim, timestamp=_own_timestamp(file)) if path == ("timestamp.txt",) else claim)
    return claims


def _student_in_file_name(name: str, lesson: str) -> str:
    stem = _COPY_MARK.sub("", PurePosixPath(name).stem).replace(lesson, "").strip(" _-.")
    return stem if _is_work(name) and not re.fullmatch(r"Untitled\d*", stem) and stem.lower() not in _WRAPPERS else ""


def _own_timestamp(file: File) -> str:
    """As it is written: if it cannot be read, grading says so."""
    try:
        return decode(file.head()).strip()[:100]
    except Unreadable:
        return ""


READERS: dict[str, Reader] = {
    "canvas": _canvas,
    "moodle": _moodle,
    "blackboard": _blackboard,
    "brightspace": _brightspace,
    "exchange": _exchange,
    "folder": _folder,
}
