import os
import time
import zipfile
from datetime import datetime

import pytest

from course.errors import CourseError
from grader.classroom import limits
from grader.classroom.lms.collecting import placing
from tests.lms.samples import LESSON, NOTEBOOK, SYSTEMS, make_folder, make_zip, tree


def submitted(folder, student):
    return tree(folder.submitted(student, LESSON))


def kept(folder, student):
    return sorted(text for name, text in tree(folder.root / "attempts" / student).items() if name.endswith(".ipynb"))


def set_due(folder, due):
    with folder.gradebook() as gradebook:
        gradebook.update_or_create_assignment(LESSON, duedate=due)


@pytest.mark.parametrize("system", SYSTEMS)
@pytest.mark.parametrize(("make", "wrapper"), [(make_zip, ""), (make_folder, ""), (make_zip, "Course - week 1/")])
def test_each_system_zipped_or_unpacked(grader, folder, tmp_path, system, make, wrapper):
    sample = SYSTEMS[system]
    files = {wrapper + name: student for name, student in zip(sample.files, sample.students, strict=True)}
    source = make(tmp_path / "download", files | {"stray.ipynb": "?", "__MACOSX/._x": ""})
    before = tree(tmp_path / "download") or source.read_bytes()
    status, out, _ = grader("collect", LESSON, source)
    assert (status, folder.students(LESSON)) == (0, sorted(sample.students))
    for student, name in zip(sample.students, (NOTEBOOK, "my work (1).ipynb", NOTEBOOK), strict=True):
        assert submitted(folder, student)[name] == student
    assert f"from {system.title()}: 3 new" in out
    assert "  stray.ipynb" in out and "MACOSX" not in out
    assert (tree(tmp_path / "download") or source.read_bytes()) == before


@pytest.mark.parametrize(
    ("files", "students"),
    [
        (["ada/work.ipynb"], ["ada"]),
        (["ada/work.ipynb", "ada/data_2026_1_x.txt", "bo/deep/x.ipynb"], ["ada", "bo"]),
        ([f"ada/{NOTEBOOK}", "ada/scratch.ipynb", "ada/old.ipynb"], ["ada"]),
        (["ada.ipynb", f"bo_{NOTEBOOK}", f"{LESSON} - cy (1).ipynb", "di.zip", NOTEBOOK], ["ada", "bo", "cy", "di"]),
        (["week 1/ada.ipynb", "week 1/bo/x.ipynb"], ["ada", "bo"]),
        ([f"submitted/ada/{LESSON}/x.ipynb", "submitted/bo/02_other/x.ipynb"], ["ada"]),
        (["=SUM(A1)/x.ipynb", "Núñez, José/x.ipynb"], ["=SUM(A1)", "Núñez, José"]),
        (["ada.ipynb", "bo.ipynb", "cy_2026_10_03.ipynb"], ["ada", "bo", "cy_2026_10_03"]),
        (["ada_2026_10_03_final.ipynb", "bo_3_10_2026.ipynb"], ["ada_2026_10_03_final", "bo_3_10_2026"]),
        (["ada_1_2_final.ipynb", "bo_1_2_final.ipynb"], ["ada_1_2_final", "bo_1_2_final"]),
        (["ada/x.ipynb", "bo/x.ipynb", "cy/hw_1_final_2026-10-03-09-00-00_x.ipynb"], ["ada", "bo", "cy"]),
        (["ada/x.ipynb", "bo/essay.pdf"], ["ada", "bo"]),
    ],
)
def test_plain_layouts(collect, folder, files, students):
    collect(dict.fromkeys(files, "work"))
    assert folder.students(LESSON) == students


def test_a_download_that_could_be_two_systems_is_asked_about(collect, folder):
    files = dict.fromkeys(["ada.ipynb", "bo.ipynb", "cy_12_7_final.ipynb"], "")
    with pytest.raises(CourseError, match=r"Only 1 of 3 .* --system canvas, or --system folder"):
        collect(files)
    collect(files, "--system", "folder")
    assert folder.students(LESSON) == ["ada", "bo", "cy_12_7_final"]


