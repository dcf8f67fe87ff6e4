"""Grade files in the forms that spreadsheets save them. Every comparison is of the whole file's bytes."""

import csv
import io

import pytest
from hypothesis import given, settings, strategies as st

from course.errors import CourseError
from grader.classroom.lms.exporting.fill import Options, fill
from grader.classroom.lms.exporting.marks import Mark
from grader.classroom.lms.grade_files.sheet import Sheet
from grader.classroom.lms.grade_files.template import read_template
from tests.lms.samples import LESSON, SYSTEMS

NAMES = ("Ada Lovelace", "José Núñez", "Łucja Żak")


def mark(student, score, name="", system="", lesson=LESSON, **details):
    status = "needs_review" if score is None else "graded"
    return Mark(student, lesson, status, 14, score, name=name, system=system, key=student, **details)


def marks_of(system):
    return [mark(*row, system) for row in zip(SYSTEMS[system].students, (13.5, 0, None), NAMES, strict=True)]


@pytest.fixture
def filled(tmp_path):
    def run(content, marks, **options):
        path = tmp_path / "grades.csv"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        lessons = {m.lesson: [other for other in marks if other.lesson == m.lesson] for m in marks}
        template = read_template(path, options.get("encoding"))
        data, run.notes = fill(template, lessons, Options(**options))
        return data.decode() if isinstance(content, str) else data

    return run


def resaved(text, delimiter, decimal=".", **style):
    out = io.StringIO()
    rows = [[c.replace(".", decimal) if c[:1].isdigit() else c for c in row] for row in csv.reader(io.StringIO(text))]
    csv.writer(out, delimiter=delimiter, **style).writerows(rows)
    return out.getvalue()


SAVED_AS = {
    "as exported": lambda text: text.encode(),
    "byte order mark": lambda text: text.encode("utf-8-sig"),
    "UTF-16 with tabs": lambda text: resaved(text, "\t").encode("utf-16"),
    "UTF-16 big-endian, unmarked": lambda text: text.encode("utf-16-be"),
    "UTF-16 big-endian": lambda text: f"\ufeff{text}".encode("utf-16-be"),
    "semicolons and decimal commas": lambda text: resaved(text, ";", ",").encode(),
    "sep= line": lambda text: f"sep=;\r\n{resaved(text, ';', ',')}".encode(),
    "all quoted": lambda text: resaved(text, ",", quoting=csv.QUOTE_ALL).encode(),
    "old Mac line ends": lambda text: resaved(text, ",", lineterminator="\r", quoting=csv.QUOTE_ALL).encode(),
    "Western code page": lambda text: text.encode("cp1252", "replace"),
    "Mac code page": lambda text: text.encode("mac_roman", "replace"),
    "title rows": lambda text: f"Grades; autumn, 2026\n,,,\n\n{text}\n,,,\n".encode(),
    "a stray zero byte": lambda text: f"Gra\0des\n{text}".encode(),
    "no last line end": lambda text: text.rstrip().encode(),
}


@pytest.mark.parametrize("system", SYSTEMS)
@pytest.mark.parametrize("form", SAVED_AS)
def test_only_the_grades_change(filled, system, form):
    save, sample = SAVED_AS[form], SYSTEMS[system]
    assert filled(save(sample.filled()), marks_of(system)) == save(sample.filled("13.5", "0", ""))


BY_NAME = "Username,First Name,Last Name,Lab Points Grade,End-of-Line Indicator\n#x,{},{},{{}},#\n"


@pytest.mark.parametrize(("name", "page"), [("Łucja Żak", "cp1250"), ("Łucja Żak", "cp1252"), ("Zoë Ek", "mac_roman")])
def test_latin_names_match_in_any_code_page(filled, name, page):
    text = BY_NAME.format(*name.split()) + "#y,José,Li,,#\n"
    marks = [mark("5", 9, name, "brightspace")]
    assert filled(text.format("").encode(page, "replace"), marks) == text.format(9).encode(page, "replace")


@pytest.mark.parametrize(("name", "page"), [("Иван Петров", "cp1251"), ("山田 太郎", "cp932")])
def test_other_scripts_need_their_code_page_named(filled, name, page):
    text, marks = BY_NAME.format(*name.split()), [mark("5", 9, name, "brightspace")]
    with pytest.raises(CourseError, match=r"not UTF-8.*--encoding"):
        filled(text.format("").encode(page), marks)
    assert filled(text.format("").encode(page), marks, encoding=page) == text.format(9).encode(page)


