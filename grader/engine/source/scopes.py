"""Which names a piece of syntax reads, binds and changes in place."""

import ast
from collections.abc import Iterable, Iterator

Function = ast.FunctionDef | ast.AsyncFunctionDef
Definition = Function | ast.ClassDef
_Callable = Function | ast.Lambda
_OwnScope = Definition | ast.Lambda
_Comprehension = ast.ListComp | ast.SetComp | ast.DictComp | ast.GeneratorExp

_CHANGING_METHODS = {
    *("add", "append", "clear", "discard", "extend", "insert", "pop"),
    *("register", "remove", "reverse", "setdefault", "sort", "update"),
}


def in_scope(node: ast.AST) -> Iterator[ast.AST]:
    """The node and all below it, short of the insides of functions and classes."""
    yield node
    if not isinstance(node, _OwnScope):
        for child in ast.iter_child_nodes(node):
            if not (isinstance(node, ast.comprehension) and child is node.target):
                yield from in_scope(child)


def bound_names(node: ast.AST) -> set[str]:
    names = set()
    for part in in_scope(node):
        match part:
            case ast.Name(id=name, ctx=ast.Store()):
                names.add(name)
            case ast.alias():
                names.add(part.asname or part.name.partition(".")[0])
            case ast.AST(name=str(name)):  # type: ignore[misc]  # A def, a class, `except ... as` or a capture.
                names.add(name)
    return names


def free_names(node: ast.AST) -> set[str]:
    """The names that the node reads from the scope around it, now or when it is called."""
    if isinstance(node, ast.Name):
        return {node.id} if isinstance(node.ctx, ast.Load) else set()
    if isinstance(node, _Callable):
        return header_names(node) | _body_names(node)
    names = _free_in(ast.iter_child_nodes(node))
    if isinstance(node, _Comprehension):
        targets = {name for loop in node.generators for name in bound_names(loop.target)}
        return names - targets | free_names(node.generators[0].iter)
    if isinstance(node, ast.AugAssign):
        return names | bound_names(node.target)
    return names


def header_names(node: Function | ast.Lambda) -> set[str]:
    """The names that defining a function reads at once: decorators, defaults and annotations."""
    if isinstance(node, ast.Lambda):
        return free_names(node.args)
    return _free_in([node.args, *node.decorator_list, *filter(None, [node.returns])])


def changed_names(nodes: Iterable[ast.AST]) -> set[str]:
    """The names whose objects these nodes change in place, as in `TABLE[key] = 1` or `TABLE.update(...)`."""
    targets: list[ast.expr] = []
    for node in nodes:
        if isinstance(node, ast.Subscript | ast.Attribute) and not isinstance(node.ctx, ast.Load):
            targets.append(node)
        elif isinstance(node, ast.Attribute) and node.attr in _CHANGING_METHODS:
            targets.append(node.value)
    return {name for name in map(root_name, targets) if name}


def root_name(node: ast.expr) -> str | None:
    """`a` for `a.b[0].c(1)`."""
    while isinstance(node, ast.Subscript | ast.Attribute | ast.Call):
        node = node.func if isinstance(node, ast.Call) else node.value
    return node.id if isinstance(node, ast.Name) else None


def _free_in(nodes: Iterable[ast.AST]) -> set[str]:
    return {name for node in nodes for name in free_names(node)}


def _body_names(node: Function | ast.Lambda) -> set[str]:
    body: list[ast.AST] = [node.body] if isinstance(node, ast.Lambda) else list(node.body)
    own = {part.arg for part in ast.iter_child_nodes(node.args) if isinstance(part, ast.arg)}
    own |= {name for part in body for name in bound_names(part)}
    declared = {name for part in ast.walk(node) if isinstance(part, ast.Global) for name in part.names}
    return _free_in(body) - (own - declared)
