"""Training from example conversations, with nothing to set: what is held out, how long it takes, and what it reads."""

import hashlib
import itertools
import json
import os
from collections import Counter, defaultdict
from collections.abc import Generator, Iterator, Sequence
from dataclasses import replace
from random import Random
from typing import Any

from course.errors import CourseError
from course.model.adapters import Adapter, read_adapter
from course.model.chat.format import ChatFormat
from course.model.chat.tools import read_tools
from course.model.download import fetch_model, is_hub_name
from course.training.batches import LONGEST_EPISODE, Batch, pack
from course.training.emphasis import EmphaticTrainer, encode
from course.training.examples import Example, Faults, Json
from course.training.questions import Questions
from course.training.recipe import BASE_MODEL, STARTING_ADAPTER, Recipe
from course.training.refinements import Refinements
from course.training.swaps import Swaps
from course.training.trainer import train_on
from course.training.values import facts_by_reply, with_numbers_as_given

TOKEN_BUDGET = 140_000  # About ten minutes for the default base, on two cores.

_BATCH_TOKENS = 512
_MOST_PASSES = 5
_FEWEST_STEPS = 80
_ONE_HELD_OUT_IN, _MOST_HELD_OUT = 10, 20
_OFFERS_THAT_TEACH = 5
_SAMPLE_FOR_LENGTH, _SAMPLE_FOR_VARIETY = 40, 500
_ENDING_KEPT, _LAST_YES_ASKS = 0.3, 0.6

_Encoded = tuple[list[int], list[int]]


class Teaching:
    """One training on some examples. Making it checks them, and loads no weights."""

    def __init__(
        self,
        examples: Sequence[Example],
        *,
        base: str = BASE_MODEL,
        start: Adapter | None = None,
        steps: int | None = None,
    ) -> None:
        """With `start`, it teaches a copy of that adapter more, and more gently.

        Without one, the default base starts from the starting adapter.
        """
        self.held_out, self.learnt = _split([example for example in examples if example.replies])
        if not is_hub_name(base):
            base = str(fetch_model(base).absolute())  # The adapter records it, and may be used from any folder.
        recipe = Recipe(steps=1, tools=_taught_tools(self.learnt), base=base, batch_tokens=_BATCH_TOKENS)
        self.start = start = start or (read_adapter(STARTING_ADAPTER) if base == BASE_MODEL else None)
        if start:
            tools = list(dict.fromkeys([*start.tools, *recipe.tools]))
            recipe = replace(recipe, tools=tools, rank=start.rank, learning_rate=recipe.learning_rate / 2)
        self._chat = ChatFormat(fetch_model(base), recipe.tools)
        faults = Faults()
        self.cut_short: list[Example] = []
        """Those whose later turns are past `LONGEST_EPISODE`, and so are not learnt."""
        for at, example in enumerate(self.learnt):
            with faults.on_line(example.line):
                self.learnt[at] = self._fitted(replace(example, messages=with_numbers_as_given(example.messages)))
                self.cut_short += [example] if len(self.learnt[at].messages) < len(example.messages) else []
        faults.refuse_any()
        sample = Random(0).sample(self.learnt, min(len(self.learnt), _SAMPLE_FOR_VARIETY))
        self._questions, self._refinements, self._swaps = Questions(sample), Refinements(sample), Swaps(sample)
        self.recipe = replace(recipe, steps=self._steps() if steps is None else steps)

    def train(self, parts: Any, folder: str | os.PathLike[str]) -> Generator[list[float], None, None]:
        """As `train`, of whose `parts` it needs `adapted` and `train_step`."""
        return train_on(
            self._batches(self._conversations()),
            lambda: EmphaticTrainer(parts, self.recipe, self._chat),
            self.recipe,
            folder,
            start=self.start.folder if self.start else None,
            source="".join(map(_digest, self.learnt)),
        )

    def episodes(self) -> Iterator[tuple[list[list[Json]], list[Json]]]:
        """Without end, a conversation's episodes and its tools. The first pass swaps nothing."""
        random = Random(0)
        for passes in itertools.count():
            for example in random.sample(self.learnt, len(self.learnt)):
                messages = example.messages
                if passes and random.random() < _LAST_YES_ASKS:
                    messages = self._questions.with_last_yes(messages, random)
                branches = self._questions.branches(messages, random) + self._refinements.branches(messages, random)
                if passes and random.random() >= _ENDING_KEPT:
                    messages = _without_ending(messages)
                episodes = sorted([*branches, messages], key=len)  # So each shares all it can with the one before.
                yield self._swaps.applied(episodes, random) if passes else episodes, example.tools

    def _conversations(self) -> Iterator[list[_Encoded]]:
        for episodes, tools in self.episodes():
            encoded = (encode(self._chat, episode, tools) for episode in episodes)
            yield [(ids[:LONGEST_EPISODE], parts[:LONGEST_EPISODE]) for ids, parts in encoded if _has_room(parts)]

    def _batches(self, conversations: Iterator[list[_Encoded]]) -> Iterator[Batch]:
        return pack(conversations, _BATCH_TOKENS, whole=True)

    def _steps(self) -> int:
        count = min(len(self.learnt), _SAMPLE_FOR_LENGTH)
        sizes = [len(batch.ids) for batch in self._batches(itertools.islice(self._conversations(), count))]
        in_a_pass = len(sizes) * len(self.learnt) / count
        return round(min(max(_MOST_PASSES * in_a_pass, _FEWEST_STEPS), TOKEN_BUDGET * len(sizes) / sum(sizes)))

    def _fitted(self, example: Example) -> Example:
        """The example itself or, if it is too long to train on, as many of its turns as fit."""
        last = example.replies[-1]
        before = self._chat.prompt_ids(example.messages[:last], example.tools)
        if len(before) + len(json.dumps(example.messages[last:])) < LONGEST_EPISODE:  # A token has a byte at least.
            return example
        ids, parts = encode(self._chat, example.messages, example.tools)
        if len(ids) <= LONGEST_EPISODE:
            return example
        ends = [at for at in range(1, LONGEST_EPISODE + 1) if parts[at - 1] and not parts[at]]
        if not ends:
            raise CourseError(
                f"Its first reply ends after more than {LONGEST_EPISODE:,} tokens, which is the most that training "
                "reads. Shorten the reply, or what comes before it."
            )
        return replace(example, messages=example.messages[: example.replies[len(ends) - 1] + 1])


