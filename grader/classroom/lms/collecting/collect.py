"""`grader collect`: what a download, or nbgrader's exchange, adds to the record of a lesson."""

import shutil
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path

from course.errors import CourseError
from grader.classroom.folder import ClassFolder
from grader.classroom.lms.collecting.download import open_download
from grader.classroom.lms.collecting.names import READERS, Claim, detect
from grader.classroom.lms.collecting.outcome import Outcome
from grader.classroom.lms.collecting.placing import Placement
from grader.classroom.lms.collecting.staging import Staged, stage
from grader.classroom.lms.collecting.students import look_up
from grader.classroom.lms.collecting.wrong_lesson import other_assignment
from grader.classroom.lms.due_dates import due_date
from grader.classroom.lms.file_names import printable
from grader.classroom.lms.grade_files.roster import Person, Roster
from grader.classroom.lms.grade_files.template import read_template
from grader.classroom.lms.people import names_agree
from grader.classroom.lms.records import Collection, Ledger, Upload, load_ledger
from grader.classroom.lms.times import find_zone, read_time
from grader.classroom.submissions.archives import File

_WORK = (".ipynb", ".zip", ".py", ".html")  # Which of several files is likeliest to be the work.


@dataclass(frozen=True)
class Options:
    system: str | None = None
    timezone: str | None = None
    worksheet: Path | None = None
    groups: Path | None = None
    anyway: bool = False


def collect(folder: ClassFolder, lesson: str, source: Path | None, options: Options) -> Outcome:
    find_zone(options.timezone)
    system = options.system if source else "exchange"
    source = source or _exchange_inbox(folder)
    _check_apart(folder, lesson, source)
    with open_download(source, lambda parts: system != "exchange" or f"+{lesson}+" in parts[0]) as files:
        outcome = Outcome(lesson, system or detect(files, lesson))
        claims = READERS[outcome.system](files, lesson)
        outcome.unclaimed = _unclaimed(files, claims, outcome.system)
        if not claims:
            raise _nothing_found(source, outcome)
        if outcome.system == "exchange" and source.is_dir() and not options.anyway:
            claims = _from_their_own_accounts(source, claims, outcome)
        senders = _by_sender(claims)
        collection = Collection(source.name, timezone=options.timezone or "")
        _add_lists(collection, senders, options, outcome)
        attempts = [attempt for own in senders.values() for attempt in _attempts(own)]
        with folder.lock(), folder.gradebook() as gradebook, _staging(folder) as incoming:
            staged = [stage(attempt, incoming / str(number)) for number, attempt in enumerate(attempts)]
            if not options.anyway and (other := other_assignment(folder, lesson, [each.path for each in staged])):
                raise CourseError(
                    f"Nothing was collected: {source} holds work on {other}, not on {lesson}. "
                    f"Run `grader collect {other}` on it. If it really was handed in for {lesson}, add --anyway."
                )
            due, ledger = due_date(gradebook, lesson), load_ledger(folder, lesson)
            uploads = [_upload(outcome.system, *pair, due) for pair in zip(attempts, staged, strict=True)]
            _add_what_is_new(ledger, replace(collection, uploads=uploads))
            placement = Placement(folder, gradebook, lesson, ledger)
            placement.settle({upload.attempt: each.path for upload, each in zip(uploads, staged, strict=True)})
    outcome.refused += [line for each in staged for line in each.refused]
    outcome.describe(placement, ledger, uploads)
    return outcome


def _exchange_inbox(folder: ClassFolder) -> Path:
    from nbgrader.exchange.default import Exchange

    inbox = folder.root / Exchange(config=folder.config).root / str(folder.coursedir.course_id) / "inbound"
    if not inbox.is_dir():
        raise CourseError(
            f"nbgrader's exchange has no folder {inbox}. Name a download, as in `grader collect LESSON FILE.zip`, "
            "or set c.Exchange.root and c.CourseDirectory.course_id in nbgrader_config.py."
        )
    return Path(inbox)


def _check_apart(folder: ClassFolder, lesson: str, source: Path) -> None:
    submitted, path = folder.root / folder.coursedir.submitted_directory, source.resolve()
    if path.is_dir() and (submitted.is_relative_to(path) or path.is_relative_to(submitted)):
        raise CourseError(
            f"{source} overlaps submitted/, which is where work is collected to. Give the download's own folder. "
            f"Work that is already in submitted/ needs only `grader grade {lesson}`."
        )


def _unclaimed(files: Sequence[File], claims: Sequence[Claim], system: str) -> list[str]:
    claimed = {claim.file.parts for claim in claims}
    return [
        file.name + (f" (it {file.fault})" if file.fault else "")
        for file in files
        if file.parts not in claimed and (system, file.parts[-1]) != ("brightspace", "index.html")
    ]


def _nothing_found(source: Path, outcome: Outcome) -> CourseError:
    if not outcome.unclaimed:
        return CourseError(f"{source} holds no submissions of {outcome.lesson}. Check the lesson and the download.")
    return CourseError(
        f"No file in {source} is named for a student: {printable(', '.join(outcome.unclaimed[:10]))}. "
        "Keep the names that your LMS gave, or lay the work out as STUDENT/NOTEBOOK.ipynb or STUDENT.ipynb."
    )


