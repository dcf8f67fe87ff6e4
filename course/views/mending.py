"""A chat whose conversations become examples: as they went, or as the learner mends them."""

import itertools
from collections.abc import Callable
from pathlib import Path
from typing import Any

import ipywidgets

from course.agent.chat import Chat
from course.agent.toolbox import Toolbox
from course.errors import CourseError
from course.training.transcripts import read_transcripts, transcript_of
from course.views import parts
from course.views.conversation import Rows, conversation_view, thread


def mending_view(
    new_chat: Callable[[], Chat], rows: Callable[[], Rows], new_toolbox: Callable[[], Toolbox], file: Path
) -> Any:
    """Keep adds a transcript to `file`. Its calls are tried on `new_toolbox()`, so they change nothing real."""
    return _Mending(new_chat, rows, new_toolbox, file).widget


class _Mending:
    def __init__(
        self, new_chat: Callable[[], Chat], rows: Callable[[], Rows], new_toolbox: Callable[[], Toolbox], file: Path
    ) -> None:
        self.new_chat, self.rows, self.new_toolbox, self.file = new_chat, rows, new_toolbox, file
        self.as_it_went, self.note = "", parts.Html("")
        self.screen = screen = parts.Screen(lambda: self.note)
        self.talk = ipywidgets.VBox()
        self.box = ipywidgets.Textarea(rows=8, placeholder="The transcript", layout={"width": "98%"})
        self.editor = ipywidgets.VBox([self.box, screen.button("Keep", self._keep, single=True)])
        self.editor.layout.display = "none"
        buttons = [screen.button("Make it an example", self._write_down), screen.button("New chat", self._begin)]
        self.widget = ipywidgets.VBox([self.talk, parts.row(buttons), self.editor, screen.widget])
        screen.refresh(self._begin)

    def _begin(self) -> None:
        self.chat = self.new_chat()
        self.talk.children = [conversation_view(self.chat, self.rows, "Say something")]

    def _write_down(self) -> None:
        if self.box.value.strip() not in ("", self.as_it_went):
            self.note = parts.point("The box has changes of yours. Keep them, or empty it first.", "bad")
        elif not self.chat.messages:
            self.note = parts.point("Say something first.")
        else:
            self.box.value = self.as_it_went = transcript_of(self.chat.messages).strip()
            self.editor.layout.display = "flex"
            self.note = parts.point("Mend the first wrong line, and all that follows from it. Then press Keep.")

    def _keep(self) -> None:
        text = _without_stale_results(self.box.value.strip(), self.as_it_went)
        try:
            examples = read_transcripts(self.chat.parts, text, self.new_toolbox)
        except CourseError as error:
            self.note = parts.panel("Not kept", error, "bad")
            return
        if not examples:
            self.note = parts.point("The box has no conversation.")
            return
        with self.file.open("a", encoding="utf-8") as kept:
            kept.write(f"\n\n{text}\n" if kept.tell() else f"{text}\n")
        self.box.value, self.editor.layout.display = "", "none"
        threads = [thread(example["messages"]) for example in examples]
        self.note = parts.join(parts.point(f"Kept in {self.file}", "good"), *threads)


def _without_stale_results(mended: str, as_it_went: str) -> str:
    """A mended call needs a new result, unless the learner has written one."""
    old = as_it_went.split("\n")
    return "\n".join(
        line
        for before, line in itertools.pairwise(["", *mended.split("\n")])
        if not (line.startswith("result:") and line in old) or (before, line) in itertools.pairwise(old)
    )
