"""The course's agent episodes on its own model code, against float32 `generate`, llama.cpp and an earlier release.

Each lesson's episodes are played live, from an empty cache, and every question to the model is recorded. The others
then get the same prompt tokens and write the same number of new tokens. An earlier release plays its own episodes, as
its own copy of this benchmark has them. Loading is not timed. A second table has the rate of new tokens alone, from a
short prompt. Those are sampled, so that little is copied and guesses are of little help.

    python benchmarks/speed.py [--episodes N] [--lesson NN] [--llama-server PATH] [--release CLONE] [--json]
"""

import argparse
import json
import os
import subprocess
import sys
import time
from collections import defaultdict
from pathlib import Path
from statistics import median
from typing import Any

import psutil
import torch
from other_models import course_serve
from speed_episodes import EPISODES, Question, Recorder
from speed_peer import Peer
from transformers import AutoModelForCausalLM

from course.errors import CourseError
from course.model.clients.sdk import Client, make_client
from course.model.download import fetch_model, model_name
from course.model.local import Model
from course.model.speaker import Settings

WARM_UP = [{"role": "user", "content": "Hello"}]
STORY = "Here is a long story. Once upon a time,"
STORY_TOKENS = 64
WRITING_ROUNDS = 5
CONTENDERS = ("course", "course serve", "llama.cpp", "earlier release")

Row = dict[str, Any]


def play(lesson: str, episodes: int) -> list[Question]:
    model = Model(model_name(), fetch_model())
    model.chat(WARM_UP, max_tokens=2)
    recorder = Recorder(model)
    EPISODES[lesson](recorder, episodes)
    return recorder.questions


def time_plain(network: Any, questions: list[Question]) -> float:
    started = time.perf_counter()
    for question in questions:
        ids, count = torch.tensor([question.ids]), question.new_tokens
        mask = torch.ones_like(ids)
        network.generate(ids, attention_mask=mask, min_new_tokens=count, max_new_tokens=count, do_sample=False)
    return time.perf_counter() - started


def time_served(questions: list[Question]) -> float | None:
    """In a new `course serve`. Only lessons whose questions are all Chat Completions requests are timed there."""
    requests: list[Any] = [question.request for question in questions]
    if not all(requests):
        return None
    with course_serve() as address:
        client = make_client(Client, address, "unused", timeout=None, retries=0, use_proxy=False)
        create: Any = client.chat.completions.create
        create(model="local", messages=WARM_UP, max_tokens=2)
        started = time.perf_counter()
        lengths = [create(model="local", **request).usage.completion_tokens for request in requests]
        seconds = time.perf_counter() - started
    if lengths != [question.new_tokens for question in questions]:
        raise CourseError("course serve wrote replies of other lengths, so its time cannot be compared.")
    return seconds


def time_release(clone: Path, lesson: str, episodes: int) -> float:
    if not (clone / "benchmarks" / "speed.py").is_file():
        raise CourseError(f"{clone} has no benchmarks/speed.py. Give --release the folder of a clone of the course.")
    program = f"import speed; print(sum(it.seconds for it in speed.play({lesson!r}, {episodes})))"
    variables = os.environ | {"PYTHONPATH": str(clone.resolve())}
    played = subprocess.check_output([sys.executable, "-c", program], cwd=clone / "benchmarks", env=variables)
    return float(played)


def measure(lesson: str, episodes: int, network: Any, peer: Peer, release: Path | None) -> Row:
    print(f"Measuring {lesson}", file=sys.stderr)
    earlier = time_release(release, lesson, episodes) if release else None
    questions = play(lesson, episodes)
    return {
        "lesson": lesson,
        "questions": len(questions),
        "prompt tokens": sum(len(question.ids) for question in questions),
        "new tokens": sum(question.new_tokens for question in questions),
        "generate": time_plain(network, questions),
        "course": sum(question.seconds for question in questions),
        "course serve": time_served(questions),
        "llama.cpp": peer.time(questions),
        "earlier release": earlier,
    }


def writing_rates(peer: Peer) -> dict[str, float]:
    """New tokens a second. A round is short, so the writers take turns, and each one's median is given."""
    model = Model(model_name(), fetch_model())
    model.chat(WARM_UP, max_tokens=2)

    def rate(samples: int, seed: int) -> float:
        settings = [Settings(max_tokens=STORY_TOKENS, temperature=1, seed=seed + at) for at in range(samples)]
        started = time.perf_counter()
        replies = [model.generation(f"{seed}. {STORY}", it, None) for it in settings]
        list(model.together(replies))
        return sum(reply.completion_tokens for reply in replies) / (time.perf_counter() - started)

    rates = defaultdict(list)
    for seed in range(0, 9 * WRITING_ROUNDS, 9):  # Each prompt begins with its seed, so that none is in the cache.
        rates["course, eight samples"].append(rate(8, seed + 1))
        rates["course, one sample"].append(rate(1, seed))
        if seconds := peer.time([Question(model.prompt_ids(f"{seed}. {STORY}"), STORY_TOKENS, seconds=0)]):
            rates["llama.cpp, one sample"].append(STORY_TOKENS / seconds)
    return {writer: median(of_rounds) for writer, of_rounds in rates.items()}


def total(rows: list[Row]) -> Row:
    columns = {key: [row[key] for row in rows] for key in rows[0] if key != "lesson"}
    return {"lesson": "all", **{key: None if None in cells else sum(cells) for key, cells in columns.items()}}


def markdown(rows: list[Row]) -> str:
    def cell(row: Row, key: str) -> str:
        if row[key] is None:
            return "-"
        if key in CONTENDERS:
            return f"{row[key]:.1f} s ({row['generate'] / row[key]:.1f}x)"
        return f"{row[key]:.1f} s" if key == "generate" else str(row[key])

    lines = [list(rows[0]), ["---"] * len(rows[0]), *([cell(row, key) for key in row] for row in rows)]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--episodes", type=int, default=2, choices=range(1, 7), help="of each lesson (default 2)")
    parser.add_argument("--lesson", choices=EPISODES, action="append", help="only this one")
    parser.add_argument("--llama-server", default="llama-server", metavar="PATH", help="llama.cpp's server")
    parser.add_argument("--release", type=Path, metavar="CLONE", help="a clone at an earlier release")
    parser.add_argument("--json", action="store_true")
    options = parser.parse_args()

    threads = int(os.environ.setdefault("COURSE_THREADS", str(min(8, psutil.cpu_count(logical=False) or 1))))
    torch.set_num_threads(threads)
    network = AutoModelForCausalLM.from_pretrained(fetch_model(), dtype=torch.float32)
    time_plain(network, [Question([1] * 30, new_tokens=2, seconds=0)])
    with Peer(options.llama_server, fetch_model(), threads) as peer:
        lessons = options.lesson or EPISODES
        rows = [measure(lesson, options.episodes, network, peer, options.release) for lesson in lessons]
        rates = writing_rates(peer)
    rows.append(total(rows))
    if options.json:
        about = {"model": model_name(), "threads": threads, "llama.cpp": peer.note}
        print(json.dumps({**about, "rows": rows, "new tokens a second": rates}))
    else:
        print(f"{model_name()}, threads: {threads}\n\n{markdown(rows)}\n\nllama.cpp: {peer.note}\n")
        print("| Writer | New tokens a second |\n| --- | --- |")
        print("\n".join(f"| {writer} | {rate:.1f} |" for writer, rate in rates.items()))


if __name__ == "__main__":
    try:
        main()
    except CourseError as error:
        sys.exit(str(error))
