"""The whole site, built with no model: one lesson has a made-up run, and the others have none."""

from html import escape

import ipywidgets
import nbformat
import pytest
from ipywidgets.embed import dependency_state
from nbformat.v4 import new_code_cell, new_notebook, new_output

from course.errors import CourseError
from course.model.download import DEFAULT_MODEL
from grader.engine import catalog
from grader.lessons.build import learner_notebook, model_answer, solutions_in, solved_notebook
from grader.lessons.diagrams import diagrams_of
from website import outputs
from website.build import build
from website.checks import answers_in, broken_links
from website.outputs import given_cells, matched_outputs, run_for

pytestmark = [pytest.mark.xdist_group("site"), pytest.mark.filterwarnings("ignore:::myst_parser")]

LESSON = "01_next_token"
MARKUP = "<script>emitted()</script>"


def made_up_run():
    """Each cell prints its own code, so an exercise's output is its answer."""
    run = solved_notebook(LESSON)
    run.metadata.course.model = DEFAULT_MODEL
    for cell in run.cells:
        if cell.cell_type == "code":
            cell.outputs = [new_output("stream", text=f"{cell.source}\n{MARKUP}")]
    controls = [
        ipywidgets.Text(MARKUP, description="Text"),
        ipywidgets.Dropdown(options=["first", "second"], index=1),
        ipywidgets.FloatSlider(0.25, max=1, description="top-p"),
        ipywidgets.HTML("<b>drawn</b>"),
    ]
    view = ipywidgets.VBox(controls)
    state = dependency_state(view, drop_defaults=False)
    run.metadata.widgets = {"application/vnd.jupyter.widget-state+json": {"state": state}}
    shown = {"application/vnd.jupyter.widget-view+json": {"model_id": view.model_id}, "text/plain": "VBox()"}
    given_cells(run)[1].outputs.append(new_output("display_data", shown))
    return run


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("site")
    build(folder, {LESSON: made_up_run()}.get, catalog.all_lessons())
    return folder


def test_it_has_no_broken_link_and_no_answer(site):
    assert broken_links(site) == answers_in(site) == []


def test_every_lesson_is_in_the_menu_with_its_diagrams(site):
    menu = (site / "index.html").read_text(encoding="utf-8")
    for lesson in catalog.all_lessons():
        assert f'href="notebooks/{lesson}.html"' in menu
        page = (site / f"notebooks/{lesson}.html").read_text(encoding="utf-8")
        assert [name for name in diagrams_of(lesson) if f"_images/{lesson}_{name}.svg" not in page] == []


def test_outputs_and_stills_are_shown_and_their_text_stays_text(site):
    page = (site / f"notebooks/{LESSON}.html").read_text(encoding="utf-8")
    assert MARKUP not in page
    assert page.count(escape(MARKUP)) == len(given_cells(learner_notebook(LESSON))) + 1
    assert [part for part in ("second ▾", 'value="0.25"', "<b>drawn</b>") if part not in page] == []


def test_the_checks_find_what_is_planted(tmp_path):
    (tmp_path / "other.html").write_text('<h1 id="here">', encoding="utf-8")
    links = ["gone.html", "other.html#gone", "other.html#here", "https://example.com/gone"]
    code = "".join(f"<span>{escape(word)}</span> " for word in solutions_in(LESSON)["top_p"].split(" "))
    page = "".join(f'<a href="{link}">' for link in links) + code
    (tmp_path / "a.html").write_text(page, encoding="utf-8")
    (tmp_path / "b.json").write_text(nbformat.writes(solved_notebook(LESSON)), encoding="utf-8")
    (tmp_path / "c.txt").write_text(model_answer(LESSON), encoding="utf-8")
    assert [fault.split()[3] for fault in broken_links(tmp_path) if fault[:2] == "a."] == [
        "gone.html,",
        "other.html#gone,",
    ]
    found = {(fault[0], fault.split()[-1][:-1]) for fault in answers_in(tmp_path)}
    in_the_notebook = {("b", name) for name in [*catalog.exercise_names(LESSON), "question_01"]}
    assert found == {("a", "top_p"), ("c", "question_01"), *in_the_notebook}


def test_a_folder_of_other_files_is_left_alone(tmp_path):
    (tmp_path / "notes.txt").touch()
    with pytest.raises(CourseError, match="something other than a built site"):
        build(tmp_path, pytest.fail, [LESSON])


def test_cells_are_matched_by_their_code_and_in_order():
    before = [new_code_cell(code, outputs=[new_output("stream", text=str(n))]) for n, code in enumerate("abac")]
    today = [new_code_cell(code) for code in ["a  # Now explained.", "import os\n(b)", "new", "a", "c + 1"]]
    found = matched_outputs(new_notebook(cells=today), new_notebook(cells=before))
    assert [found[cell.id][0].text if cell.id in found else None for cell in today] == ["0", "1", None, "2", None]


@pytest.mark.parametrize("fault", [None, "another model", "changed code", "an error", "cut off"])
def test_a_kept_run_is_used_only_if_it_is_whole_and_of_todays_code(fault, tmp_path, monkeypatch):
    kept, fresh = made_up_run(), made_up_run()
    cell = given_cells(kept)[1]
    if fault == "another model":
        kept.metadata.course.model = "another"
    elif fault == "changed code":
        cell.source += "\nprint()"
    elif fault == "an error":
        cell.outputs = [new_output("error", ename="KeyError", evalue="", traceback=[])]
    (tmp_path / "kept").write_text(nbformat.writes(kept)[: 99 if fault == "cut off" else None], encoding="utf-8")
    monkeypatch.setattr(outputs, "kept_path", lambda lesson, blank, live: tmp_path / "kept")
    monkeypatch.setattr(outputs, "run_and_keep", lambda lesson, blank, live: fresh)
    assert (run_for(LESSON, "changed") is fresh) == bool(fault)
    assert run_for(LESSON, "all") is fresh
    assert run_for(LESSON, "none") is not fresh
