"""The official SDK's client, kept open between calls, with a record of the messages that pass."""

import asyncio
import atexit
import shlex
import tempfile
import threading
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import ExitStack, asynccontextmanager, suppress
from typing import Any, Self, TypeVar

import anyio
from anyio.from_thread import start_blocking_portal
from mcp import Client, MCPError
from mcp.shared.exceptions import ConnectionClosedError, RequestTimeoutError, SessionNotFoundError

from course.agent.mcp.transports import Source, as_json, recorded, transport_to
from course.agent.messages import Json
from course.errors import CourseError

_Value = TypeVar("_Value")

_START_SECONDS = 120  # A launcher such as npx may download the server first.
_MOST_PAGES = 100


class ToolServer:
    """One MCP server: a command to start and talk to over stdio, or the URL of one that is running.

    The SDK's client must be opened and closed in one task, and no task outlives a notebook's cell. So it lives in a
    thread of its own. A started server gets the environment variables named in `env`, and none that hold secrets.
    """

    def __init__(self, source: Source, env: Sequence[str] = ()) -> None:
        self.name = source if isinstance(source, str) else shlex.join(map(str, source))
        self.wire: list[tuple[str, Json]] = []  # ("sent" or "received", a JSON-RPC message), oldest first.
        self._source, self._env, self._one_start = source, env, threading.Lock()
        self._client: Client | None = None
        self._open = ExitStack()
        self._portal = self._open.enter_context(start_blocking_portal())
        self._loop = self._portal.call(asyncio.get_running_loop)
        self._session = self._open.enter_context(ExitStack())
        atexit.register(self.close)
        try:
            self._connect()
        except CourseError:
            self.close()
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_error: object) -> None:
        self.close()

    def close(self) -> None:
        atexit.unregister(self.close)
        self._open.close()

    def tool(self, name: str) -> Callable[..., Awaitable[Json]]:
        """An async function that takes the tool's arguments, and returns `{"result": ...}` or `{"error": ...}`.

        It raises ConnectionError if the answer is lost. It can be awaited in any event loop.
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

    def _connect(self) -> Client:
        """Starts a session, and the server's process with it, unless one is open."""
        with self._one_start:
            if self._client is not None:
                return self._client
            with suppress(Exception):  # It is broken already.
                self._session.close()
            complaints = self._session.enter_context(tempfile.TemporaryFile("w+", encoding="utf-8", errors="replace"))  # noqa: SIM115
            try:
                session = _session(recorded(transport_to(self._source, self._env, complaints), self.wire))
                self._client, self.tools = self._session.enter_context(self._portal.wrap_async_context_manager(session))
            except Exception as error:
                complaints.seek(0)
                said = "".join(complaints.readlines()[-5:]).strip()
                problem = f"The MCP server `{self.name}` did not list its tools ({_cause(error)})."
                raise CourseError(f"{problem} It said:\n{said}" if said else problem) from None
            return self._client

    async def _call(self, name: str, arguments: Json, is_second_session: bool = False) -> Json:
        try:
            client = self._client or await asyncio.to_thread(self._connect)
            return {"result": as_json(await client.call_tool(name, arguments))}
        except CourseError as error:
            return {"error": {"message": f"The call was not sent. {error}"}}
        except (ConnectionClosedError, RequestTimeoutError) as error:
            if error.__cause__ is None:  # With a cause, one HTTP request failed and the session goes on.
                self._client = None
            raise ConnectionError(f"No answer came from the MCP server `{self.name}`.") from None
        except MCPError as error:
            if isinstance(error, SessionNotFoundError) and not is_second_session:
                self._client = None  # The server turned the call away unread, so even a write can go again.
                return await self._call(name, arguments, is_second_session=True)
            return {"error": as_json(error.error)}


@asynccontextmanager
async def _session(transport: Any) -> AsyncIterator[tuple[Client, list[Json]]]:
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
        tools += map(as_json, page.tools)
        if not (cursor := page.next_cursor):
            return tools
    raise CourseError(f"the list goes on for more than {_MOST_PAGES} pages")


def _cause(error: BaseException) -> str:
    return _cause(error.exceptions[0]) if isinstance(error, ExceptionGroup) else str(error) or type(error).__name__
