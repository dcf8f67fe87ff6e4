"""Collect, grade, mark, return and export, with each system's own rule for whose a returned file is."""

import io
import json
import re
import shutil
import zipfile
from contextlib import closing
from pathlib import Path

import nbformat
import pytest

from grader.classroom.written.answers import WrittenAnswers
from tests.classroom.handing_in import (
    FILE,
    FULL,
    LESSON,
    ONE_WRONG,
    as_bytes,
    hand_in,
    mark_by_hand,
    softmax_that,
    solved,
    store_as_passed,
    text_of,
    zipped,
)
from tests.lms.exports import EXPORTS
from tests.lms.samples import SYSTEMS
from tests.lms.teams import CANVAS_FILES, CANVAS_GROUPS, MOODLE_FILES, moodle_sheet

CANVAS, MOODLE = SYSTEMS["canvas"], SYSTEMS["moodle"]
RIGHT = solved(question_01="Ours costs $1, not $2.")
UNPARSED = softmax_that("return (my_attempt")


def unzipped(source):
    with zipfile.ZipFile(source) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def as_canvas_reads(path):
    """By the first two numbers in each name: the user's and the upload's."""
    return {tuple(filter(str.isdigit, name.split("_")))[:2]: data for name, data in unzipped(path).items()}


def as_moodle_reads(path):
    parts = {tuple(name.split("_", 4)): data for name, data in unzipped(path).items()}
    assert {each[2:] for each in parts} == {("assignsubmission", "file", f"{LESSON}-feedback.html")}
    return {each[1]: text_of(data.decode()) for each, data in parts.items()}


def top_cell(data):
    return text_of(nbformat.reads(data.decode(), 4).cells[0].source)


@pytest.fixture
def evening(grader, folder):
    """Gives every written answer 1.5 and a comment, and returns the filled grade file."""

    def run(files, grade_file, *options):
        Path("download.zip").write_bytes(zipped(files))
        Path("lms.csv").write_bytes(grade_file.encode())
        grader("collect", 1, "download.zip", *options)
        grader("grade", 1)
        with closing(WrittenAnswers(folder)) as answers:
            for entry in answers.of_lesson(LESSON)["answers"]:
                if entry["stored"]["mark"] is None:
                    change = {"mark": 1.5, "comment": "Say who."}
                    answers.save(LESSON, *map(entry.get, ["question", "students", "version", "stored"]), change)
        grader("export", 1, "--template", "lms.csv", "-o", "filled.csv")
        run.said = grader("return", 1)
        return Path("filled.csv").read_bytes().decode()

    return run


def test_canvas(evening):
    files = dict(zip(CANVAS.files, (RIGHT, UNPARSED, as_bytes(RIGHT)[:900]), strict=True))
    assert evening(files, CANVAS.filled()) == CANVAS.filled(FULL + 1.5, ONE_WRONG, "")
    back = as_canvas_reads(f"returned/{LESSON}-canvas.zip")
    ada, jose = (top_cell(back.pop((f"100{n}", f"500{n}"))) for n in (1, 2))
    assert "Ada Lovelace" in ada and f"{FULL + 1.5} of" in ada and "Say who." in ada and not back
    assert "José Núñez" in jose and "(my_attempt" in jose and "Ada" not in jose
    assert "until reviewed: 1003 (Łucja Żak)" in evening.said


def test_canvas_teams(evening):
    Path("groups.csv").write_text(CANVAS_GROUPS, encoding="utf-8")
    filled = evening(dict(zip(CANVAS_FILES, (RIGHT, UNPARSED), strict=True)), CANVAS.filled(), "--groups", "groups.csv")
    assert filled == CANVAS.filled(FULL + 1.5, FULL + 1.5, ONE_WRONG)
    back = unzipped(f"returned/{LESSON}-canvas.zip")
    assert set(back) == set(CANVAS_FILES) and "Lovelace, Ada; Núñez, José" in top_cell(back[CANVAS_FILES[0]])


def test_moodle(evening):
    files = dict(zip(MOODLE.files, (RIGHT, UNPARSED, solved()), strict=True))
    filled = evening(files, MOODLE.filled(), "--worksheet", "lms.csv")
    commented = MOODLE.filled(FULL + 1.5, ONE_WRONG, FULL).replace('PM",-,\n', 'PM",-,Written question: Say who.\n')
    assert filled == commented
    back = as_moodle_reads(f"returned/{LESSON}-moodle.zip")
    assert set(back) == {"801", "802", "803"} and "Ada Lovelace" in back["801"] and "(my_attempt" in back["802"]


