"""A player, a compactor's judge and a memory keeper for the repository. Here the player reads the notes itself."""

from typing import TYPE_CHECKING

from course.agent.messages import Message
from course.worlds.roles import Asker, fold, point
from course.worlds.turns import facts_in, notes_in

if TYPE_CHECKING:
    from course.model.speaker import Speaker

_JUDGE = """\
Pushed the branch. Kind: action
The build works. Kind: result
The checks fail. Kind: result
Renamed a file. Kind: action
"""


class RepositoryRoles:
    def __init__(self, llm: "Speaker", max_facts: int = 5) -> None:
        self.asker = Asker(llm)
        self.max_facts = max_facts

    def player(self, messages: list[Message], options: list[str]) -> str:
        known = " ".join([*reversed(facts_in(messages)), *notes_in(messages), messages[-1]["content"]])
        question = {"role": "user", "content": f"{known}\nMoves: {', '.join(options)}."}
        return self.asker.choose("player", [messages[0], question], options, "Next move: ")

    def judge(self, question: str, note: str, others: list[str]) -> str:
        if question != "relevant":
            return point(self.asker, question, note, others)
        kind = self.asker.choose("judge", _JUDGE, ["result", "action"], f"{note} Kind: ")
        return "keep" if kind == "result" else "drop"

    def keeper(self, survivors: list[str], memory: list[str]) -> str:
        return fold(self.asker, survivors, memory, self.max_facts)