def test_names_that_file_systems_refuse_stay_apart(collect, folder):
    collect({"a:b/x.ipynb": "1", "a?b/x.ipynb": "2", f"a_b/{'é' * 300}.ipynb": "3", ".c/x.ipynb": "4"})
    assert sorted(text for s in folder.students(LESSON) for text in submitted(folder, s).values()) == list("1234")


@pytest.mark.parametrize(
    ("student", "first", "second"),
    [
        ("7", "ada_7_99_x.ipynb", "ada_7_100_x-1.ipynb"),
        ("502", "poeben_502_9002_work.v2.ipynb", "poeben_502_9051_work-1.v2.ipynb"),
        ("7", "ada_7_99_w.v2.ipynb", "ada_7_100_w.v2-1.ipynb"),
        ("7", "ada_7_99_w.ipynb", "ada_7_100_w-0b7e5c1a-91d2-4f6e-8a3b-5c9d0e1f2a3b.ipynb"),
        ("7", "ada_7_99_work.ipynb", "ada_7_100_work (1).ipynb"),
        ("anon_Qw7pL", "anon_Qw7pL_99_Work(2).ipynb", "LATE_anon_Qw7pL_100_work-Copy1-1.ipynb"),
        ("ada", "L_ada_attempt_2026-09-04-09-00-00_x.ipynb", "L_ada_attempt_2026-09-04-21-00-00_a.ipynb"),
        ("7", "7-1 - Ada L - Sep 30, 2026 1159 PM/x.ipynb", "7-1 - Ada L - Oct 1, 2026 1201 AM/x.ipynb"),
    ],
)
@pytest.mark.parametrize("downloads", [["21"], ["2", "1"], ["1", "12", "1", "12"]])
def test_the_latest_attempt_counts_and_the_earlier_is_kept(collect, folder, student, first, second, downloads):
    for download in downloads:
        collect({{"1": first, "2": second}[number]: number for number in download})
    assert [text for name, text in submitted(folder, student).items() if name.endswith(".ipynb")] == ["2"]
    assert kept(folder, student) == ["1"]


def test_without_times_in_names_the_files_own_times_decide(grader, folder, tmp_path):
    name = "Ada_7_assignsubmission_file/x.ipynb"
    for text, age, current in [("b", 20, "b"), ("a", 30, "b"), ("c", 10, "c"), ("b", 20, "c"), ("b", 0, "b")]:
        source = make_folder(tmp_path / "download", {name: text})
        os.utime(source / name, (10**9 - age,) * 2)
        grader("collect", LESSON, source)
        assert submitted(folder, "7") == {"x.ipynb": current}
    assert kept(folder, "7") == ["a", "c"]


def test_collecting_again_leaves_what_the_instructor_mended(collect, folder):
    files = {"ada_7_1_blank.ipynb": "blank", "ada_7_2_solved.ipynb": "solved"}
    collect(files)
    (folder.submitted("7", LESSON) / "blank.ipynb").unlink()
    assert "0 new, 0 updated, 1 unchanged" in collect(files)
    assert submitted(folder, "7") == {"solved.ipynb": "solved"}


def test_work_put_in_submitted_by_hand_is_kept(collect, folder):
    make_folder(folder.submitted("ada", LESSON), {"x.ipynb": "by hand"})
    collect({"ada/x.ipynb": "downloaded"})
    assert (submitted(folder, "ada"), kept(folder, "ada")) == ({"x.ipynb": "downloaded"}, ["by hand"])


@pytest.mark.parametrize("moves", [1, 2, 3])
def test_a_rerun_finishes_an_interrupted_replacement(collect, folder, monkeypatch, moves):
    collect({"ada_7_1_x.ipynb": "1"})
    left, move = list(range(moves)), placing.move_folder

    def interrupted(source, target):
        move(source, target)
        if not left.pop():
            raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(placing, "move_folder", interrupted)
        collect({"ada_7_2_x.ipynb": "2"})
    collect({"ada_7_2_x.ipynb": "2"})
    assert submitted(folder, "7") == {"x.ipynb": "2"} and "1" in kept(folder, "7")
    collect({"ada_7_1_x.ipynb": "1"})
    assert submitted(folder, "7") == {"x.ipynb": "2"}


