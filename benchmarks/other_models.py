"""Runs lessons 06 to 16, solved, on another local model and on two servers. It fails if any cell does.

    python benchmarks/other_models.py [--setup NAME] [--lesson NN] [--llama-server PATH] [--gguf FILE] [--outputs DIR]

granite: COURSE_MODEL is Granite. llama.cpp and serve: COURSE_BASE_URL is that server. To compare outputs with: local.
The last three use the model that COURSE_MODEL names, which llama.cpp gets at 8 bits (see llama_server.py).
"""

import argparse
import os
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import nbformat
from nbclient import NotebookClient

from course.errors import CourseError
from course.model.download import fetch_model
from grader.engine import catalog
from grader.lessons.build import solved_notebook

GRANITE = "ibm-granite/granite-4.0-350m"
SETUPS = ["granite", "llama.cpp", "serve"]
LESSONS = [f"{number:02}" for number in range(6, 17)]


@contextmanager
def course_serve(*options: str, **variables: str) -> Iterator[str]:
    """Gives the address of a new `course serve`."""
    command = [sys.executable, "-m", "course_cli", "serve", "--port", "0", *options]
    with subprocess.Popen(command, stdout=subprocess.PIPE, encoding="utf-8", env=os.environ | variables) as server:
        try:
            if not (address := re.search(r"http://\S+", server.stdout.readline() if server.stdout else "")):
                raise CourseError("course serve did not start.")
            yield address[0]
        finally:
            server.terminate()


@contextmanager
def variables_for(setup: str, llama_server: str, gguf: Path | None) -> Iterator[dict[str, str]]:
    if setup == "serve":
        with course_serve() as address:
            yield {"COURSE_BASE_URL": address}
    elif setup == "llama.cpp":
        from llama_server import running

        from course.training.export.gguf_file import write_gguf

        with tempfile.TemporaryDirectory() as scratch:
            if gguf is None:
                write_gguf(fetch_model(), gguf := Path(scratch) / "model.gguf", q8=True)
            with running(llama_server, gguf, int(os.environ.get("COURSE_THREADS") or -1), slots=1) as port:
                yield {"COURSE_BASE_URL": f"http://127.0.0.1:{port}/v1"}
    else:
        yield {"COURSE_MODEL": str(fetch_model(GRANITE))} if setup == "granite" else {}


def run(lesson: str, variables: dict[str, str]) -> Any:
    notebook = solved_notebook(lesson)
    for cell in notebook.cells:  # Lesson 16 measures for minutes, and two conversations go through the same code.
        cell.source = re.sub(r"(?m)^COUNT = .*", "COUNT = 2", cell.source)
    with tempfile.TemporaryDirectory() as folder:
        client = NotebookClient(notebook, timeout=1800, allow_errors=True, skip_cells_with_tag="none")
        client.execute(cwd=folder, env=os.environ | variables)
    return notebook


def texts(notebook: Any) -> Iterator[tuple[str, str]]:
    """Each output's kind and text."""
    for output in (output for cell in notebook.cells for output in cell.get("outputs", [])):
        if output.output_type == "error":
            yield "error", f"{output.ename}: {output.evalue}"
        else:
            yield output.get("name", "shown"), output.get("text") or output.get("data", {}).get("text/plain", "")
    widgets = notebook.metadata.get("widgets", {}).get("application/vnd.jupyter.widget-state+json", {})
    for widget in widgets.get("state", {}).values():
        if "view-error" in (value := str(widget["state"].get("value"))):
            yield "error", value


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--setup", choices=[*SETUPS, "local"], action="append", help="only this one")
    parser.add_argument("--lesson", choices=LESSONS, nargs="+", default=LESSONS, metavar="NN", help="only these")
    parser.add_argument("--llama-server", default="llama-server", metavar="PATH", help="llama.cpp's server")
    parser.add_argument("--gguf", type=Path, metavar="FILE", help="other weights for llama.cpp")
    parser.add_argument("--outputs", type=Path, metavar="DIR", help="write what each lesson showed here")
    options = parser.parse_args()

    failures = 0
    for setup in options.setup or SETUPS:
        with variables_for(setup, options.llama_server, options.gguf) as variables:
            for lesson in (lesson for lesson in catalog.all_lessons() if lesson[:2] in options.lesson):
                started = time.monotonic()
                shown = list(texts(notebook := run(lesson, variables)))
                errors = sum(kind == "error" for kind, _ in shown)
                failures += errors
                remarks = "".join(f"\n    {text.strip()}" for kind, text in shown if kind in ("error", "stderr"))
                print(f"{setup}, {lesson}: {errors} errors, {time.monotonic() - started:.0f} s{remarks}", flush=True)
                if options.outputs:
                    options.outputs.mkdir(parents=True, exist_ok=True)
                    text = "\n".join(text.rstrip() for _, text in shown)
                    (options.outputs / f"{lesson}.{setup}.txt").write_text(text, encoding="utf-8")
                    nbformat.write(notebook, options.outputs / f"{lesson}.{setup}.ipynb")
    return 1 if failures else 0


if __name__ == "__main__":
    try:
        sys.exit(main())
    except CourseError as error:
        sys.exit(str(error))
