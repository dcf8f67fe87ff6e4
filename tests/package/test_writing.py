import json
import os
import subprocess
import sys
import tomllib
from pathlib import Path

import numpy as np
import pytest

from course.errors import CourseError
from grader import cli
from grader.engine import catalog
from grader.engine.supplied import supplied_cell
from grader.learner import kept
from grader.package.answers import exercises
from grader.package.project import write_package


def test_it_passes_its_own_test_with_every_function_at_its_top(package, home):
    made, folder = package(), home / "Sample Agent"
    assert set(exercises()) <= set(made.__all__)
    assert "the course's reference stands in: softmax, top_p," in made.said
    # The references all fit in their lessons' modules.
    assert (made.sample.__module__, made.join_anthropic_events.__module__) == (
        "sample_agent.next_token",
        "sample_agent.streaming",
    )
    assert not {path.stem for path in (folder / "src/sample_agent").iterdir()} & set(made.__all__)
    project = tomllib.loads((folder / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    assert any(name.startswith("mcp>=2") for name in project["dependencies"])
    assert not any(name.startswith(("torch", "tokens", "course")) for name in project["dependencies"])
    environment = os.environ | {"PYTHONPATH": str(folder / "src")}
    done = subprocess.run([sys.executable, "-m", "pytest", "-q"], cwd=folder, env=environment, capture_output=True)
    assert b"2 passed" in done.stdout, done.stdout.decode()


def test_each_answer_does_what_it_did_alone(package):
    made = package(
        softmax="def helper(): return 'a'\ndef softmax(): return helper(), max(1, 2)",
        top_p="def helper(): return 'b'\ndef top_p(): return helper()",
        sample="def sample(): return softmax(), mine.top_p()",
        generate="def max(*values): return 'hidden'\ndef generate(): return max(1, 2)",
        parse_intent="seen = []\ndef parse_intent(): seen.append(1); return seen",
        route="seen = []\ndef route(): seen.append(2); return seen",
        confusion="from math import *\nT = {}\nT['é'] = floor(2.5)\ndef confusion(): display(T); return T",
        render="from __future__ import annotations\ndef render(x: Undefined = 3): return x",
    )
    assert made.sample() == (("a", 2), "b")
    assert (made.generate(), made.parse_intent(), made.route()) == ("hidden", [1], [2])
    assert (made.confusion(), made.render()) == ({"é": 2}, 3)
    assert "with 8 of your answers" in made.said


def test_an_import_of_the_course_finds_the_packages_copy(package):
    forms = {
        ("softmax", "render"): ("from course.worlds.flights import Airline as A", "A"),
        ("top_p", "render_call"): ("from course.worlds import flights, turns", "flights.Airline"),
        ("route", "offer"): ("import course.worlds.flights", "course.worlds.flights.Airline"),
        ("walk", "grant"): ("import json, course.worlds.flights as f", "f.Airline"),
    }
    answers = {}
    for (above, inside), (statement, name) in forms.items():
        answers[above] = f"{statement}\ndef {above}(): return {name}"
        answers[inside] = f"def {inside}():\n  {statement}\n  return {name}"
    made = package(**answers)
    assert {getattr(made, name)().__module__ for name in answers} == {"sample_agent.support.worlds.flights.airline"}


def test_a_modules_table_comes_with_it(package):
    made = package(route="from course.evals import prompt_for\ndef route(): return prompt_for")
    assert made.route().__module__.startswith("sample_agent.") and "The customer wants to" in made.route()("Hello")


def test_what_needs_torch_or_the_model_loads_only_when_called(package):
    made = package(
        softmax="import torch\ndef softmax(): return torch",
        top_p="import torch, math\ndef top_p(): return math.pi",
        route="from course import connect\ndef route(llm=None): return llm or connect()",
        offer="import no_such_library\ndef offer(): return no_such_library",
    )
    assert "these need torch: softmax, sample, sequence_logprob, pick_label," in made.said
    assert "these need the course: route." in made.said
    assert made.top_p() > 3
    assert made.route("given") == "given"
    assert "sample_agent.next_token" not in sys.modules
    with pytest.raises(ModuleNotFoundError, match="offer needs no_such_library"):
        made.offer()


def test_answers_that_the_release_kept(package):
    kept.folder.mkdir()
    files = tomllib.loads(Path(__file__).with_name("kept_by_the_release.toml").read_text(encoding="utf-8"))
    for name, text in files.items():
        kept.path_of(name).write_text(text, encoding="utf-8-sig", newline="\r\n")
    made = package()
    journal = made.Journal()
    key = made.park(journal, "run", {"id": "c1", "name": "book", "arguments": {}})
    assert made.approve(journal, key, "yes", lambda call, key: {"content": "Booked."})["status"] == "done"
    assert made.sample(np.array([0.0, 50.0]), np.random.default_rng(0)) == 1
    assert "with 5 of your answers" in made.said


def text_of(folder):
    return "".join(path.read_text(encoding="utf-8") for path in folder.glob("src/*/*.py"))


def test_a_student_who_did_only_the_core_gets_a_chat_that_works(package, home):
    """The class was given the first eight lessons' cores, and later lessons whole."""
    further = list(filter(catalog.is_further, exercises()))
    cells = [supplied_cell(name) if catalog.lesson_of(name) < "09" else f'check("{name}")' for name in further]
    notebook = {"cells": [{"source": source} for source in ["class_mode()", *cells]]}
    (home / "lessons.ipynb").write_text(json.dumps(notebook), encoding="utf-8")
    made = package(**{name: catalog.reference_code(name) for name in exercises() if name not in further})
    folder = home / "Sample Agent"
    assert "left out" not in made.said
    assert catalog.reference_code("top_p").partition("def ")[2] in text_of(folder)
    assert 'reference("settle")' in text_of(folder) and 'reference("top_p")' not in text_of(folder)
    environment = os.environ | {"PYTHONPATH": str(folder / "src")}
    done = subprocess.run([sys.executable, "-m", "pytest", "-q"], cwd=folder, env=environment, capture_output=True)
    assert b"2 passed" in done.stdout, done.stdout.decode()


@pytest.mark.parametrize("notebook", ["week 1.ipynb", "01_next_token/01_next_token.ipynb"])
def test_a_student_gets_no_reference(package, home, notebook):
    (home / notebook).parent.mkdir(exist_ok=True)
    (home / notebook).write_text(json.dumps({"cells": [{"source": "class_mode()"}]}), encoding="utf-8")
    made = package(top_p="def top_p(): return 1", sample="def sample(): return top_p(), softmax()")
    assert set(made.__all__) & set(exercises()) == set(filter(catalog.is_further, exercises()))
    assert "left out: softmax, generate," in made.said
    assert "incrementaldecoder" not in text_of(home / "Sample Agent")  # The reference of a further exercise.
    assert list(made.decode_stream([b"Z"])) == ["Z", ""]
    with pytest.raises(NotImplementedError, match="softmax is not passed"):
        made.sample()
    with pytest.raises(SystemExit, match=r"The chat needs your .*carry_on"):
        import sample_agent.__main__  # noqa: F401


def test_it_never_overwrites(home, capsys):
    (home / "taken").mkdir()
    (work := home / "taken" / "README.md").write_text("Mine.", encoding="utf-8")
    for target in (work.parent, work):
        assert cli.main(["package", str(target)]) == 1
        assert "never overwrites" in capsys.readouterr().err
    assert [path.read_text(encoding="utf-8") for path in work.parent.iterdir()] == ["Mine."]


@pytest.mark.parametrize("name", ["2fast", "class", "json", "mcp", "course", "agént"])
def test_a_name_that_could_not_be_imported_is_refused(home, name):
    with pytest.raises(CourseError, match="my_"):
        write_package(home / name)
    assert not (home / name).exists()


def test_a_damaged_answer_is_named_and_nothing_is_written(home):
    kept.folder.mkdir()
    kept.path_of("top_p").write_text("def top_p(", encoding="utf-8")
    with pytest.raises(CourseError, match=r"top_p\.py is damaged"):
        write_package(home / "agent")
    assert not (home / "agent").exists()
