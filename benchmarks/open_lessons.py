"""What a learner waits for, and what their computer holds: solved lessons, top to bottom, each in a kernel of its own.

It gives the kernel's processor time, loading included, and its peak memory. Each run is kept, as
`python -m tests.lessons.running` keeps it.

    python benchmarks/open_lessons.py [LESSON ...] [--json]
"""

import argparse
import json
import sys
from typing import Any

import psutil
from jupyter_client.manager import AsyncKernelManager
from jupyter_core.utils import run_sync
from peak_memory import peak_gb, require_linux

from course.errors import CourseError
from course.model.download import fetch_model, model_name
from grader.engine import catalog
from grader.lessons.runs import run_and_keep


def measure(lesson: str) -> dict[str, Any]:
    print(f"Running {lesson}", file=sys.stderr)
    kernel = AsyncKernelManager()
    try:
        notebook = run_and_keep(lesson, blank=False, live=True, kernel=kernel)
        process = psutil.Process(kernel.provisioner.pid)  # type: ignore[union-attr]
        peak, times = peak_gb(process.pid), process.cpu_times()
    finally:
        if kernel.has_kernel:
            run_sync(kernel.shutdown_kernel)()
    for output in (output for cell in notebook.cells for output in cell.get("outputs", [])):
        if output.output_type == "error":
            raise CourseError(f"{lesson} failed: {output.ename}: {output.evalue}")
    return {"lesson": lesson, "seconds": times.user + times.system, "peak_gb": peak}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("lessons", nargs="*", metavar="LESSON", help="such as 01 (default: all)")
    parser.add_argument("--json", action="store_true")
    options = parser.parse_args()
    require_linux()
    fetch_model()
    rows = map(measure, [catalog.resolve_lesson(name) for name in options.lessons] or catalog.lesson_names())
    if options.json:
        print(json.dumps({"model": model_name(), "lessons": list(rows)}))
        return
    print(f"{model_name()}\n\n| Lesson | Processor time | Peak memory |\n| --- | --- | --- |")
    for row in rows:
        print("| {lesson} | {seconds:.0f} s | {peak_gb:.2f} GB |".format(**row), flush=True)


if __name__ == "__main__":
    try:
        main()
    except CourseError as error:
        sys.exit(str(error))
