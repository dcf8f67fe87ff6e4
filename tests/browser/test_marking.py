"""An instructor marks 200 written answers in JupyterLab, from the keyboard, and then meets what can go wrong."""

import csv
import os
import random
import re
import sys
from urllib.parse import quote, urljoin

import pytest
from playwright.sync_api import expect, sync_playwright

from grader.classroom.grading.session import open_session
from grader.classroom.setup import init_class, release
from grader.cli import main
from grader.engine import catalog
from tests.browser.lab import LAPTOP, PATIENCE, QUIET, Lab, find_chromium
from tests.classroom.handing_in import (
    FULL,
    LESSON,
    cell as cell_of,
    picture,
    prose_cell,
    released,
    solved,
    store_as_passed,
)
from tests.classroom.test_own_exercises import graded, own_notebook
from tests.setup.running_lab import running_lab

pytestmark = pytest.mark.skipif(
    not find_chromium() and not os.environ.get("CI"), reason="no Chromium: install it, or name it in CHROMIUM"
)

KEYS = {0: "0", 0.5: "h0", 1: "1", 1.5: "h1", 2: "2"}
COMMENT = "Say **who** picks the token."
_dice = random.Random(0)
DESERVED = {f"s{number:03}": _dice.choice(list(KEYS)) for number in range(200)}
TAG = "<img src=x onerror=top.hacked=1>"
ESSAYISTS = [f'a";top.hacked=1;"{TAG}', "b", "c", "o'neil&co"]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = init_class(tmp_path_factory.mktemp("marking") / "my class", [LESSON])
    own_notebook(folder, graded(prose_cell("A model essay."), "essay", solution=True, grade=True, points=10))
    release(folder, "ps1")
    store_as_passed(folder, dict.fromkeys(ESSAYISTS, released(folder, "ps1", essay="My essay.")), "ps1")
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
        page = browser.new_context(viewport=LAPTOP).new_page()
        page.context.set_default_timeout(PATIENCE)
        expect.set_options(timeout=PATIENCE)
        page.on("dialog", lambda dialog: dialog.accept())
        page.route(lambda url: not url.startswith(server.url), lambda route: route.abort())  # It must work offline.
        page.goto(f"{server.url}lab/tree/marking.ipynb?token={server.token}")
        yield page
        browser.close()


def part(page, name):
    return page.locator(f'.marking [data-is="{name}"]')


def run_the_cell(page):
    Lab(page).wait_until_idle()
    page.locator(".jp-NotebookPanel .cm-content").first.click()
    page.keyboard.press("Shift+Enter")


def open_the_page(page, left):
    run_the_cell(page)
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
    assert main(["export", LESSON, "-o", "grades.csv"]) == 0
    with open("grades.csv", encoding="utf-8", newline="") as file:
        assert {row["student"]: float(row["score"]) - FULL for row in csv.DictReader(file) if row["score"]} == marks
    listed = page.evaluate(f"fetch('/formgrader/api/submitted_notebooks/{LESSON}/{LESSON}').then(r => r.json())")
    assert {each["student"]: each["written_score"] for each in listed if not each["needs_manual_grade"]} == marks
    with folder.gradebook() as book:
        comments = [book.find_comment("question_01", LESSON, LESSON, f"s00{n}").manual_comment for n in range(3)]
    assert comments == [COMMENT, COMMENT, None]


@pytest.fixture
def essays(page, folder):
    """The page at the first of four unmarked essays, worth 10 points each. Returns a reader of the gradebook."""

    def rows(book, student):
        return book.find_grade("essay", "problem", "ps1", student), book.find_comment(
            "essay", "problem", "ps1", student
        )

    def stored(place):
        with folder.gradebook() as book:
            grade, comment = rows(book, ESSAYISTS[place])
            return grade.manual_score, comment.manual_comment

    with folder.gradebook() as book:
        for grade, comment in (rows(book, student) for student in ESSAYISTS):
            grade.manual_score, grade.needs_manual_grade, comment.manual_comment = None, True, None
        book.db.commit()
    if not part(page, "left").count():
        run_the_cell(page)
    expect(part(page, "saved")).to_have_text("All saved.")
    part(page, "lesson").select_option("ps1")
    expect(part(page, "left")).to_have_text("4 of 4 left")
    go_to(page, 1)
    return stored


def go_to(page, number):
    page.get_by_title(f"Answer {number}", exact=True).click()


def type_until_saved(page, keys):
    page.keyboard.type(keys)
    expect(part(page, "saved")).to_have_text("All saved.")


def test_whatever_is_typed_is_saved_or_is_said_not_to_be(page, essays):
    type_until_saved(page, "h7\nh1\n9,25\n")
    assert [essays(place)[0] for place in range(3)] == [7.5, 1.5, 9.25]
    page.keyboard.type("m2")
    expect(part(page, "saved")).not_to_contain_text("All saved")
    page.keyboard.press("Tab")
    type_until_saved(page, "Short.\n")
    assert essays(3) == (2, "Short.")
    page.keyboard.type("m3")
    go_to(page, 1)
    page.keyboard.press("m")  # An empty box that is only left takes nothing back.
    go_to(page, 2)
    page.keyboard.type("m5")
    page.keyboard.press("Escape")
    expect(part(page, "saved")).to_have_text("All saved.")
    assert [essays(place)[0] for place in range(4)] == [7.5, 1.5, 9.25, 3]

    page.keyboard.type("m11")
    page.keyboard.press("Tab")
    page.keyboard.type("Long.\n")
    expect(part(page, "saved")).to_have_text("1 not saved.")
    part(page, "lesson").select_option(LESSON)
    expect(part(page, "lesson")).to_have_value("ps1")
    go_to(page, 2)
    type_until_saved(page, "10\n")
    assert essays(1) == (10, "Long.")


