"""Where a released name is now. It is looked for in today's source, which is read and never imported.

So a name that only moves needs no entry here. One that is renamed, or that shares its name with another, may.
"""

import ast
from functools import cache
from pathlib import Path

from grader.engine.migration.released import definers, released_names
from grader.engine.source import scopes

# A released module's name, and its whole path today. None if it has gone for good.
RENAMED: dict[str, str | None] = {
    "course.views.outcomes.trials_view": "course.views.outcomes_view",
    "grader.lessons.demo": "grader.demo",
    "grader.lessons.demonstration.demo": "grader.demo",
}

_ROOT = Path(__file__).resolve().parents[3]


def home_of(module: str, name: str) -> str | None:
    """Today's whole path of what `from module import name` gave, through a public module if one has it."""
    if (path := f"{module}.{name}") in RENAMED:
        return RENAMED[path]
    if offers(module, name):
        return path
    heir = successor(module)
    if heir and name in _defined(heir):
        return _public_path(heir, name)
    owners = definers(name, beside=module)
    if len(owners) == 1 and owners != [module]:  # The module had only imported it.
        return home_of(owners[0], name)
    if len(owners) == 1:
        places = [place for place in _modules() if name in _defined(place)]
        paths = [_public_path(place, name) for place in places]
        public = [path for path in paths if path.rpartition(".")[0] in _public_modules()]
        if len(public or paths) == 1:
            return (public or paths)[0]
    return f"{heir}.{name}" if heir and offers(heir, name) else None


@cache
def successor(module: str) -> str | None:
    """The module itself if it is still there, or else the one that defines most of its names."""
    if _file(module):
        return module
    names = released_names()[module]
    # A name that several modules had, such as SYSTEM, says nothing alone of where this one went.
    telling = {name for name in names if definers(name, beside=module) == [module]}
    heirs = [place for place in _modules() if telling & _defined(place)]
    return max(heirs, key=lambda place: len(_defined(place).intersection(names)), default=None)


def offers(module: str, name: str) -> bool:
    return name in _defined(module) or name in _imported(module)


def _public_path(module: str, name: str) -> str:
    exporters = (public for public in _public_modules() if _imported(public).get(name) == module)
    return f"{next(exporters, module)}.{name}"


@cache
def _modules() -> list[str]:
    paths = sorted(path.relative_to(_ROOT).with_suffix("") for path in (_ROOT / "course").rglob("*.py"))
    return [".".join(path.parts).removesuffix(".__init__") for path in paths if path.parts[1] != "solutions"]


@cache
def _public_modules() -> list[str]:
    return [module for module in _modules() if (file := _file(module)) and file.suffix == ".pyi"]


def _file(module: str) -> Path | None:
    path = _ROOT.joinpath(*module.split("."))
    return next(filter(Path.is_file, [path / "__init__.pyi", path / "__init__.py", path.with_suffix(".py")]), None)


@cache
def _statements(module: str) -> list[ast.stmt]:
    file = _file(module)
    return ast.parse(file.read_bytes()).body if file else []


@cache
def _defined(module: str) -> set[str]:
    kinds = scopes.Definition | ast.Assign | ast.AnnAssign
    return {name for node in _statements(module) if isinstance(node, kinds) for name in scopes.bound_names(node)}


@cache
def _imported(module: str) -> dict[str, str]:
    """Each name with the module that it is taken from. Only stubs have relative imports."""
    return {
        alias.asname or alias.name: f"{module}.{node.module}" if node.level else str(node.module)
        for node in _statements(module)
        if isinstance(node, ast.ImportFrom)
        for alias in node.names
    }
