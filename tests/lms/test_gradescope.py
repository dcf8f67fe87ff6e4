import json
import os
import socket
import subprocess
import sys
import tempfile
import zipfile
from contextlib import contextmanager
from importlib.metadata import packages_distributions, requires
from pathlib import Path

import psutil
import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from course import bubblewrap
from grader.classroom.lms.gradescope import autograder
from grader.classroom.lms.gradescope.package import REQUIREMENTS
from grader.classroom.setup import init_class
from grader.engine.catalog import exercise_names
from tests.classroom.handing_in import FULL, ONE_WRONG, code_cell, set_points, solved
from tests.classroom.test_own_exercises import MEAN, RIGHT, TEST, add_to_lesson, answer_cell, own_notebook, tests_cell
from tests.classroom.test_sandbox import value
from tests.engine.habits import answer_cells
from tests.lms.samples import LESSON, make_folder, notebook

SEED = "the-class-seed"

# Every lesson's checks are loaded, with the packages that setup.sh would not install made absent.
LOAD_CHECKS = """
import sys
sys.modules.update(dict.fromkeys(name for name in sys.argv[1:] if name not in sys.modules))
import grader.classroom.lms.gradescope.autograder
from grader.engine import catalog
for lesson in catalog.lesson_names():
    for exercise in catalog.exercises_of(lesson):
        exercise.visible_cases()
print(catalog.__file__)
"""


@contextmanager
def laid_out(lesson=LESSON):
    """The zip, laid out as Gradescope does it, in a place that every user can reach."""
    with tempfile.TemporaryDirectory() as name, zipfile.ZipFile(f"{lesson}-gradescope.zip") as archive:
        root = Path(name)
        root.chmod(0o755)
        archive.extractall(root / "source")
        archive.extract("run_autograder", root)
        yield root


@pytest.fixture
def root(grader, folder):
    make_folder(folder.state, {"seed": SEED})
    grader("gradescope", "1")
    with laid_out() as root:
        yield root


def results(root, files, status=0):
    make_folder(root / "submission", files)
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    assert subprocess.run(["bash", root / "run_autograder"], env=environment).returncode == status
    return json.loads((root / "results" / "results.json").read_text(encoding="utf-8"))


def test_results_and_what_an_answer_can_reach(root):
    private = ("source/settings.json", f"source/solutions/{LESSON}.py")
    looks = f"""
def top_p(probs, p):
    import os
    print("readable:", [os.access(path, os.R_OK) for path in {[str(root / name) for name in private]}])
    return probs
"""
    found = results(root, {"my work (1).ipynb": notebook(top_p=looks)})
    assert (found["score"], found["visibility"], found["output_format"]) == (ONE_WRONG, "visible", "text")
    assert [(test["name"], test["score"], test["max_score"], test["status"]) for test in found["tests"]] == [
        (name, 0, 3, "failed") if name == "top_p" else (name, 3, 3, "passed") for name in exercise_names(LESSON)
    ]
    assert "readable: [False, False]" in found["tests"][1]["output"]
    assert json.loads((root / private[0]).read_text(encoding="utf-8"))["seed"] not in json.dumps(found)


def test_the_instructors_points_and_exercises_count(grader, folder):
    init_class(folder.root, [LESSON])
    set_points(folder, "check_softmax", 5)
    set_points(folder, "check_top_p", 0.5)
    add_to_lesson(folder, answer_cell(f"cell-{'a' * 16}", MEAN), tests_cell(f"cell-{'b' * 16}", TEST, 2))
    said = grader("gradescope", "1")[1]
    assert "points to 13.5." in said and "Written question, out of 2" in said
    work = solved()
    work["cells"].append(code_cell(RIGHT))
    with laid_out() as root:
        found = results(root, {"work.ipynb": json.dumps(work)})
    points = {"softmax": 5, "top_p": 0.5, "sample": 3, "generate": 3, "mean": 2}
    assert {test["name"]: test["score"] for test in found["tests"]} == points and found["score"] == 13.5
    assert [test["max_score"] for test in found["tests"]] == list(points.values())


def test_an_own_notebook_is_marked_and_its_hidden_tests_are_not_shown(grader, folder):
    init_class(folder.root, [])
    own_notebook(folder, answer_cell("mean", MEAN), tests_cell("mean_tests", TEST, 2))
    grader("gradescope", "ps1")
    with laid_out("ps1") as root:
        found = results(root, {"work.py": "def mean(xs):\n    assert len(xs) == 2, xs\n    return 2"})
    assert found["score"] == 0 and "not the hidden ones" in found["tests"][0]["output"]
    assert "7003" not in json.dumps(found)


