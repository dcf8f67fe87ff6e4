"""Conversations to measure on, and the file that holds them. docs/conversations.md describes it."""

import json
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Literal

from pydantic import BaseModel, Field, StringConstraints, ValidationError

from course.agent.chat import LONGEST_MESSAGE
from course.errors import CourseError
from course.worlds.flights.airline import TRAVELLERS, Airline, AirlineError

MEASURING = Path(__file__).parent / "conversations" / "measuring.jsonl"
Asked = Literal["seat", "gate", "fare", "time"]

_FORMAT = 1
_LARGEST_FILE = 10_000_000
_Said = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=LONGEST_MESSAGE)]
_Move = Annotated[str, StringConstraints(pattern=r"^(book \S+|cancel \S+|change_(seat|flight) \S+ \S+)$")]


class Answer(BaseModel, coerce_numbers_to_str=True, str_strip_whitespace=True):
    after: int = Field(ge=1)
    asked: Asked
    value: str


class Conversation(BaseModel, str_strip_whitespace=True):
    """What a traveller says, whatever the replies are, and what should come of it."""

    kind: str = "yours"
    seed: int = 0
    traveller: str = "ada"
    seats: dict[str, str] = {}  # By reference.
    remarks: dict[str, str] = {}  # By flight.
    says: Sequence[_Said] = Field(min_length=1)
    wants: Sequence[_Move] = ()
    answers: Sequence[Answer] = ()

    def world(self) -> Airline:
        airline = Airline(self.seed, bookings_each=2)
        for reference, seat in self.seats.items():
            airline.move_seat(reference, seat)
        for flight, remarks in self.remarks.items():
            airline.set_remarks(flight, remarks)
        return airline


def read_conversations(path: str | os.PathLike[str] = MEASURING) -> list[Conversation]:
    lines = read_text(Path(path)).split("\n")
    conversations = [_read(line, f"{path}, line {at}") for at, line in enumerate(lines, 1) if line.strip()]
    if not conversations:
        raise CourseError(f"{path} holds no conversation. Write one JSON object on each line.")
    return conversations


def read_text(path: Path) -> str:
    try:
        if path.stat().st_size > _LARGEST_FILE:
            raise CourseError(f"{path} is over {_LARGEST_FILE // 10**6} MB. Split it.")
        return path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise CourseError(f"Cannot read {path}: {error.strerror}.") from error
    except UnicodeDecodeError as error:
        raise CourseError(f"{path} is not in UTF-8. Save it as UTF-8.") from error


def first_fault(error: ValidationError) -> str:
    first = error.errors()[0]
    return f"{'.'.join(map(str, first['loc']))}: {first['msg']}"


def _read(line: str, where: str) -> Conversation:
    try:
        row = json.loads(line)
    except (ValueError, RecursionError) as error:
        raise CourseError(f"{where} is not JSON ({error}). Write one whole object on each line.") from error
    if not isinstance(row, dict) or row.get("format") != _FORMAT:
        raise CourseError(f'{where} must be an object with "format": {_FORMAT}. A newer format needs a newer course.')
    try:
        conversation = Conversation.model_validate(row)
        if conversation.traveller not in TRAVELLERS:
            raise AirlineError(f"The traveller must be one of {', '.join(TRAVELLERS)}.")
        conversation.world()
    except ValidationError as error:
        raise CourseError(f"{where}, {first_fault(error)}.") from error
    except AirlineError as error:
        raise CourseError(f"{where}: {error}") from error
    if any(answer.after > len(conversation.says) for answer in conversation.answers):
        raise CourseError(f"{where} expects an answer after a message that it does not have. Count from 1.")
    return conversation
