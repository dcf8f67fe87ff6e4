"""A lesson's page. It starts from the learner's notebook, so the solved run gives it outputs and never code."""

import re
from pathlib import Path

import nbformat
from nbformat import NotebookNode
from nbformat.v4 import new_markdown_cell, new_output

from grader.lessons.build import ELSEWHERE, learner_notebook
from grader.lessons.diagrams import diagrams_of
from grader.lessons.runs import widgets_of
from website.outputs import given_cells, matched_outputs
from website.stills import still

_VIEW = "application/vnd.jupyter.widget-view+json"
_SHOWN = ("text/html", "text/markdown", "image/png", "image/svg+xml", "text/plain")
_NOT_RUN = "(This cell was not run for this page.)"
_WHERE_TO_WRITE = re.compile(r"YOUR ANSWER HERE|\*Double-click the cell above")


def write_lesson(lesson: str, run: NotebookNode | None, folder: Path) -> None:
    page = learner_notebook(lesson)
    outputs = matched_outputs(page, run)
    for cell in given_cells(page):
        if run and cell.id in outputs:
            cell.outputs = [_for_a_page(output, run) for output in outputs[cell.id]]
        else:
            cell.outputs = [new_output("display_data", {"text/plain": _NOT_RUN})]
    diagrams = diagrams_of(lesson)
    for cell in page.cells:
        if name := cell.metadata.get("diagram"):  # Markdown parsers refuse an SVG that is given as data.
            (folder / f"{lesson}_{name}.svg").write_text(diagrams[name].svg(), encoding="utf-8")
            cell.source = f"![{diagrams[name].alt}]({lesson}_{name}.svg){{.diagram}}"
    first, *rest = (cell for cell in page.cells if not _WHERE_TO_WRITE.match(cell.source))
    first.source = first.source.removesuffix(ELSEWHERE)
    page.cells = [first, new_markdown_cell(_about(run)), *rest]
    nbformat.write(page, folder / f"{lesson}.ipynb")


def _about(run: NotebookNode | None) -> str:
    outputs = (
        f"Its outputs come from one run on {run.metadata.course.model.rpartition('/')[2]}, with every exercise solved. "
        if run
        else ""
    )
    return (
        f"```{{note}}\nThis page is for reading. {outputs}To write the exercises and play with the views, "
        "[install the course](../docs/learner.md) or [open it in a hosted Jupyter](../docs/hosted.md).\n```"
    )


def _for_a_page(output: NotebookNode, run: NotebookNode) -> NotebookNode:
    if output.output_type == "stream":
        return output
    if _VIEW in output.data:
        data = {"text/html": still(output.data[_VIEW]["model_id"], widgets_of(run))}
    else:
        data = {kind: output.data[kind] for kind in _SHOWN if kind in output.data}
    shown: NotebookNode = new_output("display_data", data)
    return shown
