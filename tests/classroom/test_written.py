"""What a student wrote, as the marking page, the formgrader and their feedback show it."""

import json
from contextlib import closing
from types import SimpleNamespace

import pytest

from course.errors import CourseError
from grader.classroom.grading.session import open_session
from grader.classroom.pages.prose import render_prose
from grader.classroom.written import answers as answers_module
from grader.classroom.written.answers import WrittenAnswers
from tests.classroom.handing_in import (
    LESSON,
    blank,
    cell,
    code_cell,
    hand_in,
    mark_by_hand,
    page_of,
    picture,
    prose_cell,
    released,
    softmax_that,
    solved,
    store_as_passed,
    text_of,
)
from tests.classroom.test_own_exercises import add_to_lesson, graded


def formgraders(folder, student):
    cells = json.loads(folder.autograded(student, LESSON).read_text(encoding="utf-8"))["cells"]
    return "\n".join("".join(each["source"]) for each in cells)


@pytest.fixture
def answers(folder):
    with closing(WrittenAnswers(folder)) as opened:
        yield opened


def save(answers, entry, **change):
    return answers.save(LESSON, entry["question"], entry["students"], entry["version"], entry["stored"], change)


def only(answers):
    [entry] = answers.of_lesson(LESSON)["answers"]
    return entry


def test_pictures_are_shown_everywhere(folder, grader, answers):
    small, large = picture(4), picture(525)
    pasted = blank()
    cell(pasted, "question_01").update(
        source="![my plot.png](attachment:my%20plot.png)", attachments={"my plot.png": {"image/png": small}}
    )
    hand_in(folder, "pasted", pasted)
    hand_in(folder, "typed", solved(question_01=f'See <img width=300 src="data:image/png;base64,{large}">'))
    grader("grade", 1)
    entries = answers.of_lesson(LESSON)["answers"]
    assert [entry["html"] is None for entry in entries] == [False, True]
    for entry, data in zip(entries, (small, large), strict=True):
        [student] = entry["students"]
        shown = answers.html(LESSON, "question_01", student, entry["version"])
        for page in (shown, page_of(folder, student), formgraders(folder, student)):
            assert f'<img src="data:image/png;base64,{data}"' in page


def test_the_marker_sees_the_students_own_cells_whether_or_not_they_can_be_marked(folder, grader):
    hand_in(folder, "broken", softmax_that("return (my_attempt"))
    hand_in(folder, "two", softmax_that("return first_try"))
    hand_in(folder, "two", solved(softmax="def softmax(x): return second_try", question_01="Mine."), "again.ipynb")
    hand_in(folder, "cut", "{")
    grader("grade", 1)
    for student, words in {
        "broken": ["(my_attempt"],
        "two": ["first_try", "second_try", "again.ipynb", "Mine."],
    }.items():
        assert all(word in page for word in words for page in (page_of(folder, student), formgraders(folder, student)))
    assert "No answer could be read" in formgraders(folder, "cut") and "YOUR" not in formgraders(folder, "cut")
    with folder.gradebook() as book:
        assert (book.find_student("cut").last_name, book.find_student("cut").first_name) == ("cut", "")


@pytest.mark.parametrize("offset", [-40, 1])
def test_text_beside_a_blank_answer_is_shown_as_a_guess(folder, answers, offset):
    notebook = blank()
    place = notebook["cells"].index(cell(notebook, "question_01")) + offset
    notebook["cells"].insert(max(place, 0), prose_cell("Ada Lovelace, group 3"))
    store_as_passed(folder, {"ada": notebook, "bo": solved(question_01="Because.")})
    ada, bo = answers.of_lesson(LESSON)["answers"]
    assert "A guess" in ada["html"] and "A guess" in formgraders(folder, "ada") and "A guess" not in bo["html"]


def test_feedback_has_the_name_as_text_and_comments_as_markdown(folder, grader):
    store_as_passed(folder, {"11": solved(question_01="Because.")})
    with folder.gradebook() as book:
        book.update_or_create_student("11", first_name="Zoë <b>", last_name="Li")
    mark_by_hand(folder, "11", "question_01", 1, "Say **why** `a < b`.")
    grader("grade", 1)
    page = page_of(folder, "11")
    assert "Zoë &lt;b&gt; Li" in page and "Say <strong>why</strong> <code>a &lt; b</code>." in page
    assert "Written question 1 of 2" in text_of(page) and "Rubric" not in page


@pytest.mark.parametrize(
    "text",
    [
        "<script>alert(1)</script> <img src=x onerror=alert(1)>",
        "[click](javascript:alert(1)) <javascript:alert(1)> [file](/api/shutdown)",
        "![](https://example.org/seen.png) ![](data:text/html;base64,AAAA) ![](attachment:odd)",
    ],
)
def test_markdown_runs_and_fetches_nothing(text):
    html = render_prose(text, {"odd": 'data:image/png;base64,AA" onload="alert(1)'})
    assert not any(start in html for start in ("<script", "<img", "href="))


def test_a_mark_is_refused_out_of_range_or_for_an_answer_that_was_not_seen(folder, answers):
    store_as_passed(folder, {"ada": solved(question_01="First.")})
    assert save(answers, only(answers), mark=1.5)["stored"] == {"mark": 1.5, "comment": "", "outdated": False}
    assert save(answers, only(answers), comment="Ok.")["stored"] == {"mark": 1.5, "comment": "Ok.", "outdated": False}
    entry = only(answers)
    for mark in (3, -1, "two"):
        with pytest.raises(CourseError, match="from 0 to 2"):
            save(answers, entry, mark=mark)
    store_as_passed(folder, {"ada": solved(question_01="Second.")})
    with pytest.raises(CourseError, match="has changed"):
        save(answers, entry, mark=2)
    assert entry["key"] not in answers.states(LESSON) and only(answers)["stored"]["outdated"]
    assert "1.5 out of 2 no longer counts. Its comment was: Ok." in only(answers)["earlier"]
    assert not save(answers, only(answers), mark=1.5)["stored"]["outdated"]


