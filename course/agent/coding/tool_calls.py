"""How a larger model is asked: it has the tools, and chooses among them."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from course.agent.asking import Ask, Reply, asker
from course.agent.coding.parts import CodingParts
from course.agent.coding.workspace import Workspace
from course.agent.messages import Message

if TYPE_CHECKING:
    from course.model.clients.connection import Connection

_SYSTEM = (
    "You work on the Python project in one folder. Read a file before you change it. The tests are run for you, at "
    "the start and after each change, and you cannot change them. When you have finished, say what you did."
)


def tool_asker(
    parts: CodingParts, llm: "Connection | Reply", workspace: Workspace, preamble: Sequence[Message] = (), **limits: Any
) -> Ask:
    """`limits` are those of `asker`."""
    toolbox = workspace.toolbox
    offered = replace(toolbox, schemas=[schema for schema in toolbox.schemas if schema["name"] != "run_tests"])
    preamble = preamble or [{"role": "system", "content": _SYSTEM}]
    ask = asker(parts, llm, offered, preamble, **{"max_tokens": 4096} | limits)
    return lambda messages: ask(_with_reports_joined(messages))


def _with_reports_joined(messages: list[Message]) -> list[Message]:
    """Each report joins the message before it. Some servers refuse a history with a call that they did not sign."""
    joined: list[Message] = []
    for message in messages:
        if message["role"] == "tool" and joined[-1]["tool_calls"][0]["function"]["name"] == "run_tests":
            joined[-2:] = [joined[-2] | {"content": f"{joined[-2]['content']}\n\n{message['content']}"}]
        else:
            joined.append(message)
    return joined