@pytest.mark.parametrize(
    "text",
    [
        "ID,Vollständiger Name,Status,Bewertung,Bestwertung,Bewertung kann geändert werden\n"
        'Teilnehmer/in801,Ada Lovelace,Abgegeben,{},"14,00",Ja\n',
        "Azonosító,Teljes név,Azonosítószám,Állapot,Pont,Maximális pont,Módosítható\n"
        'Résztvevő 801,Ada Lovelace,71,Leadva,{},"14,00",Igen\n',
    ],
)
def test_translated_moodle_headings(filled, text):
    assert filled(text.format(""), marks_of("moodle")) == text.format('"13,5"')


def test_what_moodles_import_would_skip_is_pointed_out(filled):
    text = SYSTEMS["moodle"].filled().replace('14.00,Yes,"Saturday', '14.00,No,"Saturday')
    filled(text, [mark("801", 15, NAMES[0], "moodle"), mark("802", 14, NAMES[1], "moodle")])
    above, locked, stale = filled.notes[1:]
    assert "maximum of 14, so these would get none: 801 (Ada Lovelace) with 15." in above
    assert locked.endswith("gradebook: José Núñez.") and "after this worksheet was downloaded" in stale


@pytest.mark.parametrize("form", ["as exported", "semicolons and decimal commas", "Western code page"])
def test_moodles_worksheet_gets_comments_once_and_keeps_its_own(filled, form):
    comments = (("top_p", 'Use "<", José;\nthen stop.'),)
    marks = [mark(student, 3, system="moodle", comments=comments) for student in ("801", "802")]
    once = filled(SAVED_AS[form](SYSTEMS["moodle"].filled()), marks)
    rows = list(csv.reader(io.StringIO(once.decode(errors="replace")), delimiter=";" if "semi" in form else ","))
    ours = f'top_p: Use "&lt;", {"Jos&#233;" if "page" in form else "José"};<br>then stop.'
    assert [row[-1] for row in rows[1:]] == [ours, f"two\nlines<br>{ours}", "", ""]
    assert filled(once, marks) == once


def test_a_translated_worksheet_has_teams_and_comments_too(filled):
    text = (
        "ID,Vollständiger Name,Status,Gruppe,Bewertung,Bestwertung,Bewertung kann geändert werden,"
        "Zuletzt geändert (Abgabe),Zuletzt geändert (Bewertung),Feedback als Kommentar\n"
        "Teilnehmer/in7,Ada Lovelace,Abgegeben,Blau,{},14,Ja,-,-,{}\nTeilnehmer/in12,Bo Ek,Abgegeben,Rot,,14,Ja,-,-,\n"
    )
    team = mark("12", 3, "Blau", "moodle", lms_name="Blau", comments=(("top_p", "Gut"),))
    assert filled(text.format("", ""), [team]) == text.format(3, "top_p: Gut")


def test_translated_blackboard_headings(filled):
    text = "Nachname;Vorname;Benutzername;Labor [Gesamtpunkte: 14 Punktzahl] |9\nL;A;ada;{}\n"
    assert filled(text.format(""), marks_of("blackboard")) == text.format("13,5")


def test_short_rows_and_lost_zeros(filled):
    assert filled("Student ID,Name,Lab\n71,Ada\n72\n", [mark("0071", 3)]) == "Student ID,Name,Lab\n71,Ada,3\n72\n"


def test_what_is_already_in_the_column(filled):
    sample = SYSTEMS["canvas"]
    assert filled(sample.filled("5", "EX", "7"), marks_of("canvas")) == sample.filled("13.5", "EX", "7")
    notes = "\n".join(filled.notes)
    assert "had 5 in the file, and now has 13.5" in notes and "excused" in notes and "keeps that" in notes


def test_another_maximum_is_pointed_out_or_scaled_to(filled):
    text = "Username,Lab [Total Pts: 100 Score] |1\nada,{}\n"
    assert filled(text.format(""), [mark("ada", 7)]) == text.format(7)
    assert "--scale" in filled.notes[0]
    assert filled(text.format(""), [mark("ada", 7)], scale=True) == text.format(50)


TWINS = "Username,Last Name,First Name,Lab Points Grade,End-of-Line Indicator\n#ak1,Kim,Al,{},#\n#ak2,Kim,Al,{},#\n"


@pytest.mark.parametrize(("rows", "students"), [(2, 2), (2, 1), (1, 2)])
def test_two_students_with_one_name_stop_the_export(filled, rows, students):
    text = "".join(TWINS.format("", "").splitlines(keepends=True)[: rows + 1])
    with pytest.raises(CourseError, match=r"(?s)5 \(Al Kim\) fits line 2 \(ak1\).*--match"):
        filled(text, [mark("5", 3, "Al Kim", "brightspace"), mark("6", 9, "Al Kim", "brightspace")][:students])


