"""Whose mark it is: teams, anonymous grading, and numbers that two people share."""

import csv
import io

import pytest

from course.errors import CourseError
from grader.classroom.lms.people import name_of, names_agree
from grader.classroom.lms.records import load_record
from tests.lms.samples import LESSON, SYSTEMS, give_marks, make_folder, tree
from tests.lms.teams import CANVAS_FILES, CANVAS_GROUPS, MOODLE_FILES, moodle_sheet

CANVAS = SYSTEMS["canvas"]


@pytest.fixture
def saved(tmp_path):
    return lambda text: make_folder(tmp_path, {"list.csv": text}) / "list.csv"


@pytest.fixture
def export(grader, saved):
    def run(template, *options):
        _, content, run.notes = grader("export", "--template", saved(template), *options)
        return content

    return run


def mark(folder, *scores):
    for student, score in zip(folder.students(LESSON), scores, strict=True):
        give_marks(folder, student, (score, 0, 0, 0))


def names(folder):
    with folder.gradebook() as gradebook:
        return {student.id: name_of(student) for student in gradebook.students}


def plain_rows(grader):
    rows = csv.DictReader(io.StringIO(grader("export")[1].removeprefix("\ufeff")))
    return [(row["student"], row["score"], row["marked_as"]) for row in rows]


@pytest.mark.parametrize(
    "other", ["núñezjosé", "nunezjose", "nezjos", "s123 José Núñez", "Blue-José Núñez", "Jos? N??ez", "JOSE", ""]
)
def test_spellings_of_one_name_agree(other):
    assert names_agree("Núñez, José", other) and names_agree(other, "Núñez, José")


@pytest.mark.parametrize(
    ("one", "other"),
    [("Fred Ek", "Red"), ("José Li", "José Núñez"), ("Ada King", "lovelaceada"), ("Ada Ek", "3"), ("王 伟", "李娜")],
)
def test_other_names_do_not(one, other):
    assert not names_agree(one, other) and not names_agree(other, one)


def test_a_moodle_teams_mark_goes_to_its_members_and_not_to_its_number(collect, export, folder):
    collect(dict.fromkeys(MOODLE_FILES, ""))
    mark(folder, 3, 1)
    assert export(moodle_sheet()) == moodle_sheet(3, 1)


def test_the_worksheet_names_a_teams_members_for_the_whole_term(collect, grader, saved, folder):
    out = collect(dict.fromkeys(MOODLE_FILES, ""), "--worksheet", saved(moodle_sheet()), "--timezone", "UTC")
    assert folder.students(LESSON) == ["team-Blue", "team-R&D 2"] and "Teams: 2, with 3 members" in out
    assert tree(folder.submitted("team-Blue", LESSON))["timestamp.txt"] == "2026-09-04 21:05:00.000000 UTC"
    mark(folder, 3, 1)
    assert plain_rows(grader) == [
        ("ada@example.edu", "3", "team-Blue"),
        ("jose@example.edu", "3", "team-Blue"),
        ("lucja@example.edu", "1", "team-R&D 2"),
    ]


@pytest.mark.parametrize("anonymous", [False, True])
def test_a_renamed_team_is_not_taken_for_the_participant_with_its_number(collect, export, folder, anonymous):
    collect(dict.fromkeys(MOODLE_FILES, ""))
    mark(folder, 3, 1)

    def sheet(*marks):
        text = moodle_sheet(*marks).replace("Blue", "Navy")
        return text.replace('"Full name"', "Seat") if anonymous else text

    assert export(sheet()) == sheet("", 1)
    assert "12 (Blue) has the number of line 4" in export.notes
    assert export(sheet(), "--match", "12=10", "--match", "12=jose@example.edu") == sheet(3, 1)


def test_moodles_default_team_has_no_number(collect, export, folder):
    collect({"Default group_assignsubmission_file/work.ipynb": ""})
    mark(folder, 3)
    assert export(moodle_sheet().replace("Blue", "Default group")) == moodle_sheet(3).replace("Blue", "Default group")


def test_an_older_moodle_gives_each_member_a_copy(collect, export, saved, folder):
    files = ["Blue-Ada Lovelace_10_assignsubmission_file_/w.ipynb", "Blue-José Núñez_11_assignsubmission_file_/w.ipynb"]
    collect(dict.fromkeys(files, ""), "--worksheet", saved(moodle_sheet()))
    assert {load_record(folder, student, LESSON).team for student in folder.students(LESSON)} == {"Blue"}
    mark(folder, 3, 3)
    assert export(moodle_sheet()) == moodle_sheet(3)


@pytest.mark.parametrize(
    ("word", "sheet"),
    [
        ("Participant", 'Identifier,Status,Grade,"Maximum Grade"\n"Participant 801",Submitted,{},14.00\n'),
        ("Participant", SYSTEMS["moodle"].filled("{}", "", "")),
        ("Teilnehmerin", "ID,Status,Bewertung,Bestwertung\nTeilnehmer/in801,Abgegeben,{},14\n"),
    ],
)
def test_moodles_anonymous_grading_goes_by_number(collect, export, folder, word, sheet):
    collect({f"{word}_801_assignsubmission_file/work.ipynb": ""})
    mark(folder, 3)
    assert export(sheet.format("")) == sheet.format(3)


