"""The tools of MCP servers, as a toolbox. Every decision in it is made by one of lesson 18's functions."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

from course.agent.asking import WINDOW, Reply, asker
from course.agent.chat import Chat
from course.agent.mcp.client import ToolServer
from course.agent.messages import Json, Message
from course.agent.parts import Parts
from course.agent.toolbox import MAYBE_DONE, Toolbox, as_move, call_in

Effects = Mapping[str, Any]  # The program's own list: by tool, ["read"], ["write"], or None if nobody knows.

SECONDS = 30


def server_chat(
    parts: Parts,
    reply: Reply,
    servers: Sequence[ToolServer],
    effects: Effects,
    preamble: Sequence[Message] = (),
    *,
    seconds: float = SECONDS,
    window: int = WINDOW,
    max_tokens: int = 200,
) -> Chat:
    toolbox = server_toolbox(parts, servers, effects, seconds)
    return Chat(parts, asker(parts, reply, toolbox, preamble, window=window, max_tokens=max_tokens), toolbox)


def server_toolbox(parts: Parts, servers: Sequence[ToolServer], effects: Effects, seconds: float = SECONDS) -> Toolbox:
    """Only the tools in `effects` are offered. A server cannot be asked for a move, so the person approves the call."""
    listed = [tool for server in servers for tool in server.tools]
    homes = {tool["name"]: server for server in servers for tool in server.tools}

    def send(name: str, arguments: Json, repeatable: bool) -> str:
        try:
            work = parts.call_with_limits(homes[name].tool(name), arguments, repeatable, seconds)
            result = parts.read_tool_result("", homes[name].wait(work))
        except Exception as error:  # A ValueError would be reported as "Not done", which nobody knows.
            return f"Error: the answer could not be read ({error}). {MAYBE_DONE}"
        return f"Error: {result['content']}" if result["is_error"] else result["content"] or "(no output)"

    def run(name: str, /, **arguments: Any) -> str:
        verdict = parts.screen_call({"id": "", "name": name, "arguments": arguments}, listed, effects)
        if verdict["decision"] == "refuse":
            raise ValueError(verdict["reason"])
        return send(name, arguments, True) if verdict["decision"] == "run" else as_move(name, arguments)

    def apply(move: str, _key: str) -> str:
        return send(*call_in(move), False)

    tools = {name: partial(run, name) for name in homes if name in effects}
    return Toolbox(schemas_for(listed, effects), tools, effects, apply, "Run {}?".format, idempotent=False)


def schemas_for(listed: Sequence[Json], effects: Effects) -> list[Json]:
    """Those of a server's tools that are on the program's own list, in the course's shape."""
    return [
        {"name": tool["name"], "description": tool.get("description") or "", "input_schema": tool["inputSchema"]}
        for tool in listed
        if tool["name"] in effects
    ]
