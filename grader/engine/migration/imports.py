"""Points a learner's imports, and their dotted uses such as `course.worlds.journal.Journal`, at today's modules.

It goes by the text, since a cell may hold magics or not parse yet, and all else must stay as the learner typed it.
Code that is up to date comes back unchanged, so nobody needs to know which release it was written for.
"""

import ast
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache

from grader.engine.migration.homes import home_of, offers, successor
from grader.engine.migration.released import released_names

_GAP = r"(?:[ \t]|\\\r?\n)"
_NAMES = rf"[\w.*]+(?:{_GAP}+as{_GAP}+\w+)?"
_LIST = rf"{_NAMES}(?:{_GAP}*+,{_GAP}*+{_NAMES})*+"
_PIECE = re.compile(
    rf"""
      (?P<comment>\#.*)
    | (?P<prefix>\b[rRbBuUfF]{{1,2}})?(?P<string>
          (?P<long>'{{3}}|"{{3}})(?s:\\.|(?!(?P=long)).)*+(?P=long)?
        | (?P<short>['"])(?:\\(?s:.)|(?!(?P=short)).)*+(?P=short)? )
    | (?P<statement>\b(?:from{_GAP}++[\w.]++{_GAP}++)?import\b{_GAP}*+(?:\((?:\#.*+|[\w\s,])*+\)|{_LIST}))
    | (?P<dotted>(?<![\w.])\w++(?:\.\w++)++)
    """,
    re.VERBOSE,
)
_FIELD = re.compile(r"\{[^{}]*\}")  # Of an f-string.
_LINE_END = re.compile(r"[ \t\r]*(?:#|$)", re.MULTILINE)


@dataclass(frozen=True)
class _Import:
    """One name of an import statement."""

    module: str  # Empty after a plain `import`.
    name: str
    alias: str | None = None

    @property
    def path(self) -> str:
        return f"{self.module}.{self.name}" if self.module else self.name

    @property
    def bound(self) -> str:
        return self.alias or self.name.partition(".")[0]

    @property
    def target(self) -> str:
        """What the bound name stands for: after `import a.b`, that is `a`."""
        return self.path if self.module or self.alias else self.bound

    def __str__(self) -> str:
        return self.name if self.alias in (None, self.name) else f"{self.name} as {self.alias}"


def migrated(cells: Sequence[str]) -> tuple[str, ...]:
    """One notebook's code cells, which go together because a module is imported in one and used in another."""
    return _migrated(tuple(cells))


