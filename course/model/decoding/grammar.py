"""Grammars for llguidance, and the mask that one puts on each next token."""

import json
import re
from collections.abc import Collection, Mapping, Sequence
from functools import lru_cache
from typing import Any

import numpy as np
from llguidance import LLMatcher, LLTokenizer
from numpy.typing import NDArray

from course.model.errors import RequestError

# The spacing of json.dumps, and no other: given free whitespace, a small model can write it for ever.
_SPACING = {"item_separator": ", ", "key_separator": ": ", "whitespace_flexible": False}
_DEFINITIONS = ("$defs", "definitions")


def to_json(value: object) -> str:
    """With the spacing that the grammars hold a model to."""
    try:
        return json.dumps(value, ensure_ascii=False)
    except (TypeError, ValueError, RecursionError) as error:
        raise RequestError(f"Schemas and tools must be plain JSON data: {error}.") from error


def schema_grammar(schema: Mapping[str, Any]) -> str:
    return f"start: {json_rule(schema)}"


def regex_grammar(regex: str) -> str:
    return LLMatcher.grammar_from_regex(regex)


def choices_grammar(choices: Sequence[str]) -> str:
    return "start: " + " | ".join(map(to_json, choices))


class Constraint:
    """Follows one reply through a grammar."""

    def __init__(self, tokenizer: LLTokenizer, grammar: str, ends: Collection[int]) -> None:
        self._end, self._ends = tokenizer.eos_token, [end for end in ends if end < tokenizer.vocab_size]
        self._size = tokenizer.vocab_size
        self._matcher = LLMatcher(tokenizer, grammar, log_level=0)
        self._check()

    @property
    def finished(self) -> bool:
        return self._matcher.is_stopped()

    def forced(self) -> list[int]:
        """The next tokens, as far as the grammar leaves no choice."""
        return self._matcher.compute_ff_tokens()

    def allowed(self) -> NDArray[np.bool_]:
        bits = np.frombuffer(self._matcher.compute_bitmask(), dtype=np.uint8)
        self._check()
        allowed = np.unpackbits(bits, bitorder="little")[: self._size].astype(bool)
        allowed[self._ends] = allowed[self._end]  # llguidance knows one of the tokens that may end a reply.
        return allowed

    def allowed_prefix(self, tokens: list[int]) -> list[int]:
        return tokens[: self._matcher.validate_tokens(tokens)]

    def advance(self, token: int) -> None:
        self._matcher.consume_token(token)
        self._check()

    def _check(self) -> None:
        if self._matcher.is_error():
            first, *rest = re.sub(r"^at \d+\(\d+\): ", "", self._matcher.get_error()).split("\n")
            cause = (first + "".join(line.removeprefix("error:") for line in rest if line.startswith("error:")))[:300]
            raise RequestError(f"The reply cannot be held to this schema or pattern: {cause}. Mend or simplify it.")


def json_rule(schema: Mapping[str, Any]) -> str:
    if not isinstance(schema, Mapping):
        raise RequestError('A schema must be a dict, such as {"type": "object"}.')
    text = to_json(schema)
    # Closing the parts of a combined schema would change what the whole allows.
    is_combined = any(f'"{keyword}":' in text for keyword in ("allOf", "oneOf"))
    return "%json " + json.dumps({**(schema if is_combined else _closed(schema)), "x-guidance": _SPACING})


@lru_cache(maxsize=256)
def loose_json_rule(parameters: str) -> str:
    """For a tool: as much of its schema as a grammar can hold. Whoever runs a call has to check it in any case."""
    whole = json.loads(parameters) | {"type": "object"}
    if not LLMatcher.validate_grammar(schema_grammar(whole)):
        return json_rule(whole)
    # A definition is compiled only once something refers to it. So they start empty, and are filled in last.
    defined = [keyword for keyword in _DEFINITIONS if isinstance(whole.get(keyword), dict)]
    kept: dict[str, Any] = {keyword: {name: {} for name in whole[keyword]} for keyword in defined}

    def holds() -> bool:
        return not LLMatcher.validate_grammar(schema_grammar(kept))

    def keep(schema: Any, into: dict[str, Any]) -> None:
        """Adds each keyword that the grammar can take. Of one that holds schemas, it adds what it can of each."""
        if not isinstance(schema, dict):
            return
        for keyword in sorted(
            schema, key=lambda it: (it in _DEFINITIONS, it == "additionalProperties", it != "required")
        ):
            if keyword == "additionalProperties" and into.get("patternProperties") != schema.get("patternProperties"):
                continue  # It would shut out the keys that the pattern lets in.
            into[keyword] = value = schema[keyword]
            if holds():
                continue
            del into[keyword]
            keyword, parts = "anyOf" if keyword == "oneOf" else keyword, []
            if keyword in ("properties", *_DEFINITIONS) and isinstance(value, dict):
                into[keyword] = {name: {} for name in value}
                parts = list(zip(value.values(), into[keyword].values(), strict=True))
            elif keyword in ("anyOf", "allOf", "prefixItems") and isinstance(value, list):
                into[keyword] = [{} for _ in value]
                parts = list(zip(value, into[keyword], strict=True))
            elif keyword in ("items", "additionalProperties"):
                parts = [(value, into.setdefault(keyword, {}))]
            if not holds():
                del into[keyword]
            for part, room in parts:
                keep(part, room)

    keep(whole, kept)
    return json_rule(kept)


def _closed(schema: Any) -> Any:
    """An object that lists its properties gets no others unless it asks for them, or a small model invents keys."""
    if not isinstance(schema, Mapping):
        return schema
    closed = dict(schema)
    for keyword, value in schema.items():
        if keyword in ("properties", *_DEFINITIONS) and isinstance(value, Mapping):
            closed[keyword] = {name: _closed(part) for name, part in value.items()}
        elif keyword in ("anyOf", "prefixItems") and isinstance(value, list) and "properties" not in schema:
            closed[keyword] = [_closed(part) for part in value]
        elif keyword == "items":
            closed[keyword] = _closed(value)
    listed, required = schema.get("properties"), schema.get("required", [])
    stands_alone = not schema.keys() & {"anyOf", "$ref", "minProperties", "patternProperties"}
    if isinstance(listed, Mapping) and isinstance(required, list) and stands_alone:
        closed.setdefault("additionalProperties", any(name not in list(listed) for name in required))
    return closed
