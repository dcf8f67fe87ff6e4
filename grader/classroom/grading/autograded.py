"""The notebook in autograded/, which the formgrader shows: the graded cells alone, with the student's answers in."""

import json
from typing import Any

from grader.classroom.grading.result import Result
from grader.classroom.handout import Handout, Part, grade_id, has_role
from grader.classroom.pages.page import fragment, in_markdown
from grader.engine.card import headline, html_card, plain_card
from grader.engine.verdict import Verdict


def autograded_notebook(handout: Handout, result: Result) -> str:
    notice = f"Needs review: {result.reason}" if result.reason else f"The graded parts of {result.file}"
    cells = [_prose("notice", _html("notice", "\n".join([notice, *result.flags])))]
    parts = {part.name: part for part in handout.parts if not part.is_task}
    for cell in handout.cells:
        name = grade_id(cell)
        if name in handout.questions and name in parts:
            cells.append(_prose(f"prompt-{len(cells)}", parts[name].question))
        if has_role(cell, "solution"):
            cells.append(cell | {"source": _answer(parts[name], result)})
            if parts[name].is_code and result.outputs.get(name):
                cells.append(_prose(f"outputs-{len(cells)}", _html("outputs", result.outputs[name])))
        elif has_role(cell, "task"):
            cells += [cell, _prose(f"task-{len(cells)}", _html("written", handout.questions[name], result))]
        elif has_role(cell, "grade"):
            verdict = result.verdict_of(name)
            cells.append(cell | ({"outputs": _outputs(handout.labelled(verdict))} if verdict else {}))
    if any(not cell.answers for cell in result.cells):
        cells.append(_prose("other-cells", _html("other_cells", result)))
    return json.dumps(handout.notebook | {"cells": cells}, indent=1) + "\n"


def _answer(part: Part, result: Result) -> str:
    if not part.is_code:
        return _html("written", part, result)
    if code := result.written.get(part.name) or result.code_of(part.name):
        return code
    return "# No answer could be read. See the note at the top." if result.reason else "# No answer was found."


def _outputs(verdict: Verdict) -> list[dict[str, Any]]:
    data = {"text/plain": plain_card(verdict, tips=False), "text/html": html_card(verdict, tips=False)}
    card = {"output_type": "display_data", "metadata": {}, "data": data}
    error = {"output_type": "error", "ename": "NotYet", "evalue": "", "traceback": [headline(verdict)]}
    return [card] if verdict.status == "passed" else [card, error]


def _prose(cell_id: str, source: str) -> dict[str, Any]:
    return {"cell_type": "markdown", "id": cell_id, "metadata": {}, "source": source}


def _html(macro: str, *arguments: object) -> str:
    """The formgrader would run a script in a student's Markdown, in the instructor's own Jupyter session."""
    return in_markdown(str(fragment(macro, *arguments)))
