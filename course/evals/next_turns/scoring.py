"""Asks a model for each checked turn."""

import os
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from course.errors import CourseError
from course.evals.next_turns.checks import Check
from course.model import connect
from course.model.clients.connection import Connection
from course.model.endpoint.request import DEFAULT_MAX_TOKENS
from course.training.examples import Json


class Scored(NamedTuple):
    check: Check
    reply: Json

    @property
    def right(self) -> bool:
        return self.check.accepts(self.reply)


def connect_to_score(name: str | None = None, adapter: str | os.PathLike[str] | None = None) -> Connection:
    """As `connect`, except that the local model never answers in a server's place."""
    llm = connect(name, adapter=adapter)
    return Connection(llm.client, llm.model)


def score(checks: Sequence[Check], llm: Connection) -> Iterator[Scored]:
    for check in checks:
        try:
            response = llm.reply(check.prompt, check.example.tools, temperature=0, max_tokens=DEFAULT_MAX_TOKENS)
        except CourseError as error:
            raise CourseError(f"Line {check.example.line}, messages[{check.at}]: {error}") from error
        match response:
            case {"choices": [{"message": dict(reply)}, *_]}:
                yield Scored(check, reply)
            case _:
                raise CourseError("The server sent no message. Check COURSE_BASE_URL, or try again in a while.")
