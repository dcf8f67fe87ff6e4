"""Training speed: lesson 17's trainer, against float32 PEFT with transformers' Trainer, on the same episodes.

    python benchmarks/training.py [--episodes N] [--examples FILE] [--json]

The episodes are those that lesson 17 trains on, and a rate counts each one's whole length. Episodes of one conversation
begin alike, and our trainer reads that part once. So it is timed again with every episode read whole, which is its
speed on episodes that share nothing. With `--examples`, they are that file's first conversations. All have rank 16 on
every linear layer, and a process of their own. No first batch is timed.
"""

import argparse
import itertools
import json
import os
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

import torch
from peak_memory import peak_gb, require_linux

from course.errors import CourseError
from course.model import load_chat_format
from course.model.download import fetch_model
from course.training.batches import Encoded, pack
from course.training.examples import read_examples
from course.training.products import quickest_dtype
from course.training.trainer import Trainer
from course.worlds.flights.agent import LESSON_RECIPE
from course.worlds.flights.episodes import flight_episodes
from grader.engine.catalog import References

WARM_UP_EPISODES = 2

Conversations = Sequence[Sequence[Encoded]]


def ours(warm_up: Conversations, timed: Conversations, dtype: torch.dtype) -> float:
    trainer = Trainer(References(), LESSON_RECIPE, dtype)
    for part in (warm_up, timed):
        started = time.perf_counter()
        for batch in pack(part, LESSON_RECIPE.batch_tokens):
            trainer.step(batch, LESSON_RECIPE.learning_rate)
    return time.perf_counter() - started


def peft_with_trainer(warm_up: Sequence[Encoded], timed: Sequence[Encoded]) -> float:
    import peft
    import transformers

    transformers.logging.disable_progress_bar()
    folder, rank = fetch_model(LESSON_RECIPE.base), LESSON_RECIPE.rank
    network = transformers.AutoModelForCausalLM.from_pretrained(folder, dtype=torch.float32)
    model = peft.get_peft_model(network, peft.LoraConfig(r=rank, lora_alpha=rank, target_modules="all-linear"))
    collator = transformers.DataCollatorForSeq2Seq(transformers.AutoTokenizer.from_pretrained(folder))
    rows = [
        {"input_ids": ids, "labels": [token if scored else -100 for token, scored in zip(ids, mask, strict=True)]}
        for ids, mask in (*warm_up, *timed)
    ]
    # About as many tokens as in one of our batches. More would add padding.
    batch_size = max(1, round(LESSON_RECIPE.batch_tokens * len(timed) / sum(len(ids) for ids, _ in timed)))
    with tempfile.TemporaryDirectory() as scratch:
        settings = transformers.TrainingArguments(
            scratch,
            per_device_train_batch_size=batch_size,
            num_train_epochs=1,
            learning_rate=LESSON_RECIPE.learning_rate,
            use_cpu=True,
            save_strategy="no",
            disable_tqdm=True,
        )
        for part in (rows[: len(warm_up)], rows[len(warm_up) :]):
            trainer = transformers.Trainer(model, settings, collator, train_dataset=part)
            trainer.remove_callback(transformers.PrinterCallback)
            started = time.perf_counter()
            trainer.train()
    return time.perf_counter() - started


def with_peak(train: Callable[[], float]) -> tuple[float, float]:
    return train(), peak_gb(os.getpid())


def chosen_episodes(count: int, examples: Path | None) -> tuple[Sequence[Encoded], Conversations]:
    """Some to warm up on, and the conversations to time."""
    chat = load_chat_format(LESSON_RECIPE.base)
    conversations = flight_episodes(References().choose_seat, branches=1)
    encoded = ([chat.episode_ids(episode) for episode in it] for it in conversations)
    warm_up = next(encoded)[-WARM_UP_EPISODES:]
    if examples:
        return warm_up, [[chat.episode_ids(it.messages)] for it in read_examples(examples)[:count]]
    timed = [next(encoded)]
    while sum(map(len, timed)) < count:
        timed.append(next(encoded))
    return warm_up, timed


def measure(count: int, examples: Path | None) -> dict[str, Any]:
    warm_up, timed = chosen_episodes(count, examples)
    episodes = list(itertools.chain(*timed))
    tokens, dtype = sum(len(ids) for ids, _ in episodes), quickest_dtype()
    trainers: dict[str, Callable[[], float]] = {
        "PEFT with Trainer, float32": partial(peft_with_trainer, warm_up, episodes),
        "the course": partial(ours, [warm_up], timed, dtype),
    }
    if len(episodes) > len(timed):
        trainers["the course, each episode read whole"] = partial(ours, [warm_up], [[it] for it in episodes], dtype)
    with ProcessPoolExecutor(1, max_tasks_per_child=1) as pool:
        measured = list(pool.map(with_peak, trainers.values()))
    baseline, _ = measured[0]
    rows = [
        {"name": name, "tokens_a_second": round(tokens / taken), "times": round(baseline / taken, 1), "peak_gb": peak}
        for name, (taken, peak) in zip(trainers, measured, strict=True)
    ]
    machine = {"threads": torch.get_num_threads(), "dtype": str(dtype).removeprefix("torch.")}
    return {"episodes": len(episodes), "tokens": tokens, **machine, "trainers": rows}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--episodes", type=int, default=50, metavar="N", help="time at least so many (default 50)")
    parser.add_argument("--examples", type=Path, metavar="FILE", help="conversations, as for `course train`")
    parser.add_argument("--json", action="store_true", help="print JSON alone")
    options = parser.parse_args()
    if options.episodes < 1:
        parser.error("--episodes must be at least 1")
    require_linux()
    result = measure(options.episodes, options.examples)
    if options.json:
        print(json.dumps(result))
        return
    print("{episodes} episodes, {tokens:,} tokens, {threads} threads, and the course in {dtype}\n".format(**result))
    print("| Trainer | Tokens a second | Times | Peak memory |\n" + "| --- " * 4 + "|")
    for row in result["trainers"]:
        print("| {name} | {tokens_a_second} | {times} | {peak_gb:.2f} GB |".format(**row))


if __name__ == "__main__":
    try:
        main()
    except CourseError as error:
        sys.exit(str(error))
