"""Grade files in the forms that spreadsheets save them. Every comparison is of the whole file's bytes."""

import csv
import io
import tracemalloc

import pytest
from hypothesis import given, settings, strategies as st

from course.errors import CourseError
from grader.classroom.folder import ClassFolder
from grader.classroom.lms.exporting.fill import Options, fill
from grader.classroom.lms.exporting.history import History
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
        histories = {lesson: History(ClassFolder(tmp_path), lesson) for lesson in lessons}
        done = fill(template, lessons, Options(**options), histories)
        for history in histories.values():
            history.save()
        data, run.notes = done.content, "\n".join(done.notes)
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


def test_what_moodles_import_would_skip_is_not_written(filled):
    text = SYSTEMS["moodle"].filled().replace('14.00,Yes,"Saturday', '14.00,No,"Saturday')
    assert filled(text, [mark("801", 15, NAMES[0], "moodle"), mark("802", 14, NAMES[1], "moodle")]) == text
    assert "maximum of 14: Ada Lovelace with 15." in filled.notes and "gradebook: José Núñez with 14." in filled.notes


def test_moodles_worksheet_loses_our_comment_when_it_no_longer_holds(filled):
    def commented(text):
        return [mark(key, 3, system="moodle", comments=(("top_p", text),)) for key in ("801", "802")]

    once = filled(SYSTEMS["moodle"].filled(), commented("a < b.\nSo no."))
    as_plain_text = once.replace("lines<br>top_p: a &lt; b.<br>", "lines\ntop_p: a < b.\n")
    for worksheet in (once, as_plain_text):
        rows = list(csv.reader(io.StringIO(filled(worksheet, commented("Good.")))))
        assert [row[-1] for row in rows[1:3]] == ["top_p: Good.", "two\nlines<br>top_p: Good."]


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
    text = "Nachname;Vorname;Benutzername;Lesson 1 [Gesamtpunkte: 14 Punktzahl] |9\nL;A;ada;{}\n"
    assert filled(text.format(""), marks_of("blackboard")) == text.format("13,5")


def test_short_rows_and_lost_zeros(filled):
    assert filled("Student ID,Name,Lab\n71,Ada\n72\n", [mark("0071", 3)]) == "Student ID,Name,Lab\n71,Ada,3\n72\n"


def test_no_grade_that_we_did_not_write_is_replaced_unasked(filled):
    sample, marks = SYSTEMS["canvas"], marks_of("canvas")
    assert filled(sample.filled("5", "", "7"), marks) == sample.filled("5", "0", "7")
    assert "Lovelace, Ada has 5 and earned 13.5" in filled.notes and "Żak, Łucja has 7" in filled.notes
    with pytest.raises(CourseError, match=r"did not write.*--replace"):
        filled(sample.filled("A-", "9", ""), marks)
    assert filled(sample.filled("5", "EX", "7"), marks, replace=True) == sample.filled("13.5", "EX", "7")
    assert "Lovelace, Ada from 5 to 13.5" in filled.notes and "Excused" in filled.notes


def test_our_own_grades_follow_the_marks(filled):
    sample = SYSTEMS["canvas"]

    def marks(*scores):
        return [mark(student, score, system="canvas") for student, score in zip(sample.students, scores, strict=False)]

    filled(sample.filled(), marks(11, 11, 11))
    filled(sample.filled(), marks(12, 12, 12))  # Which was never imported.
    assert filled(sample.filled("11.00", "11.00", "11.00"), marks(14, None)) == sample.filled("14", "", "")
    assert "1 changed" in filled.notes and "no longer holds: Núñez, José had 11.00, Żak, Łucja had" in filled.notes
    filled(sample.filled("14", "", ""), marks(14))
    assert filled(sample.filled("11", "", ""), marks(14, 3)) == sample.filled("11", "3", "")  # Lowered in Canvas.


def test_a_forgotten_match_empties_nothing(filled):
    sample, marks = SYSTEMS["canvas"], [mark("1001", 9, system="canvas"), mark("stranger", 3)]
    once = filled(sample.filled(), marks, matches=("stranger=jose",))
    assert filled(once, marks) == once == sample.filled(9, 3, "")


def test_blackboards_needs_grading_is_no_grade(filled):
    sample = SYSTEMS["blackboard"]
    assert filled(sample.filled("Needs Grading", "", ""), marks_of("blackboard")) == sample.filled("13.5", "0", "")


