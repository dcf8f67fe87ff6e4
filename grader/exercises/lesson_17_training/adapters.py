"""`adapted` and `merge`: the same arithmetic, beside the weight and inside it."""

from collections.abc import Callable
from typing import Any

import numpy as np

from grader.engine.exercise import Case, Exercise, require, same

# Many libraries scale the adapter, as by one over the rank.
_SCALED = "The adapter's part is {:.3g} times what it should be. Do not scale it, by the rank or by anything else."
_AT_ANY_RANK = "What the adapter gives is added as it is, whatever the rank."


def _matrices(seed: int, rows: int, inputs: int, outputs: int, rank: int) -> dict[str, Any]:
    rng = np.random.default_rng(seed)
    shapes = {"x": (rows, inputs), "weight": (outputs, inputs), "a": (rank, inputs), "b": (outputs, rank)}
    return {name: rng.integers(-3, 4, size=shape).astype(float) for name, shape in shapes.items()}


def _drive_adapted(
    answer: Callable[..., Any], x: Any, weight: Any, a: Any, b: Any, x_is_trained: bool
) -> dict[str, Any]:
    import torch

    def frozen(rows: Any) -> Any:
        uses.append(1)
        with torch.autograd.graph.saved_tensors_hooks(lambda tensor: tensor, lambda tensor: tensor):
            return rows @ torch.tensor(weight).T

    def note_size(tensor: Any) -> Any:
        """Whatever x is multiplied by is saved for the gradient, however the product is written."""
        sizes.append(tensor.numel())
        return tensor

    uses: list[int] = []
    sizes = [0]
    leaves = [torch.tensor(x, requires_grad=x_is_trained), *(torch.tensor(it, requires_grad=True) for it in (a, b))]
    with torch.autograd.graph.saved_tensors_hooks(note_size, lambda tensor: tensor):
        output = answer(leaves[0] * 1, frozen, *leaves[1:])
    if not isinstance(output, torch.Tensor) or not output.requires_grad:
        return {"output": None}
    output.sum().backward()
    return {
        "output": output.detach().numpy(),
        "gradients": [None if leaf.grad is None else leaf.grad.numpy() for leaf in leaves],
        "largest": max(sizes),
        "uses": len(uses),
    }


def _adapted_case(rule: str, seed: int, *sizes: int, x_is_trained: bool = True, **times: float) -> Case:
    """`times` multiplies the matrices that it names."""
    given = {name: matrix * times.get(name, 1) for name, matrix in _matrices(seed, *sizes).items()}
    shown = ", ".join(f"{name} of shape {given[name].shape}" + " (all zero)" * (times.get(name) == 0) for name in "xab")
    expected = given["x"] @ (given["weight"] + given["b"] @ given["a"]).T
    return Case(rule, given | {"x_is_trained": x_is_trained}, expected, shown=f"adapted with {shown}")


def _factor(due: Any, got: Any) -> float | None:
    """How many times `due` it is, if it is a multiple other than 0 or 1."""
    if not due.any():
        return None
    factor = float((got * due).sum() / (due * due).sum())
    return factor if factor and abs(factor - 1) > 0.01 and np.allclose(got, factor * due, atol=1e-4) else None


def _require_value(case: Case, got: Any, without_adapter: Any, tolerance: float) -> None:
    why = case.rule
    if got.shape == case.expected.shape and (factor := _factor(case.expected - without_adapter, got - without_adapter)):
        why = _SCALED.format(factor)
    require(same(case.expected, got, tolerance), why, expected=case.expected, got=got)


def _side_by_side(label: str, names: str, expected: list[Any], got: list[Any]) -> dict[str, Any]:
    labels = [label.format(name) for name in names.split()]
    return {"expected": dict(zip(labels, expected, strict=True)), "got": dict(zip(labels, got, strict=True))}


def _judge_adapted(case: Case, got: Any) -> None:
    require(got["output"] is not None, "Return a tensor that is still joined to x, a and b. Detach nothing.")
    x, weight, a, b, x_is_trained = case.given.values()
    _require_value(case, got["output"], x @ weight.T, tolerance=1e-4)
    ones = np.ones_like(case.expected)
    gradients = [ones @ (weight + b @ a) if x_is_trained else None, (ones @ b).T @ x, ones.T @ x @ a.T]
    why = "The value is right, but the gradient must reach x, a and b, through both paths. Detach nothing."
    if not (a.any() and b.any()):
        why += " Go through the side path even while it adds nothing, or it would never be trained."
    shown = _side_by_side("gradient of {}", "x a b", gradients, got["gradients"])
    require(same(gradients, got["gradients"], 1e-4), why, **shown)
    if weight.size > 1000:  # Only here is b @ a larger than all else.
        require(got["uses"] == 1, "Call frozen once.", expected="1 call", got=f"{got['uses']} calls")
        why = "That is more arithmetic than it needs. Go through a and then b: never form b @ a."
        require(got["largest"] < weight.size, why, expected="thin matrices", got=f"one of {got['largest']} numbers")


