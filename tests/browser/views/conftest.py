"""One JupyterLab and one kernel, with no model, for every view's test."""

import os
import textwrap

import nbformat
import pytest
from playwright.sync_api import expect

from grader.lessons.build import learner_notebook
from tests.browser.cells import resize, run_cell, too_wide
from tests.browser.lab import find_chromium, open_lab

PATIENCE = 30_000  # Milliseconds. Nothing here is slow, so a failure need not take minutes.


@pytest.fixture(scope="package")
def lab(tmp_path_factory):
    if not find_chromium() and not os.environ.get("CI"):
        pytest.skip("no Chromium: install it, or name it in CHROMIUM")
    scratch = tmp_path_factory.mktemp("views")
    folder = scratch / "lessons"
    folder.mkdir()
    metadata = {"kernelspec": learner_notebook("00_welcome").metadata.kernelspec}
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell()], metadata=metadata)
    nbformat.write(notebook, folder / "views.ipynb")
    with open_lab(folder, scratch) as lab:
        lab.open("views")
        resize(lab, 700, 1600)
        lab.page.set_default_timeout(PATIENCE)
        expect.set_options(timeout=PATIENCE)
        yield lab


@pytest.fixture
def show(lab, pytestconfig):
    """`show(code)` runs the code in a cell, 700 pixels wide, and returns the cell's output.

    The code has `demo`, and can import from `tests`. Afterwards the output must hold no error, and fit the window.
    """
    outputs = []

    def show(code):
        preamble = f"import sys; sys.path.append({str(pytestconfig.rootpath)!r}); from grader import demo\n"
        outputs.append(run_cell(lab, 0, preamble + textwrap.dedent(code)))
        assert errors_in(outputs[-1]) == []
        return outputs[-1]

    yield show
    for output in outputs[-1:]:
        assert errors_in(output) == []
        assert too_wide(output) == []


def errors_in(output):
    return output.locator(".view-error, [data-mime-type='application/vnd.jupyter.stderr']").all_inner_texts()


@pytest.hookimpl(tryfirst=True)  # xdist reads the groups in its own version of this hook.
def pytest_collection_modifyitems(items):
    """In a parallel run they stay together, so that they share the one JupyterLab."""
    for item in items:
        if "show" in getattr(item, "fixturenames", ()):
            item.add_marker(pytest.mark.xdist_group("views"))
