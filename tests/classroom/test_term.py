"""Terms played in random order, through the commands: whatever leaves is what the model says was earned.

TERMS=500 plays that many. Each different answer is marked once, by the real checks, and reused.
"""

import csv
import io
import json
import os
import re
import shutil
import sqlite3
import zipfile
from contextlib import closing, contextmanager, nullcontext
from functools import cache
from pathlib import Path
from random import Random

import pytest
from sqlalchemy import event

from course.errors import CourseError
from grader import cli
from grader.classroom.folder import ClassFolder
from grader.classroom.grading import batch, pending
from grader.classroom.lms.records import load_record
from grader.classroom.written.answers import WrittenAnswers
from grader.engine import catalog
from grader.engine.catalog import exercise_names
from grader.lessons import build
from tests.classroom.handing_in import LESSON, as_bytes, mark_by_hand, text_of
from tests.classroom.term import DUE, MOST, NAMES, NUMBERS, POLICIES, Lms, Model


class Term:
    def __init__(self, folder, seed, capsys):
        self.folder, self.random, self.capsys, self.log = folder, Random(seed), capsys, []
        system, policy = (self.random.choice(each) for each in (["canvas"] * 2 + ["moodle", "blackboard"], [*POLICIES]))
        has_team = system != "blackboard" and self.random.random() < 0.6
        teams = {"Blue": ["ada", "jose"], "lucja": ["lucja"]} if has_team else {name: [name] for name in NAMES}
        self.lms = Lms(system, teams, self.random.choice([MOST, 100]))
        self.model, self.downloads = Model(self.lms, policy), []
        self.markers = {WrittenAnswers(folder): [] for _ in range(2)}  # Each with the page as they last loaded it.
        self.is_graded, self.set_in_the_lms, self.checked = False, set(), 0
        with (folder.root / "nbgrader_config.py").open("a", encoding="utf-8") as config:
            config.write(POLICIES[policy])

    def play(self):
        steps = [self.resubmit, self.resubmit, self.collect, self.grade, self.mark, self.export]
        rarer = [self.collect, self.slip, self.extend, self.give_a_time, self.overrule, self.hand_back, self.edit_lms]
        steps += self.random.sample(rarer, 4)
        self.random.shuffle(steps)
        for owner in self.lms.teams:
            self.lms.attempts.append(self.lms.attempt(self.random, owner))
        for step in [self.collect, self.grade, self.mark, *steps, self.grade, self.mark, self.export]:
            self.log.append(step.__name__)
            step()

    def run(self, command, *arguments):
        status = cli.main([command, "1", *map(str, arguments)])
        self.log.append(f"{command} {arguments}: {''.join(self.capsys.readouterr())}")
        return status

    def resubmit(self):
        self.lms.attempts.append(self.lms.attempt(self.random, self.random.choice([*self.lms.teams])))
        self.downloads.append(self.lms.download(self.lms.attempts))
        if self.random.random() < 0.5:
            self.collect(self.downloads[-1])

    def collect(self, download=None):
        self.downloads.append(self.lms.download(self.lms.attempts))
        download = download or self.random.choice(self.downloads)
        self._collect(download, with_list=self.lms.system != "blackboard" and self.random.random() < 0.7)

    def _collect(self, download, with_list):
        is_canvas = self.lms.system == "canvas"
        with_list = with_list and (not is_canvas or "Blue" in self.lms.teams)
        Path("download.zip").write_bytes(self.lms.zipped(download))
        Path("list.csv").write_text(self.lms.groups() if is_canvas else self.lms.grade_file(download.attempts), "utf-8")
        options = ["--groups" if is_canvas else "--worksheet", "list.csv"] if with_list else []
        assert self.run("collect", "download.zip", "--timezone", "UTC", *options) == 0
        self.model.collect(download, with_list)
        self.is_graded = False

    def slip(self):
        """Another assignment's download, which nothing tells from this one's. It may be graded before it is noticed."""
        before = set(self.model.collected)
        self._collect(self.lms.download([self.lms.attempt(self.random, owner) for owner in self.lms.teams]), False)
        if self.random.random() < 0.5:
            self.grade()
        assert self.run("collect", "--undo") == 0
        self.model.collected, self.is_graded = before, False

    def grade(self):
        if not self.is_graded or self.random.random() < 0.2:
            assert self.run("grade", "--no-sandbox", *["--force"] * (self.random.random() < 0.2)) == 0
        self.model.graded |= self.model.present()
        self.is_graded = True

    def _graded_folders(self):
        """The model's pile for each folder that has been graded."""
        piles = {}
        for student in self.folder.students(LESSON):
            upload = load_record(self.folder, student, LESSON).upload
            owner = next(name for name, number in NUMBERS.items() if upload.key in (name, number))
            pile = self.lms.group_of(owner) or owner if self.model.knows_groups else owner
            piles |= {student: pile} if pile in self.model.graded else {}
        return piles

    def mark(self):
        """Two markers, whose pages may be old."""
        piles = self._graded_folders()
        for marker, page in self.markers.items():
            if piles and (not page or self.random.random() < 0.7):
                entries = marker.of_lesson(LESSON)["answers"]
                page[:] = [(entry, self.model.graded[piles[entry["students"][0]]]) for entry in entries]
        for marker, page in self.markers.items():
            for entry, shown in page:
                if self.random.random() < (0.7 if entry["stored"]["mark"] is None else 0.1):
                    self._save(marker, entry, shown, piles.get(entry["students"][0]))

    def _save(self, marker, entry, shown, pile):
        change = {"mark": self.random.choice([0, 0.5, 1, 2]), "comment": f"Remark {self.random.randrange(10**6)}."}
        try:
            reply = marker.save(LESSON, entry["question"], entry["students"], entry["version"], entry["stored"], change)
        except CourseError:
            return
        if reply["is_saved"]:
            self.log.append(f"saved {change} for {pile} on {shown}")
            assert self.model.graded[pile].work_in("question_01") == shown.work_in("question_01")
            assert (self.model.given(pile, shown, "comment") or "") == entry["stored"]["comment"], "unseen and lost"
            self.model.give(pile, shown, "question_01", change["mark"])
            self.model.give(pile, shown, "comment", change["comment"])

    def overrule(self):
        """In the formgrader. A PDF needs every mark."""
        for student, pile in self._graded_folders().items():
            attempt = self.model.graded[pile]
            marks = {"check_softmax": self.random.choice([1, 2])}
            if attempt.is_right is None:
                marks = {f"check_{name}": 0 for name in exercise_names(LESSON)} | marks | {"question_01": 0}
            if attempt.is_right is None or self.random.random() < 0.4:
                for cell, mark in marks.items():
                    mark_by_hand(self.folder, student, cell, mark)
                    self.model.give(pile, attempt, cell, mark)

    def extend(self):
        if self.lms.system == "canvas" and self.random.random() < 0.7:
            self.lms.excused |= set(self.lms.teams)
            self.collect(self.lms.download(self.lms.attempts))
        elif piles := self._graded_folders():
            student = self.random.choice([*piles])
            with self.folder.gradebook() as gradebook:
                gradebook.grant_extension(LESSON, student, days=1)
            self.model.extended.add(piles[student])

    def give_a_time(self):
        for student, pile in self._graded_folders().items():
            if (attempt := self.model.present()[pile]) not in self.model.timed and attempt.time > DUE:
                assert self.run("collect", "--time", f"{student}={attempt.time}.0 UTC") == 0
                self.model.timed.add(attempt)
                self.is_graded = False

    def edit_lms(self):
        self.set_in_the_lms.add(student := self.random.choice([*NAMES]))
        self.lms.grades[student] = "0.01"

    def _earned(self, student):
        return self.model.earned(self.lms.group_of(student) or student)

    def _check(self, left, earned):
        """Until the work is graded as it stands, nothing may leave in place of its mark."""
        assert left == earned or (left is None and not self.is_graded)
        self.checked += left is not None

    def export(self):
        Path("lms.csv").write_text(self.lms.grade_file(), encoding="utf-8")
        stopped = self.run("export", "--template", "lms.csv", "-o", "filled.csv")
        grades = self.lms.grades_in(Path("lms.csv" if stopped else "filled.csv").read_text(encoding="utf-8"))
        assert not stopped or "did not write" in self.log[-1]
        for student, cell in grades.items():
            if student in self.set_in_the_lms:
                assert cell == "0.01"
            else:
                scaled = (earned := self._earned(student)) and round(earned * self.lms.out_of / MOST, 2)
                self._check(float(cell) if cell and not stopped else None, scaled)
        if self.random.random() < 0.7:
            self.lms.grades = grades
        if self.random.random() < 0.3 and (self.model.knows_groups or "Blue" not in self.lms.teams):
            self._export_plainly()

    def _export_plainly(self):
        assert self.run("export", "-o", "plain.csv") == 0
        rows = list(csv.DictReader(io.StringIO(Path("plain.csv").read_text(encoding="utf-8-sig"))))
        for student in NAMES:
            [row] = [row for row in rows if row["student"].partition("@")[0] in (student, NUMBERS[student])]
            self._check(float(row["score"]) if row["score"] else None, self._earned(student))
        assert len(rows) == len(NAMES)

    def hand_back(self):
        if self.run("return") and "may be teams" in self.log[-1]:
            return
        pages = {path.name: path.read_text(encoding="utf-8") for path in Path("returned", LESSON).glob("*")}
        for path in Path("returned").glob("*.zip"):
            with zipfile.ZipFile(path) as archive:
                pages |= {name: archive.read(name).decode() for name in archive.namelist()}
        for pile, attempt in self.model.present().items():
            own = f"_{attempt.number}_" if self.lms.system == "canvas" else f"{NAMES.get(pile, pile)}_|^{pile}.html"
            page = "".join(text_of(pages.pop(name).replace("\\n", " ")) for name in [*pages] if re.search(own, name))
            total = re.search(r"Total ([\d.]+) of", page)
            self._check(float(total[1]) if page else None, self.model.earned(pile))
            comment = self.model.given(pile, attempt, "comment")
            assert not page or re.findall(r"Remark \d+\.", page) == [comment] * bool(comment)
        assert not pages


