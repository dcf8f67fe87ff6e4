"""What the releases of format 1 held. The two files beside this one describe the past, so they never change."""

import hashlib
from functools import cache
from pathlib import Path


@cache
def released_names() -> dict[str, list[str]]:
    """Each module that a learner could import, with the names that it defined."""
    found: dict[str, list[str]] = {}
    for _release, module, *names in _rows("released_names.txt"):
        found[module] = list(dict.fromkeys([*found.get(module, []), *names]))
    return found


def definers(name: str, beside: str) -> list[str]:
    """The modules that defined `name`, in the last release that had the module `beside`."""
    rows = _rows("released_names.txt")
    release = [row[0] for row in rows if row[1] == beside][-1]
    return [row[1] for row in rows if row[0] == release and name in row[2:]]


def is_released_cell(source: str) -> bool:
    """Whether a learner's notebook came with this cell, so that none of it is their work."""
    return cell_digest(source) in _released_cells()


def cell_digest(source: str) -> str:
    """Editors change white space as they save."""
    return hashlib.sha256("".join(source.split()).encode("utf-8", "replace")).hexdigest()[:12]


@cache
def _released_cells() -> frozenset[str]:
    return frozenset(digest for _lesson, *digests in _rows("released_cells.txt") for digest in digests)


@cache
def _rows(file: str) -> list[list[str]]:
    lines = Path(__file__).with_name(file).read_text(encoding="utf-8").splitlines()
    return [line.split() for line in lines if not line.startswith("#")]