@pytest.mark.parametrize("change", [{"mark": 0}, {"mark": None}, {"comment": "Mine."}])
@pytest.mark.parametrize("other_marker", ["page", "formgrader"])
def test_a_marker_replaces_only_what_they_have_seen(folder, answers, change, other_marker):
    store_as_passed(folder, {"ada": solved(question_01="Because.")})
    entry = only(answers)
    if other_marker == "page":
        with closing(WrittenAnswers(folder)) as other:
            save(other, entry, mark=2, comment="Good.")
    else:
        mark_by_hand(folder, "ada", "question_01", 2, "Good.")
    theirs = {"mark": 2, "comment": "Good.", "outdated": False}
    assert save(answers, entry, **change) == {"stored": theirs, "is_saved": False}
    assert answers.states(LESSON) == {entry["key"]: theirs}
    assert save(answers, entry | {"stored": theirs}, **change) == {"stored": theirs | change, "is_saved": True}


def test_a_team_is_marked_once_until_its_members_are_marked_apart(folder, answers, monkeypatch):
    store_as_passed(folder, dict.fromkeys(["ada", "bo", "cy"], solved(question_01="Ours.")))
    monkeypatch.setattr(answers_module, "load_record", lambda _, who, __: SimpleNamespace(team="Blue" * (who != "cy")))
    blue, alone = answers.of_lesson(LESSON)["answers"]
    blue["stored"] = save(answers, blue, mark=2)["stored"]
    with folder.gradebook() as book:
        marks = [book.find_grade("question_01", LESSON, LESSON, who).manual_score for who in ("ada", "bo", "cy")]
    assert marks == [2, 2, None] and alone["students"] == ["cy"]
    mark_by_hand(folder, "bo", "question_01", 2, "For Bo alone.")
    with pytest.raises(CourseError, match="Reload"):
        save(answers, blue, comment="For all.")
    assert [entry["students"] for entry in answers.of_lesson(LESSON)["answers"]] == [["ada"], ["bo"], ["cy"]]


def test_a_code_cell_that_is_marked_by_hand_is_shown_with_its_outputs(folder, grader, answers):
    drawing = code_cell("### BEGIN SOLUTION\nplot()\n### END SOLUTION")
    add_to_lesson(folder, graded(drawing, "plot", solution=True, grade=True, points=4))
    grader("release", 1)
    notebook = released(folder, plot="plt.plot(losses)")
    cell(notebook, "plot")["outputs"] = [
        {"output_type": "stream", "text": ["loss <b>fell</b>\n", "x" * 9000]},
        {"output_type": "display_data", "data": {"image/png": picture(4) + "\n", "text/plain": "<Figure>"}},
        {"output_type": "display_data", "data": {"image/svg+xml": ["<svg onload='alert(1)'/>"]}},
        {"output_type": "display_data", "data": {"image/png": '" onerror="alert(1)'}},
        {"output_type": "execute_result", "data": {"text/html": "<script></script>", "text/plain": "a table"}},
        {"output_type": "display_data", "data": {"application/vnd.plotly.v1+json": {}}},
        {"output_type": "error", "ename": "KeyError", "evalue": "'loss'"},
        None,
    ]
    hand_in(folder, "ada", notebook)
    grader("grade", 1)
    shown = answers.of_lesson(LESSON)["answers"][-1]["html"]
    for page in (shown, page_of(folder, "ada"), formgraders(folder, "ada")):
        assert f'<img src="data:image/png;base64,{picture(4)}"' in page and '<img src="data:image/svg+xml;' in page
        assert not any(tag in page for tag in ("<svg", "<script", "<b>fell", ' onerror="'))
        for words in ("plt.plot(losses)", "loss <b>fell", "more characters", "a table", "plotly", "KeyError: 'loss'"):
            assert words in text_of(page)


@pytest.mark.parametrize(
    "damage, cause",
    [
        (lambda path: path.write_bytes(path.read_bytes()[:999]), "cut off"),
        (lambda path: path.write_bytes(b""), "is empty"),
        (lambda path: path.write_bytes(b'{"cells": 3}'), "no list of cells"),
        (lambda path: path.unlink(), "is missing"),
    ],
)
def test_a_damaged_source_is_an_error_and_not_an_empty_rubric(folder, grader, answers, damage, cause):
    store_as_passed(folder, {"ada": solved(question_01="Because.")})
    damage(folder.source(LESSON))
    with pytest.raises(CourseError, match=f"source.*{cause}.*Restore it"):
        answers.of_lesson(LESSON)
    assert cause in grader("report", status=1)


def test_a_source_that_has_lost_the_question_is_an_error(folder, answers):
    store_as_passed(folder, {"ada": solved(question_01="Because.")})
    source = folder.source(LESSON)
    source.write_bytes(source.read_bytes().replace(b"question_01", b"another"))
    with pytest.raises(CourseError, match="lost the cell question_01"):
        answers.of_lesson(LESSON)


def test_the_page_counts_the_work_that_it_cannot_show(folder, answers):
    store_as_passed(folder, {"ada": solved(question_01="Because.")})
    assert not answers.of_lesson(LESSON)["absent"]
    with open_session(folder, LESSON, isolate=False) as session:
        hand_in(folder, "bo", "%PDF", "work.pdf")
        session.keep(session.read("bo", force=True))
    hand_in(folder, "cy", solved())
    assert "1 not graded yet and 1 to review" in answers.of_lesson(LESSON)["absent"]
