"""A conversation as the token ids that one model reads and writes."""

from collections.abc import Collection, Sequence
from pathlib import Path

from course.model.chat.families import FAMILIES
from course.model.chat.messages import Messages, Turn, read_messages
from course.model.chat.template import ChatTemplate
from course.model.chat.tools import Tool, ToolDefinitions, read_tools
from course.model.config import read_config
from course.model.decoding.tokens import Tokens
from course.model.errors import RequestError


class ChatFormat:
    def __init__(self, folder: Path, trained_tools: Collection[str] = ()) -> None:
        """A model needs no description of the tools that it was trained on, so prompts leave those out."""
        self.tokens = Tokens(folder, read_config(folder).vocabulary_size)
        self.template = ChatTemplate(self.tokens)
        self.tool_format = next(form for family in FAMILIES if (form := family.of(self.template)))
        self._trained_tools = trained_tools

    def prompt_ids(self, messages: Messages, tools: ToolDefinitions | None = None, prefill: str = "") -> list[int]:
        """The messages in the chat template, then the assistant's cue and the prefill."""
        offered = read_tools(tools)
        return self._encode(read_messages(messages, offered), offered, prefill)

    def episode_ids(self, messages: Messages, tools: ToolDefinitions | None = None) -> tuple[list[int], list[bool]]:
        """A whole conversation's ids, and for each whether the assistant emits it. Its end-of-turn token counts."""
        offered = read_tools(tools)
        turns = read_messages(messages, offered, may_end_in_calls=True)
        ids = self._encode(turns, offered, cue=False)
        mask, end = [False] * len(ids), len(ids)
        for index in (index for index, turn in enumerate(turns) if index and turn.role == "assistant"):
            prompt = self._encode(turns[:index], offered)  # A greeting that opens the conversation has none.
            ends = [at + 1 for at in range(len(prompt), len(ids)) if ids[at] in self.template.ends]
            if ids[: len(prompt)] != prompt or not ends:
                raise RequestError(
                    f"messages[{index}] cannot be trained on as the model would write it. A reply must not begin with "
                    "white space, and must be kept as it is by the model's chat template."
                )
            end = ends[0]
            mask[len(prompt) : end] = [True] * (end - len(prompt))
        length = end if turns[-1].role == "assistant" else len(ids)
        return ids[:length], mask[:length]

    def _encode(self, turns: Sequence[Turn], tools: Sequence[Tool], prefill: str = "", cue: bool = True) -> list[int]:
        described = [tool for tool in tools if tool.name not in self._trained_tools]
        return self.template.encode(*self.tool_format.render(turns, described), prefill, cue)
