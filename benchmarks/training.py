"""Training speed: lesson 17's trainer, against float32 PEFT with transformers' Trainer, on the same episodes.

    python benchmarks/training.py [--episodes N] [--json]

The episodes are those that lesson 17 trains on, and a rate counts each one's whole length. Episodes of one conversation
begin alike, and our trainer reads that part once. So it is timed again with every episode read whole, which is its
speed on episodes that share nothing. All have rank 16 on every linear layer, and no first batch is timed.
"""

import argparse
import itertools
import json
import tempfile
import time
from collections.abc import Sequence
from typing import Any

import torch

from course.model import load_chat_format
from course.model.download import fetch_model
from course.training.batches import Encoded, pack
from course.training.products import quickest_dtype
from course.training.trainer import Trainer
from course.worlds.flights.agent import LESSON_RECIPE
from course.worlds.flights.episodes import flight_episodes
from grader.engine.catalog import References

PEFT_BATCH = 2  # Episodes. That is about as many tokens as one of our batches, and more would add padding.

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
    with tempfile.TemporaryDirectory() as scratch:
        settings = transformers.TrainingArguments(
            scratch,
            per_device_train_batch_size=PEFT_BATCH,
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


def measure(count: int) -> dict[str, Any]:
    chat = load_chat_format(LESSON_RECIPE.base)
    conversations = flight_episodes(References().choose_seat, branches=1)
    encoded = ([chat.episode_ids(episode) for episode in it] for it in conversations)
    first, timed = next(encoded), [next(encoded)]
    while sum(map(len, timed)) < count:
        timed.append(next(encoded))
    warm_up, episodes = first[-PEFT_BATCH:], list(itertools.chain(*timed))
    tokens, dtype = sum(len(ids) for ids, _ in episodes), quickest_dtype()
    seconds = {
        "PEFT with Trainer, float32": peft_with_trainer(warm_up, episodes),
        "the course, each episode read whole": ours([warm_up], [[episode] for episode in episodes], dtype),
        "the course": ours([warm_up], timed, dtype),
    }
    baseline = next(iter(seconds.values()))
    rows = [
        {"name": name, "tokens_a_second": round(tokens / taken), "times": round(baseline / taken, 1)}
        for name, taken in seconds.items()
    ]
    machine = {"threads": torch.get_num_threads(), "dtype": str(dtype).removeprefix("torch.")}
    return {"episodes": len(episodes), "tokens": tokens, **machine, "trainers": rows}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--episodes", type=int, default=50, metavar="N", help="time at least so many (default 50)")
    parser.add_argument("--json", action="store_true", help="print JSON alone")
    options = parser.parse_args()
    if options.episodes < 1:
        parser.error("--episodes must be at least 1")
    result = measure(options.episodes)
    if options.json:
        print(json.dumps(result))
        return
    print("{episodes} episodes, {tokens:,} tokens, {threads} threads, and the course in {dtype}\n".format(**result))
    print("| Trainer | Tokens a second | Times |\n" + "| --- " * 3 + "|")
    for row in result["trainers"]:
        print("| {name} | {tokens_a_second} | {times} |".format(**row))


if __name__ == "__main__":
    main()
