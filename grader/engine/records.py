"""Reads what the child sent back. The child ran the learner's code, so none of it is trusted to be well formed."""

import json
import re
from dataclasses import dataclass, replace
from typing import Any

from grader.engine import codec
from grader.engine.child import Output
from grader.engine.exercise import UNSTATED


@dataclass(frozen=True)
class Record:
    value: Any = UNSTATED
    changed: tuple[str, ...] = ()
    prints: str = ""
    raised: tuple[str, ...] = ()  # The exception's class names, most exact first.
    error: str = ""  # What happened instead of a value, in words.
    is_runaway: bool = False  # The error has nothing to do with the case's own rule.
    is_fatal: bool = False  # Nothing that the process did afterwards can be relied on.
    missing: str = ""  # The name or the module that was not found.
    # Of a statement:
    skipped: bool = False
    defines: bool = False  # It gave the answer's name a new function.
    has_effects: bool = False  # It wrote a file or used the notebook.

    @property
    def ran(self) -> bool:
        return not (self.error or self.skipped)


RUNAWAYS = {
    "OutOfTime": "It ran out of time. Look for a loop whose condition never becomes false.",
    "MemoryError": "It ran out of memory. Look for a list or string that grows without end.",
    "SystemExit": "It tried to exit Python. Use return to leave a function.",
    "TooMuchOutput": "It returned far more data than the exercise asks for.",
    "Vanished": "Its process ended without returning. Use return to leave a function, never an exit.",
}
_ENDINGS = {"time": "OutOfTime", "memory": "MemoryError", "output": "TooMuchOutput", "exit": "Vanished"}


def read_records(output: Output, count: int) -> list[Record]:
    """As many of the records as the child got to. If it stopped early, the last one says why."""
    records = []
    for line in re.split(rb"\n+", output.data.lstrip(b"\n"), maxsplit=count)[:count]:
        try:
            records.append(_read(json.loads(line)))
        except (ValueError, TypeError, LookupError, ArithmeticError, RecursionError):
            break
    if len(records) < count:
        records.append(Record(error=RUNAWAYS[_ENDINGS[output.ended]], is_runaway=True, is_fatal=True))
    return records


def _read(data: Any) -> Record:
    prints = _printable(data["prints"])
    if "ready" in data or "skipped" in data:
        return Record(skipped="skipped" in data)
    if "value" in data:
        record = Record(codec.decode(data["value"]), tuple(map(str, data["changed"])))
    else:
        record = _failure(data["error"])
    return replace(record, prints=prints, defines=bool(data.get("defines")), has_effects=bool(data.get("has_effects")))


def _failure(error: Any) -> Record:
    kinds, message, line = tuple(map(str, error["kinds"])), _printable(error["message"]), _printable(error["line"])
    where = f" It was at: {line}" if line else ""
    if kinds[0] in RUNAWAYS:
        return Record(error=RUNAWAYS[kinds[0]] + where, is_runaway=True, is_fatal=kinds[0] != "SystemExit")
    if error["halted"]:
        return Record(error=message)
    if kinds[0] == codec.NotPlainDataError.__name__:
        words = f"It gave back an object of type {message}. Return plain data, in the form that the exercise describes."
        return Record(error=words)
    what = _printable(kinds[0]) + (f": {message.rstrip('.')}" if message else "")
    return Record(raised=kinds, error=f"It raised {what}.{where}", missing=_printable(error["missing"] or ""))


def _printable(text: object) -> str:
    """Without lone surrogates, which no file can hold, or the control codes that drive a terminal."""
    return "".join(c if c.isprintable() or c in "\n\t" else repr(c)[1:-1] for c in str(text)[:2000])
