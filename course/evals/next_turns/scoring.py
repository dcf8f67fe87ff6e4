"""Asks a model for each checked turn."""

import itertools
from collections.abc import Iterator, Sequence
from multiprocessing.pool import ThreadPool
from typing import Any, NamedTuple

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
    request: dict[str, Any] = {"messages": check.prompt, "temperature": 0, "max_tokens": DEFAULT_MAX_TOKENS}
    if check.example.tools:  # OpenAI refuses an empty list.
        request["tools"] = check.example.tools
    try:
        with client.plain_errors():
            response = client.chat.completions.create(model=model, **request).to_dict(warnings=False)
    except CourseError as error:
        raise CourseError(f"Line {check.example.line}, messages[{check.at}]: {error}") from error
    match response:
        case {"choices": [{"message": dict(reply)}, *_]}:
            return reply
    raise CourseError("The server sent no message. Check COURSE_BASE_URL, or try again in a while.")
