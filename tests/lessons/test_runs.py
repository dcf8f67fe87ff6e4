"""Every lesson, top to bottom, on a real model."""

import os
import re
from types import SimpleNamespace

import nbformat
import pytest
from jupyter_client import AsyncKernelManager
from jupyter_core.utils import run_sync

from course_cli.fetch import fetch
from grader.engine import catalog
from grader.engine.supplied import supplied_cell
from grader.learner import kept
from grader.lessons.build import learner_notebook, solved_notebook
from tests.lessons.running import outputs_of, printed, run_notebook, view_errors

pytestmark = pytest.mark.model

LEARNERS_OTHER_FILES = ("my_journals/", "my_adapters/", "my_desks/", "my_desk.py", "my_results.html")
# Forgets every variable, the cells that were run, and all that the grader knows.
START_AGAIN = """
import os, sys
os.chdir({folder!r})
for name in [name for name in sys.modules if name.partition(".")[0] == "grader"]:
    del sys.modules[name]
get_ipython().reset(new_session=True)
"""


def shortened(notebook):
    """A lesson that trains or measures for minutes goes through the same code, for one step and one conversation."""
    for cell in notebook.cells:
        cell.source = re.sub(r"^(COUNT|STEPS|TRIES) = .*", r"\1 = 1", cell.source, flags=re.MULTILINE)
        cell.source = re.sub(r"^(ada_says = .*)", r"\1[:1]", cell.source, flags=re.MULTILINE)
    return notebook


def troubles(notebook):
    errors = ["\n".join(error.traceback) for error in outputs_of(notebook, "error")]
    noise = [output.text for output in outputs_of(notebook, "stream") if output.name == "stderr"]
    return errors + noise + view_errors(notebook)


@pytest.fixture(scope="module")
def kernel():
    """One for all the lessons, so that the model is loaded once and reads no prompt twice."""
    fetch()  # Or a cell would report its model's download.
    manager = AsyncKernelManager()
    yield manager
    if manager.has_kernel:
        run_sync(manager.shutdown_kernel)()


def starting_again(folder):
    return nbformat.v4.new_code_cell(START_AGAIN.format(folder=str(folder)))


@pytest.fixture(scope="module", params=catalog.all_lessons())
def runs(request, tmp_path_factory, kernel):
    """The lesson solved, and then blank."""
    lesson = request.param
    solved, blank = shortened(solved_notebook(lesson)), shortened(learner_notebook(lesson))
    folder = tmp_path_factory.mktemp("solved")
    first, second = starting_again(folder), starting_again(tmp_path_factory.mktemp("blank"))
    both = nbformat.v4.new_notebook(metadata=solved.metadata)
    both.cells = [first, *solved.cells, second, *blank.cells]
    run_notebook(both, folder, kernel=kernel)
    assert first.outputs == second.outputs == []
    assert view_errors(both) == []
    return SimpleNamespace(
        lesson=lesson, names=catalog.exercise_names(lesson), solved=solved, folder=folder, blank=blank
    )


def test_solved_it_runs_cleanly_on_the_learners_own_answers(runs):
    assert troubles(runs.solved) == []
    everything = "".join(map(printed, runs.solved.cells))
    assert not set(runs.names) & set(", ".join(re.findall(r"stands in: (.*)\]", everything)).split(", "))
    written = {path.relative_to(runs.folder).as_posix() for path in runs.folder.rglob("*") if path.is_file()}
    answers = {name for name in written if not name.startswith(LEARNERS_OTHER_FILES)}
    assert answers == {f"my_answers/{name}.py" for name in runs.names}


def test_blank_its_only_errors_are_one_line_from_each_check_of_the_core(runs):
    stop = "Run All stops here; the cells below can be run one by one."
    assert troubles(runs.blank) == [
        f"NotYet: {name}: not attempted. {stop}" for name in catalog.core_names(runs.lesson)
    ]


@pytest.mark.parametrize("lesson", os.environ.get("CORE_LESSONS", "07").split())
def test_a_student_who_has_passed_only_the_core_runs_every_live_cell(lesson, kernel, tmp_path, monkeypatch):
    """Lesson 07 needs further exercises of its own and of an earlier lesson. CORE_LESSONS="01 02" tries others."""
    lesson = catalog.resolve_lesson(lesson)
    monkeypatch.setattr(kept, "folder", tmp_path / "my_answers")
    for earlier in (name for name in catalog.lesson_names() if name <= lesson):
        for name in catalog.core_names(earlier):
            kept.keep(catalog.find_exercise(name), catalog.reference_code(name))
    notebook = shortened(solved_notebook(lesson))
    for cell in notebook.cells:
        name = cell.metadata.get("nbgrader", {}).get("grade_id", "")
        if name in catalog.further_names(lesson):
            cell.source = supplied_cell(name)
        elif name.startswith("check_") and name not in catalog.exercise_names(lesson):
            cell.source = "pass"
    in_class = nbformat.v4.new_code_cell("from grader import class_mode\nclass_mode()")
    notebook.cells[:0] = [starting_again(tmp_path), in_class]
    run_notebook(notebook, tmp_path, kernel=kernel)
    assert troubles(notebook) == []


def test_on_the_default_model_lesson_08_ends_with_the_booking_that_was_asked_for(tmp_path, monkeypatch):
    monkeypatch.delenv("COURSE_MODEL")
    notebook = solved_notebook("08_the_loop")
    live = [cell for cell in notebook.cells if "skip-execution" in cell.metadata.get("tags", [])]
    # The model's set-up, the cell that defines `episode`, and the last run.
    unneeded = [
        cell for cell in live[1:-1] if "def episode" not in cell.source and "evening_request =" not in cell.source
    ]
    notebook.cells = [cell for cell in notebook.cells if cell not in unneeded]
    run_notebook(notebook, tmp_path)
    assert troubles(notebook) == []
    assert re.search(r"ada +ZX\d+ +Tokyo +2027-03-08 +20:30", printed(live[-1]))
