"""Moodle's grading worksheet: its comments, and the rows that its import would pass over in silence."""

import html
import re
from collections.abc import Sequence

from grader.classroom.lms.exporting.marks import Mark, spell
from grader.classroom.lms.exporting.matching import Entry
from grader.classroom.lms.grade_files.template import Template

UPLOAD_ORDER = "Upload this worksheet before any feedback files: Moodle skips a row that changed after its download."
_BREAK = r"(?:\s|&nbsp;|</?(?:br|p) ?/?>)"


def comment_lines(mark: Mark) -> list[str]:
    return [f"{cell}: {text.strip()}" for cell, text in mark.comments]


def comment_cell(template: Template, old: str, lines: Sequence[str], written: Sequence[str]) -> str:
    """Our comments, as the HTML that Moodle takes them for, in place of those `written` before. Others' stay above."""
    for line in sorted(set(written) - set(lines), key=len, reverse=True):
        old = re.sub(rf"(?:^|{_BREAK}+){_as_it_may_return(line)}(?=$|\s*(?:<|\n))", "", old)
    old = old.removeprefix("<br>")
    new = [html.escape(line, quote=False) for line in lines if _letters(line) not in _letters(_without_tags(old))]
    text = re.sub(r"\r?\n", "<br>", "\n".join(new))
    if not (template.sheet.is_unicode and template.sheet.encoding.startswith("utf")):
        text = text.encode("ascii", "xmlcharrefreplace").decode()
    return "<br>".join(filter(None, [old, text]))


def _as_it_may_return(line: str) -> str:
    """A pattern for the line, as we spelled it or as plain text."""

    def spellings(word: str) -> str:
        escaped = html.escape(word, quote=False)
        return "|".join(map(re.escape, (escaped.encode("ascii", "xmlcharrefreplace").decode(), escaped, word)))

    return f"{_BREAK}+".join(f"(?:{spellings(word)})" for word in line.split())


def _without_tags(text: str) -> str:
    return html.unescape(re.sub(r"</?[a-z][^<>]*>", "", text))


def _letters(text: str) -> str:
    return "".join(text.split())


def why_skipped(template: Template, entry: Entry, score: float, maximum: float | None) -> str:
    """From `process_import_grades`, in Moodle's mod/assign/feedback/offline/locallib.php."""
    if template.layout.changeable is not None and entry.cells[template.layout.changeable] == "No":
        return "not written, since the grade is locked or overridden in Moodle's gradebook"
    if maximum and score > maximum:
        return f"not written, since Moodle takes no mark above its maximum of {spell(maximum)}"
    return ""
