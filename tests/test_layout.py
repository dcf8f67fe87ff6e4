import ast
import subprocess
import sys
from importlib import import_module
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
# Each folder of course/ may import only those that come after it.
LAYERS = ["views", "evals", "worlds", "training", "agent", "model"]
PUBLIC = {"course", "course.agent", "course.training", "course.evals", "course.views", "grader"}


def imports(path):
    """Each as a module and a name, counting those inside functions and those for types."""
    flags = ast.PyCF_ONLY_AST | ast.PyCF_ALLOW_TOP_LEVEL_AWAIT
    for node in ast.walk(compile(path.read_text(encoding="utf-8"), path, "exec", flags)):
        if isinstance(node, ast.ImportFrom):
            yield from ((node.module or "", alias.name) for alias in node.names)
        elif isinstance(node, ast.Import):
            yield from ((alias.name, "") for alias in node.names)


def imported_by(folder, depth):
    names = (f"{module}.{name}" for path in (ROOT / folder).rglob("*.py") for module, name in imports(path))
    return {".".join(name.split(".")[:depth]) for name in names}


def loaded_by(code):
    report = "import sys; print(*{'torch', 'transformers', 'matplotlib'} & set(sys.modules))"
    return subprocess.run([sys.executable, "-c", f"{code}; {report}"], capture_output=True, check=True).stdout.split()


def test_the_packages_import_one_way():
    assert not imported_by("course", 1) & {"grader", "course_cli", "solutions", "tests"}
    assert not imported_by("grader", 1) & {"course_cli", "solutions", "tests"}


@pytest.mark.parametrize("layer", LAYERS)
def test_a_folder_of_the_course_imports_only_those_below_it(layer):
    above = {f"course.{name}" for name in LAYERS[: LAYERS.index(layer)]}
    assert not imported_by(f"course/{layer}", 2) & above


@pytest.mark.parametrize("lesson", sorted((ROOT / "solutions").glob("*.py")), ids=lambda path: path.stem)
def test_a_lesson_imports_only_public_modules(lesson):
    ours = [(module, name) for module, name in imports(lesson) if module.partition(".")[0] in ("course", "grader")]
    assert ours
    for module, name in ours:
        assert module in PUBLIC or module.rpartition(".")[0] == "course.worlds"
        assert not name or name in getattr(import_module(module), "__all__", [name])


def test_importing_the_packages_loads_nothing_heavy():
    assert loaded_by("from course import *; from grader import *; import course_cli.main, grader.cli") == []


def test_the_agent_needs_no_torch():
    assert loaded_by("from course.agent import *") == []
