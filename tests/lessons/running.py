"""Runs a lesson top to bottom in a real kernel.

`python -m tests.lessons.running 01` prints what each cell says, and keeps the notebook for `tests.browser.look` and
for the site.
"""

import argparse
import time

from grader.engine import catalog
from grader.lessons.runs import kept_path, run_and_keep, run_notebook, view_errors

__all__ = ["kept_path", "outputs_of", "printed", "run_and_keep", "run_notebook", "view_errors"]


def outputs_of(notebook, kind):
    return [output for cell in notebook.cells for output in cell.get("outputs", []) if output.output_type == kind]


def printed(cell):
    texts = [
        output.get("text") or "\n".join(output.get("traceback", [])) or output.get("data", {}).get("text/plain", "")
        for output in cell.get("outputs", [])
    ]
    return "".join(
        text if output.output_type == "stream" else f"{text[:1500]}\n"
        for text, output in zip(texts, cell.get("outputs", []), strict=True)
    )


def add_arguments(parser):
    parser.add_argument("lessons", nargs="+", help="such as 01")
    parser.add_argument("--blank", action="store_true", help="as a learner gets it, with no exercise solved")
    parser.add_argument("--no-live", action="store_true", help="skip the live cells, so that no model is loaded")


def chosen_lessons(prefixes):
    return [lesson for lesson in catalog.all_lessons() if lesson.startswith(tuple(prefixes))]


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.lessons.running", description=__doc__)
    add_arguments(parser)
    options = parser.parse_args()
    for lesson in chosen_lessons(options.lessons):
        started = time.monotonic()
        notebook = run_and_keep(lesson, options.blank, live=not options.no_live)
        for cell in notebook.cells:
            if cell.get("outputs"):
                print(f">>> {cell.source.splitlines()[0]}\n{printed(cell)}")
        print(*view_errors(notebook), f"{lesson} took {time.monotonic() - started:.0f} s", sep="\n", flush=True)


if __name__ == "__main__":
    main()
