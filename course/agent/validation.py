"""JSON Schema as servers really write it."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import jsonschema
import regex
from jsonschema import validators


def validator_for(schema: Any, default: Any = jsonschema.Draft202012Validator) -> Any:
    """jsonschema's function of this name, but a `pattern` may be in JavaScript's dialect, as the standard has it."""
    kind: Any = validators.extend(validators.validator_for(schema, default), {"pattern": _pattern})  # type: ignore[no-untyped-call]
    kind.check_schema = partial(kind.check_schema, format_checker=None)  # Or it compiles each pattern with `re`.
    return kind


def _pattern(_validator: object, pattern: str, value: object, _schema: object) -> Iterator[Exception]:
    if isinstance(value, str) and not regex.search(pattern, value, timeout=1):
        yield jsonschema.ValidationError(f"{value!r} does not match {pattern!r}")
