"""Collecting in any order comes to the same, and a slip can be undone."""

import json
import os
import shutil
from itertools import permutations

import nbformat
import pytest

from course.errors import CourseError
from grader.classroom.lms.collecting import collect as collecting
from grader.lessons.build import learner_notebook
from tests.lms.samples import LESSON, SYSTEMS, give_marks, make_folder, notebook, tree
from tests.lms.teams import CANVAS_GROUPS
from tests.lms.test_students import names, plain_rows

FIRST, AGAIN = {"blue_1002_5001_work.ipynb": "first"}, {"blue_1001_5003_work.ipynb": "again"}


def submitted(folder):
    return tree(folder.root / "submitted")


@pytest.mark.parametrize("order", list(permutations(range(3))))
def test_a_team_has_one_folder_whoever_uploads_and_whenever_its_groups_come(collect, grader, folder, tmp_path, order):
    groups = make_folder(tmp_path, {"groups.csv": CANVAS_GROUPS}) / "groups.csv"
    runs = [(FIRST,), (FIRST, "--groups", groups), (AGAIN,)]
    for number in order:
        collect(*runs[number])
    assert submitted(folder) == {f"team-Blue/{LESSON}/work.ipynb": "again"}
    assert names(folder) == {"1001": "Ada Lovelace", "1002": "José Núñez", "team-Blue": "blue"}
    give_marks(folder, "team-Blue", (3, 3, 3, 3), written=2)
    assert plain_rows(grader) == [("1001", "14", "team-Blue"), ("1002", "14", "team-Blue")]


def test_a_newer_list_of_groups_corrects_a_team(collect, grader, folder, tmp_path):
    for groups in (CANVAS_GROUPS, CANVAS_GROUPS.replace('"Lovelace, Ada",1001,0071,ada,A,Blue,12,\n', "")):
        collect(FIRST, "--groups", make_folder(tmp_path, {"groups.csv": groups}) / "groups.csv")
    give_marks(folder, "team-Blue", (3, 0, 0, 0))
    assert plain_rows(grader) == [("1002", "3", "team-Blue")]


def test_one_student_with_two_marks_stops_the_export(collect, grader, folder, tmp_path):
    groups = make_folder(tmp_path, {"groups.csv": CANVAS_GROUPS}) / "groups.csv"
    collect(FIRST | {"lovelaceada_1001_5002_work.ipynb": "alone"}, "--groups", groups)
    with pytest.raises(CourseError, match="in 1001 and in team-Blue"):
        grader("export")


def test_another_lessons_download_is_refused(collect, folder):
    right = {f"s{n}_{n}_{n}0_work.ipynb": notebook() for n in (1, 2, 3)}
    other = nbformat.writes(learner_notebook("02_chat_templates"))
    wrong = {f"s{n}_{n}_{n}00_work.ipynb": other for n in (1, 2, 3)}
    collect(right)
    before = submitted(folder)
    with pytest.raises(CourseError, match="holds work on 02_chat_templates"):
        collect(wrong)
    assert submitted(folder) == before and "3 unchanged" in collect(right)
    assert "1 updated" in collect(right | {"s1_1_100_work.ipynb": other})  # One student's slip is theirs.
    assert "2 updated" in collect(wrong, "--anyway")


def test_undo_takes_back_a_collection_and_keeps_what_was_mended(collect, grader, folder):
    make_folder(folder.submitted("8", LESSON), {"x.ipynb": "by hand"})
    collect({"ada_7_1_x.ipynb": "right"})
    make_folder(folder.submitted("7", LESSON), {"x.ipynb": "mended"})
    before = submitted(folder)
    collect({"ada_7_2_x.ipynb": "wrong", "bo_8_3_x.ipynb": "wrong", "cy_9_4_x.ipynb": "wrong"})
    assert "left submitted/: 3" in grader("collect", 1, "--undo")[1]
    assert submitted(folder) == before and "9" not in names(folder)
    assert list(tree(folder.root / "attempts").values()) == ["wrong"] * 3
    grader("collect", 1, "--undo")
    with pytest.raises(CourseError, match="left to undo"):
        grader("collect", 1, "--undo")
    collect({"ada_7_1_x.ipynb": "right"})
    assert submitted(folder) == before


