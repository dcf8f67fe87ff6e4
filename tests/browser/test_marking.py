"""An instructor marks 200 written answers in JupyterLab, from the keyboard."""

import csv
import os
import random
import re
import sys

import pytest
from playwright.sync_api import expect, sync_playwright

from grader.classroom.setup import init_class, release
from grader.cli import main
from grader.engine import catalog
from tests.browser.lab import LAPTOP, PATIENCE, QUIET, Lab, find_chromium
from tests.classroom.handing_in import FULL, LESSON, cell as cell_of, picture, solved, store_as_passed
from tests.setup.running_lab import running_lab

pytestmark = pytest.mark.skipif(
    not find_chromium() and not os.environ.get("CI"), reason="no Chromium: install it, or name it in CHROMIUM"
)

KEYS = {0: "0", 0.5: "h0", 1: "1", 1.5: "h1", 2: "2"}
COMMENT = "Say **who** picks the token."
_dice = random.Random(0)
DESERVED = {f"s{number:03}": _dice.choice(list(KEYS)) for number in range(200)}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = init_class(tmp_path_factory.mktemp("marking") / "my class", [LESSON])
    release(folder, LESSON)
    texts = {student: f"The model *scores* tokens. This deserves {mark}." for student, mark in DESERVED.items()}
    texts["s000"] += f" ![plot](data:image/png;base64,{picture(120)}) <img src=x onerror='window.hacked = 1'>"
    cells = [cell_of(solved(), name) for name in catalog.exercise_names(LESSON)]
    question = cell_of(solved(), "question_01")
    store_as_passed(
        folder, {student: {"cells": [*cells, question | {"source": text}]} for student, text in texts.items()}
    )
    return folder


@pytest.fixture(scope="module")
def page(folder, tmp_path_factory):
    command = [sys.executable, "-m", "jupyterlab", "--allow-root", "--ip=127.0.0.1", "--expose-app-in-browser"]
    command += ["--LabApp.news_url=None", "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate"]
    scratch = tmp_path_factory.mktemp("jupyter")
    with running_lab(command, cwd=folder.root, env=os.environ, scratch=scratch) as server, sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=find_chromium(), args=QUIET)
        page = browser.new_page(viewport=LAPTOP)
        page.set_default_timeout(PATIENCE)
        expect.set_options(timeout=PATIENCE)
        page.on("dialog", lambda dialog: dialog.accept())
        page.route(lambda url: not url.startswith(server.url), lambda route: route.abort())  # It must work offline.
        page.goto(f"{server.url}lab/tree/marking.ipynb?token={server.token}")
        yield page
        browser.close()


def part(page, name):
    return page.locator(f'.marking [data-is="{name}"]')


def open_the_page(page, left):
    Lab(page).wait_until_idle()
    page.locator(".jp-NotebookPanel .cm-content").first.click()
    page.keyboard.press("Shift+Enter")
    expect(part(page, "left")).to_have_text(f"{left} of 200 left")


def mark_the_next(page, count):
    """By what is on the screen, so that a mark which went to another student would show."""
    for _ in range(count):
        page.keyboard.type(KEYS[float(re.search(r"deserves ([\d.]+)\.", part(page, "answer").inner_text())[1])])


def test_200_answers_take_at_most_two_keys_each_and_a_reload_loses_none(page, folder, monkeypatch):
    open_the_page(page, 200)
    loads = []
    page.on("request", lambda request: loads.append(request.url) if request.is_navigation_request() else None)
    shown = {"prompt": "bookings table", "guide": "Model answer.", "rubric": "Rubric.", "answer": "onerror"}
    for name, words in shown.items():
        expect(part(page, name)).to_contain_text(words)
        expect(part(page, name)).to_be_in_viewport()
    expect(part(page, "rubric")).to_be_in_viewport(ratio=0.99)
    expect(part(page, "answer").locator("img")).to_have_js_property("naturalWidth", 120)
    assert page.evaluate("window.hacked") is None

    page.keyboard.press("7")
    expect(part(page, "problem")).to_contain_text("from 0 to 2")
    page.keyboard.type(f"c{COMMENT}\n")
    mark_the_next(page, 1)
    page.keyboard.press("a")  # The same comment again.
    mark_the_next(page, 1)
    page.keyboard.type("1.25\n")
    mark_the_next(page, 117)
    expect(part(page, "saved")).to_have_text("All saved.")
    assert not loads

    page.reload()
    open_the_page(page, 80)
    expect(part(page, "phrases")).to_contain_text(COMMENT)
    mark_the_next(page, 80)
    expect(part(page, "left")).to_have_text("0 of 200 left")
    expect(part(page, "saved")).to_have_text("All saved.")
    assert len(loads) == 1

    marks = DESERVED | {"s002": 1.25}
    monkeypatch.chdir(folder.root)
    assert main(["export", "-o", "grades.csv"]) == 0
    with open("grades.csv", encoding="utf-8", newline="") as file:
        assert {row["student"]: float(row["score"]) - FULL for row in csv.DictReader(file)} == marks
    listed = page.evaluate(f"fetch('/formgrader/api/submitted_notebooks/{LESSON}/{LESSON}').then(r => r.json())")
    assert {each["student"]: each["written_score"] for each in listed if not each["needs_manual_grade"]} == marks
    with folder.gradebook() as book:
        comments = [book.find_comment("question_01", LESSON, LESSON, f"s00{n}").manual_comment for n in range(3)]
    assert comments == [COMMENT, COMMENT, None]


def test_a_mark_that_is_not_saved_says_so(page, folder):
    if not part(page, "left").count():
        open_the_page(page, 200)
    store_as_passed(folder, {"s005": solved(question_01="A later answer.")})
    page.get_by_title("Answer 6", exact=True).click()
    page.keyboard.press("2")
    expect(part(page, "problem")).to_contain_text("Not saved, for s005")
    expect(part(page, "saved")).to_have_text("1 not saved.")
