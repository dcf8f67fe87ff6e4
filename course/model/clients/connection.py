"""What `connect()` returns: a model behind Chat Completions."""

from collections.abc import Generator
from typing import Any

from course.model.chat.messages import Messages
from course.model.chat.tools import ToolDefinitions
from course.model.clients.sdk import Client, join_parts
from course.model.speaker import Speaker


class Connection(Speaker):
    trained_tools: tuple[str, ...] = ()  # Those that a local adapter was taught.

    def __init__(self, client: Client, model: str) -> None:
        self.client = client
        self.model = model

    def __repr__(self) -> str:
        return f"<Connection to {self.model} at {self.client.base_url.netloc.decode()}>"

    def reply(self, messages: Messages, tools: ToolDefinitions | None = None, **options: Any) -> dict[str, Any]:
        """One Chat Completions response, as plain data. The options are those of the API."""
        return self.client.reply(messages, tools, **{"model": self.model, **options, "stream": False})

    def reply_chunks(
        self, messages: Messages, tools: ToolDefinitions | None = None, **options: Any
    ) -> Generator[dict[str, Any], None, None]:
        """The same response as a stream of chunks."""
        request: Any = {"model": self.model, "messages": messages, **({"tools": tools} if tools else {}), **options}
        with self.client.plain_errors(), self.client.chat.completions.create(**request | {"stream": True}) as chunks:
            for chunk in chunks:
                plain = chunk.to_dict(warnings=False)
                for choice in plain.get("choices") or ():
                    join_parts(choice.get("delta") or {})
                yield plain
