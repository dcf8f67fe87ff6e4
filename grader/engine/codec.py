"""Plain data as tagged JSON: all that crosses between the grader and the process that runs an answer.

Scalars and lists stand as they are, and everything else is `{tag: payload}`. No other object crosses, so an answer
cannot bring its own `__eq__` to the judge. NumPy loads only if an array does.
"""

import datetime
import math
import sys
from typing import Any


class NotPlainDataError(Exception):
    """A value that the codec does not carry."""


def encode(value: Any) -> Any:
    if type(value) in (int, str) or (type(value) is float and math.isfinite(value)):  # Most values, by far.
        return value
    numpy = sys.modules.get("numpy")
    if numpy and isinstance(value, numpy.ndarray) and value.dtype.kind in "biuf":
        return {"array": [value.dtype.name, list(value.shape), encode(value.ravel().tolist())]}
    if numpy and isinstance(value, numpy.generic):
        value = float(value) if value.dtype.kind == "f" else value.item()
    match value:
        case float() if not math.isfinite(value):
            return {"float": repr(float(value))}
        case None | int() | float() | str():
            return value
        case list():
            return [encode(item) for item in value]
        case dict():
            return {"dict": [[encode(key), encode(item)] for key, item in value.items()]}
        case tuple():
            return {"tuple": [encode(item) for item in value]}
        case set() | frozenset():
            return {"set": [encode(item) for item in value]}
        case bytes() | bytearray():
            return {"bytes": value.hex()}
        case datetime.date() if not isinstance(value, datetime.datetime):
            return {"date": value.isoformat()}
    raise NotPlainDataError(type(value).__name__)


def decode(data: Any) -> Any:
    """The inverse of `encode`. The data is the child's word, so a wrong shape raises ValueError or TypeError."""
    if type(data) not in (list, dict):
        return data
    match data:
        case list():
            return [decode(item) if type(item) in (list, dict) else item for item in data]
        case {"dict": list(pairs)}:
            return {decode(key): decode(item) for key, item in pairs}
        case {"tuple": list(items)}:
            return tuple(decode(items))
        case {"set": list(items)}:
            return set(decode(items))
        case {"bytes": str(digits)}:
            return bytes.fromhex(digits)
        case {"float": str(text)}:
            return float(text)
        case {"date": str(text)}:
            return datetime.date.fromisoformat(text)
        case {"array": [str(kind), list(shape), list(items)]} if kind.rstrip("0123456789") in _ARRAY_KINDS:
            import numpy as np

            return np.array(decode(items), dtype=kind).reshape(shape)
    raise ValueError("unknown tag")


_ARRAY_KINDS = {"bool", "int", "uint", "float"}