ADAPTED = Exercise(
    name="adapted",
    cases=[
        _adapted_case("Add x, through a and then through b, to what the frozen layer always gave.", 23, 1, 2, 2, 1),
        _adapted_case(_AT_ANY_RANK, 5, 2, 4, 5, 3),
        _adapted_case("a is (rank, inputs) and b is (outputs, rank), so both need transposing.", 2, 2, 2, 2, 2),
        _adapted_case("Inputs, outputs, rank and rows can all differ.", 3, 5, 4, 3, 2),
        _adapted_case("Add x, through a and then through b, to the frozen layer's output.", 4, 2, 40, 50, 2),
        _adapted_case("The rank can be above the inputs and the outputs.", 6, 1, 1, 2, 9),
        _adapted_case("While b is zero, the layer gives what it always gave.", 0, 1, 2, 2, 1, b=0),
        _adapted_case("While a is zero, the layer gives what it always gave.", 7, 2, 3, 2, 2, a=0),
        _adapted_case("a and b are trained even if x needs no gradient.", 8, 2, 3, 2, 2, x_is_trained=False),
        _adapted_case("Round nothing, and cap nothing.", 9, 2, 3, 2, 2, x=100 / 7, a=100 / 3, b=100 / 9),
    ],
    random_case=lambda rng: _adapted_case("Any shapes.", rng.randrange(10**6), *(rng.randint(1, 4) for _ in range(4))),
    drive=_drive_adapted,
    judge=_judge_adapted,
    forbids=["peft"],
    hints=["`x @ a.T` has one row for each row of x, and `rank` columns.", "`@` works from left to right."],
)


def _drive_merge(answer: Callable[..., Any], weight: Any, a: Any, b: Any, dtypes: list[str]) -> dict[str, Any]:
    import torch

    tensors = [torch.tensor(it, dtype=getattr(torch, name)) for it, name in zip((weight, a, b), dtypes, strict=True)]
    merged = answer(*tensors)
    if not isinstance(merged, torch.Tensor):
        return {"merged": None}
    return {
        "merged": merged.detach().double().numpy(),
        "dtype": str(merged.dtype),
        "after": [tensor.detach().double().numpy() for tensor in tensors],
        "dtypes": [str(tensor.dtype).removeprefix("torch.") for tensor in tensors],
    }


def _merge_of(rule: str, weight: Any, a: Any, b: Any, dtypes: str) -> Case:
    """Every number must be one that its dtype holds exactly."""
    given = {"weight": np.array(weight), "a": np.array(a), "b": np.array(b)}
    shown = "merge({}, {}, {})".format(*(matrix.tolist() for matrix in given.values()))
    shown += ", with weight in {}, a in {} and b in {}".format(*dtypes.split())
    return Case(rule, given | {"dtypes": dtypes.split()}, given["weight"] + given["b"] @ given["a"], shown=shown)


def _merge_case(rule: str, seed: int, *sizes: int, dtypes: str = "float32 float32 float32", scale: float = 1) -> Case:
    _, weight, a, b = _matrices(seed, 1, *sizes).values()
    return _merge_of(rule, weight, a * scale, b * scale, dtypes)


def _judge_merge(case: Case, got: Any) -> None:
    require(got["merged"] is not None, "Return a tensor.")
    *before, dtypes = case.given.values()
    _require_value(case, got["merged"], before[0], tolerance=1e-12 if dtypes[0] == "float64" else 1e-6)
    due = f"torch.{dtypes[0]}"
    require(got["dtype"] == due, "Return the weight's dtype, whichever that is.", expected=due, got=got["dtype"])
    why = "Leave the three tensors unchanged."
    require(same(before, got["after"]), why, **_side_by_side("{} afterwards", "weight a b", before, got["after"]))
    require(dtypes == got["dtypes"], why, **_side_by_side("{} afterwards", "weight a b", dtypes, got["dtypes"]))


_CONVERT = "Convert a and b to the weight's dtype before you multiply."
_ANY_DTYPE = "The weight, a and b can each have any dtype. Work in the weight's."

MERGE = Exercise(
    name="merge",
    cases=[
        _merge_case("Add to the weight the matrix that the adapter stands for.", 1, 2, 2, 1),
        _merge_case(_AT_ANY_RANK, 5, 4, 5, 3),
        _merge_case("The order of a product matters: the sum must be (outputs, inputs).", 2, 2, 2, 2),
        _merge_case("Inputs, outputs and rank can all differ.", 3, 4, 3, 2),
        _merge_case("A weight of one row is still a matrix.", 4, 3, 1, 1),
        _merge_case("A small change counts too.", 3, 2, 2, 2, scale=1 / 256),
        _merge_case("An adapter of zeros leaves the weight's values.", 3, 2, 2, 2, scale=0),
        _merge_case(_CONVERT, 3, 2, 2, 2, dtypes="float32 float16 float16", scale=101),
        _merge_case(_CONVERT, 3, 2, 2, 2, dtypes="float32 bfloat16 bfloat16", scale=37),
        *(
            _merge_case(_ANY_DTYPE, 6, 3, 2, 2, dtypes=dtypes)
            for dtypes in (
                "bfloat16 float16 float16",
                "float16 float16 float16",
                "float16 float32 bfloat16",
                "float32 float32 float16",
            )
        ),
        _merge_of(_ANY_DTYPE, [[0.1]], [[2047.0], [1 / 64]], [[2047.0, 1 / 64]], "float64 float16 float16"),
    ],
    random_case=lambda rng: _merge_case("Any shapes.", rng.randrange(10**6), *(rng.randint(1, 4) for _ in range(3))),
    drive=_drive_merge,
    judge=_judge_merge,
    forbids=["peft"],
    hints=[
        "`x @ a.T @ b.T` is `x @ (b @ a).T`.",
        "`a.to(weight.dtype)` converts. `+=` would change the weight itself.",
    ],
)
