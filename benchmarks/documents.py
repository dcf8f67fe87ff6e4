"""Answers from a folder of documents, beside BM25 with DistilBERT, and how time and memory grow with the folder.

    python benchmarks/documents.py DATA [--replies FILE]

DATA holds `articles/` and `questions.jsonl`, whose lines have `question`, `answer` and `source`. The last two are null
if the articles hold no answer. The programs use the lessons' reference answers, and are measured on each half of the
questions. The larger folders repeat the articles' paragraphs. A third of each copy's words are made new, so that the
vocabulary grows too.
"""

import argparse
import json
import math
import os
import re
import sys
import tempfile
import time
import tracemalloc
import zlib
from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial
from itertools import count, islice
from pathlib import Path

from course import load_reader
from course.agent import Documents, read_folder, read_span
from course.errors import CourseError
from course.evals.answers import Answer, judge_answer
from course.evals.cases import read_text
from course.model.download import READER
from grader.engine.catalog import References

Ask = Callable[[str], Answer]
Program = Callable[[str | os.PathLike[str]], Ask]

BASELINE = "distilbert/distilbert-base-cased-distilled-squad"
SIZES = (1000, 10_000)


def programs() -> dict[str, Program]:
    """By name, with the best last. A threshold of 0 is the reader's own choice, and was fitted to nothing."""
    return {
        "BM25 and DistilBERT": partial(start, reader_name=BASELINE, threshold=-math.inf),  # It never learnt to decline.
        "lesson 20": partial(start, reader_name=READER, threshold=0),
    }


def start(folder: str | os.PathLike[str], reader_name: str, threshold: float) -> Ask:
    documents, reader, best_span = index(folder), load_reader(reader_name), References().best_span

    def ask(question: str) -> Answer:
        for passage in documents.search(question, 1):
            span = read_span(reader, best_span, question, passage)
            if span.confidence >= threshold and span.text.strip():
                return {"answer": span.text, "source": passage.source}
        return {"answer": None, "source": None}

    return ask


def index(folder: str | os.PathLike[str]) -> Documents:
    texts, unread = read_folder(folder)
    for name, why in unread.items():
        print(f"Not read: {name}: {why}.", file=sys.stderr)
    return Documents(texts, References().bm25)


def compare(articles: Path, questions: Sequence[Answer]) -> dict[str, list[Answer]]:
    texts, half, replies = read_folder(articles)[0], len(questions) // 2, {}
    print("| Program | Right, wrong | First half | Second half | Not quotations | Seconds |\n" + "| --- " * 6 + "|")
    for name, program in programs().items():
        ask, started = program(articles), time.process_time()
        replies[name] = given = [ask(str(it["question"])) for it in questions]
        seconds = time.process_time() - started
        verdicts = [judge_answer(known, **it) for known, it in zip(questions, given, strict=True)]
        counts = [Counter(some) for some in (verdicts, verdicts[:half], verdicts[half:])]
        cells = " | ".join(f"{it['right']}, {it['wrong']}" for it in counts)
        unquoted = sum(it["answer"] not in texts[str(it["source"])] for it in given if it["answer"] is not None)
        print(f"| {name} | {cells} | {unquoted} | {seconds:.0f} |", flush=True)
    return replies


def grow(articles: Path, questions: Sequence[str]) -> None:
    """The last column is the whole of `ask`, on ten questions. The reader always gets one passage."""
    print("\n| Paragraphs | Index, s | Index, MB | Search, ms | Search and read, ms |\n" + "| --- " * 5 + "|")
    for size in SIZES:
        with tempfile.TemporaryDirectory() as folder:
            write_copies(articles, Path(folder), size)
            started = time.process_time()
            documents = index(folder)
            seconds = time.process_time() - started
            tracemalloc.start()
            ask = programs()["lesson 20"](folder)
            megabytes = tracemalloc.get_traced_memory()[0] / 1e6
            tracemalloc.stop()
        searching, asking = milliseconds(documents.search, questions), milliseconds(ask, questions[:10])
        print(f"| {size:,} | {seconds:.1f} | {megabytes:.0f} | {searching:.1f} | {asking:.0f} |", flush=True)


def write_copies(articles: Path, folder: Path, size: int) -> None:
    paragraphs = [passage.text for passage in index(articles).passages]

    def varied(copy: int, word: re.Match[str]) -> str:
        return word[0] if zlib.crc32(word[0].encode()) % 3 else f"{word[0]}x{size}x{copy}"

    copies = (re.sub(r"\w+", partial(varied, copy), text) for copy in count() for text in paragraphs)
    for number in range(size // 10):
        (folder / f"{number}.md").write_text("\n\n".join(islice(copies, 10)), encoding="utf-8")


def milliseconds(work: Callable[[str], object], questions: Sequence[str]) -> float:
    started = time.process_time()
    for question in questions:
        work(question)
    return 1000 * (time.process_time() - started) / len(questions)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path, metavar="DATA")
    parser.add_argument("--replies", type=Path, metavar="FILE", help="keep each program's answers there, as JSON")
    options = parser.parse_args()
    articles = options.data / "articles"
    try:
        lines = read_text(options.data / "questions.jsonl").split("\n")
        questions = [json.loads(line) for line in lines if line.strip()]
        if not questions or not index(articles).passages:
            raise CourseError(f"{options.data} needs at least one question and one article.")
        print(f"{len(questions)} questions. Times are the processor's.\n")
        replies = compare(articles, questions)
        if options.replies:
            options.replies.write_text(json.dumps(replies, indent=1), encoding="utf-8")
        grow(articles, [it["question"] for it in questions])
    except (CourseError, json.JSONDecodeError) as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()
