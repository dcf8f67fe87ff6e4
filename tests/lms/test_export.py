import csv
import io

import pytest

from course.errors import CourseError
from tests.lms.samples import LESSON, NOTEBOOK, give_marks, make_folder

FULL = (3, 3, 3, 3)


def exported(grader):
    _, out, err = grader("export")
    return {row["student"]: row for row in csv.DictReader(io.StringIO(out.removeprefix("\ufeff")))}, err


def test_no_mark_is_empty_and_a_zero_is_zero(grader, folder):
    give_marks(folder, "by_hand", FULL, written=1.5)
    give_marks(folder, "unread", FULL, written=None)
    give_marks(folder, "late", FULL, penalty=4)
    give_marks(folder, "very_late", (3, 0, 0, 0), penalty=9)
    give_marks(folder, "blank", (0, 0, 0, 0))
    give_marks(folder, "damaged", (None,) * 4, written=2)
    make_folder(folder.submitted("new", LESSON), {NOTEBOOK: ""})
    with folder.gradebook() as gradebook:
        gradebook.add_student("absent")
    rows, notes = exported(grader)
    assert {student: (row["status"], row["score"]) for student, row in rows.items()} == {
        "by_hand": ("graded", "13.5"),
        "unread": ("needs_marking", ""),
        "late": ("graded", "8"),
        "very_late": ("graded", "0"),
        "blank": ("graded", "0"),
        "damaged": ("needs_review", ""),
        "new": ("not_graded", ""),
        "absent": ("not_submitted", ""),
    }
    assert [rows["late"][column] for column in ("raw_score", "late_penalty", "max_score")] == ["12", "4", "14"]
    assert "  late: 12 becomes 8\n  very_late: 3 becomes 0\n" in notes and rows["unread"]["unmarked_answers"] == "1"
    assert "marking.ipynb: unread." in notes and "reviewed: damaged." in notes


def test_marking_by_hand_settles_a_review(grader, folder):
    give_marks(folder, "ada", (None,) * 4)
    with folder.gradebook() as gradebook:
        for grade in gradebook.find_submission_notebook(LESSON, LESSON, "ada").grades:
            grade.manual_score = 1
        gradebook.db.commit()
    assert exported(grader)[0]["ada"]["score"] == "5"


def test_formulas_stay_text(grader, folder):
    give_marks(folder, "=SUM(A1)", FULL, first_name="@José;+1", last_name='"Li", Jr', email=" -2")
    row = exported(grader)[0]["'=SUM(A1)"]
    assert (row["name"], row["email"], row["score"]) == ("'@José;'+1 \"Li\", Jr", "' -2", "12")


def test_refusals_write_nothing(grader, folder, tmp_path):
    with pytest.raises(CourseError, match="grader collect"):
        grader("export")
    give_marks(folder, "ada", FULL)
    template = make_folder(tmp_path, {"t.csv": "Username,Lab\nada,\n"}) / "t.csv"
    for options, cause in [
        (["--template", template, "-o", template], "is the template"),
        (["--template", template, "--match", "bo=ada"], "STUDENT=ID"),
        (["--template", template, "--encoding", "nonsense"], "no encoding"),
        (["--template", tmp_path / "absent.csv"], "cannot be read"),
        (["--scale"], "needs --template"),
        (["-o", tmp_path], "cannot be written"),
    ]:
        with pytest.raises(CourseError, match=cause):
            grader("export", *options)
    assert template.read_text(encoding="utf-8") == "Username,Lab\nada,\n"


def test_output_goes_through_a_link(grader, folder, tmp_path):
    give_marks(folder, "ada", FULL)
    (tmp_path / "link.csv").symlink_to(make_folder(tmp_path, {"real.csv": "old"}) / "real.csv")
    grader("export", "-o", tmp_path / "link.csv")
    assert (tmp_path / "real.csv").read_text(encoding="utf-8").startswith("student,")
