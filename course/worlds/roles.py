"""What the model roles of every world share: how they ask, and the questions that do not depend on the world."""

import re
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from course.agent.messages import Message

if TYPE_CHECKING:
    from course.model.speaker import Speaker

Prompt = str | list[Message]

_KEEPER_EXAMPLES = """\
New facts: cave
Old memory: none
New memory: cave

New facts: tent, pond
Old memory: cave
New memory: tent, pond, cave

New facts: loft, inn, well, bridge
Old memory: tent, pond, cave
New memory: loft, inn, well, bridge, tent

New facts: dock
Old memory: loft, inn, well, bridge, tent
New memory: dock, loft, inn, well, bridge

New facts: farm, lake, camp
Old memory: none
New memory: farm, lake, camp

"""
_POINTING = {
    "obsolete": "Old note: {}\nLater notes: {}\nReplaced by: ",
    "known": "New note: {}\nKnown: {}\nSays the same as: ",
}
_POINTING_EXAMPLES = {
    "obsolete": [
        ("The road is open.", "The oven is hot. | The road is now closed.", "The road is now closed."),
        ("The shop is shut.", "The lamp is on.", "none"),
        ("The room is 14.", "The room is now 9. | Rain is due.", "The room is now 9."),
        ("The train is late.", "The oven is hot. | Bo has the key.", "none"),
        ("The build works.", "Pushed the branch. | The build is broken.", "The build is broken."),
    ],
    "known": [
        ("The road is open again.", "The oven is hot. | The road is open.", "The road is open."),
        ("The shop is shut.", "The lamp is on.", "none"),
        ("Bo still has the key.", "Bo has the key. | Rain is due.", "Bo has the key."),
        ("The build is broken.", "The build works. | Bo has the key.", "none"),
    ],
}


class Asker:
    """Asks greedily. A greedy reply to the same prompt is the same, so it is asked for once and then reused."""

    def __init__(self, llm: "Speaker") -> None:
        self._llm = llm
        self._replies: dict[str, str] = {}
        self.reused = 0
        self.asked: list[tuple[str, Prompt, str, str]] = []  # Role, prompt, prefill and reply, of each real question.

    def choose(self, role: str, prompt: Prompt, options: Sequence[str], prefill: str = "") -> str:
        if len(options) == 1:
            return options[0]
        return self._once(role, prompt, prefill, options, lambda: self._llm.choose(prompt, options, prefill))

    def write(self, role: str, prompt: str, regex: str) -> str:
        return self._once(role, prompt, "", regex, lambda: self._llm.chat(prompt, regex=regex, max_tokens=60))

    def latest(self, role: str) -> str:
        """The end of this role's last real question, with the reply in brackets."""
        for asked_of, prompt, prefill, reply in reversed(self.asked):
            if asked_of == role:
                end = prompt.rpartition("\n\n")[2] if isinstance(prompt, str) else prompt[-1]["content"] + "\n"
                return f"{end}{prefill}[{reply.strip()}]"
        return "(never asked)"

    def _once(self, role: str, prompt: Prompt, prefill: str, shape: object, ask: Callable[[], str]) -> str:
        key = repr((prompt, prefill, shape))
        if key in self._replies:
            self.reused += 1
        else:
            self._replies[key] = ask()
            self.asked.append((role, prompt, prefill, self._replies[key]))
        return self._replies[key]


def examples(instruction: str, *pairs: tuple[str, str]) -> list[Message]:
    messages = [{"role": "system", "content": instruction}]
    for question, answer in pairs:
        messages += [{"role": "user", "content": question}, {"role": "assistant", "content": answer}]
    return messages


def point(asker: Asker, question: str, note: str, others: Sequence[str]) -> str:
    """The entry that makes a note "obsolete" or "known", or "none". Asked for a yes or a no, a small model guesses."""
    form = _POINTING[question]
    start = "".join(f"{form.format(old, listed)}{reply}\n\n" for old, listed, reply in _POINTING_EXAMPLES[question])
    return asker.choose("judge", start + form.format(note, " | ".join(others)), [*others, "none"])


def fold(asker: Asker, new: Sequence[str], memory: Sequence[str], max_facts: int) -> str:
    """The keeper's reply. It is held to facts that it was given, so it can lose or misorder one, but invent none."""
    newest_first = list(dict.fromkeys(reversed(new)))
    known = sorted({*new, *memory}, key=lambda fact: (-len(fact), fact))
    fact = "(?:" + "|".join(re.escape(fact).replace("\\ ", " ") for fact in known) + ")"
    # The model loses its place in a list with semicolons, so it writes commas.
    question = f"New facts: {', '.join(newest_first)}\nOld memory: {', '.join(memory) or 'none'}\nNew memory:"
    reply = asker.write("keeper", _KEEPER_EXAMPLES + question, f" {fact}(?:, {fact}){{0,{max_facts - 1}}}\n")
    return "; ".join(re.findall(fact, reply))