def test_two_students_with_one_name_are_told_apart(filled):
    first, second = mark("5", 3, "Al Kim", "brightspace"), mark("6", 9, "Al Kim", "brightspace")
    assert filled(TWINS.format("", ""), [first, second], matches=("5=ak2", "6=ak1")) == TWINS.format(9, 3)
    first = mark("5", 3, "Al Kim", "brightspace", lms_user_id="ak1")
    assert filled(TWINS.format("", ""), [first, second]) == TWINS.format(3, 9)


def test_a_name_never_overrules_an_identifier(filled):
    sample = SYSTEMS["canvas"]
    marks = [mark("1002", 3, system="canvas"), mark("9999", 9, "Ada Lovelace", "canvas")]
    assert filled(sample.filled(), marks) == sample.filled("", "3", "")
    assert "9999 (Ada Lovelace) has no row" in filled.notes[0]


@pytest.mark.parametrize("system", SYSTEMS)
def test_a_number_alone_never_matches_another_name(filled, system):
    sample, number = SYSTEMS[system], "801" if system == "moodle" else "0071"
    marks = [mark("cy", 9, "Cy Ito", lms_user_id=number), mark("Núñez_José", 6)]
    assert filled(sample.filled(), marks) == sample.filled("", "6", "")
    assert "cy (Cy Ito) has the number of line" in filled.notes[0]


def test_brightspaces_number_is_not_taken_for_a_student_number(filled):
    sample = SYSTEMS["brightspace"]
    assert filled(sample.filled(), [mark("71", 3, "José Núñez", "brightspace")]) == sample.filled("", "3", "")


@pytest.mark.parametrize("system", SYSTEMS)
def test_plain_folders_match_by_username_or_name(filled, system):
    sample = SYSTEMS[system]
    assert filled(sample.filled(), [mark("ADA", 3), mark("Núñez_José", 6)]) == sample.filled("3", "6", "")


def test_another_assignments_moodle_worksheet_is_refused(filled):
    with pytest.raises(CourseError, match="afresh for each assignment"):
        filled(SYSTEMS["moodle"].filled().replace("Participant 8", "Participant 9"), marks_of("moodle"))


def test_each_lesson_finds_its_column(filled):
    text = "Student,ID,Lesson 10 (1),Lesson 2 (2),01_next_token (3),Quiz 1 (4)\nAda,7,,{},{},\n"
    marks = [mark("7", 3), mark("7", 6, lesson="02_other"), mark("7", 9, lesson="03_third")]
    assert filled(text.format("", ""), marks) == text.format(6, 3)
    assert "03_third has no column" in filled.notes[0]


@pytest.mark.parametrize("headings", ["HW 1 (1),HW 2 (2)", "Lesson 1 (1),Lesson 1 retake (2)", "Lesson 2 (1),"])
def test_an_unclear_column_stops_the_export(filled, headings):
    text = f"Student,ID,{headings}\nAda,7,{{}},\n"
    with pytest.raises(CourseError, match=r"(?s)--column.*3: "):
        filled(text.format(""), [mark("7", 3)])
    for column in ("3", headings.split(",")[0], headings.split(" (")[0].lower()):
        assert filled(text.format(""), [mark("7", 3)], column=column) == text.format(3)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "no headings"),
        ("a,b\n1,2\n", "no headings"),
        (b"PK\x03\x04", "workbook"),
        (b"\xff\xfeS\x00t", "damaged"),
        ("Student,ID,Section\nAda,7,A\n", "no column for grades"),
        ("Student,ID,Lab\nLovelace, Ada,7,3\n", "Line 2 .* more cells"),
        ('Student,ID,Lab\n"Ada,7,\n', "Line 2 .* never closed"),
        ("Student,ID,Lab\nAda,7,\nAda,7,\n", "fits line 2 .* and line 3"),
        ("Student,ID,Lab\n", "no students"),
        ('Student,ID,Lesson 1,Quiz\nAda,7,1.5,"1,5"\n', "--decimal"),
        ("Student,ID,Lab\nBo,8,\n", "No student"),
    ],
)
def test_files_that_cannot_be_filled(filled, content, cause):
    with pytest.raises(CourseError, match=cause):
        filled(content, [mark("7", 3)])


@settings(max_examples=100, derandomize=True, deadline=None, database=None)
@given(st.lists(st.lists(st.text(' a,;"\r\n\té'), min_size=2, max_size=4), min_size=1), st.sampled_from(",;\t"))
def test_an_edit_agrees_with_the_csv_module(rows, delimiter):
    out = io.StringIO()
    csv.writer(out, delimiter=delimiter).writerows(rows)
    sheet = Sheet(out.getvalue(), "utf-8", delimiter)
    edited = sheet.edited((row, {1: "1,5"}) for row in sheet.rows()[: len(rows)]).decode()
    expected = [[row[0], "1,5", *row[2:]] for row in rows]
    assert list(csv.reader(io.StringIO(edited, newline=""), delimiter=delimiter)) == expected
