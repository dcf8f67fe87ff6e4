"""The chat with `--workspace`."""

from argparse import Namespace
from collections.abc import Sequence
from typing import Any, cast

from course.agent.asking import Reply
from course.agent.chat import Chat
from course.agent.coding.code_blocks import BlockAsker
from course.agent.coding.parts import CodingParts
from course.agent.coding.rule import coding_chat
from course.agent.coding.tool_calls import tool_asker
from course.agent.coding.workspace import Workspace
from course.agent.messages import Message
from course.agent.parts import Parts
from course.errors import CourseError


def workspace_chat(own: Parts, reply: Reply, preamble: Sequence[Message], options: Namespace, **settings: Any) -> Chat:
    needed = sorted(CodingParts.__annotations__)
    if lacking := [name for name in needed if not hasattr(own, name)]:
        raise CourseError(f"--workspace needs your {', '.join(lacking)}. Pass lesson 21, and make a new package.")
    parts = cast(CodingParts, own)
    # Every change and command is shown and approved, with a warning if there is no sandbox. Once is enough.
    workspace = Workspace(parts, options.workspace, options.seconds, agrees=lambda question: True)
    print("Code runs in a sandbox." if workspace.has_sandbox else "No sandbox: each message runs the tests as you.")
    if not options.code_blocks:
        ask = tool_asker(parts, reply, workspace, preamble, window=options.window, max_tokens=options.max_tokens)
        return coding_chat(parts, workspace, ask, options.max_calls, max_calls=2 * options.max_calls + 1, **settings)

    def chat_many(prompts: list[list[Message]], max_tokens: int, n: int = 1, **more: Any) -> list[str]:
        sampling = {"temperature": more["temperature"]} if "temperature" in more else {}
        asked = [[*preamble, *prompt] for prompt in prompts for _ in range(n)]
        responses = [reply(it, [], max_tokens=min(max_tokens, options.max_tokens), **sampling) for it in asked]
        return [parts.read_envelope("chat", response)["text"] or "" for response in responses]

    blocks = BlockAsker(chat_many, workspace, prefill=False)
    return coding_chat(parts, workspace, blocks, blocks.tries, **settings)
