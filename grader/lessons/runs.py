"""Runs a lesson top to bottom in a real kernel, and keeps the run for whoever wants to show it."""

import tempfile
from pathlib import Path
from typing import Any

import nbformat
from jupyter_client.manager import KernelManager
from nbclient import NotebookClient
from nbformat import NotebookNode

from course.model.download import model_name
from grader.lessons.build import learner_notebook, solved_notebook


def run_notebook(
    notebook: NotebookNode, folder: Path | str, *, live: bool = True, kernel: KernelManager | None = None
) -> NotebookClient:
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
    if kernel and client.kc:
        client.kc.stop_channels()
    return client


def widgets_of(notebook: NotebookNode) -> dict[str, dict[str, Any]]:
    """Each widget's state as the run ended, by its id."""
    models = notebook.metadata.get("widgets", {}).get("application/vnd.jupyter.widget-state+json", {}).get("state", {})
    return {name: model["state"] for name, model in models.items()}


def view_errors(notebook: NotebookNode) -> list[str]:
    """What a view drew in place of itself, because its first drawing raised."""
    values = [str(state.get("value", "")) for state in widgets_of(notebook).values()]
    return [value for value in values if "view-error" in value]


def kept_path(lesson: str, blank: bool, live: bool) -> Path:
    """A run without the model has its own name, so that it never replaces one that took minutes."""
    return Path(tempfile.gettempdir(), f"{lesson}_{'blank' if blank else 'solved'}{'' if live else '_no_live'}.ipynb")


def run_and_keep(lesson: str, blank: bool, live: bool, kernel: KernelManager | None = None) -> NotebookNode:
    notebook = (learner_notebook if blank else solved_notebook)(lesson)
    with tempfile.TemporaryDirectory() as folder:
        run_notebook(notebook, folder, live=live, kernel=kernel)
    notebook.metadata.course["model"] = model_name() if live else None
    nbformat.write(notebook, kept_path(lesson, blank, live))
    return notebook
