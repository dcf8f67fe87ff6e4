import runpy
import sys
from datetime import date
from pathlib import Path
from string import capwords as titled
from typing import Literal

import pytest

import course.agent
from course.agent import Toolbox
from course.errors import CourseError
from course.evals.playing import Outcome
from course.views.keepsakes import save_desk, save_examples, save_results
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


def test_changed_examples_get_a_file_of_their_own():
    files = [save_examples([{"messages": said}], Path("a.jsonl")) for said in ("é", "b", "é")]
    assert [file.name for file in files] == ["a.jsonl", "a_2.jsonl", "a.jsonl"]
    assert files[0].read_text(encoding="utf-8") == '{"messages": "é"}\n'


PRICES, OPENED = {"small": 3, "large": 5}, date(2027, 3, 1)
Size = Literal["small", "large"]


def bill(size):
    return f"{titled(size)}: {PRICES[size]}"


def open_cafe(name):
    def price(size: Size):
        return f"{name}, {date(2027, 3, 1):%A}. {bill(size)}"

    return Toolbox.of(reads=[price])


def test_a_saved_desk_has_the_imports_helpers_and_data_that_it_uses(monkeypatch):
    monkeypatch.setitem(sys.modules, "my_agent", course.agent)
    toolbox = runpy.run_path(save_desk(open_cafe, "Zoë's", "my_agent"))["toolbox"]
    assert toolbox.tools["price"](size="large") == "Zoë's, Monday. Large: 5"
    assert toolbox.schemas == open_cafe("").schemas


def test_what_a_file_cannot_hold_is_named():
    def open_desk(data):
        return OPENED

    with pytest.raises(CourseError, match="cannot hold OPENED"):
        save_desk(open_desk, {}, "my_agent")
    assert not Path("my_desk.py").exists()
