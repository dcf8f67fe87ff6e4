"""A chat in the terminal. The loop, the checks, the approvals and the limits are the package's own functions."""

import argparse
import io
import json
import os
import runpy
import shlex
import sys
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import openai

from course.agent.chat import Chat
from course.agent.mcp.client import Json, ToolServer
from course.agent.mcp.tools import WINDOW, ask_with, server_chat
from course.agent.messages import Message
from course.errors import CourseError

_COURSE_SERVE = "http://127.0.0.1:8000/v1"


def main(parts: Any, arguments: Sequence[str] | None = None) -> int:
    """`parts` is the package."""
    parser = _parser(parts.__name__)
    options = parser.parse_args(arguments)
    if options.toolbox and (options.mcp or options.reads or options.tools):
        parser.error("a --toolbox has its own tools and effects, so leave out --mcp, --reads and --tools")
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        with ExitStack() as servers:
            _converse(_chat(parts, options, servers))
    except EOFError:
        print()
        return 0
    except KeyboardInterrupt:
        print()
        return 130
    except openai.APIConnectionError:
        problem = f"No model server answers at {options.base_url}. Start `course serve`, or name one with --base-url."
    except openai.APIError as error:
        problem = f"The model server at {options.base_url} refused: {error.message}"
    except CourseError as error:
        problem = str(error)
    print(_printable(problem), file=sys.stderr)
    return 1


def _parser(package: str) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog=f"python -m {package}",
        description="Chat with your agent. A tool waits for your yes unless --reads lists it. "
        "The model server's key, if it needs one, is read from OPENAI_API_KEY.",
    )
    base_url = os.environ.get("OPENAI_BASE_URL") or _COURSE_SERVE
    add = parser.add_argument
    add("--base-url", type=_url, default=base_url, metavar="URL", help="an OpenAI-compatible server (%(default)s)")
    add("--model", metavar="NAME", help="needed if the server has more than one")
    add("--system", metavar="TEXT", help="the system prompt")
    add("--mcp", action="append", default=[], metavar="SERVER", help="an MCP server's command or URL; may be repeated")
    for flag, about in (
        ("--reads", "your own list of the tools that only read: they need no approval, and may be sent again"),
        ("--tools", "offer only these tools"),
        ("--env", "environment variables to pass on to the MCP servers"),
    ):
        add(flag, type=_names, action="extend", default=[], metavar="A,B", help=about)
    add("--toolbox", type=Path, metavar="FILE", help="in place of --mcp: a Python file that defines `toolbox`")
    for flag, default, about in (
        ("--budget", 200_000, "tokens for the whole chat"),
        ("--max-tokens", 1024, "tokens for one reply"),
        ("--seconds", 30, "time for one try of an MCP tool"),
        ("--window", WINDOW, "how many of your latest messages the model sees"),
    ):
        add(flag, type=_count, default=default, metavar="N", help=f"{about} (%(default)s)")
    add("--options", type=_object, default={}, metavar="JSON", help='more fields for each request: {"temperature": 0}')
    return parser


def _url(text: str) -> str:
    if not text.startswith(("http://", "https://")) or not urlsplit(text).hostname:
        raise argparse.ArgumentTypeError(f"give a URL such as {_COURSE_SERVE}, not {text!r}")
    return text


def _names(text: str) -> list[str]:
    return text.replace(",", " ").split()


def _count(text: str) -> int:
    if not (text.isdecimal() and int(text) > 0):
        raise argparse.ArgumentTypeError(f"give a whole number above 0, not {text!r}")
    return int(text)


def _object(text: str) -> Json:
    try:
        return {**json.loads(text)}
    except (ValueError, TypeError):
        raise argparse.ArgumentTypeError(f"give a JSON object, not {text!r}") from None


def _chat(parts: Any, options: argparse.Namespace, opened: ExitStack) -> Chat:
    model = _Model(options.base_url, options.model, options.options)
    limited = parts.with_budget(model.reply, _estimate, options.budget)

    def reply(messages: list[Message], tools: list[Json], max_tokens: int) -> Any:
        try:
            return limited(messages, tools, max_tokens=max_tokens)
        except RuntimeError as error:
            raise CourseError(f"{error} Start again, with a larger --budget if you need one.") from None

    preamble = [{"role": "system", "content": options.system}] if options.system else []
    limits = {"window": options.window, "max_tokens": options.max_tokens}
    if options.toolbox:
        toolbox = _load_toolbox(options.toolbox)
        chat = Chat(parts, ask_with(parts, reply, toolbox.schemas, preamble, **limits), toolbox)
    else:
        if unset := [name for name in options.env if name not in os.environ]:
            raise CourseError(f"--env names {', '.join(unset)}, which is not set here.")
        servers = [opened.enter_context(ToolServer(_source(text), options.env)) for text in options.mcp]
        effects = _effects(servers, options.tools, options.reads)
        chat = server_chat(parts, reply, servers, effects, preamble, seconds=options.seconds, **limits)
    print(_printable(f"Model: {model.name}"))
    names = [schema["name"] for schema in chat.toolbox.schemas]
    waiting = [name for name in names if parts.needs_approval(name, chat.toolbox.effects)]
    for label, some in (("Run at once", [name for name in names if name not in waiting]), ("Wait for a yes", waiting)):
        print(_printable(f"{label}: {', '.join(some) or '(none)'}"))
    print("Ctrl-C ends the chat.")
    return chat


