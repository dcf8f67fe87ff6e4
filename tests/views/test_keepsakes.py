from pathlib import Path

import pytest

from course.evals.playing import Outcome
from course.views.keepsakes import save_results
from grader.engine.catalog import References


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def trials(right, total):
    said = [{"role": "user", "content": "<script>é"}]
    return [Outcome(messages=said, wants=[], right=at < right, denied=[], undone=[], unheard=[]) for at in range(total)]


def test_the_page_has_the_figures_and_keeps_text_as_text():
    name = save_results(References(), "<i>Desk", {"before": trials(3, 12), "after": trials(9, 12)})
    page = Path(name).read_text(encoding="utf-8")
    for expected in ("9 of 12", "47% to 91%", "p = 0.031", "&lt;script&gt;é", "&lt;i&gt;Desk"):
        assert expected in page
    assert "<script>" not in page


def test_an_earlier_page_is_neither_overwritten_nor_repeated():
    names = [save_results(References(), "Desk", {"a": trials(0, 2), "b": trials(right, 2)}) for right in (1, 2, 1)]
    assert names == ["my_results.html", "my_results_2.html", "my_results.html"]