def _from_their_own_accounts(inbox: Path, claims: list[Claim], outcome: Outcome) -> list[Claim]:
    """Anyone can write to the exchange under any name. Where no owner is a student, as in a container, none tells."""
    owners = {claim.attempt: _owner(inbox / claim.file.parts[0]) for claim in claims}
    if not any(owners[claim.attempt] == claim.key for claim in claims):
        return claims
    forged = {claim.attempt for claim in claims if owners[claim.attempt] != claim.key}
    outcome.refused += [f"{name} came from the account {owners[name]}. --anyway takes it." for name in sorted(forged)]
    return [claim for claim in claims if claim.attempt not in forged]


def _owner(path: Path) -> str:
    try:
        return path.owner()
    except (KeyError, OSError, NotImplementedError):
        return ""


def _by_sender(claims: Sequence[Claim]) -> dict[tuple[str, str], list[Claim]]:
    """By identifier and name."""
    by_key = defaultdict(list)
    for claim in claims:
        by_key[claim.key].append(claim)
    senders = {(key, next((one.name for one in own if one.name), "")): own for key, own in by_key.items()}
    for (key, name), own in senders.items():
        if other := next((claim for claim in own if not names_agree(claim.name, name)), None):
            raise CourseError(
                f"Nothing was collected: {name!r} and {other.name!r} both have the number {key}. "
                "Collect one assignment's download at a time. For files that no LMS named, add --system folder."
            )
    return senders


def _add_lists(
    collection: Collection, senders: dict[tuple[str, str], list[Claim]], options: Options, outcome: Outcome
) -> None:
    """Moodle's download has no times, but its worksheet has. They go into the claims."""
    times: dict[Person, str] = {}
    if options.groups:
        collection.groups = [person for person, _ in read_template(options.groups).people()]
        if not any(person.group for person in collection.groups):
            raise CourseError(
                f"{options.groups} puts nobody in a group. It needs a column headed Group, Team or group_name."
            )
    if options.worksheet:
        template = read_template(options.worksheet)
        times = {person: row[template.layout.submitted].strip("-") for person, row in template.people()}
        collection.worksheet = list(times)
    rosters = [Roster(collection.groups), Roster(collection.worksheet)]
    rows = {sender: look_up(outcome.system, *sender, rosters) for sender in senders}
    if (lists := [str(path) for path in (options.groups, options.worksheet) if path]) and not any(
        map(any, rows.values())
    ):
        raise CourseError(
            f"Nobody in this download is in {' or '.join(lists)}. Give --worksheet this "
            "assignment's Moodle worksheet or the class's Canvas grade file, and --groups this assignment's groups."
        )
    by_key = {person.key: text for person, text in times.items()}
    unread = {}
    for sender, (row, teammates) in rows.items():
        if text := next(filter(None, (by_key.get(one.key) for one in ([row] if row else teammates))), None):
            try:
                senders[sender] = [replace(claim, local_time=read_time(text)) for claim in senders[sender]]
            except ValueError as cause:
                unread[sender[1] or sender[0]] = f"{text!r} was not read: {cause}"
    if unread:
        outcome.notes.append(
            f"The worksheet's time {next(iter(unread.values()))}. These have no time: {', '.join(unread)}. "
            "Give the worksheet as Moodle wrote it, and not as a spreadsheet saved it."
        )


def _attempts(claims: list[Claim]) -> list[list[Claim]]:
    """Oldest first. Attempts that cannot be put in order stay together, so that grading asks a person."""
    attempts = defaultdict(list)
    ordered = all(claim.order is not None for claim in claims)
    for claim in claims:
        attempts[claim.attempt if ordered else ""].append(claim)
    return sorted(attempts.values(), key=lambda attempt: max(claim.order or 0 for claim in attempt))


@contextmanager
def _staging(folder: ClassFolder) -> Iterator[Path]:
    incoming = folder.state / "incoming"
    shutil.rmtree(incoming, ignore_errors=True)  # What a killed run left.
    try:
        yield incoming
    finally:
        shutil.rmtree(incoming, ignore_errors=True)


def _upload(system: str, claims: Sequence[Claim], staged: Staged, due: datetime | None) -> Upload:
    work = max(claims, key=lambda one: (bool(one.upload), [one.path[0].lower().endswith(end) for end in _WORK]))
    is_late = any(claim.late for claim in claims)
    has_order = all(claim.order is not None for claim in claims)
    return Upload(
        *(system, work.key, staged.digest, next((claim.name for claim in claims if claim.name), ""), work.login),
        order=max(claim.order or 0 for claim in claims) if has_order else None,
        modified=max(claim.file.modified for claim in claims),
        local_time=max(
            (claim.local_time.isoformat() for claim in claims if claim.local_time and has_order), default=""
        ),
        timestamp=next((claim.timestamp for claim in claims if claim.timestamp), ""),
        late=is_late,
        due=due.isoformat() if due and is_late else "",
        file_name=work.upload,
    )


def _add_what_is_new(ledger: Ledger, collection: Collection) -> None:
    """A run that brings nothing new leaves no trace, so that --undo takes back the last one that did."""
    known, (groups, worksheet) = set(ledger.uploads), ledger.rosters()
    new = Collection(
        collection.source,
        [upload for upload in collection.uploads if upload not in known],
        collection.groups if groups.is_changed_by(collection.groups) else [],
        collection.worksheet if worksheet.is_changed_by(collection.worksheet) else [],
        collection.timezone if collection.timezone != ledger.timezone else "",
    )
    if new != Collection(collection.source):
        ledger.collections.append(new)