def test_two_markers_are_shown_each_others_marks_first(page, essays):
    other = page.context.new_page()
    other.goto(urljoin(page.url, "/lab/workspaces/other/tree/marking.ipynb"))
    other.evaluate("Object.defineProperty(document, 'hidden', {value: true, configurable: true})")  # It hears no news.
    run_the_cell(other)
    expect(part(other, "left")).to_have_text("4 of 4 left")
    expect(part(other, "place")).to_contain_text("answer 1 ")
    go_to(page, 1)
    type_until_saved(page, "cGood.\n2\n")
    go_to(other, 1)
    other.keyboard.type("0\n")
    expect(part(other, "saved")).to_have_text("1 not saved.")
    go_to(other, 1)
    expect(part(other, "why")).to_contain_text("It has the mark 2 and the comment “Good.”")
    assert essays(0) == (2, "Good.")
    part(other, "insist").click()
    expect(part(other, "saved")).to_have_text("All saved.")
    assert essays(0) == (0, "Good.")

    go_to(other, 2)
    type_until_saved(other, "6\n")
    expect(part(page, "why")).to_contain_text("It has the mark 6")  # Unasked, on the answer that is being read.
    page.keyboard.type("1\n")
    expect(part(page, "saved")).to_have_text("1 not saved.")
    part(page, "discard").click()
    expect(part(page, "saved")).to_have_text("All saved.")
    expect(part(page, "left")).to_have_text("2 of 4 left")
    assert essays(1) == (6, None)
    other.close()


def test_after_a_restart_it_says_what_to_do_and_goes_on_where_it_was(page, essays):
    part(page, "blind").check()
    go_to(page, 2)
    type_until_saved(page, "4\n")
    page.evaluate("async () => { await jupyterapp.shell.currentWidget.sessionContext.restartKernel() }")
    expect(part(page, "problem")).to_contain_text("Run the cell above again")
    page.keyboard.type("5\n")
    expect(part(page, "saved")).to_have_text("1 not saved.")
    assert "neil" not in page.locator(".marking").inner_text()
    run_the_cell(page)
    expect(part(page, "saved")).to_have_text("All saved.")
    expect(part(page, "place")).to_have_text("answer 4 of 4")
    expect(part(page, "who")).to_have_text("A student")
    assert essays(2) == (5, None)
    part(page, "blind").uncheck()


def test_a_mark_for_work_that_was_replaced_meanwhile_waits_until_that_is_read(page, folder, essays):
    store_as_passed(folder, {"b": released(folder, "ps1", essay="A later essay.")}, "ps1")
    go_to(page, 2)
    page.keyboard.type("2\n")
    expect(part(page, "problem")).to_contain_text("Not saved, for answer 2")
    part(page, "reload").click()
    expect(part(page, "saved")).to_have_text("1 not saved.")
    go_to(page, 2)
    expect(part(page, "answer")).to_have_text("A later essay.")
    assert essays(1) == (None, None)
    type_until_saved(page, "2\n")
    assert essays(1) == (2, None)


def test_names_ids_file_names_and_comments_are_text_on_every_page(page, folder, essays):
    hostile = ESSAYISTS[0]
    handed_in = folder.submitted(hostile, "ps1") / "ps1.ipynb"
    handed_in.rename(handed_in.with_name(f"{TAG}.ipynb"))
    store_as_passed(folder, {"b": released(folder, "ps1", essay=TAG)}, "ps1")
    with open_session(folder, "ps1", isolate=False) as session:
        session.keep(session.complete(session.read(hostile, force=True), lambda: ((), ())))
    with folder.gradebook() as book:
        book.update_or_create_student("b", first_name=TAG, last_name=f"</a>{TAG}", email=TAG)
        book.find_comment("essay", "problem", "ps1", "b").manual_comment = f"</textarea>{TAG}"
        book.db.commit()
        ids = [book.find_submission_notebook("problem", "ps1", student).id for student in (hostile, "b")]
    part(page, "reload").click()
    expect(part(page, "phrases")).to_contain_text(TAG)
    for number in (1, 2):
        go_to(page, number)
        expect(part(page, "who")).to_contain_text(TAG)
    assert page.evaluate("window.hacked") is None

    tab, student = page.context.new_page(), f"manage_students/{quote(hostile)}"
    lists = ["gradebook/ps1/problem", "manage_submissions/ps1", "manage_students", student, f"{student}/ps1"]
    for path in [*lists, *(f"submissions/{each}/" for each in ids)]:
        tab.goto(urljoin(page.url, f"/formgrader/{path}"), wait_until="domcontentloaded")
        expect(tab.locator("body")).to_contain_text(TAG)
        assert not tab.locator("img[onerror]").count() and tab.evaluate("window.hacked") is None, path
    tab.goto(urljoin(page.url, f"/formgrader/manage_students/{quote(ESSAYISTS[3])}"))
    expect(tab.locator("#main-table")).to_contain_text("ps1")
    tab.close()