@pytest.mark.skipif(sys.platform != "linux" or os.getuid() != 0, reason="Gradescope runs it as root")
def test_without_bubblewrap_an_answer_has_no_network_and_leaves_nothing(root, monkeypatch):
    from grader.classroom.lms.gradescope.confinement import Confined

    # This Python and its libraries may lie where only root can read, so the system's stands in.
    engine, python = root / "engine", f"/usr/bin/python3.{sys.version_info.minor}"
    autograder._copy_for_all(root / "source", engine)
    for path in (path for library in bubblewrap.libraries() for path in library.iterdir()):
        if not (engine / path.name).exists():
            (engine / path.name).symlink_to(path)
    if not (confined := Confined(engine)).works():
        monkeypatch.setattr(sys, "executable", python)
    if not confined.works():
        pytest.skip("no Python that another user can run")
    with socket.create_server(("127.0.0.1", 0)) as listener:
        connect = f"import socket; socket.create_connection({listener.getsockname()}, 5)"
        assert value(confined, connect) == "PermissionError"
    assert value(confined, "import asyncio; return asyncio.run(asyncio.sleep(0, 1))") == 1
    leave = """
        import subprocess, tempfile
        return tempfile.mkdtemp(dir="/tmp"), subprocess.Popen(["sleep", "60"], start_new_session=True).pid
    """
    note, sleeper = value(confined, leave)
    assert not os.path.exists(note)
    assert not psutil.pid_exists(sleeper) or psutil.Process(sleeper).status() == psutil.STATUS_ZOMBIE


@pytest.mark.skipif(sys.platform != "linux", reason="Gradescope is Linux")
def test_an_image_that_allows_no_isolation_gives_no_score(root, monkeypatch):
    monkeypatch.setattr(bubblewrap, "program", lambda: None)
    monkeypatch.setattr("platform.machine", lambda: "one with no filter")
    make_folder(root / "submission", {"work.ipynb": notebook()})
    with pytest.raises(SystemExit, match="cannot be kept from the network"):
        autograder.main(root)
    assert "score" not in json.loads((root / "results" / "results.json").read_text(encoding="utf-8"))


def test_work_that_cannot_be_read_says_so(root):
    found = results(root, {"work.ipynb": notebook()[:900]})
    assert found["output"].startswith("NOT GRADED. work.ipynb")
    assert found["extra_data"] == {"status": "needs_review"}


def test_an_answer_gets_the_verdict_that_it_had_at_its_check(root):
    names = ("normalise", "other")
    first = answer_cells("softmax", "a global set by a call", "timed", names)
    second = answer_cells("top_p", "a helper", "an instance", names)
    work = solved(softmax="\n".join(["%%time", *first]).replace("\n%%time", ""), top_p="\n".join(second))
    work["cells"].append(code_cell("def top_p(*args):\n    print('debugging')"))
    assert results(root, {"work.ipynb": json.dumps(work)})["score"] == FULL


def test_a_fault_of_ours_gives_no_score(root):
    with (root / "source/grader/exercises/lesson_01_next_token/probabilities.py").open("a", encoding="utf-8") as file:
        file.write("\ndef as_vector(*args):\n    import no_such_library\n")
    found = results(root, {"work.ipynb": notebook()}, status=1)
    assert "score" not in found and "no_such_library" in found["output"]


def test_the_zip_has_its_scripts_and_not_the_class_seed(root):
    with zipfile.ZipFile(f"{LESSON}-gradescope.zip") as archive:
        assert not any(SEED.encode() in archive.read(name) for name in archive.namelist())
        for script in ("setup.sh", "run_autograder"):
            assert archive.getinfo(script).external_attr >> 16 & 0o111
            subprocess.run(["bash", "-n", root / "source" / script], check=True)


def test_an_answer_finds_the_courses_libraries(root):
    libraries = map(Requirement, (root / "source" / "libraries.txt").read_text(encoding="utf-8").split())
    assert {"torch", "transformers", "pydantic"} <= {library.name for library in libraries}


def test_the_checks_load_with_its_requirements_alone(root):
    installed, waiting = {"tokens-to-actions"}, list(REQUIREMENTS)
    while waiting:
        if (name := canonicalize_name(waiting.pop())) not in installed:
            installed.add(name)
            needs = map(Requirement, requires(name) or ())
            waiting += [need.name for need in needs if not need.marker or need.marker.evaluate({"extra": ""})]
    owners = packages_distributions().items()
    absent = {module for module, names in owners if installed.isdisjoint(map(canonicalize_name, names))}
    assert {"torch", "transformers", "nbgrader"} <= absent
    command = [sys.executable, "-c", LOAD_CHECKS, *absent - set(sys.stdlib_module_names)]
    loaded = subprocess.run(command, cwd=root / "source", capture_output=True, text=True)
    assert str(root) in loaded.stdout, loaded.stderr
