"""Copying one attempt's files out of a download, into a folder where they can be looked at before they count."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import count
from pathlib import Path

from grader.classroom.lms.collecting.names import Claim
from grader.classroom.lms.file_names import safe_name
from grader.classroom.submissions.archives import Unreadable
from grader.classroom.submissions.contents import REFUSALS

TIMESTAMP = "timestamp.txt"


@dataclass(frozen=True)
class Staged:
    path: Path
    digest: str
    refused: list[str]


def stage(claims: Sequence[Claim], path: Path) -> Staged:
    path.mkdir(parents=True)
    digests, refused = [], []
    for claim in claims:
        if claim.path == (TIMESTAMP,) and claim.timestamp:
            continue
        try:
            digests.append(f"{claim.path} {_copy(claim, _free_path(path, claim.path))}")
        except Unreadable as error:
            refused.append(f"{claim.file.name} {error}")
    if refused:
        (path / REFUSALS).write_text("\n".join(refused) + "\n", encoding="utf-8")
    return Staged(path, hashlib.sha256("\n".join(sorted(digests)).encode()).hexdigest(), refused)


def _copy(claim: Claim, target: Path) -> str:
    digest = hashlib.sha256()
    try:
        with target.open("xb") as copy:
            for chunk in claim.file.chunks():
                copy.write(chunk)
                digest.update(chunk)
    except Unreadable:
        target.unlink()
        raise
    return digest.hexdigest()


def _free_path(path: Path, parts: tuple[str, ...]) -> Path:
    """A place that overwrites nothing. A student's own timestamp.txt is renamed, so that it cannot set the time."""
    for depth, part in enumerate(map(safe_name, parts), 1):
        wanted, is_folder = path / part, depth < len(parts)
        for number in count(2):
            path = wanted if number == 2 else wanted.with_stem(f"{wanted.stem} ({number - 1})")
            reserved = path.name.lower() in (TIMESTAMP, REFUSALS.lower())
            if not reserved and (not path.exists() or (is_folder and path.is_dir())):
                break
        if is_folder:
            path.mkdir(exist_ok=True)
    return path