def test_attempts_in_no_known_order_stay_together(collect, folder):
    collect({"7-1 - Ada - 04-09-2026 2105/x.ipynb": "1", "7-1 - Ada - 05-09-2026 0800/x.ipynb": "2"})
    assert sorted(submitted(folder, "7").values()) == ["1", "2"]


def test_a_last_attempt_without_a_notebook_is_pointed_out(collect):
    out = collect({"7-1 - Ada - Sep 4, 2026 905 PM/x.ipynb": "1", "7-1 - Ada - Sep 4, 2026 906 PM/x.pdf": "2"})
    assert "7: the latest attempt has no notebook" in out


def test_blackboard_receipts_settle_underscores(collect, folder):
    start = "Week_1_s_01_attempt_2026-09-04-21-05-00"
    collect({f"{start}.txt": "Name: Ada Lovelace (s_01)\r\nAssignment: Week_1\r\n", f"{start}_x.ipynb": "1"})
    with folder.gradebook() as gradebook:
        assert [(s.id, s.first_name, s.last_name) for s in gradebook.students] == [("s_01", "Ada", "Lovelace")]


def test_nbgraders_own_lms_user_id_names_the_folder(collect, folder):
    with folder.gradebook() as gradebook:
        gradebook.add_student("ada", lms_user_id="1001")
    collect({"lovelaceada_1001_5_x.ipynb": "1"})
    assert folder.students(LESSON) == ["ada"]


@pytest.mark.parametrize("system", ["blackboard", "brightspace"])
def test_times_are_stored_in_utc_and_a_student_cannot_set_them(collect, folder, system):
    name, student = SYSTEMS[system].files[0], SYSTEMS[system].students[0]
    collect({name: "", name.replace(NOTEBOOK, "timestamp.txt"): "2001-01-01"}, "--timezone", "America/Chicago")
    path = str(folder.submitted(student, LESSON))
    assert folder.coursedir.get_existing_timestamp(path) == datetime(2026, 9, 5, 2, 5)


def test_no_time_is_made_up_for_work_that_canvas_calls_late(collect, folder):
    set_due(folder, "2026-09-05 00:00:00 UTC")
    files = dict.fromkeys([*SYSTEMS["canvas"].files, "nunezjose_LATE_1002_5009_timestamp.txt"], "2001-01-01")
    assert "marks these as late: 1002." in collect(files)
    assert "timestamp.txt" not in submitted(folder, "1002")


def test_moodles_worksheet_gives_lasting_ids_and_times(collect, folder, tmp_path):
    (tmp_path / "sheet.csv").write_text(SYSTEMS["moodle"].filled(), encoding="utf-8")
    collect(dict.fromkeys(SYSTEMS["moodle"].files, ""), "--worksheet", tmp_path / "sheet.csv", "--timezone", "UTC")
    assert submitted(folder, "jose@example.edu")["timestamp.txt"] == "2026-09-05 00:10:00.000000 UTC"


def test_the_exchange(grader, folder, tmp_path):
    with pytest.raises(CourseError, match="exchange has no folder"):
        grader("collect", LESSON)
    config = f"c.Exchange.root = {str(tmp_path / 'exchange')!r}\nc.CourseDirectory.course_id = 'llm'\n"
    (folder.root / "nbgrader_config.py").write_text(config, encoding="utf-8")
    early, late = "2026-09-04 23:00:00.000000 CET", "2026-09-04 22:30:00.000000 UTC"
    files = {
        f"ada+{LESSON}+{early}+abc/x.ipynb": "1",
        f"ada+{LESSON}+{late}+d-_/x.ipynb": "2",
        f"ada+{LESSON}+{late}+d-_/timestamp.txt": "2001-01-01",
        f"ada+{LESSON}+{late}+d-_/submission_secret.txt": "secret",
        f"bo+02_other+{late}/x.ipynb": "3",
    }
    make_folder(tmp_path / "exchange" / "llm" / "inbound", files)
    assert "fit nobody" not in grader("collect", LESSON)[1]
    assert folder.students(LESSON) == ["ada"]
    assert submitted(folder, "ada") == {"x.ipynb": "2", "timestamp.txt": late, "submission_secret.txt": "secret"}
    assert kept(folder, "ada") == ["1"]


