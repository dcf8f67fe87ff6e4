"""Coding tasks: one try with no tools, beside the agent of lesson 21 with the reference answers as its parts.

    python benchmarks/coding.py TASKS.jsonl [--count N] [--replies FILE]

A line has `name`, `task`, `files` by their names, and `hidden`: tests of solution.py that no program sees.
All programs get the same first try and the same seeds, so a reply is written once and shared.
"""

import argparse
import json
import os
from collections.abc import Callable, Sequence
from functools import cached_property, partial
from pathlib import Path
from typing import Any

from tqdm import tqdm

from course import connect
from course.agent import BlockAsker, Workspace, coding_chat
from course.agent.coding.code_blocks import write_code
from course.agent.coding.workspace import GREEN
from course.model.speaker import Speaker, each_reply
from grader.engine.catalog import References

MODEL = "ibm-granite/granite-4.0-350m"
SECONDS = 10
PARTS = References()

Solve = Callable[[Path, str], str]  # It changes the folder, and returns what it tells the person.


class Replies:
    """The model's, each written once. A file keeps them, so that a run can be scored again without the model."""

    def __init__(self, file: Path | None = None) -> None:
        self._file = file
        self._source = [os.environ.get(it) for it in ("COURSE_BASE_URL", "COURSE_MODEL", "COURSE_API_MODEL")]
        lines = file.read_bytes().splitlines() if file and file.exists() else []
        self._known: dict[str, str] = dict(map(json.loads, lines))
        self.can_prefill = not self._source[0]

    @cached_property
    def llm(self) -> Speaker:
        return connect(default=MODEL)

    def chat_many(self, prompts: Sequence[Any], n: int = 1, **options: Any) -> list[str]:
        keys = [json.dumps([self._source, *it]) for it in each_reply(prompts, n, options)]
        if missing := [key for key in keys if key not in self._known]:  # The last ones, since seeds count up.
            _, prompt, first = json.loads(missing[0])
            for key, reply in zip(missing, self.llm.chat_many([prompt], len(missing), **first), strict=True):
                self._known[key] = reply
                if self._file:
                    with self._file.open("a", encoding="utf-8") as file:
                        print(json.dumps([key, reply]), file=file)
        return [self._known[key] for key in keys]


def programs(replies: Replies | None = None) -> dict[str, Solve]:
    """By name, with one try first and the best last."""
    model = replies or Replies()

    def one_try(folder: Path, task: str) -> str:
        path = Path(folder, "solution.py")
        [code] = write_code(model.chat_many, task, path.name, path.read_text(encoding="utf-8"), model.can_prefill)
        path.write_text(code, encoding="utf-8")
        return ""

    def agent(folder: Path, task: str, tries: int, feedback: bool = False) -> str:
        workspace = Workspace(PARTS, folder, SECONDS)
        ask = BlockAsker(model.chat_many, workspace, tries, feedback, model.can_prefill)
        return coding_chat(PARTS, workspace, ask, tries).talk(task, approves=lambda move: True)

    return {
        "one try, no tools": one_try,
        "3 tries with feedback": partial(agent, tries=3, feedback=True),
        "3 tries": partial(agent, tries=3),
        "8 tries": partial(agent, tries=8),
    }


def measure(solve: Solve, task: dict[str, Any]) -> dict[str, bool]:
    workspace = Workspace.of(PARTS, task["files"], SECONDS)
    claimed = GREEN in solve(workspace.folder.root, task["task"])
    hidden = Workspace.of(PARTS, {"solution.py": task["files"]["solution.py"], "test_it.py": task["hidden"]}, SECONDS)
    hidden.folder.write("solution.py", workspace.folder.content("solution.py"))
    return {"solved": hidden.test().is_green, "claimed": claimed, "false": claimed and not workspace.test().is_green}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("tasks", type=Path)
    parser.add_argument("--count", type=int, help="only the first so many tasks")
    parser.add_argument("--replies", type=Path, metavar="FILE", help="keep the model's replies here, and reuse them")
    options = parser.parse_args()
    if not options.tasks.is_file():
        parser.error(f"there is no file {options.tasks}")
    tasks = [json.loads(line) for line in options.tasks.read_bytes().splitlines() if line.strip()][: options.count]
    print(
        f"| Program | Solved, of {len(tasks)} | First half | Second half | Said done | Of those, a visible test fails |"
    )
    print("| --- " * 6 + "|")
    for name, solve in programs(Replies(options.replies)).items():
        rows = [measure(solve, task) for task in tqdm(tasks, name, leave=False, disable=None)]
        solved, claimed, false = ([row[column] for row in rows] for column in ("solved", "claimed", "false"))
        counts = map(sum, [solved, solved[: len(tasks) // 2], solved[len(tasks) // 2 :], claimed, false])
        print(f"| {name} | {' | '.join(map(str, counts))} |", flush=True)


if __name__ == "__main__":
    main()
