import builtins
import json
import os
from pathlib import Path

import nbformat
import pytest

from course.agent import Journal
from course.paths import notebooks_dir
from course.setup.workspace import Workspace
from course_cli.upgrade import upgrade
from grader.classroom import files
from grader.engine import catalog
from grader.engine.source.statements import statements_of
from grader.learner import help, kept
from grader.learner.carried import Mine
from grader.lessons import upgrade as notebooks
from grader.lessons.build import FORMAT
from grader.lessons.merge import source_of
from tests.migration import RELEASES, archive, code_of, lessons_of, solved

LESSON = "11_approval"


def start(folder):
    workspace = Workspace(folder)
    workspace.copy_missing()
    upgrade(workspace)
    return workspace


def contents(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def cells_in(path):
    notebook = json.loads(path.read_bytes())
    assert len({cell["id"] for cell in notebook["cells"]}) == len(notebook["cells"])
    nbformat.validate(notebook)
    assert notebook["metadata"]["course"]["format"] == FORMAT
    return notebook["cells"]


def place_of(name, cells):
    return [cell["metadata"].get("nbgrader", {}).get("grade_id") for cell in cells].index(name)


def upgraded(notebook, folder):
    (folder / f"{LESSON}.ipynb").write_text(json.dumps(notebook), encoding="utf-8")
    start(folder)
    return cells_in(folder / f"{LESSON}.ipynb")


@pytest.fixture(scope="module", params=RELEASES)
def release(request):
    return request.param


@pytest.fixture(scope="module")
def folder(release, tmp_path_factory):
    folder = tmp_path_factory.mktemp(release)
    archive(release).extractall(folder)
    os.utime(folder / f"{LESSON}.ipynb", (0, 2**32))
    start(folder)
    return folder


def test_the_old_files_stay_and_a_second_start_changes_nothing(release, folder):
    for lesson in lessons_of(release)[1:]:
        assert (folder / f"{lesson}.before_upgrade.ipynb").read_bytes() == archive(release).read(f"{lesson}.ipynb")
    before = contents(folder)
    assert {archive(release).read(name) for name in archive(release).namelist() if "my_" in name} <= {*before.values()}
    workspace = start(folder)
    assert contents(folder) == before
    assert (workspace.outdated(), workspace.last_used().stem) == ([], LESSON)


def test_a_lesson_that_was_never_opened_is_replaced(folder):
    [welcome] = folder.glob("00_welcome*")
    assert welcome.read_bytes() == (notebooks_dir() / welcome.name).read_bytes()


def test_each_lesson_is_todays_with_the_answers_in_it(release, folder):
    for lesson in lessons_of(release)[1:]:
        cells, old = cells_in(folder / f"{lesson}.ipynb"), solved(release, lesson)["cells"]
        today, question = cells_in(notebooks_dir() / f"{lesson}.ipynb"), f"question_{lesson[:2]}"
        assert [cell["id"] for cell in cells if "-" not in cell["id"]] == [cell["id"] for cell in today]
        assert all(cell["cell_type"] == "code" for cell in cells if "-" in cell["id"])
        assert cells[place_of(question, cells)]["source"] == old[place_of(question, old)]["source"]


def test_no_cell_lacks_a_name(release, folder):
    """An old answer may need the old lesson's helpers. A new cell must not need what an old answer cell lacks."""
    for lesson in lessons_of(release):
        statements = [one for cell in code_of(cells_in(folder / f"{lesson}.ipynb")) for one in statements_of(cell)]
        bound = {name for one in statements for name in one.binds} | {*vars(builtins), "display", "get_ipython"}
        assert not {name for one in statements for name in one.reads} - bound, lesson


@pytest.mark.parametrize("after_a_start", [False, True])
def test_kept_answers_load(release, folder, after_a_start, tmp_path, monkeypatch):
    archive(release).extractall(tmp_path)
    monkeypatch.setattr(kept, "folder", (folder if after_a_start else tmp_path) / "my_answers")
    names = [path.stem for path in kept.folder.glob("*.py") if catalog.is_exercise(path.stem)]
    assert len(names) > 60
    for name in names:
        assert Mine()._resolve(name).__code__.co_filename == str(kept.path_of(name))
    assert ("worlds.journal" in kept.path_of("park").read_text(encoding="utf-8")) != after_a_start
    assert list(Mine().softmax([0.0, 0.0])) == [0.5, 0.5]


def test_journals_and_hints_still_open(release, tmp_path, monkeypatch):
    archive(release).extractall(tmp_path)
    [entry] = Journal(str(tmp_path / "my_journals" / "11_journal.db")).entries("run")
    assert (entry["status"], entry["call"]["arguments"]) == ("waiting", {"flight": "TA1"})
    monkeypatch.setattr(kept, "folder", tmp_path / "my_answers")
    monkeypatch.setattr(help, "_hints_given", {})
    assert help._one_more_hint("softmax") == {"db94d38": 1, "0f71f33": 3}[release]


def test_own_cells_and_edits_come_over_in_their_places(tmp_path):
    notebook = solved("0f71f33", LESSON)
    cells = notebook["cells"]
    helper = nbformat.v4.new_code_cell("from course.worlds.journal import Journal as Log")
    helper.outputs = [nbformat.v4.new_output("stream", text="mine")]
    note = nbformat.v4.new_markdown_cell("Näher: ![a](attachment:a)", attachments={"a": {"image/png": "AAAA"}})
    copy = cells[place_of("park", cells)] | {"source": "def park(): 'a second try'"}
    cells.insert(place_of("park", cells), helper)
    cells[place_of("check_park", cells) + 1 : place_of("check_park", cells) + 1] = [note, copy]
    cells[0]["source"].append("\nMy note on the title.")
    next(cell for cell in cells if cell["cell_type"] == "code")["source"].append("\nimport my_favourite")
    cells = upgraded(notebook, tmp_path)
    above, check = cells[place_of("park", cells) - 1], place_of("check_park", cells)
    assert (source_of(above), above["outputs"]) == ("from course.agent import Journal as Log", helper.outputs)
    assert (cells[check + 1]["attachments"], source_of(cells[check + 2])) == (note.attachments, copy["source"])
    text = "".join(map(source_of, cells))
    assert "My note on the title." in text
    assert text.index("from course.agent import") < text.index("import my_favourite") < text.index("def park")


def test_a_notebook_whose_editor_dropped_all_metadata(tmp_path):
    notebook = solved("0f71f33", LESSON) | {"metadata": {}}
    answer = "".join(notebook["cells"][place_of("question_11", notebook["cells"])]["source"])
    for cell in notebook["cells"]:
        cell["metadata"] = {}
        del cell["id"]
    cells = upgraded(notebook, tmp_path)
    assert "YOUR CODE HERE" not in source_of(cells[place_of("park", cells)])
    assert answer in map(source_of, cells)


def test_a_notebook_from_a_class_keeps_its_cells(tmp_path):
    notebook = solved("0f71f33", LESSON)
    notebook["cells"][1:3] = [nbformat.v4.new_code_cell("from grader import class_mode\n\nclass_mode()")]
    cells = upgraded(notebook, tmp_path)
    assert [cell["id"] for cell in cells] == [cell["id"] for cell in notebook["cells"]]
    assert "worlds.journal" not in "".join(code_of(cells))


@pytest.mark.parametrize("write", [1, 2])
def test_a_crash_at_any_write_loses_nothing(write, tmp_path, monkeypatch):
    old, writes = archive("0f71f33").read(f"{LESSON}.ipynb"), []
    (tmp_path / f"{LESSON}.ipynb").write_bytes(old)
    (tmp_path / f"{LESSON}.before_upgrade.ipynb").write_bytes(b"other work")

    def crashing(path, content):
        writes.append(path)
        if len(writes) == write:
            raise KeyboardInterrupt
        files.write_atomically(path, content)

    monkeypatch.setattr(notebooks, "write_atomically", crashing)
    with pytest.raises(KeyboardInterrupt):
        start(tmp_path)
    assert (tmp_path / f"{LESSON}.ipynb").read_bytes() == old
    start(tmp_path)
    assert [path.read_bytes() for path in sorted(tmp_path.glob("*.before_upgrade*"))] == [b"other work", old]
    assert cells_in(tmp_path / f"{LESSON}.ipynb")


def test_what_cannot_be_read_is_left_alone(tmp_path, capsys):
    newer = json.dumps({"metadata": {"course": {"format": FORMAT + 1}}, "cells": []}).encode()
    odd = {f"{LESSON}.ipynb": b'{"cells": [', "01_next_token.ipynb": newer, "my_answers/park.py": b"def park("}
    (tmp_path / "my_answers").mkdir()
    for name, data in odd.items():
        (tmp_path / name).write_bytes(data)
    start(tmp_path)
    assert {Path(name): data for name, data in odd.items()}.items() <= contents(tmp_path).items()
    assert "newer version of the course" in capsys.readouterr().err
