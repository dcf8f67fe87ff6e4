"""Opens a lesson in JupyterLab, prints what its cells say and what does not fit, and photographs the page."""

import argparse
import io
import shutil
import tempfile
from pathlib import Path

import nbformat
from nbformat.sign import NotebookNotary
from PIL import Image
from playwright.sync_api import expect

from tests.browser.cells import resize, too_wide
from tests.browser.lab import open_lab
from tests.lessons.running import add_arguments, chosen_lessons, kept_path, run_and_keep

COLUMN_HEIGHT = 2000
SHEET_WIDTH = 2900
# `course start` replaces a view that its kernel does not know. A kernel that cannot say leaves them all in place.
_KEEP_VIEWS = """() => {
    const kernel = jupyterapp.shell.currentWidget.sessionContext.session.kernel;
    Object.getPrototypeOf(kernel).requestCommInfo = async () => ({content: {status: "error"}});
}"""
_SAID = """cells => cells.map(cell => [".cm-line", ".jp-OutputArea"].map(
    part => cell.querySelector(part)?.innerText.trim()
))"""


def open_as_run(lab, path, folder):
    """Its views are drawn from the state that was kept with it, so they do not answer a click."""
    shutil.copy(path, folder)
    NotebookNotary(data_dir=str(folder.parent / "JUPYTER_DATA_DIR")).sign(nbformat.read(path, as_version=4))
    lab.page.evaluate(_KEEP_VIEWS)
    lab.page.add_style_tag(content=".jupyter-widgets-disconnected::before { display: none !important }")
    lab.open(path.stem)
    expect(lab.page.get_by_text("Loading widget")).to_have_count(0)
    for source, said in lab.cells.evaluate_all(_SAID):
        if said:
            print(f">>> {source}\n{said[:2500]}\n", flush=True)


def photograph(lab, width, theme):
    """The whole notebook, as columns from top to bottom."""
    lab.set_theme(theme)
    resize(lab, width, COLUMN_HEIGHT + 150)
    lab.page.wait_for_timeout(500)
    pane = lab.page.locator(".jp-NotebookPanel .jp-WindowedPanel-outer")
    for part in too_wide(pane):
        print(f"Too wide at {width} by {part!r}")
    length = pane.locator(".jp-Cell").last.evaluate("cell => cell.offsetTop + cell.offsetHeight")
    columns = []
    for top in range(0, length, COLUMN_HEIGHT - 40):
        pane.evaluate("(pane, top) => { pane.scrollTop = top }", top)
        lab.page.wait_for_timeout(200)
        columns.append(Image.open(io.BytesIO(lab.page.screenshot(clip=pane.bounding_box()))))
    return columns


def save_sheets(columns, stem):
    width, height = columns[0].size
    across = SHEET_WIDTH // width
    for number, first in enumerate(range(0, len(columns), across), 1):
        sheet = Image.new("RGB", (across * width, height), "grey")
        for place, column in enumerate(columns[first : first + across]):
            sheet.paste(column, (place * width, 0))
        sheet.save(path := Path(tempfile.gettempdir()) / f"{stem}_{number}.png")
        print(path)


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.browser.look", description=__doc__)
    add_arguments(parser)
    parser.add_argument("--kept", action="store_true", help="run nothing: open what the last run kept")
    parser.add_argument("--swap", action="store_true", help="dark at 1280 pixels and light at 700, not the reverse")
    options = parser.parse_args()
    lessons = chosen_lessons(options.lessons)
    for lesson in [] if options.kept else lessons:
        run_and_keep(lesson, options.blank, live=not options.no_live)
    with tempfile.TemporaryDirectory() as scratch, open_lab(folder := Path(scratch, "lessons"), Path(scratch)) as lab:
        for path in (kept_path(lesson, options.blank, live=not options.no_live) for lesson in lessons):
            open_as_run(lab, path, folder)
            for width, theme in zip((1280, 700), ("Dark", "Light") if options.swap else ("Light", "Dark"), strict=True):
                save_sheets(photograph(lab, width, theme), f"look_{path.stem}_{width}_{theme.lower()}")


if __name__ == "__main__":
    main()
