"""Points imports of the course at the package's own copy, and finds what else a piece of code imports."""

import ast
import re
import sys
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path

import course

_ROOT = Path(course.__file__).parents[1]
_Import = ast.Import | ast.ImportFrom
_PORTABLE: tuple[str, ...] = ("course.agent.", "course.worlds.", "course.evals.", "course.errors.")
_PORTABLE += ("course.bubblewrap.",)
_PORTABLE += ("course.model.clients.", "course.model.environment.")  # The way to a server, and not the model itself.
_TABLE = re.compile(r'Path\(__file__\)\.with_name\("(\w+\.toml)"\)')  # It is copied with its module.
_TYPES_ONLY = ("TYPE_CHECKING", "typing.TYPE_CHECKING")


def support_files(sources: Iterable[str], package: str) -> dict[str, str]:
    """The course's modules that these sources need, by their paths in the package."""
    needed = {module for source in sources for name in _modules(source) for module in _carried_with(name) or ()}
    files = {"support/__init__.py": '"""What the answers and the chat need of the course, copied from it."""\n'}
    for module in sorted(needed):
        place = f"support/{_file_of(module).relative_to(_ROOT / 'course').as_posix()}"
        files[place] = redirected(_source(module), package)
        for table in _TABLE.findall(_source(module)):
            files[Path(place).with_name(table).as_posix()] = _read(_file_of(module).with_name(table))
        if homes := _public_names(module):
            lines = [f"from {home[len(module) :]} import {name} as {name}\n" for name, home in homes.items()]
            files[f"{place}i"] = "".join(
                line for line, home in zip(lines, homes.values(), strict=True) if home in needed
            )
    return files


def redirected(source: str, package: str) -> str:
    """`from course.errors import X` becomes `from my_agent.support.errors import X`, and `mine` the package itself."""
    data, tree = source.encode("utf-8"), ast.parse(source)
    starts = [0, *(at + 1 for at, byte in enumerate(data) if byte == ord("\n"))]  # Column offsets count bytes.
    at_run_time = set(_imports(tree))
    nodes = [node for node in ast.walk(tree) if isinstance(node, _Import)]
    for node in sorted(nodes, key=lambda node: (node.lineno, node.col_offset), reverse=True):
        if text := _redirected_import(node, package, is_for_types=node not in at_run_time):
            start, end = starts[node.lineno - 1] + node.col_offset, starts[(node.end_lineno or 1) - 1]
            data = data[:start] + text.encode("utf-8") + data[end + (node.end_col_offset or 0) :]
    return data.decode("utf-8")


def libraries(source: str, package: str) -> set[str]:
    """What redirected source imports from outside the standard library and the package."""
    return {name.partition(".")[0] for name in _modules(source)} - sys.stdlib_module_names - {package, ""}


def import_block(lines: Iterable[str], package: str) -> str:
    """Imports of one name each, as people write them: joined, sorted and in groups."""
    names: dict[str, set[str]] = defaultdict(set)
    for line in lines:
        start, found, name = line.partition(" import ")
        is_joined = bool(found) and line.startswith("from") and name != "*"
        names[f"{start} import " if is_joined else line].add(name if is_joined else "")
    groups: dict[int, list[str]] = defaultdict(list)
    for start in sorted(names, key=lambda start: (start.startswith("from"), start)):
        root = start.split()[1].partition(".")[0]
        rank = 0 if root == "__future__" else 1 if root in sys.stdlib_module_names else 3 if root == package else 2
        groups[rank].append(start + ", ".join(sorted(names[start])))
    return "\n\n".join("\n".join(groups[rank]) for rank in sorted(groups))


def _redirected_import(node: _Import, package: str, *, is_for_types: bool) -> str:
    """Empty if it stays as it is."""
    lines = []
    for alias in node.names:
        single = (
            ast.Import([alias]) if isinstance(node, ast.Import) else ast.ImportFrom(node.module, [alias], node.level)
        )
        line, module = ast.unparse(single), next(_modules_of(single))
        if line.startswith("from grader import") and alias.name == "mine":
            line = f"import {package} as {alias.asname or 'mine'}"
        elif is_for_types and module.startswith("course.") and isinstance(node, ast.ImportFrom):
            line = f"from typing import Any as {alias.asname or alias.name}"
        elif _carried_with(module):
            line = line.replace("course", f"{package}.support", 1)
            if isinstance(node, ast.Import) and not alias.asname:
                line += f"; from {package} import support as course"
        lines.append((ast.unparse(single), line))
    if all(old == new for old, new in lines):
        return ""
    return "; ".join(import_block([new for _, new in lines], package).replace("\n\n", "\n").splitlines())


@cache
def _carried_with(module: str) -> frozenset[str] | None:
    """The module, and all that it offers or imports of the course. None if it cannot do without the rest."""
    own = _imported_with(module)
    return own and own.union(*(_imported_with(home) or () for home in _public_names(module).values()))


@cache
def _imported_with(module: str) -> frozenset[str] | None:
    """None if that would take the local model, a view or a data file other than a table."""
    found: set[str] = set()
    waiting = [module]
    while waiting:
        if (name := waiting.pop()) in found:
            continue
        if not (name == "course.model" or f"{name}.".startswith(_PORTABLE)) or not _file_of(name).is_file():
            return None
        if "__file__" in _TABLE.sub("", source := _source(name)) and not _public_names(name):
            return None
        found.add(name)
        imported = [other for other in _modules(source) if other.partition(".")[0] == "course"]
        waiting += [*imported, *{name.rpartition(".")[0]} - {"course"}]
    return frozenset(found)


@cache
def _public_names(module: str) -> dict[str, str]:
    """The module that defines each name that a folder loads on demand."""
    stub = _file_of(module).with_suffix(".pyi")
    nodes = ast.parse(_read(stub)).body if module.startswith("course.") and stub.is_file() else []
    return {
        it.name: f"{module}.{node.module}" for node in nodes if isinstance(node, ast.ImportFrom) for it in node.names
    }


def _source(module: str) -> str:
    if module == "course.model":
        return '"""The client for a model server."""\n'
    return _read(_file_of(module))


def _modules(source: str) -> list[str]:
    return [module for node in _imports(ast.parse(source)) for module in _modules_of(node)]


def _modules_of(node: _Import) -> Iterator[str]:
    for alias in node.names:
        if isinstance(node, ast.Import):
            yield alias.name
        else:
            whole = f"{node.module}.{alias.name}"
            is_module = whole.startswith("course.") and _file_of(whole).is_file()
            # Windows and macOS would find journal.py under the name Journal.
            named = whole if is_module and alias.name.islower() else node.module or ""
            yield _public_names(named).get(alias.name, named)


def _imports(node: ast.AST) -> Iterator[_Import]:
    """Those that can run."""
    if isinstance(node, _Import):
        yield node
    elif not (isinstance(node, ast.If) and ast.unparse(node.test) in _TYPES_ONLY):
        for child in ast.iter_child_nodes(node):
            yield from _imports(child)


def _file_of(module: str) -> Path:
    path = _ROOT.joinpath(*module.split("."))
    return path / "__init__.py" if path.is_dir() else path.with_suffix(".py")


def _read(path: Path) -> str:
    return path.read_text(encoding="utf-8")
