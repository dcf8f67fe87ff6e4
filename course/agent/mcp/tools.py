"""Lesson 16's agent on the tools of MCP servers. Every decision in it is made by one of the learner's `parts`."""

import json
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from course.agent.chat import Ask, Chat
from course.agent.mcp.client import Json, ToolServer
from course.agent.messages import Message, chat_tools
from course.agent.toolbox import Toolbox

Reply = Callable[..., Json]  # As `llm.reply`: from messages, tools and max_tokens, to a Chat Completions response.
Effects = Mapping[str, Any]  # The program's own list: by tool, ["read"], ["write"], or None if nobody knows.

WINDOW = 7
LONGEST_RESULT = 8000


def server_chat(
    parts: Any,
    reply: Reply,
    servers: Sequence[ToolServer],
    effects: Effects,
    preamble: Sequence[Message] = (),
    *,
    seconds: float = 30,
    window: int = WINDOW,
    max_tokens: int = 100,
) -> Chat:
    """Only the tools in `effects` are offered. A server cannot be asked for a move, so the person approves the call."""
    remote = _RemoteTools(parts, servers, effects, seconds)
    schemas = schemas_for(remote.listed, effects)
    toolbox = Toolbox(
        # `screen_call` checks the arguments. Lesson 7's `check_call`, which `settle` asks first, cannot read them all.
        schemas=[schema | {"input_schema": {"type": "object"}} for schema in schemas],
        tools={schema["name"]: remote.tool(schema["name"]) for schema in schemas},
        effects=effects,
        apply=remote.apply,
        describe="Run {}?".format,
    )
    return Chat(parts, ask_with(parts, reply, schemas, preamble, window, max_tokens), toolbox)


def schemas_for(listed: Sequence[Json], effects: Effects) -> list[Json]:
    """Those of a server's tools that are on the program's own list, in the course's shape."""
    return [
        {"name": tool["name"], "description": tool.get("description") or "", "input_schema": tool["inputSchema"]}
        for tool in listed
        if tool["name"] in effects
    ]


def ask_with(
    parts: Any, reply: Reply, schemas: list[Json], preamble: Sequence[Message], window: int, max_tokens: int
) -> Ask:
    """The model is shown the preamble, and all since the person's `window`th last message."""

    def ask(messages: list[Message]) -> Any:
        start = [at for at, message in enumerate(messages) if message["role"] == "user"][-window:][0]
        response = reply([*preamble, *messages[start:]], chat_tools(schemas), max_tokens=max_tokens)
        return parts.read_envelope("chat", response)

    return ask


class _RemoteTools:
    def __init__(self, parts: Any, servers: Sequence[ToolServer], effects: Effects, seconds: float) -> None:
        self._parts, self._effects, self._seconds = parts, effects, seconds
        self.listed = [tool for server in servers for tool in server.tools]
        self._servers = {tool["name"]: server for server in servers for tool in server.tools}
        self._proposed: dict[str, Json] = {}
        self._started: set[str] = set()

    def tool(self, name: str) -> Callable[..., str]:
        def run(**arguments: Any) -> str:
            call = {"id": "", "name": name, "arguments": arguments}
            verdict = self._parts.screen_call(call, self.listed, self._effects)
            if verdict["decision"] == "refuse":
                raise ValueError(verdict["reason"])
            if verdict["decision"] == "run":
                return self._send(call, repeatable=True)
            move = f"{name} {json.dumps(arguments, ensure_ascii=False)}"
            self._proposed[move] = call
            return move

        return run

    def apply(self, move: str, key: str) -> str:
        # `settle` makes a move again if it was interrupted, and a server knows nothing of the key.
        if key in self._started:
            return "The call was interrupted. It may or may not have been carried out."
        self._started.add(key)
        try:
            return self._send(self._proposed[move], repeatable=False)
        except Exception as error:  # A ValueError would be reported as "Not done", which nobody knows.
            return f"The answer could not be read ({error}). The call may or may not have been carried out."

    def _send(self, call: Json, repeatable: bool) -> str:
        server = self._servers[call["name"]]
        work = self._parts.call_with_limits(server.tool(call["name"]), call["arguments"], repeatable, self._seconds)
        text: str = self._parts.read_tool_result(call["id"], server.wait(work))["content"]
        return text if len(text) <= LONGEST_RESULT else f"{text[:LONGEST_RESULT]}[cut]"
