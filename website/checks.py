"""What must never be published: a link that leads nowhere, and an answer."""

import re
from functools import cache
from html import unescape
from pathlib import Path
from urllib.parse import unquote, urlsplit

from grader.engine import catalog
from grader.lessons.build import model_answer, solutions_in

_TAG = re.compile(r"<[a-zA-Z/][^<>]*>")  # Sphinx escapes both signs wherever they are text.
_SHORTEST_PIECE = 12  # Characters. A line such as `else:` is in every lesson.
_LARGEST_SHARE = 0.6  # A lesson's worked example may share a few lines with its exercise.


def broken_links(site: Path) -> list[str]:
    """Within the site. Addresses elsewhere are not tried, so that a build needs no network."""

    @cache
    def anchors(page: Path) -> set[str]:
        return {"", *_attributes(page, "id")}

    faults = []
    for page in sorted(site.rglob("*.html")):
        for link in sorted(_attributes(page, "href|src")):
            address = urlsplit(link)
            if address.scheme or address.netloc:
                continue
            target = (page.parent / unquote(address.path) if address.path else page).resolve()
            is_there = target.is_file() and target.is_relative_to(site.resolve())
            if not is_there or (target.suffix == ".html" and unquote(address.fragment) not in anchors(target)):
                faults.append(f"{page.relative_to(site).as_posix()} links to {link}, which is not there.")
    return faults


def _attributes(page: Path, names: str) -> set[str]:
    tags = "".join(_TAG.findall(page.read_text(encoding="utf-8")))
    return set(map(unescape, re.findall(rf'\s(?:{names})="([^"]*)"', tags)))


def answers_in(site: Path) -> list[str]:
    """Each file that holds most of an exercise's reference answer, or of a question's model answer."""
    answers, faults = _answers(), []
    for path in sorted(path for path in site.rglob("*") if path.is_file()):
        text = path.read_text(encoding="utf-8", errors="ignore")
        text = _letters(unescape(_TAG.sub("", text)) if path.suffix in (".html", ".svg") else text)
        for name, pieces in answers.items():
            if sum(len(piece) for piece in pieces if piece in text) > _LARGEST_SHARE * sum(map(len, pieces)):
                faults.append(f"{path.relative_to(site).as_posix()} shows the answer to {name}.")
    return faults


@cache
def _answers() -> dict[str, set[str]]:
    """As lines of code, or as sentences."""
    answers = {}
    for lesson in catalog.lesson_names():
        answers[f"question_{lesson[:2]}"] = model_answer(lesson).partition("Rubric")[0].split(". ")
        for name, code in solutions_in(lesson).items():
            answers[name] = [line for line in code.splitlines() if not line.lstrip().startswith("#")]
    return {
        name: {piece for piece in map(_letters, pieces) if len(piece) >= _SHORTEST_PIECE}
        for name, pieces in answers.items()
    }


def _letters(text: str) -> str:
    """Without what layout, Markdown or JSON would change."""
    return re.sub(r"""\\n|[\s,*`"'\\]+""", "", text)
