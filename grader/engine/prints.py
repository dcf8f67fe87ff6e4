"""What is kept of an answer's prints, on a card and in `replay`."""

import io

from grader.engine.limits import PRINT_LIMIT, PRINT_LINES


class Prints(io.TextIOBase):
    """Keeps the start of what is printed, and counts the rest."""

    encoding = "utf-8"

    def __init__(self) -> None:
        self._kept, self._dropped = "", 0

    def write(self, text: str) -> int:
        self.keep(text)
        return len(text)

    def keep(self, text: str) -> str:
        """Returns the part of `text` that there was room for."""
        part = ""
        if not self._dropped:
            lines = text[: PRINT_LIMIT - len(self._kept)].splitlines(keepends=True)
            part = "".join(lines[: PRINT_LINES - self._kept.count("\n")])
            self._kept += part
        self._dropped += len(text) - len(part)
        return part

    def rest(self) -> str:
        """The line that stands for what was dropped, if anything was."""
        line_end = "" if self._kept.endswith("\n") else "\n"
        return f"{line_end}... and {self._dropped:,} more characters" if self._dropped else ""

    def take(self) -> str:
        text = self._kept + self.rest()
        self._kept, self._dropped = "", 0
        return text
