"""A closed tab, a restart, an upload and a Run All that stops lose nothing, and leave no puzzle behind."""

import json
import os
import re
import time

import nbformat
import pytest
from playwright.sync_api import expect

from grader.lessons.build import solved_notebook
from tests.browser.cells import run_cell
from tests.browser.lab import LAPTOP, NOTEBOOK, PATIENCE, find_chromium, open_lab
from tests.lessons.test_approval_lesson import SCRIPTED_MODEL

pytestmark = [
    pytest.mark.xdist_group("coming_back"),
    pytest.mark.skipif(
        not find_chromium() and not os.environ.get("CI"), reason="no Chromium: install it, or name it in CHROMIUM"
    ),
]

LESSON = "01_next_token.ipynb"
VIEW = "import ipywidgets; ipywidgets.Button(description='A view')"
RUN_AGAIN = "This view stopped with its kernel"
# As a view does, which is drawn only once it comes into sight.
GROW_ABOVE_THE_CARD = """() => {
    const notebook = jupyterapp.shell.currentWidget.content;
    notebook.outerNode.style.overflowAnchor = "none";
    const timer = setInterval(() => {
        const top = notebook.node.querySelector(".check-card")?.getBoundingClientRect().top;
        if (!(top > 0 && top < innerHeight)) return;
        clearInterval(timer);
        notebook.widgets[3].node.style.minHeight = "3000px";
        document.body.dataset.grown = "";
    }, 50);
}"""


def notebook_of(source):
    metadata = {"kernelspec": {"name": "python3", "display_name": "Python 3"}}
    return nbformat.writes(nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(source)], metadata=metadata))


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("lessons")
    (folder / LESSON).write_text(notebook_of("pass"), encoding="utf-8")
    return folder


@pytest.fixture(scope="module")
def scratch(tmp_path_factory):
    return tmp_path_factory.mktemp("elsewhere")


@pytest.fixture(scope="module")
def lab(folder, scratch):
    with open_lab(folder, scratch, draw_all_cells=False) as lab:  # As a learner has it.
        yield lab


@pytest.fixture
def in_lesson_01(lab):
    if lab.page.evaluate("jupyterapp.shell.currentWidget.context.path") != LESSON:
        lab.open(LESSON.removesuffix(".ipynb"))


def type_in(lab, text):
    lab.cells.first.locator(".cm-content").click()
    lab.page.keyboard.insert_text(text)


def wait_until_saved(folder, text):
    deadline = time.monotonic() + 60  # JupyterLab's own setting would take twice as long.
    while text not in (folder / LESSON).read_text(encoding="utf-8"):
        assert time.monotonic() < deadline, f"{text!r} was not saved"
        time.sleep(0.2)


def close_the_tab_and_come_back(lab):
    address, cookies, browser = lab.page.url, lab.page.context.storage_state(), lab.page.context.browser
    lab.page.close()
    lab.page = browser.new_page(viewport=LAPTOP, storage_state=cookies)
    lab.page.set_default_timeout(PATIENCE)
    lab.page.goto(address)
    lab.wait_until_idle()


def restart_the_kernel(lab):
    lab.page.get_by_role("menuitem", name="Kernel", exact=True).click()
    lab.page.locator(".lm-Menu [data-command='kernelmenu:restart']").click()
    with lab.page.expect_response("**/restart*"):
        lab.page.locator(".jp-Dialog .jp-mod-accept").click()
    lab.wait_until_idle()


def outputs_of_running(lab, place):
    """From the notebook itself, since the page draws printed text only some frames later."""
    run_cell(lab, place)
    outputs = "place => jupyterapp.shell.currentWidget.context.model.cells.get(place).outputs.toJSON()"
    return json.dumps(lab.page.evaluate(outputs, place))


def test_the_terminal_shows_the_address_and_no_error(lab, scratch):
    log = next(scratch.glob("*.log")).read_text(encoding="utf-8")
    assert "token=" in log
    assert not re.search(r"\[E |warning|nbgrader", log, re.IGNORECASE)


@pytest.mark.usefixtures("in_lesson_01")
def test_ten_seconds_after_typing_the_tab_can_be_closed_and_the_text_and_views_are_kept(lab):
    run_cell(lab, 0, VIEW)
    type_in(lab, "  # typed just now")
    lab.page.wait_for_timeout(10_000)
    close_the_tab_and_come_back(lab)
    assert "typed just now" in lab.cells.first.inner_text()
    expect(lab.page.get_by_role("button", name="A view")).to_be_visible()


@pytest.mark.usefixtures("in_lesson_01")
def test_saving_by_hand_during_an_automatic_save_asks_nothing(lab):
    """The second save starts when the first has written the file, and has not yet heard so."""
    save_twice = """async () => {
        const context = jupyterapp.shell.currentWidget.context, contents = jupyterapp.serviceManager.contents;
        const write = contents.save;
        const second = new Promise(resolve => contents.save = async (...what) => {
            contents.save = write;
            const written = await write(...what);
            resolve(context.save());
            await new Promise(later => setTimeout(later, 1000));
            return written;
        });
        context.model.cells.get(0).sharedModel.setSource("saved_twice = True");
        second.then(() => document.body.dataset.saved = "twice");
    }"""
    lab.page.evaluate(save_twice)
    expect(lab.page.locator("body[data-saved], .jp-Dialog").first).to_be_attached()
    expect(lab.page.locator(".jp-Dialog")).to_have_count(0, timeout=1000)