@pytest.mark.parametrize(
    ("text", "half"),
    [
        ("Username,Lab [Total Pts: 100 Score] |1\nada,{}\n", "50"),
        ("Student,ID,SIS Login ID,Lesson 01 (71)\n Points Possible,,,100.00\nAda,7,ada,{}\n", "50"),
        ("Student,ID,SIS Login ID,Lesson 01 (71)\n,,,Manual Posting\nPuntos posibles,,,20\nAda,7,ada,{}\n", "10"),
        ("Student;ID;SIS Login ID;Lesson 01 (71)\n Points Possible;;;5,00\nAda;7;ada;{}\n", "2,5"),
        ("Identifier,Email address,Grade,Maximum Grade\nParticipant 8,ada@example.edu,{},100.00\n", "50"),
        ("Username,Lab Points Grade <Numeric MaxPoints:20 Weight:5>,End-of-Line Indicator\n#ada,{},#\n", "10"),
        ("Username,Lab 1 / 20\nada,{}\n", "10"),
        ("Username,Lab 1 (out of 20)\nada,{}\n", "10"),
        ("Username,Lab 1 [20 pts]\nada,{}\n", "10"),
        ("Username,Lab 1 (%)\nada,{}\n", "50"),
        ("Username,Lab 1\nada,{}\n", "7"),
    ],
)
def test_marks_are_on_the_columns_scale(filled, text, half):
    assert filled(text.format(""), [mark("ada", 7)]) == text.format(half)
    assert ("scaled from 14 to" in filled.notes) == (half != "7")


@pytest.mark.parametrize(
    "text",
    [
        'Username,"Lesson 1 [Total Pts: 1,000 Score] |1"\nada,{}\n',
        "Username,Lesson 1 [Total Pts: 14 Percentage] |1\nada,{}\n",
        "Identifier,Email address,Grade,Scale\nParticipant 8,ada@example.edu,{},Fail/Pass\n",
        "Username,Lesson 1\nada,{}\nbo,88\n",
    ],
)
def test_an_unclear_scale_is_asked_for(filled, text):
    with pytest.raises(CourseError, match="--out-of"):
        filled(text.format(""), [mark("ada", 7)])
    assert filled(text.format(""), [mark("ada", 7)], out_of=100) == text.format(50)


@pytest.mark.parametrize(
    ("headings", "cells"),
    [
        ("Midterm exam (5)", "88"),
        ("Midterm exam (5)", ""),
        ("Homework 1 (5)", "9"),
        ("Homework 2 (5)", ""),
        ("Quiz: next token (5),Homework 1 (6)", "8,"),
        ("Quiz: next token (5),Homework 1 (6)", ","),
        ("Lesson 1 quiz (5),Homework 1 (6)", ","),
    ],
)
def test_a_column_that_may_be_for_something_else_is_asked_about(filled, headings, cells):
    with pytest.raises(CourseError, match="--column"):
        filled(f"Student,ID,{headings}\nAda,7,{cells}\n", [mark("7", 14)])


def test_a_column_is_asked_about_once(filled):
    text = "Student,ID,Quiz: next token (5),Week 3 (6)\nAda,7,8,{}\n"
    filled(text.format(""), [mark("7", 11)], column="Week 3", out_of=28)
    assert filled(text.format(22), [mark("7", 14)]) == text.format(28)


@pytest.mark.parametrize(("rows", "columns"), [(100, 1500), (6000, 3)])
def test_a_large_file_takes_memory_near_its_size(filled, rows, columns):
    headings = "".join(f",Essay {number} ({number})" for number in range(columns))
    body = "".join(f"Student {row},{row + 1000},{',10.00' * columns},{'x' * 100}\n" for row in range(rows))
    content = f"Student,ID,Lesson 1 (1){headings},Notes\nAda,7,\n{body}".encode()
    tracemalloc.start()
    try:
        assert b"\nAda,7,14\n" in filled(content, [mark("7", 14)])
        assert tracemalloc.get_traced_memory()[1] < 5 * len(content)
    finally:
        tracemalloc.stop()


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
    assert "9999 (Ada Lovelace) has no row" in filled.notes


@pytest.mark.parametrize("system", SYSTEMS)
def test_a_number_alone_never_matches_another_name(filled, system):
    sample, number = SYSTEMS[system], "801" if system == "moodle" else "0071"
    marks = [mark("cy", 9, "Cy Ito", lms_user_id=number), mark("Núñez_José", 6)]
    assert filled(sample.filled(), marks) == sample.filled("", "6", "")
    assert "cy (Cy Ito) has the number of line" in filled.notes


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
    assert "03_third has no column" in filled.notes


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
    sheet = Sheet(out.getvalue().encode(), "utf-8", delimiter)
    edited = sheet.edited({row.line: {1: "1,5"} for row in sheet.rows()}).decode()
    expected = [[row[0], "1,5", *row[2:]] for row in rows]
    assert list(csv.reader(io.StringIO(edited, newline=""), delimiter=delimiter)) == expected
