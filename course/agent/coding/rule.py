"""Done is what the tests say. The rule stands between the loop and the model, so the loop stays lesson 16's."""

from dataclasses import dataclass
from typing import Any

from course.agent.asking import Ask
from course.agent.chat import MAX_CALLS, Chat
from course.agent.coding.folder import is_test
from course.agent.coding.parts import CodingParts
from course.agent.coding.turns import call_turn, latest_request, results_in, words_turn
from course.agent.coding.workspace import GREEN, Workspace
from course.agent.messages import Message, Turn

_WRITES = ("write_file", "edit_file", "run_bash")
_DENIALS = tuple(f"Not done: {name} {{" for name in _WRITES)  # As `settle` words them.


def coding_chat(parts: CodingParts, workspace: Workspace, ask: Ask, tries: int = MAX_CALLS, **settings: Any) -> Chat:
    """The program runs the tests at the start and after each write, and has the last word. `settings` are Chat's."""
    settings = {"max_calls": 2 * tries + MAX_CALLS, "any_words": True} | settings  # Code is full of new names.
    return _LastWordChat(parts, _Rule(parts, workspace, ask, tries), workspace.toolbox, **settings)


class _LastWordChat(Chat):
    def carry_on(self) -> str:
        """Without the tools' results, among which is a green that may no longer hold."""
        before = len(self.messages)
        super().carry_on()
        return "".join(it["content"] or "" for it in self.messages[before:] if it["role"] == "assistant")


@dataclass(frozen=True)
class _Rule:
    parts: CodingParts
    workspace: Workspace
    ask: Ask
    tries: int

    def __call__(self, messages: list[Message]) -> Turn:
        step = self.parts.next_step(_events(messages), self.tries)
        if step == "test":
            return call_turn(f"tests_{len(messages)}", "run_tests", {})
        if step != "ask":
            return words_turn(self._closing(""))
        turn = self.ask(messages)
        if turn["calls"]:
            return turn | {"text": ""}  # Words beside a call could claim anything.
        return turn | {"text": self._closing(turn["text"] or "")}

    def _closing(self, words: str) -> str:
        """From the files as they are now, and never from the conversation."""
        verdict = self.workspace.verdict()
        headline = verdict.report.partition("\n")[0]
        if not any(map(is_test, verdict.files)) and not verdict.outcomes:
            return f"{words}\nNothing was checked: the folder has no tests.".lstrip()
        return f"{words}\n{headline}".lstrip() if verdict.is_green else f"Not done. {headline}"


def _events(messages: list[Message]) -> list[str]:
    """What `next_step` reads. A person's "no" stops the work, as the model's last word does."""
    events = []
    for call, result in results_in(latest_request(messages)):
        if call["name"] == "run_tests":
            events.append("green" if result.startswith(GREEN) else "red")
        elif call["name"] in _WRITES:
            events += ["write", "stop"] if result.startswith(_DENIALS) else ["write"]
    return events