def test_work_that_was_taken_out_stays_out_until_its_download_comes_again(collect, folder):
    collect({"ada_7_1_x.ipynb": "1", "ada_7_2_x-1.ipynb": "2"})
    shutil.rmtree(folder.submitted("7", LESSON))
    collect({"bo_8_3_x.ipynb": "3"})
    assert folder.students(LESSON) == ["8"]
    assert "1 new" in collect({"ada_7_2_x-1.ipynb": "2"})


@pytest.mark.parametrize("order", ["ab", "ba", "aba"])
def test_between_two_systems_the_files_first_dates_decide(grader, folder, tmp_path, order):
    files = {"a": ("ada_7_1_x.ipynb", 100), "b": ("7/x.ipynb", 200)}
    for run, text in enumerate(order):
        name, date = files[text]
        source = make_folder(tmp_path / f"download {run}", {name: text})
        os.utime(source / name, (10**9 + date + 1000 * (run == 2),) * 2)
        grader("collect", 1, source)
    assert list(submitted(folder).values()) == ["b"]


@pytest.mark.parametrize("roster_first", [True, False])
def test_a_username_is_one_student_in_any_letter_case(collect, grader, folder, roster_first):
    def add_roster():
        with folder.gradebook() as gradebook:
            gradebook.add_student("AB12CD", first_name="Ann", last_name="Roe")

    steps = [add_roster, lambda: collect({"L_ab12cd_attempt_2026-09-04-21-05-00_x.ipynb": ""})]
    for step in steps if roster_first else steps[::-1]:
        step()
    [student] = folder.students(LESSON)
    give_marks(folder, student, (3, 0, 0, 0))
    [row] = grader("export")[1].splitlines()[1:]
    assert row.upper().startswith(f"AB12CD,ANN ROE,,{LESSON.upper()},GRADED,3,")
    collect({"L_Ab12cd_attempt_2026-09-05-21-05-00_x.ipynb": ""})
    assert folder.students(LESSON) == ["AB12CD"]


@pytest.mark.parametrize(
    "name",
    [
        "123456-54321 - N0000001 - Ann Roe- 4 March, 2030 905 AM - work.ipynb",
        "123456-54321 - Ann Roe - N0000001 - Mar 4, 2030 905 AM/work.ipynb",
        "123456-54321 - aroe - Ann Roe - Mar 4, 2030 905 AM - work - 2030 final.ipynb",
    ],
)
@pytest.mark.parametrize("columns", ["", "Last Name,First Name,"])
def test_brightspace_may_put_an_id_beside_the_name(collect, grader, folder, tmp_path, name, columns):
    collect({name: ""}, "--timezone", "UTC")
    assert names(folder) == {"123456": "Ann Roe"}
    assert submitted(folder)[f"123456/{LESSON}/timestamp.txt"].startswith("2030-03-04 09:05")
    give_marks(folder, "123456", (3, 3, 3, 3), written=2)
    roe = "Roe,Ann," * bool(columns)
    text = f"OrgDefinedId,Username,{columns}Lesson 1 Points Grade,End-of-Line Indicator\n#N0000001,#aroe,{roe}{{}},#\n"
    text += f"#N0000002,#aroe2,{roe},#\n"
    template = make_folder(tmp_path, {"grades.csv": text.format("")}) / "grades.csv"
    assert grader("export", "--template", template)[1] == text.format(14)


def test_the_exchange_takes_no_work_from_anothers_account(grader, folder, tmp_path, monkeypatch):
    own, forged = (f"ada+{LESSON}+2026-09-0{day} 10:00:00.000000 UTC" for day in (4, 5))
    source = make_folder(tmp_path / "inbound", {f"{own}/x.ipynb": "hers", f"{forged}/x.ipynb": "his"})
    monkeypatch.setattr(collecting, "_owner", lambda path: "bo" if path.name == forged else "ada")
    status, out, _ = grader("collect", 1, source)
    assert status == 1 and "came from the account bo" in out and submitted(folder)[f"ada/{LESSON}/x.ipynb"] == "hers"


@pytest.mark.parametrize(("content", "cause"), [("{", "is damaged"), (json.dumps({"format": 99}), "newer version")])
def test_a_record_that_cannot_be_read_is_not_written_over(collect, folder, content, cause):
    collect(dict.fromkeys(SYSTEMS["canvas"].files, ""))
    (folder.state / "collected" / f"{LESSON}.json").write_text(content, encoding="utf-8")
    with pytest.raises(CourseError, match=cause):
        collect(FIRST)