@pytest.mark.parametrize("name", ["../x.ipynb", "bo/../../x.ipynb", "/x.ipynb", "C:\\x.ipynb", "bo\\..\\..\\x"])
def test_an_escaping_path_refuses_the_archive(collect, folder, name):
    with pytest.raises(CourseError, match="escapes"):
        collect({"ada/x.ipynb": "", name: ""})
    assert not folder.students(LESSON)


def test_links_are_never_followed(grader, collect, folder, tmp_path):
    link = zipfile.ZipInfo("bo/x.ipynb", time.localtime()[:6])
    link.external_attr = 0o120777 << 16
    assert "never followed" in collect({link: "../../gradebook.db"})
    assert list(submitted(folder, "bo")) == ["NOT_COLLECTED.txt"]
    source = make_folder(tmp_path / "download", {"ada/x.ipynb": "work"})
    (source / "ada" / "y.ipynb").symlink_to(folder.root / "nbgrader_config.py")
    (source / "ada" / "up").symlink_to(folder.root)
    status, out, _ = grader("collect", LESSON, source)
    assert (status, out.count("never followed")) == (1, 2)
    assert set(submitted(folder, "ada")) == {"x.ipynb", "NOT_COLLECTED.txt"}


@pytest.mark.parametrize(("limit", "cause"), [("ARCHIVE_BYTES", "unpacked"), ("ARCHIVE_ENTRIES", "limit of 3")])
@pytest.mark.parametrize("make", [make_zip, make_folder])
def test_a_download_over_a_limit_is_refused_whole(grader, folder, tmp_path, monkeypatch, limit, cause, make):
    monkeypatch.setattr(limits, limit, 3)
    with pytest.raises(CourseError, match=cause):
        grader("collect", LESSON, make(tmp_path / "download", {f"s{n}/x.ipynb": "x" for n in range(4)}))
    assert not folder.students(LESSON)


def test_one_file_over_a_limit_does_not_stop_the_class(collect, folder, monkeypatch):
    monkeypatch.setattr(limits, "FILE_BYTES", 10)
    out = collect({"ada/x.ipynb": "x" * 11, "bo/" + "d/" * 40 + "x.ipynb": "x", "cy/x.ipynb": "x"})
    assert "ada/x.ipynb is over the limit" in out and "deeper than the limit" in out
    assert [list(submitted(folder, s)) for s in ("ada", "cy")] == [["NOT_COLLECTED.txt"], ["x.ipynb"]]


def test_sources_that_cannot_be_collected(grader, folder, tmp_path):
    whole = make_zip(tmp_path / "cut.zip", {"ada/x.ipynb": "work"}).read_bytes()
    (tmp_path / "cut.zip").write_bytes(whole[:-30])
    make_zip(tmp_path / "nameless.zip", {NOTEBOOK: ""})
    make_zip(tmp_path / "empty.zip", {})
    make_zip(tmp_path / "long.zip", {"_" * 60_000: ""})
    causes = {
        "long.zip": "1,000 characters",
        "cut.zip": "not a whole zip",
        "absent.zip": "does not exist",
        "nameless.zip": f"named for a student: {NOTEBOOK}",
        "empty.zip": "no submissions",
        "class": "overlaps submitted/",
    }
    for name, cause in causes.items():
        with pytest.raises(CourseError, match=cause):
            grader("collect", LESSON, tmp_path / name)