@pytest.mark.parametrize("options", [(), ("--worksheet", "lms.csv")], ids=["bare", "with the worksheet"])
def test_moodle_teams(evening, options):
    files = {MOODLE_FILES[0].replace("12", "40"): RIGHT, MOODLE_FILES[1]: UNPARSED}
    filled = evening(files, moodle_sheet(), *options)
    assert filled == moodle_sheet(FULL + 1.5, ONE_WRONG, "Written question: Say who.")
    back = as_moodle_reads(f"returned/{LESSON}-moodle.zip")
    assert set(back) == {"40"} and "Blue" in back["40"] and "Say who." in back["40"]
    assert ("Ada Lovelace; José Núñez" in back["40"]) == bool(options)
    [page] = Path("returned", LESSON).iterdir()  # Participant 13 is in Green.
    assert "(my_attempt" in page.read_text(encoding="utf-8") and "its number, 13, is also" in evening.said


def test_work_that_may_be_a_moodle_teams_is_not_returned_blind(grader, folder):
    Path("download.zip").write_bytes(zipped({MOODLE_FILES[0]: solved()}))
    grader("collect", 1, "download.zip")
    grader("grade", 1)
    assert "may be teams" in grader("return", 1, status=1) and not Path("returned").exists()
    assert "with feedback for 1" in grader("return", 1, "--system", "folder")


def test_canvas_gives_feedback_the_uploads_name_so_it_is_the_same_kind_of_file(evening, grader, folder):
    files = {
        "a_1001_5001_work.ipynb": RIGHT,
        "b_1002_5002_work.zip": zipped({FILE: RIGHT}),
        "c_1003_5003_work.py": next(iter(EXPORTS.values()))(RIGHT),
    }
    evening(files, re.sub(r'"[^"\n]*(""Bo"")?",1', ",1", CANVAS.filled()))
    notebook, archive, script = unzipped(f"returned/{LESSON}-canvas.zip").values()
    assert json.loads(notebook)["cells"][1:] == RIGHT["cells"] and "$" not in json.loads(notebook)["cells"][0]["source"]
    assert list(unzipped(io.BytesIO(archive))) == [f"{LESSON}-feedback.html"]
    assert script.startswith(b"<!-- Your feedback is a web page") and "Ours costs" in text_of(script.decode())

    hand_in(folder, "1001", notebook, "work.ipynb")  # Handed in again, the feedback is not taken for their words.
    assert "set aside" not in grader("grade", 1)
    assert folder.feedback("1001", LESSON).read_text(encoding="utf-8").count("Ours costs") == 1


def test_brightspace_takes_its_own_folders_back(evening):
    sample = SYSTEMS["brightspace"]
    evening(dict.fromkeys(sample.files[:2], RIGHT), sample.filled())
    folders = ["311-90 - Ada Lovelace - Sep 4, 2026 905 PM", "312-90 - José Núñez - Sep 5, 2026 1210 AM"]
    assert list(unzipped(f"returned/{LESSON}-brightspace.zip")) == [f"{f}/{LESSON}-feedback.html" for f in folders]


def test_other_work_goes_back_by_name_and_never_out_of_date(folder, grader):
    assert "grader grade" in grader("return", 1, status=1)
    store_as_passed(folder, dict.fromkeys(["ada", "bo", "cy", "di"], RIGHT))
    with folder.gradebook() as book:
        book.update_or_create_student("ada", first_name="Ada", last_name="A/B")
    assert "marking.ipynb: ada (Ada A/B), bo, cy, di" in grader("return", 1, status=1)
    for student in ("ada", "bo", "cy", "di"):
        mark_by_hand(folder, student, "question_01", 2)
    assert "with feedback for 4" in grader("return", 1)
    hand_in(folder, "bo", UNPARSED)
    shutil.rmtree(folder.submitted("cy", LESSON))
    assert f"no mark until you run `grader grade {LESSON}`: bo." in grader("return", 1)
    pages = {path.name: path.read_bytes() for path in Path("returned", LESSON).iterdir()}
    assert set(pages) == {"Ada A_B (ada).html", "di.html"}
    assert pages["Ada A_B (ada).html"] == folder.feedback("ada", LESSON).read_bytes()
    assert f"Total {FULL + 2} of" in text_of(pages["Ada A_B (ada).html"].decode())
    grader("return", 1, "-o", "all.zip")
    assert unzipped("all.zip") == pages
