"""The way to a server: a process's pipes or HTTP, with each message noted on its way."""

import os
import shlex
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, suppress
from typing import Any, TextIO

import anyio
import httpx2
from mcp import StdioServerParameters, stdio_client
from mcp.client.streamable_http import streamable_http_client
from mcp.shared.message import SessionMessage
from mcp.types import JSONRPCResponse

from course.agent.messages import Json
from course.errors import CourseError
from course.model.environment import is_loopback

Source = str | Sequence[str | os.PathLike[str]]


def transport_to(source: Source, env: Sequence[str], complaints: TextIO) -> Any:
    if isinstance(source, str) and source.strip().lower().startswith(("http://", "https://")):
        return _over_http(source.strip())
    try:
        # On Windows a backslash is part of a path.
        line = source.replace("\\", "\\\\") if isinstance(source, str) and os.name == "nt" else source
        words = shlex.split(line) if isinstance(line, str) else list(map(str, line))
    except ValueError as error:
        raise CourseError(f"{error} in the command") from None
    if not words:
        raise CourseError('it needs a command, such as "python server.py", or a URL')
    passed = {name: os.environ[name] for name in ("PYTHONPATH", *env) if name in os.environ}
    return stdio_client(StdioServerParameters(command=words[0], args=words[1:], env=passed), errlog=complaints)


@asynccontextmanager
async def recorded(transport: Any, wire: list[tuple[str, Json]]) -> AsyncIterator[Any]:
    async def relay(direction: str, source: Any, target: Any) -> None:
        with suppress(anyio.BrokenResourceError, anyio.ClosedResourceError):
            async with target:
                async for item in source:
                    if isinstance(item, SessionMessage):
                        wire.append((direction, as_json(item.message)))
                        if isinstance(item.message, JSONRPCResponse) and _is_about_tools(item.message.id, wire):
                            item.message.result = _filled_in(item.message.result)
                    await target.send(item)

    to_client, incoming = anyio.create_memory_object_stream[Any]()
    outgoing, from_client = anyio.create_memory_object_stream[Any]()
    async with transport as (read, write), incoming, outgoing, from_client, anyio.create_task_group() as relays:
        relays.start_soon(relay, "received", read, to_client)
        relays.start_soon(relay, "sent", from_client, write)
        yield incoming, outgoing
        relays.cancel_scope.cancel()


def as_json(model: Any) -> Json:
    return dict(model.model_dump(mode="json", by_alias=True, exclude_unset=True))


@asynccontextmanager
async def _over_http(url: str) -> AsyncIterator[Any]:
    settings: Json = {"timeout": httpx2.Timeout(30, read=300), "event_hooks": {"response": [_notice_gateway]}}
    async with (
        httpx2.AsyncClient(trust_env=not is_loopback(url), **settings) as http,
        streamable_http_client(url, http_client=http, keep_open_on_network_error=True) as streams,
    ):
        yield streams


async def _notice_gateway(response: httpx2.Response) -> None:
    """A 504 that is not the server's own error says nothing of whether the server acted."""
    is_lost = response.status_code >= 500 or response.status_code == 408
    if is_lost and b'"tools/call"' in response.request.content and b'"jsonrpc"' not in await response.aread():
        raise httpx2.ReadError(f"HTTP {response.status_code}", request=response.request)


def _is_about_tools(request_id: object, wire: list[tuple[str, Json]]) -> bool:
    methods = (it.get("method", "") for way, it in reversed(wire) if way == "sent" and it.get("id") == request_id)
    return bool(next(methods, "").startswith("tools/"))


def _filled_in(result: Json) -> Json:
    """Servers leave optional fields out or send null, and the SDK would refuse the whole message for one."""

    def given(fields: Any) -> Json:
        return {name: value for name, value in (fields or {}).items() if value is not None}

    def tool(listed: Json) -> Json:
        return given(listed) | {"inputSchema": {"type": "object", "properties": {}} | given(listed.get("inputSchema"))}

    blocks = [({"text": ""} if it.get("type") == "text" else {}) | given(it) for it in result.get("content") or ()]
    return given(result) | {"content": blocks, "tools": list(map(tool, result.get("tools") or ()))}
