"""Asks a model for each checked turn."""

import itertools
from collections.abc import Iterator, Sequence
from multiprocessing.pool import ThreadPool
from typing import NamedTuple

from course.errors import CourseError
from course.evals.next_turns.checks import Check
from course.model.clients.sdk import Client
from course.model.endpoint.request import DEFAULT_MAX_TOKENS
from course.training.examples import Json


class Scored(NamedTuple):
    check: Check
    reply: Json

    @property
    def right(self) -> bool:
        return self.check.accepts(self.reply)


def score(checks: Sequence[Check], client: Client, model: str, at_once: int = 1) -> Iterator[Scored]:
    """It takes a connection's client, since the connection itself may let the local model answer for a server.

    `at_once` conversations go on side by side. Each one's turns go in order, so that its beginning is read once.
    """

    def score_conversation(turns: list[Check]) -> list[Scored]:
        return [Scored(check, _reply(check, client, model)) for check in turns]

    conversations = [list(turns) for _, turns in itertools.groupby(checks, lambda check: check.example.line)]
    with ThreadPool(at_once) as pool:  # Unlike an executor's threads, these do not hold up an interrupt.
        for scored in pool.imap(score_conversation, conversations):
            yield from scored


def _reply(check: Check, client: Client, model: str) -> Json:
    options = {"model": model, "temperature": 0, "max_tokens": DEFAULT_MAX_TOKENS}
    try:
        return dict(client.reply(check.prompt, check.example.tools, **options)["choices"][0]["message"])
    except CourseError as error:
        raise CourseError(f"Line {check.example.line}, messages[{check.at}]: {error}") from error
