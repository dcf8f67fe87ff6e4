"""Runs a lesson top to bottom in a real kernel.

`python -m tests.lessons.running 01` prints what each cell says, and keeps the notebook for `tests.browser.look` and
for the site.
"""

import argparse
import tempfile
import time
from pathlib import Path

import nbformat
from nbclient import NotebookClient

from course.model.download import model_name
from grader.engine import catalog
from grader.lessons.build import learner_notebook, solved_notebook


def run_notebook(notebook, folder, *, live=True, kernel=None):
    """Errors stay in the cells' outputs. Returns the client, which also holds the widgets' state.

    `kernel` is the manager of a kernel that lives on afterwards.
    """
    client = NotebookClient(
        notebook,
        km=kernel,
        timeout=900,
        allow_errors=True,
        skip_cells_with_tag="none" if live else "skip-execution",
        resources={"metadata": {"path": str(folder)}},
    )
    client.execute()
    if kernel:
        client.kc.stop_channels()
    return client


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


def view_errors(notebook):
    """What a view drew in place of itself, because its first drawing raised."""
    models = notebook.metadata.get("widgets", {}).get("application/vnd.jupyter.widget-state+json", {}).get("state", {})
    values = [str(model["state"].get("value", "")) for model in models.values()]
    return [value for value in values if "view-error" in value]


def kept_path(lesson, blank, live):
    """A run without the model has its own name, so that it never replaces one that took minutes."""
    return Path(tempfile.gettempdir(), f"{lesson}_{'blank' if blank else 'solved'}{'' if live else '_no_live'}.ipynb")


def run_and_keep(lesson, blank, live, kernel=None):
    notebook = (learner_notebook if blank else solved_notebook)(lesson)
    with tempfile.TemporaryDirectory() as folder:
        run_notebook(notebook, folder, live=live, kernel=kernel)
    notebook.metadata.course["model"] = model_name() if live else None
    nbformat.write(notebook, kept_path(lesson, blank, live))
    return notebook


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