@pytest.fixture(scope="module")
def monkeypatch():
    with pytest.MonkeyPatch.context() as patch:
        yield patch


@pytest.fixture(scope="module")
def new_term(new_class, warm_worker, monkeypatch):
    """One class folder and one open gradebook serve every term: opening either costs more than a term does."""
    folder, mark_task, marked = new_class(), pending.mark_task, {}
    monkeypatch.chdir(folder.root)
    source = json.loads(folder.source(LESSON).read_bytes())
    source["cells"] = [cell for cell in source["cells"] if "nbgrader" in cell["metadata"]]
    folder.source(LESSON).write_bytes(as_bytes(source))
    assert cli.main(["release", "1", "--due", f"{DUE}.0 UTC"]) == 0

    def mark_once(task):
        if (code := tuple(task.found.work.code)) not in marked:
            marked[code] = mark_task(task)
        return marked[code]

    @contextmanager
    def open_gradebook(_):
        try:
            yield gradebook
        finally:
            gradebook.db.rollback()

    def start(seed, capsys):
        for made in ("submitted", "attempts", "autograded", "feedback", "returned"):
            shutil.rmtree(made, ignore_errors=True)
        for made in ("collected", "results", "exported"):
            shutil.rmtree(folder.state / made, ignore_errors=True)
        Path("nbgrader_config.py").write_bytes(config)
        gradebook.db.close()
        with closing(sqlite3.connect("gradebook.db")) as database:
            empty.backup(database)
        return Term(ClassFolder(folder.root), seed, capsys)

    config = Path("nbgrader_config.py").read_bytes()
    with folder.gradebook() as gradebook, closing(sqlite3.connect(":memory:")) as empty:
        with closing(sqlite3.connect("gradebook.db")) as database:
            database.backup(empty)
        event.listen(gradebook.engine, "checkout", lambda connection, *_: connection.execute("PRAGMA synchronous=OFF"))
        monkeypatch.setattr(ClassFolder, "gradebook", open_gradebook)
        monkeypatch.setattr(pending, "mark_task", mark_once)
        monkeypatch.setattr(batch, "local_workers", lambda count: nullcontext(warm_worker))
        for module, name in [(build, "learner_notebook"), (catalog, "all_lessons"), (catalog, "exercise_names")]:
            monkeypatch.setattr(module, name, cache(getattr(module, name)))
        monkeypatch.setattr(cli, "_parser", cache(cli._parser))
        yield start


# In 327, a team is collected under a member's number, taken back, and only then known as a team.
@pytest.mark.parametrize("seed", sorted({*range(int(os.environ.get("TERMS", "10"))), 327}))
def test_what_leaves_is_what_was_earned(new_term, seed, capsys, record_property):
    term = new_term(seed, capsys)
    try:
        term.play()
    finally:
        print(term.lms, term.model.policy, *term.log, sep="\n")
    record_property("marks_that_left", term.checked)
