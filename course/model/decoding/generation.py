"""The loop that makes a reply: logits, mask, pick, append. Several replies can share their passes."""

import codecs
from collections.abc import Collection, Generator, Iterator, Sequence
from typing import Literal

import numpy as np

from course.model.decoding.grammar import Constraint
from course.model.decoding.prompt_lookup import guess_next
from course.model.decoding.sampling import Sampler
from course.model.decoding.stops import StopFinder
from course.model.decoding.tokens import Tokens
from course.model.errors import RequestError
from course.model.inference.backend import Query, batches_within
from course.model.inference.engine import Engine, Logits

MOST_TOGETHER = 8


class Generation:
    """Iterate once for the text. Some pieces are empty: they let the caller give up between any two passes."""

    def __init__(
        self,
        engine: Engine,
        tokens: Tokens,
        prompt: list[int],
        *,
        ends: Collection[int],
        grammar: str | None,
        sampler: Sampler,
        stop: Sequence[str] | str | None,
        max_tokens: int,
    ) -> None:
        if not isinstance(max_tokens, int | np.integer) or max_tokens < 1:
            raise RequestError(f"max_tokens must be a whole number from 1 up, not {max_tokens!r}.", "max_tokens")
        engine.check_fits(len(prompt) + 1)
        self.prompt_tokens = len(prompt)
        self.ended_itself = False
        self._engine, self._tokens, self._sampler = engine, tokens, sampler
        self._ends = ends
        self._ids = list(prompt)
        self.limit = min(len(prompt) + int(max_tokens), engine.context_length)
        self._stops = StopFinder(stop)
        self._constraint = None if grammar is None else Constraint(tokens.for_grammars, grammar, ends)
        self._guessed: dict[tuple[int, ...], Logits] = {}
        self._steps = self._write()

    @property
    def completion_tokens(self) -> int:
        return len(self._ids) - self.prompt_tokens

    @property
    def finish_reason(self) -> Literal["stop", "length"]:
        return "stop" if self.ended_itself or self._stops.found else "length"

    def __iter__(self) -> Iterator[str]:
        return (piece for _, piece in together([self]))

    def _write(self) -> Iterator[str | Query]:
        """The text, and a query wherever it cannot go on until `_receive` has been given the logits."""
        for _ in self._engine.read_ahead(self._ids):
            yield ""
        decoder = codecs.getincrementaldecoder("utf-8")("replace")  # A token may end in the middle of a character.
        constraint = self._constraint
        while len(self._ids) < self.limit and not self.ended_itself:
            # Forced tokens need no logits. The next pass reads them all together.
            tokens = (constraint and constraint.forced()) or [(yield from self._pick())]
            for token in tokens[: self.limit - len(self._ids)]:
                self._ids.append(token)
                if token in self._ends:
                    self.ended_itself = True
                    break
                if constraint:
                    constraint.advance(token)
                yield self._stops.feed(decoder.decode(self._tokens.bytes_of(token)))
                if self._stops.found:
                    return
            if constraint and constraint.finished:
                self.ended_itself = True
        yield self._stops.flush()

    def _pick(self) -> Generator[Query, None, int]:
        allowed = self._constraint.allowed() if self._constraint else None
        if allowed is not None and allowed.sum() == 1:
            return int(allowed.argmax())
        reply = tuple(self._ids[self.prompt_tokens :])
        if reply not in self._guessed:
            guess = guess_next(self._ids)[: self.limit - len(self._ids) - 1]
            yield Query(self._ids, guess=self._constraint.allowed_prefix(guess) if self._constraint else guess)
        logits = self._guessed[reply]
        return self._sampler.pick(logits if allowed is None else np.where(allowed, logits, np.float32(-np.inf)))

    def _receive(self, query: Query, rows: Logits) -> None:
        reply = self._ids[self.prompt_tokens :]
        self._guessed = {(*reply, *query.guess[:count]): row for count, row in enumerate(rows)}


def together(generations: Sequence[Generation]) -> Iterator[tuple[int, str]]:
    """The pieces of several replies of one model, each with its reply's number. As one ends, the next joins in."""
    unfinished = list(enumerate(generations))
    while front := unfinished[:MOST_TOGETHER]:
        engine, queries = front[0][1]._engine, {}
        fitting = next(batches_within(engine.room, [it._ids for _, it in front], [it.limit for _, it in front]))
        for number, generation in front[: len(fitting)]:
            for step in generation._steps:
                if isinstance(step, Query):
                    queries[generation] = step
                    break
                yield number, step
            else:
                unfinished.remove((number, generation))
        if queries:
            for (generation, query), rows in zip(queries.items(), engine.logits([*queries.values()]), strict=True):
                generation._receive(query, rows)