@lru_cache(maxsize=8)  # Each exercise of a notebook is marked from the same cells.
def _migrated(cells: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(map(_Migration(cells).rewrite, cells))


class _Migration:
    def __init__(self, cells: Sequence[str]) -> None:
        pieces = [piece for cell in cells for piece in _pieces(cell)]
        self._words = {word for cell in cells for word in re.findall(r"\w+", cell)}
        self._dotted = {piece["dotted"] for piece in pieces if piece["dotted"]}
        statements = {piece["statement"] for piece in pieces if piece["statement"]}
        self._imports = [one for statement in sorted(statements) for one in _read(statement)]
        self._modules: defaultdict[str, set[_Import]] = defaultdict(set)  # By the name that they bind.
        for one in filter(self._is_released_module, self._imports):
            self._modules[one.bound].add(one)
        self._new_uses: dict[str, str] = {}
        self._needed: defaultdict[_Import, set[str]] = defaultdict(set)  # What the new uses need imported beside it.
        for use in self._dotted:
            self._follow(use)

    def rewrite(self, text: str) -> str:
        return _PIECE.sub(self._rewrite_piece, text)

    def _is_released_module(self, one: _Import) -> bool:
        names = released_names().get(one.path)
        if names is not None and one.module and offers(one.module, one.name):  # `token_strip` is a function now.
            return any(f"{one.bound}.{name}" in self._dotted for name in names)
        return names is not None

    def _follow(self, use: str) -> None:
        root, *attributes = use.split(".")
        for one in sorted(self._modules.get(root, ()), key=str):
            module, rest = one.target, list(attributes)
            while rest and f"{module}.{rest[0]}" in released_names():
                module += f".{rest.pop(0)}"
            heir = successor(module)
            if rest and rest[0] in released_names()[module]:
                if heir and offers(heir, rest[0]) and module in (heir, one.target):
                    continue
                home = home_of(module, rest.pop(0))
                needed = home and home.rpartition(".")[0]
            else:
                is_in_place = module in (heir, one.target) or offers(*module.rsplit(".", 1))
                home = needed = None if is_in_place else heir
            if home and needed:
                self._new_uses[use] = ".".join([home, *rest])
                covering = [other for other in self._modules[root] if f"{module}.".startswith(f"{other.path}.")]
                for other in covering or self._modules[root]:
                    self._needed[other].add(needed)
                return

    def _rewrite_piece(self, piece: re.Match[str]) -> str:
        if piece["statement"]:
            return self._rewrite_statement(piece)
        if _is_f_string(piece):
            return _FIELD.sub(lambda field: self.rewrite(field[0]), piece[0])
        if piece["short"] and (module := piece["string"][1:-1]) in released_names():  # For `-m` or `import_module`.
            return piece[0].replace(module, successor(module) or module)
        return self._new_uses.get(piece["dotted"], piece[0])

    def _rewrite_statement(self, piece: re.Match[str]) -> str:
        old = _read(piece[0])
        new = list(dict.fromkeys(today for one in old for today in self._today(one)))
        if new == list(dict.fromkeys(old)):
            return piece[0]
        before = piece.string[piece.string.rfind("\n", 0, piece.start()) + 1 : piece.start()]
        ends_line = _LINE_END.match(piece.string, piece.end())
        lines = _written(new)
        text = "; ".join(lines) if before.strip() or not ends_line else f"\n{before}".join(lines)
        notes = re.findall(r"#.*", piece[0])
        if gone := [one.bound for one in new if one.path == "typing.Any"]:
            notes.append(f"# No longer part of the course: {', '.join(gone)}")
        return "  ".join([text, *notes]) if ends_line else text

    def _today(self, one: _Import) -> list[_Import]:
        if one in self._modules.get(one.bound, ()):
            return self._module_today(one)
        if one.module not in released_names():
            return [one]
        if one.name == "*":
            return self._star_today(one.module)
        if successor(one.module) == one.module and one.name not in released_names()[one.module]:
            return [one]  # A name of today's, or a slip that is better left to its own error.
        path = home_of(one.module, one.name)
        return [one if path == one.path else _import_of(path, one.bound)]

    def _module_today(self, one: _Import) -> list[_Import]:
        needed = [_Import("", module) for module in sorted(self._needed[one])]
        heir = successor(one.path)
        if heir == one.path:
            return [one, *needed]
        if one.target == one.path:
            return [_import_of(heir, one.bound), *needed]
        return needed or [_Import("", heir or one.bound)]

    def _star_today(self, module: str) -> list[_Import]:
        heir = successor(module)
        wanted = self._words - {one.bound for one in self._imports}
        strays = [name for name in released_names()[module] if name in wanted and not (heir and offers(heir, name))]
        imports = [_import_of(home_of(module, name), name) for name in strays]
        return [_Import(heir, "*"), *imports] if heir else imports or [_Import("", "course")]


def _pieces(text: str) -> Iterator[re.Match[str]]:
    for piece in _PIECE.finditer(text):
        yield piece
        if _is_f_string(piece):
            yield from (inner for field in _FIELD.findall(piece[0]) for inner in _PIECE.finditer(field))


def _is_f_string(piece: re.Match[str]) -> bool:
    return "f" in (piece["prefix"] or "").lower()


def _read(statement: str) -> list[_Import]:
    """Empty for one that does not parse."""
    try:
        [node] = ast.parse(statement).body
    except (SyntaxError, ValueError):
        return []
    assert isinstance(node, ast.Import | ast.ImportFrom)
    module = "." * node.level + (node.module or "") if isinstance(node, ast.ImportFrom) else ""
    return [_Import(module, alias.name, alias.asname) for alias in node.names]


def _import_of(path: str | None, bound: str) -> _Import:
    """What has gone for good becomes `Any`, which costs only the code that runs it, and not a type hint."""
    module, _, name = (path or "typing.Any").rpartition(".")
    return _Import(module, name, bound)


def _written(imports: Sequence[_Import]) -> list[str]:
    lines: defaultdict[tuple[str, str], list[str]] = defaultdict(list)
    for one in imports:
        stands_alone = not one.module or one.name == "*"
        lines[one.module, str(one) * stands_alone].append(str(one))
    return [f"from {module} " * bool(module) + f"import {', '.join(names)}" for (module, _), names in lines.items()]
