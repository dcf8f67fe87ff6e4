"""Work done with the first release keeps its points, except as CHANGELOG.md says, and its mends work.

That release wrote `first_release.zip`: each solved lesson's code cells, and its other right answers.
"""

import json
import zipfile
from pathlib import Path

import pytest

from grader.engine import catalog
from grader.engine.card import plain_card
from grader.engine.marking import mark, mark_history
from grader.engine.source.extract import extract

ARCHIVE = zipfile.Path(Path(__file__).with_name("first_release.zip"))
LESSONS = {path.stem: json.loads(path.read_bytes()) for path in ARCHIVE.iterdir() if path.is_file()}
# Its other right answers that break a rule of today's, with words of that rule.
BROKEN_RULES = {
    "softmax": "ran out of time",
    "parse_tool_calls": "opened the thinking",
    "is_stuck": "1 and 1.0 are equal",
    "join_openai_deltas": "is no finish reason",
}
ORDINARY_ENDS = '("stop", "tool_calls", "function_call", "eos")'
# What its own solved notebooks need.
MENDS = {
    "parse_tool_calls": ('prose, calls, at = "", [], 0', 'prose, calls, at = "", [], reply_start(text)'),
    "read_envelope": ('cut_off=reason == "length")', f"cut_off=reason not in {ORDINARY_ENDS})"),
    "join_openai_deltas": ('reason == "length", calls)', f"reason not in {ORDINARY_ENDS}, calls)"),
}


def mended(cells, name):
    if name == "parse_tool_calls":
        cells = [extract("reply_start", catalog.code_cells("06_function_calls", live=False)).code, *cells]
    return [cell.replace(*MENDS[name]) for cell in cells] if name in MENDS else cells


@pytest.mark.parametrize("lesson", LESSONS)
def test_its_right_answers_pass_in_its_notebooks(lesson, run):
    verdicts = []
    for name, others in LESSONS[lesson]["right"].items():
        cells = mended(LESSONS[lesson]["cells"], name)
        exercise, place = catalog.find_exercise(name), cells.index(f'check("{name}")')
        verdicts.append(mark_history(exercise, cells[: place + 1], run=run))
        for other in others:
            verdict = mark(exercise, [*cells[:place], other, *cells[place:]], hidden_seed="seed", run=run)
            if name not in BROKEN_RULES or BROKEN_RULES[name] not in verdict.rule:
                verdicts.append(verdict)
    assert not [plain_card(verdict) for verdict in verdicts if verdict.points != 3]


@pytest.mark.parametrize(("lesson", "name"), [(catalog.lesson_of(name), name) for name in MENDS])
def test_no_text_in_a_notebook_switches_a_case_off(lesson, name, run):
    comment = '# print(toy_value, "is followed by", toy_text[toy_end:])'
    verdict = mark(catalog.find_exercise(name), [comment, *LESSONS[lesson]["cells"]], run=run)
    assert (verdict.status, verdict.points) == ("failed", 0)
