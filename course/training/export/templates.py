"""Chat templates that give another program the prompts that the course gives a model.

The course writes tools, calls and results in Python, whatever a model's own template knows. The text that it puts
around each part is read from small prompts, and set as variables at the top of `chat.jinja` and `chat.gotmpl`.
"""

import json
import re
from collections.abc import Sequence
from pathlib import Path

from course.errors import CourseError
from course.model.chat.format import ChatFormat
from course.model.chat.tools import Tool
from course.model.decoding.grammar import to_json
from course.training.examples import Json

_TOOLS = [Tool(name, "Probes.", {"type": "object", "properties": {"b": {}, "a": {}}}) for name in ("one", "two")]
_DEFINITIONS = [tool.definition() for tool in _TOOLS]
_SYSTEM = {"role": "system", "content": "ProbeSystem"}
_USER = {"role": "user", "content": "ProbeUser"}
_REPLY = {"role": "assistant", "content": "ProbeReply"}
_CALLS = [
    {"id": tool.name, "type": "function", "function": {"name": tool.name, "arguments": '{"b": 1, "a": "é"}'}}
    for tool in _TOOLS
]
_RESULTS = [{"role": "tool", "tool_call_id": tool.name, "content": "ProbeResult"} for tool in _TOOLS]
_CALLING: list[Json] = [_USER, {**_REPLY, "tool_calls": _CALLS}, *_RESULTS]


class Templates:
    """`taught` are the tools that a prompt does not describe."""

    def __init__(self, folder: Path, taught: Sequence[str] = ()) -> None:
        self._chat, self._taught = ChatFormat(folder), list(taught)
        try:
            self._texts = self._read_texts()
        except ValueError as error:
            raise _unlike(folder) from error
        if not self._gives_the_same_prompts():
            raise _unlike(folder)

    def jinja(self) -> str:
        """For llama.cpp and transformers."""
        return self._jinja(self._taught)

    def modelfile(self, weights: str) -> str:
        """For Ollama, whose templates are Go's. `weights` is the GGUF file's path from the Modelfile."""
        variables = "".join(f"{{{{- ${name} := {_quoted(text)} }}}}\n" for name, text in self._texts.items())
        body = _source("chat.gotmpl").replace("TAUGHT", " ".join(map(_quoted, ["", *self._taught])))
        # Ollama finds a reply's calls by the plain text with which the template begins them.
        body = body.replace("CALL_OPENING", self._chat.tool_format.opening)
        return (
            f'FROM ./{weights}\nPARAMETER temperature 0\nPARAMETER repeat_penalty 1\nTEMPLATE """{variables}{body}"""\n'
        )

    def _jinja(self, taught: list[str]) -> str:
        values = self._texts | {"call_opening": self._chat.tool_format.opening, "taught": taught}
        return "".join(f"{{%- set {name} = {to_json(it)} %}}\n" for name, it in values.items()) + _source("chat.jinja")

    def _read_texts(self) -> dict[str, str]:
        form = self._chat.tool_format
        end = self._chat.tokens.bytes_of(self._chat.template.end_of_turn).decode()
        head, to_reply, to_user, _ = self._around([_USER, _REPLY, _USER])
        closing = end + "".join(re.findall(r"^\s+", to_reply.removeprefix(end)))
        user, assistant = to_user.removeprefix(closing), to_reply.removeprefix(closing)
        _, to_system, _, _ = self._around([_USER, _SYSTEM, _USER])
        _, _, calls, between_results, after_results = self._around(_CALLING)
        before_calls, _ = calls.split(form.opening, 1)
        _, before_results = calls.split(closing, 1)
        before_system, system_to_tools, between_tools, after_tools, _ = self._around([_SYSTEM, _USER], _DEFINITIONS)
        return {
            "closing": closing,
            "before_user": user,
            "before_assistant": assistant,
            "before_later_system": to_system.removeprefix(closing),
            "bare_head": head.removesuffix(user),
            "before_system": before_system,
            "system_to_tools": system_to_tools,
            "before_tools": self._around([_USER], _DEFINITIONS)[0],
            "between_tools": between_tools,
            "after_tools": after_tools.removesuffix(user),
            "words_to_calls": before_calls,
            "before_name": form.before_name,
            "before_arguments": form.before_arguments,
            "between_calls": form.between_calls or "",
            "after_calls": form.closing,
            "before_results": before_results,
            "between_results": between_results,
            "after_results": after_results.removesuffix(assistant),
        }

    def _around(self, messages: Sequence[Json], tools: Sequence[Json] = ()) -> list[str]:
        """The prompt, cut at each message's content and at each tool."""
        described = [re.escape(to_json(tool._asdict())) for tool in _TOOLS]
        return re.split("|".join(["Probe(?:System|User|Reply|Result)", *described]), self._prompt(messages, tools))

    def _prompt(self, messages: Sequence[Json], tools: Sequence[Json]) -> str:
        return b"".join(map(self._chat.tokens.bytes_of, self._chat.prompt_ids(messages, tools))).decode()

    def _gives_the_same_prompts(self) -> bool:
        turns = [*_CALLING, {"role": "assistant", "content": None, "tool_calls": _CALLS}, *_RESULTS, _REPLY, _USER]
        render, template = self._chat.tokens.tokenizer.apply_chat_template, self._jinja([])
        return all(
            render(messages, tools or None, chat_template=template, tokenize=False, add_generation_prompt=True)
            == self._prompt(messages, tools)
            for messages in (turns, [_SYSTEM, *turns])
            for tools in ([], _DEFINITIONS)
        )


def _source(name: str) -> str:
    return Path(__file__).with_name(name).read_text(encoding="utf-8").rstrip()


def _quoted(text: str) -> str:
    """For Go. Three quotation marks in a row would end a Modelfile's template."""
    return '"' + json.dumps(text, ensure_ascii=False)[1:-1].replace('\\"', "\\x22") + '"'


def _unlike(folder: Path) -> CourseError:
    return CourseError(f"The chat template in {folder} cannot be exported. Those of SmolLM2 and Granite 4 can.")
