"""The official SDK's client, kept open between calls, with a record of the messages that pass."""

import asyncio
import atexit
import os
import shlex
import tempfile
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import ExitStack, asynccontextmanager
from typing import Any, Self, TypeVar

import anyio
from anyio.from_thread import start_blocking_portal
from mcp import Client, MCPError, StdioServerParameters, stdio_client
from mcp.client.streamable_http import streamable_http_client
from mcp.shared.message import SessionMessage
from mcp.types import CONNECTION_CLOSED

from course.errors import CourseError

Json = dict[str, Any]
_Value = TypeVar("_Value")

_START_SECONDS = 120  # A launcher such as npx may download the server first.
_MOST_PAGES = 100


class ToolServer:
    """One MCP server: a command to start and talk to over stdio, or the URL of one that is running.

    The SDK's client must be opened and closed in one task, and no task outlives a notebook's cell. So it lives in a
    thread of its own. A started server gets the environment variables named in `env`, and none that hold secrets.
    """

    def __init__(self, source: str | Sequence[str], env: Sequence[str] = ()) -> None:
        self.name = source if isinstance(source, str) else shlex.join(source)
        self.wire: list[tuple[str, Json]] = []  # ("sent" or "received", a JSON-RPC message), oldest first.
        self._open = ExitStack()
        complaints = self._open.enter_context(tempfile.TemporaryFile("w+", encoding="utf-8", errors="replace"))  # noqa: SIM115
        if isinstance(source, str):
            transport = streamable_http_client(source, keep_open_on_network_error=True)
        else:
            passed = {name: os.environ[name] for name in ("PYTHONPATH", *env) if name in os.environ}
            command = StdioServerParameters(command=source[0], args=list(source[1:]), env=passed)
            transport = stdio_client(command, errlog=complaints)
        self._portal = self._open.enter_context(start_blocking_portal())
        self._loop = self._portal.call(asyncio.get_running_loop)
        atexit.register(self.close)
        try:
            self._client, self.tools = self._open.enter_context(
                self._portal.wrap_async_context_manager(_connected(self._recorded(transport)))
            )
        except Exception as error:
            complaints.seek(0)
            said = "".join(complaints.readlines()[-5:]).strip()
            self.close()
            problem = f"The MCP server `{self.name}` did not list its tools ({_cause(error)})."
            raise CourseError(f"{problem} It said:\n{said}" if said else problem) from None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_error: object) -> None:
        self.close()

    def close(self) -> None:
        atexit.unregister(self.close)
        self._open.close()

    def tool(self, name: str) -> Callable[..., Awaitable[Json]]:
        """An async function that takes the tool's arguments, and returns `{"result": ...}` or `{"error": ...}`.

        It raises ConnectionError if the server has gone. It can be awaited in any event loop.
        """

        async def call(**arguments: Any) -> Json:
            if asyncio.get_running_loop() is self._loop:
                return await self._call(name, arguments)
            return await asyncio.wrap_future(self._portal.start_task_soon(self._call, name, arguments))

        call.__name__ = call.__qualname__ = name
        return call

    def wait(self, work: Awaitable[_Value]) -> _Value:
        """`await work`, for code that is not async."""

        async def finish() -> _Value:
            return await work

        return self._portal.call(finish)

    async def _call(self, name: str, arguments: Json) -> Json:
        try:
            return {"result": _plain(await self._client.call_tool(name, arguments))}
        except MCPError as error:
            if error.code == CONNECTION_CLOSED:
                raise ConnectionError(f"The MCP server `{self.name}` has gone.") from None
            return {"error": _plain(error.error)}

    @asynccontextmanager
    async def _recorded(self, transport: Any) -> AsyncIterator[Any]:
        """The same transport, with each message noted on its way."""

        async def relay(direction: str, source: Any, target: Any) -> None:
            async with target:
                async for item in source:
                    if isinstance(item, SessionMessage):
                        self.wire.append((direction, _plain(item.message)))
                    try:
                        await target.send(item)
                    except (anyio.BrokenResourceError, anyio.ClosedResourceError):
                        return

        to_client, incoming = anyio.create_memory_object_stream[Any]()
        outgoing, from_client = anyio.create_memory_object_stream[Any]()
        async with transport as (read, write), incoming, outgoing, from_client, anyio.create_task_group() as relays:
            relays.start_soon(relay, "received", read, to_client)
            relays.start_soon(relay, "sent", from_client, write)
            yield incoming, outgoing
            relays.cancel_scope.cancel()


@asynccontextmanager
async def _connected(transport: Any) -> AsyncIterator[tuple[Client, list[Json]]]:
    with anyio.fail_after(_START_SECONDS) as limit:
        # Checking a result would raise after the tool has acted, and only the result's text is used.
        async with Client(transport, validate_tool_results=False) as client:
            tools = await _list_tools(client)
            limit.deadline = float("inf")
            yield client, tools


async def _list_tools(client: Client) -> list[Json]:
    tools: list[Json] = []
    cursor = None
    for _ in range(_MOST_PAGES):
        page = await client.list_tools(cursor=cursor)
        tools += map(_plain, page.tools)
        if (cursor := page.next_cursor) is None:
            return tools
    raise CourseError(f"the list goes on for more than {_MOST_PAGES} pages")


def _plain(model: Any) -> Json:
    return dict(model.model_dump(mode="json", by_alias=True, exclude_unset=True))


def _cause(error: BaseException) -> str:
    return _cause(error.exceptions[0]) if isinstance(error, ExceptionGroup) else str(error) or type(error).__name__