@pytest.mark.parametrize("name", ["ada Ada Lovelace", "Lovelace Ada_0071", "Ada Lovelace (ada@example.edu)"])
def test_an_institutions_extra_fields_in_a_name(collect, export, folder, name):
    collect({f"{name}_801_assignsubmission_file/work.ipynb": ""})
    mark(folder, 3)
    assert export(SYSTEMS["moodle"].filled()) == SYSTEMS["moodle"].filled(3, "", "")


def test_a_worksheet_without_names_goes_by_number(collect, export, folder):
    collect({SYSTEMS["moodle"].files[0]: ""})
    mark(folder, 3)
    sheet = "Identifier,Email address,Grade,Maximum Grade\nParticipant 801,a.l@example.edu,{},14\n"
    assert export(sheet.format("")) == sheet.format(3)


def test_a_canvas_team_needs_its_group_list_and_keeps_its_marks(collect, export, saved, folder):
    files = dict.fromkeys(CANVAS_FILES, "")
    collect(files)
    mark(folder, 3, 1)
    with pytest.raises(CourseError, match=r"1002 \(blue\) has the number of line 4.*Núñez, José.*--groups"):
        export(CANVAS.filled())
    assert "2 unchanged" in collect(files, "--groups", saved(CANVAS_GROUPS))
    assert export(CANVAS.filled()) == CANVAS.filled(3, 3, 1)


def test_two_teams_that_canvas_spells_alike_stop_the_collection(collect, saved):
    groups = saved(CANVAS_GROUPS.replace("Blue", "C").replace("R&D 2", "C++"))
    with pytest.raises(CourseError, match="could be any of"):
        collect({"c_1002_5001_work.ipynb": "", "c_1003_5002_work.ipynb": ""}, "--groups", groups)


def test_any_list_of_groups_serves_a_plain_folder(collect, export, saved, folder):
    collect({"Blue/work.ipynb": ""}, "--groups", saved("Username;Team\nada;Blue\nlucja;blue\nbo;Red\n"))
    mark(folder, 3)
    assert export(CANVAS.filled()) == CANVAS.filled(3, "", 3)


def test_marks_given_while_canvas_hid_names_carry_over(collect, export, grader, folder):
    out = collect({"LATE_anon_Qw7pL_5002_work.ipynb": "a", "anon_zz901_5001_work.ipynb": "b"})
    assert "from Canvas" in out and "as late: anon_Qw7pL." in out
    mark(folder, 3, 1)
    with pytest.raises(CourseError, match="Turn anonymous grading off"):
        export(CANVAS.filled())
    named = {"núñezjosé_LATE_1002_5002_work.ipynb": "a", "lovelaceada_1001_5001_work.ipynb": "b"}
    assert "0 new, 0 updated, 2 unchanged" in collect(named) and "2 unchanged" in collect(named)
    assert export(CANVAS.filled()) == CANVAS.filled(1, 3, "")
    assert plain_rows(grader) == [("1001", "1", ""), ("1002", "3", "")]


def test_canvas_names_are_mended_from_its_grade_file(collect, export, saved, folder):
    collect({CANVAS.files[0]: ""})
    mark(folder, 3)
    export(CANVAS.filled())
    collect({CANVAS.files[1]: ""}, "--worksheet", saved(CANVAS.filled()))
    collect(dict.fromkeys(CANVAS.files[:2], ""))
    assert names(folder) == {"1001": "Ada Lovelace", "1002": "José Núñez"}


def test_a_number_that_is_somebody_elses_here_gets_a_folder_of_its_own(collect, folder):
    with folder.gradebook() as gradebook:
        gradebook.add_student("801", first_name="Bo", last_name="Ek")
        gradebook.add_student("cy", first_name="Cy", last_name="Ito", lms_user_id="802")
    out = collect(dict.fromkeys(SYSTEMS["moodle"].files[:2], ""))
    assert folder.students(LESSON) == ["801-2", "802"] and "801 is Bo Ek's here" in out


def test_two_names_with_one_number_are_not_merged(collect):
    with pytest.raises(CourseError, match="'Ada L' and 'Blue' both have the number 7"):
        collect({"Ada L_7_assignsubmission_file/x.ipynb": "", "Blue_7_assignsubmission_file/x.ipynb": ""})


def test_a_student_with_no_name_is_shown_by_id_until_one_comes(collect, folder):
    collect({"ada/x.ipynb": ""})
    with folder.gradebook() as gradebook:
        assert [(student.first_name, student.last_name) for student in gradebook.students] == [("", "ada")]
    start = "Week_ada_attempt_2026-09-04-21-05-00"
    collect({f"{start}.txt": "Name: Ada Lovelace (ada)\n", f"{start}_x.ipynb": ""})
    assert names(folder) == {"ada": "Ada Lovelace"}
