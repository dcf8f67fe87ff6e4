"""How a small model is asked. It cannot write code inside a JSON string, so it writes a code block.

The program reads the file that the request names, and turns each block into a call of `write_file`.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from course.agent.coding.folder import is_test
from course.agent.coding.turns import call_turn, latest_request, results_in, words_turn
from course.agent.coding.workspace import PAGE_CHARACTERS, Workspace
from course.agent.messages import Message, Turn
from course.errors import CourseError

ChatMany = Callable[..., list[str]]  # As `llm.chat_many`.

_TEMPERATURE = 0.8
_FEEDBACK_LINES = 6
_UNFINISHED = re.compile(r"^ +raise NotImplementedError\s*\Z", re.MULTILINE)
_BLOCK = re.compile(r"^```[^\n]*\n(.*?)^```", re.MULTILINE | re.DOTALL)
_AFTER_THE_FUNCTION = ["```", "\n#", "\nprint(", "\nif __name__"]


def write_code(
    chat_many: ChatMany, request: str, name: str, text: str, prefill: bool = True, **options: Any
) -> list[str]:
    """New texts for the file `name`, which now holds `text`. A reply with no whole block gives "".

    With `prefill`, a file that ends in `raise NotImplementedError` is not copied out: the reply starts at that line.
    """
    if prefill and (unfinished := _UNFINISHED.search(text)):
        start = text[: unfinished.start()]
        options |= {"prefill": f"Here is the finished `{name}`:\n\n```python\n{start}", "stop": _AFTER_THE_FUNCTION}
        replies = chat_many([[{"role": "user", "content": request}]], max_tokens=200, **options)
        return [f"{start}{reply.rstrip()}\n" for reply in replies]
    question = f"{request}\n\n```python\n{text}```\n\nReply with all of the new {name} in one code block."
    replies = chat_many([[{"role": "user", "content": question}]], max_tokens=300 + len(text) // 2, **options)
    return [block[1] if (block := _BLOCK.search(reply)) else "" for reply in replies]


@dataclass
class BlockAsker:
    """The first try is greedy, and the others are sampled. With `feedback`, each is shown how the last one failed."""

    chat_many: ChatMany
    workspace: Workspace
    tries: int = 3
    feedback: bool = False
    prefill: bool = True  # Only the course's own model takes one.
    _samples: dict[tuple[str, str], list[str]] = field(default_factory=dict, init=False, repr=False)

    def __call__(self, messages: list[Message]) -> Turn:
        asked, *since = latest_request(messages)
        name = self._file_named_in(asked["content"])
        made = [(call, result) for call, result in results_in(since) if call["name"] != "run_tests"]
        if not made:
            return call_turn(f"read_{len(messages)}", "read_file", {"path": name})
        (_, page), *writes = made
        heading, _, text = page.partition("\n")
        if not heading.endswith("to its end:"):
            raise CourseError(f"To be rewritten whole, {name} must be UTF-8, and under {PAGE_CHARACTERS:,} characters.")
        seen = ["", text, *(call["arguments"]["text"] for call, _ in writes)]
        used = int(writes[-1][0]["id"].rpartition("_")[2]) + 1 if writes else 0
        if writes and self.workspace.verdict().is_green:
            return words_turn("")
        for number in range(used, self.tries):  # A repeat costs a try, and needs no test.
            if (code := self._try(number, asked["content"], name, text, seen[-1])) not in seen:
                return call_turn(f"try_{len(messages)}_{number}", "write_file", {"path": name, "text": code})
        return words_turn("")

    def _try(self, number: int, request: str, name: str, text: str, last: str) -> str:
        def write(request: str, **options: Any) -> list[str]:
            return write_code(self.chat_many, request, name, text, self.prefill, **options)

        if number == 0:
            return write(request)[0]
        if self.feedback:
            return write(f"{request}\n\n{self._failure(text, last)}", temperature=_TEMPERATURE, seed=number)[0]
        if (request, text) not in self._samples:  # Written together, they take a fraction of the time.
            self._samples[request, text] = write(request, n=self.tries - 1, temperature=_TEMPERATURE, seed=1)
        return self._samples[request, text][number - 1]

    def _failure(self, text: str, last: str) -> str:
        unfinished = _UNFINISHED.search(text)
        written = last.removeprefix(text[: unfinished.start()] if unfinished else "")
        report = "\n".join(self.workspace.verdict().report.splitlines()[:_FEEDBACK_LINES])
        return f"This code was wrong:\n```python\n{written}```\n{report}\nWrite different code."

    def _file_named_in(self, request: str) -> str:
        words = {word.removeprefix("./") for word in re.findall(r"[\w./-]+\.py\b", request)}
        named = [name for name in self.workspace.folder.names() if name in words and not is_test(name)]
        if len(named) != 1:
            raise CourseError("Name exactly one of the folder's Python files to change, as in: Fix add in sums.py.")
        return named[0]
