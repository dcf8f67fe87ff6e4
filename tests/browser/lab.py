"""The real `course start`, in a real browser."""

import contextlib
import os
import re
import shutil
import sys

from playwright.sync_api import expect, sync_playwright

from tests.setup.running_lab import running_lab

LAPTOP = {"width": 1280, "height": 800}
PATIENCE = 240_000  # Milliseconds. A live cell can be slow beside other tests.
QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]
STILL = "--force-prefers-reduced-motion"  # With no GPU, drawing the diagrams' animations keeps a core busy.
NOTEBOOK = ".jp-NotebookPanel"
# Closing the last notebook brings up the launcher, which may land in front of the next one.
_IN_FRONT_AND_IDLE = """path => {
    const { shell } = jupyterapp, panel = [...shell.widgets("main")].find(panel => panel.context?.path === path);
    if (panel && shell.currentWidget !== panel) shell.activateById(panel.id);
    return panel && shell.currentWidget === panel && panel.sessionContext.session?.kernel?.status === "idle";
}"""


def find_chromium():
    names = [os.environ.get("CHROMIUM", ""), "chromium", "chromium-browser", "google-chrome"]
    return next(filter(None, map(shutil.which, names)), None)


@contextlib.contextmanager
def open_lab(folder, scratch, *, draw_all_cells=True):
    # Every cell is drawn at once, so that one below the fold can be found.
    settings = scratch / "settings" / "@jupyterlab" / "notebook-extension"
    settings.mkdir(parents=True)
    if draw_all_cells:
        (settings / "tracker.jupyterlab-settings").write_text('{"windowingMode": "none"}', encoding="utf-8")
    environment = os.environ | {"JUPYTERLAB_SETTINGS_DIR": str(scratch / "settings")}
    command = [sys.executable, "-m", "course_cli", "start", str(folder), "--expose-app-in-browser"]
    with running_lab(command, cwd=scratch, env=environment, scratch=scratch) as server, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=find_chromium(), args=[*QUIET, STILL])
        page = browser.new_page(viewport=LAPTOP)
        page.set_default_timeout(PATIENCE)
        expect.set_options(timeout=PATIENCE)
        page.goto(f"{server.url}?token={server.token}")
        lab = Lab(page)
        lab.wait_until_idle()
        yield lab
        browser.close()


class Lab:
    def __init__(self, page):
        self.page = page

    @property
    def cells(self):
        return self.page.locator(f"{NOTEBOOK} .jp-CodeCell")

    def command(self, name, **arguments):
        self.page.evaluate(
            "async ([name, args]) => { await jupyterapp.commands.execute(name, args) }", [name, arguments]
        )

    def wait_until_idle(self):
        self.page.wait_for_function(
            "window.jupyterapp?.shell.currentWidget?.sessionContext?.session?.kernel?.status === 'idle'"
        )

    def open(self, lesson):
        """Closes the open lesson and its kernel first, so that only one holds a model."""
        self.page.evaluate("async () => { await jupyterapp.shell.currentWidget.sessionContext.shutdown() }")
        self.page.evaluate("jupyterapp.shell.currentWidget.dispose()")
        self.command("docmanager:open", path=f"{lesson}.ipynb")
        self.page.wait_for_function(_IN_FRONT_AND_IDLE, arg=f"{lesson}.ipynb", polling=200)

    def cell(self, text):
        return self.cells.filter(has=self.page.locator(".jp-InputArea", has_text=text)).first

    def run(self, cell, source=None):
        """Runs the cell with Ctrl+Enter, after typing `source` over it if given. Returns its output."""
        cell = self.cells.nth(cell.evaluate("e => [...e.parentNode.querySelectorAll('.jp-CodeCell')].indexOf(e)"))
        cell.scroll_into_view_if_needed()
        prompt = cell.locator(".jp-InputPrompt")
        before = prompt.inner_text()
        cell.locator(".cm-content").click()
        if source is not None:
            self.page.keyboard.press("ControlOrMeta+a")
            self.page.keyboard.insert_text(source)
        self.page.keyboard.press("ControlOrMeta+Enter")
        expect(prompt).not_to_have_text(before)
        expect(prompt).to_have_text(re.compile(r"\[\d+\]"))
        return cell.locator(".jp-OutputArea").first

    def set_theme(self, theme):
        self.command("apputils:change-theme", theme=f"JupyterLab {theme}")
        expect(self.page.locator("body")).to_have_attribute("data-jp-theme-name", f"JupyterLab {theme}")
        expect(self.page.locator("#jupyterlab-splash")).to_have_count(0)