def _has_room(parts: list[int]) -> bool:
    """A branch or a swap can take an episode a little past the limit."""
    return any(parts[:LONGEST_EPISODE])


def _split(examples: Sequence[Example]) -> tuple[list[Example], list[Example]]:
    """By content, so that a copy of a held-out example is not learnt, and a few new lines change little."""
    digests = [_digest(example) for example in examples]
    distinct = sorted(set(digests))
    if len(distinct) < 2:
        raise CourseError("Training needs two different conversations, since it holds one out. Twenty is a fair start.")
    held = set(distinct[: min(max(1, len(distinct) // _ONE_HELD_OUT_IN), _MOST_HELD_OUT)])
    pairs = list(zip(digests, examples, strict=True))
    held_out = {digest: example for digest, example in pairs if digest in held}
    return list(held_out.values()), [example for digest, example in pairs if digest not in held]


def _digest(example: Example) -> str:
    """Of what the model reads, so a call's id is left out."""
    said = [
        (it["role"], it["content"], it.get("weight"), [call["function"] for call in it.get("tool_calls", [])])
        for it in example.messages
    ]
    return hashlib.sha256(json.dumps([said, read_tools(example.tools)]).encode()).hexdigest()


def _taught_tools(examples: Sequence[Example]) -> list[str]:
    """A model learns by heart a tool that many examples offer, always with the same arguments. It reads any other."""
    offers: Counter[str] = Counter()
    signatures: dict[str, set[tuple[str, ...]]] = defaultdict(set)
    for tool in (tool for example in examples for tool in read_tools(example.tools)):
        offers[tool.name] += 1
        signatures[tool.name].add(tuple(sorted(tool.parameters.get("properties", {}))))
    enough = min(_OFFERS_THAT_TEACH, len(examples))
    return [name for name, count in offers.items() if count >= enough and len(signatures[name]) == 1]


def _without_ending(messages: list[Json]) -> list[Json]:
    """Up to the last call or fact. The goodbyes after it are soon learnt, and cost as much to read as the rest."""
    facts = facts_by_reply(messages)
    telling = [
        at
        for at, message in enumerate(messages)
        if at and "weight" not in message and ("tool_calls" in message or (at in facts and facts[at].values))
    ]
    return messages[: telling[-1] + 1] if telling else messages
