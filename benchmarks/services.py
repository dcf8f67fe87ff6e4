"""Agents taught by examples: `course train` on each service of Schema-Guided Dialogue, scored on its tests.

    CONFORMANCE_DATA=DIR python benchmarks/services.py [--services bank] [--setups trained llama.cpp]

DIR/services/NAME has examples.jsonl and tests.jsonl. The whole of it takes over an hour on two cores. With --keep, a
second run goes on from the first's trainings and replies.
"""

import argparse
import json
import os
import shutil
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from statistics import fmean

import psutil
from llama_server import running
from other_models import GRANITE, course_serve

from course.errors import CourseError
from course.evals.next_turns.checks import KINDS, checks_of
from course.evals.next_turns.report import halves, marks_of, misses_side_by_side, score_table
from course.evals.next_turns.scoring import Scored, score
from course.model.adapters import WEIGHTS_FILE
from course.model.clients.settings import client_for
from course.setup.exits import exit_status
from course.training.examples import read_examples
from course.training.export.exporting import GGUF_FILE, export
from grader.engine.catalog import References

SETUPS = {
    "trained": "all the examples, through course serve",
    "llama.cpp": "the same adapter exported, through llama-server",
    "few": "the first 20 examples, through course serve",
    "granite": "untrained Granite 350M, through course serve",
}
FEW = 20
AT_ONCE = 4


def trained(examples: Path, adapter: Path) -> Path:
    if (adapter / WEIGHTS_FILE).exists():
        return adapter
    began, busy, peak = time.monotonic(), 0.0, 0
    with psutil.Popen([sys.executable, "-m", "course_cli", "train", str(examples), "--out", str(adapter)]) as process:
        while process.poll() is None:
            with suppress(psutil.Error):
                busy, peak = sum(process.cpu_times()[:2]), max(peak, process.memory_info().rss)
            time.sleep(0.1)
    if process.returncode:
        raise CourseError("course train did not finish.")
    took = f"{time.monotonic() - began:.0f} s, {busy:.0f} s of processor time and {peak / 1e9:.1f} GB"
    print(f"{adapter.name}: course train took {took}", flush=True)
    return adapter


@contextmanager
def server_for(setup: str, service: Path, work: Path, llama_server: str) -> Iterator[str]:
    examples, name = service / "examples.jsonl", service.name
    if setup == "few":
        lines, name = examples.read_bytes().splitlines(keepends=True)[:FEW], f"{name}-{FEW}"
        (examples := work / f"{name}.jsonl").write_bytes(b"".join(lines))
    if setup == "granite":
        with course_serve(COURSE_MODEL=GRANITE) as address:
            yield address
    elif setup == "llama.cpp":
        if not (weights := trained(examples, work / name) / GGUF_FILE).exists():
            export(weights.parent)
        with running(llama_server, weights, int(os.environ.get("COURSE_THREADS") or -1), slots=1) as port:
            yield f"http://127.0.0.1:{port}/v1"
    else:
        with course_serve("--adapter", str(trained(examples, work / name)), COURSE_MODEL="") as address:
            yield address


def measure(setup: str, service: Path, work: Path, options: argparse.Namespace) -> list[Scored]:
    checks = checks_of(read_examples(service / "tests.jsonl")[: options.tests])
    kept = work / f"replies-{service.name}-{setup}.jsonl"
    replies = map(json.loads, kept.read_bytes().splitlines() if kept.exists() else [])
    scored = list(map(Scored, checks, replies))
    if checks_left := checks[len(scored) :]:
        with (
            server_for(setup, service, work, options.llama_server) as address,
            kept.open("a", encoding="utf-8") as file,
        ):
            at_once = 1 if setup == "llama.cpp" else AT_ONCE  # Each of its slots would read a conversation anew.
            for one in score(checks_left, client_for(address), "any", at_once):
                scored.append(one)
                print(json.dumps(one.reply), file=file, flush=True)
    first, second = halves(scored)
    print(f"\n{service.name}: {SETUPS[setup]}")
    if options.misses:
        print(misses_side_by_side(first, shutil.get_terminal_size().columns))
    print(score_table({"first half": first, "second half": second, "all": scored}, References().wilson), flush=True)
    return scored


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--services", nargs="+", metavar="NAME", help="default: all")
    parser.add_argument("--setups", nargs="+", choices=SETUPS, default=list(SETUPS))
    parser.add_argument("--keep", type=Path, metavar="DIR", help="where to keep the adapters and the replies")
    parser.add_argument("--tests", type=int, metavar="N", help="only the first N conversations of each service's tests")
    parser.add_argument("--misses", action="store_true", help="show those of each file's first half")
    parser.add_argument("--llama-server", default="llama-server", metavar="PROGRAM")
    options = parser.parse_args()
    data = Path(os.environ.get("CONFORMANCE_DATA", ""), "services")
    if not data.is_dir():
        raise CourseError("Set CONFORMANCE_DATA to the folder that holds services/.")
    if "llama.cpp" in options.setups and not shutil.which(options.llama_server):
        print(f"llama.cpp is not measured, as there is no {options.llama_server}. Install conda-forge's llama.cpp.")
        options.setups.remove("llama.cpp")
    names = options.services or sorted(path.parent.name for path in data.glob("*/tests.jsonl"))
    with ExitStack() as stack:
        work = options.keep or Path(stack.enter_context(tempfile.TemporaryDirectory()))
        work.mkdir(parents=True, exist_ok=True)
        runs = {setup: [measure(setup, data / name, work, options) for name in names] for setup in options.setups}
    print(f"\n| Average of {', '.join(names)} | {' | '.join(KINDS)} |\n" + "| --- " * 4 + "|")
    for setup, services in runs.items():
        rates = [[fmean(marks) for scored in services if (marks := marks_of(scored, kind))] for kind in KINDS]
        print(f"| {SETUPS[setup]} | {' | '.join(f'{fmean(it):.0%}' if it else '' for it in rates)} |")
    return 0


if __name__ == "__main__":
    sys.exit(exit_status(main))
