"""Lays the pages out as they are in the repository, so that their links hold, and gives them to Sphinx."""

import io
import re
import shutil
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path

from nbformat import NotebookNode
from sphinx.application import Sphinx
from sphinx.util.console import strip_escape_sequences  # type: ignore[attr-defined]
from sphinx.util.docutils import docutils_namespace, patch_docutils

from course.errors import CourseError
from course.setup.bootstrap import CHECKOUT
from website.checks import answers_in, broken_links
from website.lessons import write_lesson

_SIGN_OF_SPHINX = ".buildinfo"


def build(out: Path, run_of: Callable[[str], NotebookNode | None], lessons: Sequence[str]) -> None:
    """`out` is replaced only by a site that has no fault."""
    if out.exists() and not (out / _SIGN_OF_SPHINX).exists() and (out.is_file() or any(out.iterdir())):
        raise CourseError(f"{out} holds something other than a built site. Name a new folder with --out.")
    with tempfile.TemporaryDirectory() as scratch:
        source, built = Path(scratch, "source"), Path(scratch, "html")
        _write_manual(source, lessons)
        (source / "notebooks").mkdir()
        for lesson in lessons:
            write_lesson(lesson, run_of(lesson), source / "notebooks")
        if faults := [*_sphinx(source, built), *broken_links(built), *answers_in(built)]:
            raise CourseError("\n".join(["The site was not written. Mend these, and build it again:", *faults]))
        if out.exists():
            shutil.rmtree(out)
        shutil.copytree(built, out)


def _write_manual(source: Path, lessons: Sequence[str]) -> None:
    shutil.copytree(CHECKOUT / "docs", source / "docs")
    for name in ("CHANGELOG.md", "LICENSE"):
        shutil.copy(CHECKOUT / name, source)
    readme = (CHECKOUT / "README.md").read_text(encoding="utf-8")
    pages = sorted(path.relative_to(source).as_posix() for path in source.glob("docs/**/*.md"))
    # In the order of the README's table of pages, which is where it last names each.
    pages.sort(key=lambda page: readme.rfind(f"]({page}") if f"]({page}" in readme else len(readme))
    menus = _menu("Lessons", [f"notebooks/{name}" for name in lessons]) + _menu("Manual", [*pages, "CHANGELOG"])
    (source / "index.md").write_text(readme + menus, encoding="utf-8")
    for page in source.rglob("*.md"):
        text = page.read_text(encoding="utf-8")
        page.write_text(re.sub(r"(\]\((?:\.\./)*)README\.md", r"\1index.md", text), encoding="utf-8")


def _menu(caption: str, pages: list[str]) -> str:
    return "\n".join(["", "```{toctree}", ":hidden:", f":caption: {caption}", *pages, "```", ""])


def _sphinx(source: Path, built: Path) -> list[str]:
    """Its warnings, which include each link to a page or a heading that is not there."""
    warnings, settings = io.StringIO(), Path(__file__).parent
    with patch_docutils(settings), docutils_namespace():
        Sphinx(source, settings, built, built.with_name("doctrees"), "html", status=None, warning=warnings).build()
    return strip_escape_sequences(warnings.getvalue()).replace(str(source), ".").splitlines()
