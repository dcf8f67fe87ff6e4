"""Products with weights that never change. They are most of the arithmetic, in inference and in training alike."""

import math
import os
import platform
import timeit
import warnings
from collections.abc import Callable, Iterable
from functools import cache

import torch
from torch import Tensor
from torch.nn import functional

from course.errors import CourseError

Product = Callable[[Tensor], Tensor]
"""`rows @ weight.T`, for one weight and a matrix of rows."""

_IS_X86 = platform.machine().lower() in ("x86_64", "amd64")
HAS_ONEDNN = _IS_X86 and torch.backends.mkldnn.is_available()
HAS_FBGEMM = _IS_X86 and "fbgemm" in torch.backends.quantized.supported_engines
_LARGEST = 127
_MIXED_COLUMNS = 64
_FEWEST_MIXED = 12  # For fewer rows MKL has other kernels, which add in another order.
_FEW_ROWS = 16
_PART_ROWS = 256  # So much of a weight stays in the processor's cache while it is rounded.
_TINY = 1e-30

# torch deprecates quantised tensors, but its FBGEMM takes weights in no other form.
warnings.filterwarnings("ignore", ".*quantized tensor creation", module=__name__)


def chosen_dtype() -> torch.dtype | None:
    name = os.environ.get("COURSE_PRECISION", "").strip().lower()
    if name not in ("", "int8", "float32"):
        raise CourseError(f"COURSE_PRECISION is {name!r}. Set it to int8 or float32, or unset it.")
    return getattr(torch, name) if name else None


@cache
def quicker_dtype(rows: int) -> torch.dtype:
    """With the same instructions, int8 is twice as quick as float32 on one processor and half as quick on another."""

    def seconds(dtype: torch.dtype) -> float:
        inputs, multiply = torch.ones(rows, 576), product(torch.ones(3072, 576), dtype)
        return min(timeit.repeat(lambda: multiply(inputs), number=1, repeat=10))

    return min((torch.float32, torch.int8), key=seconds)


def product(weight: Tensor, dtype: torch.dtype) -> Product:
    return _int8(weight) if dtype == torch.int8 else _floating(weight.to(dtype).contiguous())


def head_product(weight: Tensor, dtype: torch.dtype) -> Product:
    """Most of each token's row is what all rows have in common, so only the rest is rounded."""
    if dtype != torch.int8:
        return product(weight, dtype)
    common = weight.mean(0)
    of_the_rest = _int8(weight.sub_(common))
    return lambda rows: of_the_rest(rows).add_((rows * common).sum(-1, keepdim=True))


def _floating(weight: Tensor) -> Product:
    """torch would call MKL, which is slow on AMD processors. Its oneDNN is quick on any x86."""
    if not (HAS_ONEDNN and weight.is_cpu):
        return lambda rows: functional.linear(rows, weight)
    packed = torch.ops.mkldnn._reorder_linear_weight(weight, 512)

    def multiply(rows: Tensor) -> Tensor:
        spare = -len(rows) % _FEW_ROWS if len(rows) > 1 else 0  # oneDNN compiles and keeps code for each new shape.
        padded = functional.pad(rows, (0, 0, 0, spare)) if spare else rows.contiguous()
        return torch.ops.mkldnn._linear_pointwise(padded, packed, None, "none", [], "")[: len(rows)]

    return multiply


def _int8(weight: Tensor) -> Product:
    """A few columns of a state are so large that the rest would round to nothing. So the weight's columns are brought
    to one size, and both sides are mixed by a rotation that cancels in the product (QuaRot: Ashkboos and others, 2024).
    """
    parts = weight.split(_PART_ROWS)
    sizes = torch.stack([part.square().sum(0) for part in parts]).sum(0).sqrt_().clamp_(min=_TINY)
    rotation = _hadamard(math.gcd(len(sizes), _MIXED_COLUMNS))
    multiply = rounded_product(_mixed(part / sizes, rotation) for part in parts)
    return lambda rows: multiply(_mixed(rows * sizes, rotation))


def rounded_product(parts: Iterable[Tensor]) -> Product:
    """In int8, for a weight that comes in runs of rows, and inputs without outliers."""
    whole, scales = (torch.cat(it) for it in zip(*map(_rounded, parts), strict=True))
    return _whole_by_whole(whole, scales) if HAS_FBGEMM else _float_by_whole(whole, scales)


@cache
def _hadamard(size: int) -> Tensor:
    with torch.inference_mode(False):
        return torch.kron(torch.tensor([[1, 1], [1, -1]]) / 2**0.5, _hadamard(size // 2)) if size > 1 else torch.eye(1)


def _mixed(rows: Tensor, rotation: Tensor) -> Tensor:
    flat = rows.reshape(-1, rotation.shape[0])
    if (count := flat.shape[0]) < _FEWEST_MIXED:
        return torch.cat([flat] * math.ceil(_FEWEST_MIXED / count)).mm(rotation)[:count].view_as(rows)
    return flat.mm(rotation).view_as(rows)


def _rounded(weight: Tensor) -> tuple[Tensor, Tensor]:
    """AVX2 adds two neighbours' products in 16 bits, so each such pair of weights must fit in a byte together."""
    pairs = weight[:, :-1:2] + weight[:, 1::2]
    scales = (torch.maximum(weight.abs().amax(1), pairs.abs_().amax(1)) / _LARGEST).clamp_(min=_TINY)
    return (weight / scales[:, None]).round_().to(torch.int8), scales


def _whole_by_whole(whole: Tensor, scales: Tensor) -> Product:
    """On x86. Each row is rounded on a scale of its own, so its result does not depend on the other rows."""
    zero_points = torch.zeros(len(whole), dtype=torch.long)
    weight = torch._make_per_channel_quantized_tensor(whole, scales.double(), zero_points, 0)
    torch.backends.quantized.engine = "fbgemm"
    packed = torch.ops.quantized.linear_prepack(weight, None)
    round_and_multiply = torch.ops.quantized.linear_with_input_q_dq_qweight_dq_output_fp32.default

    def multiply(rows: Tensor) -> Tensor:
        if rows.shape[0] <= _FEW_ROWS:
            peaks = rows.abs().amax(1, True)
        else:  # abs copies, which now costs more than two further operations.
            peaks = torch.maximum(rows.amax(1, keepdim=True), rows.amin(1, keepdim=True).neg_())
        # torch would ask `packed` for a __torch_function__, and its refusal is a slow C++ exception.
        with torch._C.DisableTorchFunction():
            # Whatever a row of zeros is rounded to, its peak makes the result zero.
            return round_and_multiply(rows / peaks, 1 / _LARGEST, _LARGEST + 1, packed).mul_(peaks)

    return multiply


def _float_by_whole(whole: Tensor, scales: Tensor) -> Product:
    """On Arm. torch's kernel widens the weights as it reads them; for many rows it is quicker to widen them once."""

    def multiply(rows: Tensor) -> Tensor:
        if len(rows) <= _FEW_ROWS and whole.shape[0] % 4 == whole.shape[1] % 16 == 0:
            return torch._weight_int8pack_mm(rows, whole, scales)
        return functional.linear(rows, whole.float()).mul_(scales)

    return multiply