@pytest.mark.usefixtures("in_lesson_01")
def test_the_autosave_goes_on_after_a_save_that_failed(lab, folder):
    def refuse_saves(route):
        return route.abort() if route.request.method == "PUT" else route.continue_()

    lab.page.route("**/api/contents/**", refuse_saves)
    type_in(lab, "  # while the server was away")
    expect(lab.page.locator(".jp-Dialog")).to_be_visible()
    lab.page.unroute("**/api/contents/**")
    wait_until_saved(folder, "while the server was away")
    while lab.page.locator(".jp-Dialog").count():
        lab.page.keyboard.press("Escape")
    type_in(lab, "  # and afterwards")
    wait_until_saved(folder, "and afterwards")


@pytest.mark.usefixtures("in_lesson_01")
def test_after_a_restart_a_view_says_what_to_do(lab):
    run_cell(lab, 0, VIEW)
    restart_the_kernel(lab)
    expect(lab.cells.first).to_contain_text(RUN_AGAIN)
    expect(run_cell(lab, 0).get_by_role("button", name="A view")).to_be_visible()


@pytest.mark.usefixtures("in_lesson_01")
def test_an_upload_over_the_open_lesson_is_shown_and_survives_the_next_save(lab, folder):
    upload = {"name": LESSON, "mimeType": "application/json", "buffer": notebook_of("class_copy = True").encode()}
    with lab.page.expect_file_chooser() as chooser:
        lab.page.get_by_title("Upload Files").first.click()
    chooser.value.set_files(upload)
    lab.page.get_by_role("button", name="Overwrite").click()
    expect(lab.cells.first).to_contain_text("class_copy = True")
    type_in(lab, "  # my answer")
    wait_until_saved(folder, "my answer")
    (cell,) = json.loads((folder / LESSON).read_bytes())["cells"]
    assert "class_copy = True" in "".join(cell["source"])


def test_a_view_saved_on_another_day_says_what_to_do(lab, folder):
    notebook = nbformat.reads(notebook_of(VIEW), 4)
    view = {"application/vnd.jupyter.widget-view+json": {"model_id": "gone", "version_major": 2, "version_minor": 0}}
    notebook.cells[0].outputs = [nbformat.v4.new_output("display_data", view)]
    nbformat.write(notebook, folder / "yesterday.ipynb")
    lab.open("yesterday")
    expect(lab.cells.first).to_contain_text(RUN_AGAIN)
    expect(lab.page.locator(NOTEBOOK)).not_to_contain_text("model not found")


def test_lesson_11_resumes_after_a_restart_and_links_to_the_next(lab, folder, scratch):
    """The model is scripted, in every new kernel, so that there is sure to be a booking to resume."""
    startup = scratch / "IPYTHONDIR" / "profile_default" / "startup" / "scripted_model.py"
    startup.write_text(SCRIPTED_MODEL, encoding="utf-8")
    notebook = solved_notebook("11_approval")
    nbformat.write(notebook, folder / "11_approval.ipynb")
    crash, resume = (
        next(place for place, cell in enumerate(notebook.cells) if words in cell.source)
        for words in ("def book_then_crash", 'print("Before:"')
    )
    lab.open("11_approval")
    lab.page.evaluate("place => { jupyterapp.shell.currentWidget.content.activeCellIndex = place }", crash)
    lab.command("notebook:run-all-above")
    assert "The power went off" in outputs_of_running(lab, crash)

    restart_the_kernel(lab)
    shown = outputs_of_running(lab, resume)
    assert "Before: ['in progress']" in shown and "After:  ['done']" in shown
    assert "Requests: 1. Seats booked: 1." in shown
    assert "stands in: resume" not in shown
    expect(lab.cells.filter(has_text='print("Before:"').locator(".jp-InputPrompt")).to_have_text("[1]:")

    lab.page.evaluate("place => jupyterapp.shell.currentWidget.content.scrollToItem(place)", len(notebook.cells) - 1)
    lab.page.get_by_role("link", name="12. Capabilities").click()
    lab.page.wait_for_function("jupyterapp.shell.currentWidget?.context?.path === '12_capabilities.ipynb'")
    lab.wait_until_idle()


def test_run_all_shows_the_check_at_which_it_stopped(lab, folder):
    prose = [nbformat.v4.new_markdown_cell("A line.\n\n" * 20) for _ in range(8)]
    notebook = nbformat.reads(notebook_of('from grader import check; check("softmax")'), 4)
    notebook.cells = [*prose[:4], *notebook.cells, *prose[4:], nbformat.v4.new_code_cell("pass")]
    nbformat.write(notebook, folder / "long.ipynb")
    lab.open("long")
    lab.page.evaluate(GROW_ABOVE_THE_CARD)
    lab.command("notebook:run-all-cells")
    expect(lab.page.locator("body[data-grown]")).to_be_attached(timeout=60_000)
    expect(lab.page.get_by_text("Run All stops here")).to_be_in_viewport(timeout=60_000)
