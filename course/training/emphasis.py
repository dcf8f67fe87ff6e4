"""How much each token of a reply counts in the loss.

People word one reply in many ways, so most of a plain loss is wording that no model could guess. Its gradient drowns
that of the few tokens on which a reply is right or wrong: whether to call, the call, and the values.
"""

import bisect
import itertools
from enum import IntEnum
from typing import Any

import torch
from torch import Tensor

from course.model.chat.format import ChatFormat
from course.training.batches import Batch
from course.training.examples import Json
from course.training.recipe import Recipe
from course.training.trainer import Trainer
from course.training.values import Mentions, facts_by_reply, fields_in

_LEAD_TOKENS = 6


class Part(IntEnum):
    """What a token is in its reply. A batch's mask holds these."""

    UNSCORED = 0
    WORDING = 1
    FIRST_WORD = 2
    BEFORE_FACT = 3
    """Wording, while a value from a result is still to be told."""
    LEADS_TO_FACT = 4
    """Such as "their number is", which chooses the value."""
    VALUE = 5
    CALL = 6
    FIRST_OF_CALL = 7


# The weights of three losses: for missing the token, for beginning a call there, and for ending the reply there.
# The last two are unlikelihood (Welleck and others, 2019): they say what is wrong, and leave the wording free.
_WEIGHTS = {
    Part.UNSCORED: (0.0, 0.0, 0.0),
    Part.WORDING: (0.2, 0.0, 0.0),
    Part.FIRST_WORD: (0.2, 2.0, 0.0),
    Part.BEFORE_FACT: (0.2, 0.0, 1.0),
    Part.LEADS_TO_FACT: (0.6, 0.0, 1.0),
    Part.VALUE: (1.0, 0.0, 0.0),
    Part.CALL: (1.0, 0.0, 0.0),
    Part.FIRST_OF_CALL: (2.0, 0.0, 0.0),
}


def encode(chat: ChatFormat, messages: list[Json], tools: list[Json]) -> tuple[list[int], list[int]]:
    """An episode's token ids, and each one's `Part`."""
    ids, emitted = chat.episode_ids(messages, tools)
    runs = [list(places) for is_reply, places in itertools.groupby(range(len(ids)), emitted.__getitem__) if is_reply]
    replies = [at for at, message in enumerate(messages) if at and message["role"] == "assistant"]
    values, facts = Mentions(value for _, value in fields_in(messages)), facts_by_reply(messages)
    parts: list[int] = [Part.UNSCORED] * len(ids)
    for at, run in zip(replies, runs, strict=True):
        if "weight" not in messages[at]:
            pieces = [chat.tokens.bytes_of(ids[place]) for place in run]
            of_reply = _of_talk(pieces, values, facts[at].values) if at in facts else _of_call(pieces, messages[at])
            parts[run[0] : run[-1] + 1] = of_reply
    return ids, parts


class EmphaticTrainer(Trainer):
    """Its batches' masks hold `Part`s."""

    def __init__(self, parts: Any, recipe: Recipe, chat: ChatFormat) -> None:
        super().__init__(parts, recipe)
        opens_call = chat.tokens.encode(chat.tool_format.opening + chat.tool_format.before_name)[0]
        self._avoided = torch.tensor([opens_call, chat.template.end_of_turn])
        self._weights = torch.tensor([_WEIGHTS[part] for part in Part])

    def _loss_at(self, places: Tensor, states: Tensor, batch: Batch) -> Tensor:
        weights = self._weights[batch.mask.long()]
        asked = torch.cat([batch.ids[places, None], self._avoided.expand(len(places), -1)], 1)
        scores = self.network.head(states[places - 1]).log_softmax(-1).gather(1, asked)
        of_any_other = torch.log(1e-6 - scores[:, 1:].expm1())
        return -(torch.cat([scores[:, :1], of_any_other], 1) * weights[places]).sum() / weights[:, 0].sum()


def _of_call(pieces: list[bytes], message: Json) -> list[Part]:
    words, parts = len(message["content"].encode()), []
    for end in itertools.accumulate(map(len, pieces)):
        parts.append(Part.WORDING if end <= words else Part.CALL)
    parts[parts.index(Part.CALL)] = Part.FIRST_OF_CALL
    return parts


def _of_talk(pieces: list[bytes], values: Mentions, facts: list[str]) -> list[Part]:
    text, ends = b"".join(pieces).decode(), list(itertools.accumulate(map(len, pieces)))
    parts = [Part.VALUE if piece.strip().isdigit() else Part.WORDING for piece in pieces]
    untold, starts_of_facts = {fact.lower() for fact in facts}, []
    for value, place in values.find(text):
        first = bisect.bisect_right(ends, len(text[: place.start].encode()))
        last = bisect.bisect_left(ends, len(text[: place.stop].encode()))
        parts[first : last + 1] = [Part.VALUE] * (last + 1 - first)
        if value in untold:
            untold.remove(value)
            starts_of_facts.append(first)
    for at, part in enumerate(parts):
        if part == Part.WORDING and (ahead := [start - at for start in starts_of_facts if start > at]):
            parts[at] = Part.LEADS_TO_FACT if ahead[0] <= _LEAD_TOKENS else Part.BEFORE_FACT
    parts[0] = Part.FIRST_WORD  # A value too, or replies that begin with one would win over likelier ones.
    return parts