def _estimate(messages: list[Message], tools: list[Json]) -> int:
    return len(json.dumps([messages, tools])) // 3


def _source(text: str) -> str | list[str]:
    if text.startswith(("http://", "https://")):
        return text
    try:
        # On Windows a backslash is part of a path.
        words = shlex.split(text.replace("\\", "\\\\") if os.name == "nt" else text)
    except ValueError as error:
        raise CourseError(f"--mcp cannot read the command {text!r}: {error}.") from None
    if not words:
        raise CourseError('--mcp needs a command, such as "python server.py", or a URL.')
    return words


def _effects(servers: Sequence[ToolServer], tools: list[str], reads: list[str]) -> dict[str, list[str]]:
    listed = [tool["name"] for server in servers for tool in server.tools]
    if unknown := [name for name in [*tools, *reads] if name not in listed]:
        raise CourseError(f"No MCP server lists {', '.join(unknown)}. They list: {', '.join(listed) or 'nothing'}.")
    if twice := [name for name in dict.fromkeys(tools or listed) if listed.count(name) > 1]:
        raise CourseError(
            f"Several servers list {', '.join(twice)}. Leave a server out, or name the others in --tools."
        )
    return {name: ["read" if name in reads else "write"] for name in tools or listed}


def _load_toolbox(path: Path) -> Any:
    if not path.is_file():
        raise CourseError(f"There is no file {path}.")
    sys.path.insert(0, str(path.resolve().parent))  # As for a script.
    toolbox = runpy.run_path(str(path)).get("toolbox")
    if not hasattr(toolbox, "execute"):
        raise CourseError(f"{path} must define `toolbox`, a Toolbox.")
    return toolbox


class _Model:
    def __init__(self, base_url: str, name: str | None, options: Json) -> None:
        is_local = urlsplit(base_url).hostname in ("127.0.0.1", "localhost", "::1")  # A proxy cannot reach those.
        http = openai.DefaultHttpxClient(trust_env=not is_local)
        self._client = openai.OpenAI(
            base_url=base_url, api_key=os.environ.get("OPENAI_API_KEY") or "-", http_client=http
        )
        self._options = options
        self._refused: set[str] = set()
        self.name = name or self._only_model()

    def reply(self, messages: Any, tools: list[Json], max_tokens: int) -> Json:
        fields: Json = {"max_completion_tokens" if "max_tokens" in self._refused else "max_tokens": max_tokens}
        if tools:
            fields |= {"tools": tools} | (
                {} if "parallel_tool_calls" in self._refused else {"parallel_tool_calls": False}
            )
        try:
            response = self._client.chat.completions.create(
                model=self.name, messages=messages, extra_body=self._options, **fields
            )
        except openai.BadRequestError as error:
            if error.param not in {"max_tokens", "parallel_tool_calls"} - self._refused:
                raise
            self._refused.add(str(error.param))
            return self.reply(messages, tools, max_tokens)
        if not getattr(response, "choices", None):
            raise CourseError(f"{self._client.base_url} did not answer with a chat completion. Check --base-url.")
        if response.choices[0].finish_reason == "length":
            print(f"  The model's reply was cut off at {max_tokens} tokens: see --max-tokens and --budget.")
        return dict(response.to_dict(warnings=False))

    def _only_model(self) -> str:
        match self._client.get("/models", cast_to=object):
            case {"data": [{"id": str(name)}]}:
                return name
            case {"data": [_, *_] as models}:
                some = ", ".join(str(model.get("id")) for model in models[:20])
                raise CourseError(f"The server has several models. Choose one with --model: {some}")
        raise CourseError(f"{self._client.base_url} lists no model. Check --base-url, or name one with --model.")


def _converse(chat: Chat) -> None:
    while True:
        if not (said := _input("you> ")):
            continue
        before = len(chat.messages)
        try:
            _showing(chat, chat.say, said)
        except CourseError as error:
            if len(chat.messages) > before:
                raise
            print(error)  # The message itself was refused, and another may do.
        while proposal := chat.proposal:
            answer = _input(
                _printable(f"{chat.toolbox.describe(proposal['call']['name'])} [y/N] ").replace("\n", r"\n")
            )
            _showing(chat, chat.decide, "yes" if answer.lower() in ("y", "yes") else "no")


def _showing(chat: Chat, step: Callable[[str], object], words: str) -> None:
    """What a tool did is shown even if the model then fails."""
    before = len(chat.messages)
    try:
        step(words)
    finally:
        for message in chat.messages[before:]:
            if message["role"] != "user" and message["content"]:
                _show("tool" if message["role"] == "tool" else "model", message["content"])
            for call in message.get("tool_calls") or ():
                _show("call", f"{call['function']['name']} {call['function']['arguments']}")


def _show(label: str, text: str) -> None:
    # Further lines are indented, so that none can pass for a prompt of ours.
    print(f"  {label}: {_printable(text)}".replace("\n", "\n    "), flush=True)


def _input(prompt: str) -> str:
    line = input(prompt)
    if not sys.stdin.isatty():
        print(_printable(line))
    return line.strip()


def _printable(text: str) -> str:
    """A server's text may hold the codes that drive a terminal, and could hide what is being approved."""
    return "".join(c if c.isprintable() or c in "\n\t" else repr(c)[1:-1] for c in text)
