"""Marks seeded notebooks in a real kernel, with `grader check` and with `grader grade`, and compares.

For a long run: `python -m tests.engine.agreement 1000 [FIRST_SEED]`. A kernel and a sandbox serve a whole class.
"""

import ast
import sys
import tempfile
from collections import Counter
from contextlib import contextmanager
from pathlib import Path
from unittest.mock import patch

from jupyter_client.manager import run_kernel
from nbformat.v4 import new_code_cell, new_notebook

from grader.classroom.grading import check
from grader.classroom.sandbox.client import Sandbox
from grader.classroom.setup import init_class, release
from tests.classroom.handing_in import FILE, LESSON, by_student, hand_in, run
from tests.engine.habits import random_notebook
from tests.engine.witness import WARM

_CLASS_SIZE = 100  # Each class stays within the tests' limit on a command.


@contextmanager
def reused_kernel(folder):
    """Gives a function that runs cells in an empty namespace with an empty history, and says what each check saw."""
    with run_kernel(cwd=str(folder)) as client:

        def execute(source):
            messages = []
            client.execute_interactive(source, stop_on_error=False, output_hook=messages.append, timeout=600)
            contents = [message["content"] for message in messages]
            return "".join(content["text"] for content in contents if content.get("name") == "stdout")

        def run_cells(cells):
            for cell in cells:
                execute(cell)
            return ast.literal_eval(execute("get_ipython().witness.report()"))

        execute(f"import sys; sys.path.insert(0, {str(Path(__file__).parents[2])!r})")
        execute("from tests.engine.witness import Witness; get_ipython().witness = Witness(get_ipython())")
        run_cells([])
        yield run_cells


def compare(seeds, folder, scratch, sandbox):
    """For each seed and answer, whether it passed by each of the ways to find out."""
    notebooks = {f"seed{seed:04}": random_notebook(seed) for seed in seeds}
    rows = {}
    with reused_kernel(scratch) as run_cells, patch.object(check, "Sandbox", lambda hide: _KeptOpen(sandbox)):
        for student, notebook in notebooks.items():
            saved = dict(new_notebook(cells=[new_code_cell(cell) for cell in notebook.cells]))
            with patch.object(check, "require_references_pass"):  # It only tells whether the sandbox works.
                terminal = check.check_file(hand_in(folder, student, saved) / FILE).to_json()
            in_kernel = run_cells(notebook.cells)
            for name, is_right in notebook.is_right.items():
                rows[student, name] = {"written": is_right, **in_kernel[name], "terminal": _passed(terminal, name)}
    graded = by_student(run("grader", "grade", LESSON, "--json", cwd=folder.root)[0])
    return {(student, name): row | {"class": _passed(graded[student], name)} for (student, name), row in rows.items()}


def disagreements(rows):
    return {key: row for key, row in rows.items() if len(set(row.values())) > 1}


class _KeptOpen:
    def __init__(self, sandbox):
        self._sandbox = sandbox

    def __call__(self, job):
        return self._sandbox(job)

    def close(self):
        pass


def _passed(result, name):
    statuses = {exercise["id"]: exercise["status"] for exercise in result["exercises"]}
    return {"passed": True, "failed": False}.get(statuses.get(name), result.get("reason", "not attempted"))


def main(count, first=0):
    rows = {}
    with tempfile.TemporaryDirectory() as scratch, Sandbox(warm=WARM) as sandbox:
        for start in range(first, count, _CLASS_SIZE):
            folder = init_class(Path(scratch, f"class{start}"), [LESSON])
            release(folder, LESSON)
            rows |= compare(range(start, min(start + _CLASS_SIZE, count)), folder, scratch, sandbox)
            print(f"{len(rows)} answers so far, in dispute: {list(disagreements(rows))}", flush=True)
    for key, row in disagreements(rows).items():
        print(*key, row)
    kinds = Counter(row["written"] for row in rows.values())
    print(f"{kinds[True]} right answers, {kinds[False]} wrong, {len(disagreements(rows))} in dispute")
    return bool(disagreements(rows))


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
