"""The command line."""

import argparse
import json
import os
from collections.abc import Sequence
from pathlib import Path

from course.agent.asking import WINDOW
from course.agent.chat import MAX_CALLS
from course.agent.messages import Json

_COURSE_SERVE = "http://127.0.0.1:8000/v1"


def read_options(package: str, arguments: Sequence[str] | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog=f"python -m {package}", description="Chat with your agent. A tool waits for a yes unless --reads lists it."
    )
    base_url = os.environ.get("OPENAI_BASE_URL") or _COURSE_SERVE
    add = parser.add_argument
    add("--base-url", default=base_url, metavar="URL", help="an OpenAI-compatible server (%(default)s)")
    add("--key-from", metavar="VARIABLE", help="the environment variable that holds that server's key")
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
    add("--documents", type=Path, metavar="DIR", help="answer with quotations from its text, Markdown and PDF files")
    add("--workspace", type=Path, metavar="DIR", help="in place of --mcp: be a coding agent in this folder")
    add("--code-blocks", action="store_true", help="with --workspace: ask a small model for code, and not for calls")
    add("--journal", type=Path, metavar="FILE", help="where conversations are kept (among your application data)")
    add("--new", action="store_true", help="begin a new conversation, in place of the last one with these tools")
    add("--any-words", action="store_true", help="also show numbers, ids and names that the conversation lacks")
    for flag, default, about in (
        ("--budget", 200_000, "tokens until the program ends"),
        ("--max-tokens", 1024, "tokens for one reply"),
        ("--max-calls", MAX_CALLS, "tool calls for one message"),
        ("--seconds", 30, "time for one try of an MCP tool, or one run in a workspace"),
        ("--timeout", 600, "seconds to wait for the model"),
        ("--window", WINDOW, "how many of your latest messages the model sees"),
    ):
        add(flag, type=_count, default=default, metavar="N", help=f"{about} (%(default)s)")
    add("--options", type=_object, default={}, metavar="JSON", help='more fields for each request: {"temperature": 1}')
    options = parser.parse_args(arguments)
    if options.toolbox and (options.mcp or options.reads or options.tools):
        parser.error("a --toolbox has its own tools and effects, so leave out --mcp, --reads and --tools")
    if options.workspace and (options.documents or options.toolbox or options.mcp or options.reads or options.tools):
        parser.error("a --workspace has its own tools, so leave out --documents, --toolbox, --mcp, --reads and --tools")
    if options.code_blocks and not options.workspace:
        parser.error("--code-blocks needs --workspace")
    for name in filter(None, [*options.env, options.key_from]):
        if name not in os.environ:
            parser.error("--env and --key-from take the name of an environment variable, and one is not set here")
    return options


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
