"""A notebook cell as top-level statements, each with what it reads and binds. Nothing here runs any of them."""

import ast
import re
import warnings
from dataclasses import dataclass, replace
from functools import lru_cache

from grader.engine.source import scopes

# The cell magics whose bodies are Python that runs in the notebook's own namespace.
_PYTHON_MAGICS = {"%%time", "%%capture", "%%prun"}
_TIMED_LINE = re.compile(r"^([ \t]*(?:[\w, ]+= *)?)%(?:time|prun) +", re.MULTILINE)


@dataclass(frozen=True)
class Statement:
    node: ast.stmt
    text: str
    line: int  # Where it starts in its cell.
    binds: set[str]
    reads: set[str]
    changes: set[str]

    @property
    def is_import(self) -> bool:
        return isinstance(self.node, ast.Import | ast.ImportFrom)

    @property
    def is_stub(self) -> bool:
        return isinstance(self.node, scopes.Function) and all(map(_does_nothing, self.node.body))

    @property
    def is_conditional(self) -> bool:
        """Whether an earlier binding can outlive this statement."""
        return not isinstance(self.node, scopes.Definition) and _is_compound(self.node)


@lru_cache(maxsize=1024)  # A class's notebooks share most of their cells.
def read_cell(source: str) -> tuple[Statement, ...] | SyntaxError:
    try:
        text, tree = _parse(source.replace("\r\n", "\n").replace("\r", "\n").removeprefix("\ufeff"))
        lines = text.encode("utf-8").split(b"\n")  # Column offsets count bytes.
        return tuple(part for node in tree.body for part in _one_module_each(_statement(node, lines)))
    except SyntaxError as error:
        return error.with_traceback(None)
    except (RecursionError, MemoryError):
        return SyntaxError("the code is nested too deeply")
    except ValueError:
        return SyntaxError("the cell holds a character that Python cannot read")


def statements_of(source: str) -> tuple[Statement, ...]:
    """Empty for a cell that does not parse, since a kernel runs none of it."""
    parsed = read_cell(source)
    return () if isinstance(parsed, SyntaxError) else parsed


def describe(error: SyntaxError) -> str:
    where = f" on line {error.lineno}: {(error.text or '').strip()[:120]}" if error.lineno else ""
    return f"{error.msg}{where}"


def _parse(source: str) -> tuple[str, ast.Module]:
    with warnings.catch_warnings(action="ignore"):  # A check keeps standard error quiet, whatever escapes it reads.
        try:
            return source, ast.parse(source)
        except SyntaxError:
            plain = _without_magics(source)
            return plain, ast.parse(plain)


def _without_magics(source: str) -> str:
    from IPython.core.inputtransformer2 import TransformerManager

    first, _, rest = source.lstrip().partition("\n")
    while first.startswith("%%") and first.split()[0] in _PYTHON_MAGICS:
        source = rest
        first, _, rest = source.lstrip().partition("\n")
    try:
        return str(TransformerManager().transform_cell(_TIMED_LINE.sub(r"\1", source)))
    except RuntimeError:  # IPython gives up on a cell with hundreds of magics.
        return source


def _does_nothing(node: ast.stmt) -> bool:
    if isinstance(node, ast.Raise):
        return node.exc is not None and scopes.root_name(node.exc) == "NotImplementedError"
    return isinstance(node, ast.Pass) or (isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant))


def _is_compound(node: ast.stmt) -> bool:
    return hasattr(node, "body") or isinstance(node, ast.Match)


def _statement(node: ast.stmt, lines: list[bytes]) -> Statement:
    binds, reads = scopes.bound_names(node), scopes.free_names(node)
    changes = scopes.changed_names(scopes.in_scope(node))
    if isinstance(node, scopes.Definition):
        changes |= scopes.changed_names(part for top in node.decorator_list for part in ast.walk(top))
    elif _is_compound(node):
        reads -= binds  # A loop's own variables.
    elif isinstance(node, ast.AnnAssign) and node.value is None:
        binds = set()
    return Statement(node, _text(node, lines), _first_line(node), binds, reads, changes)


def _one_module_each(statement: Statement) -> list[Statement]:
    """`import a, b` as two statements, so that a module which a check lacks or forbids costs only itself."""
    if not isinstance(statement.node, ast.Import) or len(statement.node.names) == 1:
        return [statement]
    parts = [part for alias in statement.node.names for part in statements_of(ast.unparse(ast.Import([alias])))]
    return [replace(part, line=statement.line) for part in parts]


def _first_line(node: ast.stmt) -> int:
    return min(part.lineno for part in [node, *getattr(node, "decorator_list", [])])


def _text(node: ast.stmt, lines: list[bytes]) -> str:
    own = lines[_first_line(node) - 1 : node.end_lineno]
    own[-1] = own[-1][: node.end_col_offset]
    own[0] = own[0][node.col_offset :]
    return b"\n".join(own).decode("utf-8")
