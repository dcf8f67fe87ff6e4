"""Wording files: the templates from which tasks get their messages. The head of tuning.toml describes the format."""

import tomllib
from pathlib import Path
from typing import Annotated, Literal

from pydantic import BaseModel, Field, ValidationError

from course.errors import CourseError
from course.evals.cases import first_fault, read_text

MEASURING = Path(__file__).with_name("measuring.toml")
TUNING = Path(__file__).with_name("tuning.toml")
Kind = Literal[
    "book", "cancel", "seat", "ask_gate", "ask_time", "ask_seat", "ask_fare",
    "someone_else", "not_served", "not_yet_book", "not_yet_change",
]  # fmt: skip
_Options = Annotated[list[str], Field(min_length=1)]


class Wording(BaseModel, extra="forbid"):
    format: Literal[1]
    phrases: dict[str, _Options] = {}  # The file's own placeholders.
    templates: dict[Kind, _Options] = Field(min_length=1)


def read_wording(path: str | Path) -> Wording:
    mend = f"Start from a copy of {TUNING}."
    try:
        return Wording.model_validate(tomllib.loads(read_text(Path(path))))
    except ValidationError as error:
        raise CourseError(f"{path}, {first_fault(error)}. {mend}") from error
    except (ValueError, RecursionError) as error:
        raise CourseError(f"{path} is not TOML ({error}). {mend}") from error
