"""A subagent: the one agent again, as a function, with a context and a budget of its own."""

import contextlib
import json
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from course.agent.asking import Reply, asker
from course.agent.chat import Chat
from course.agent.messages import Json
from course.agent.parts import Parts
from course.agent.toolbox import Toolbox
from course.errors import CourseError

if TYPE_CHECKING:
    from course.model.clients.connection import Connection


def subagent(
    parts: Parts,
    llm: "Connection | Reply",
    instructions: str,
    toolbox: Toolbox | None = None,
    *,
    pattern: str | None = None,
    max_calls: int = 4,
    max_tokens: int = 200,
) -> Callable[[str], str]:
    """From a task to the last words of a new chat, which is shown the instructions, the task and nothing else.

    `pattern` asks the server to hold those words to a regular expression. A server may not, so check them.
    """
    toolbox = toolbox or Toolbox.of()
    if writes := [name for name in toolbox.tools if not toolbox.only_reads(name)]:
        raise CourseError(f"A subagent has nobody to approve a write. Give {', '.join(writes)} to the main agent.")
    reply: Reply = llm if callable(llm) else llm.reply
    if pattern is not None:
        reply = partial(reply, response_format=_answer_format(pattern))
        instructions += ' Reply as {"answer": "VALUE"}.'  # A mask that the model does not expect gets a random value.
    ask = asker(parts, reply, toolbox, [{"role": "system", "content": instructions}], max_tokens=max_tokens)

    def run(task: str) -> str:
        chat = Chat(parts, ask, toolbox, max_calls=max_calls, any_words=True)
        chat.journal.append(chat.name, {"role": "user", "content": task})  # It may be longer than `say` allows.
        chat.carry_on()
        words: str = chat.messages[-1]["content"] or ""
        if pattern is not None:
            with contextlib.suppress(ValueError, LookupError, TypeError):
                return str(json.loads(words)["answer"])
        return words

    return run


def _answer_format(pattern: str) -> Json:
    """Chat Completions takes a pattern only inside the schema of an object."""
    answer = {"type": "string", "pattern": f"^({pattern})$"}
    schema = {"type": "object", "properties": {"answer": answer}, "required": ["answer"], "additionalProperties": False}
    return {"type": "json_schema", "json_schema": {"name": "answer", "schema": schema}}
