"""Any `Toolbox` as an MCP server."""

import asyncio
import uuid
from typing import Any

import jsonschema
from mcp import stdio_server, types
from mcp.server import Server

from course.agent.toolbox import Toolbox


def serve_toolbox(toolbox: Toolbox, name: str = "tools") -> None:
    """Answers on standard input and output, until the client leaves.

    A tool that writes works out its move and makes it at once. Asking a person first is the client's job.
    """
    server = _server(toolbox, name)

    async def serve() -> None:
        async with stdio_server() as (read, write):
            await server.run(read, write, server.create_initialization_options())

    asyncio.run(serve())


def _server(toolbox: Toolbox, name: str) -> Server[Any]:
    listed = {
        schema["name"]: types.Tool(
            name=schema["name"],
            description=schema.get("description"),
            input_schema=schema["input_schema"],
            annotations=types.ToolAnnotations(read_only_hint=_only_reads(toolbox, schema["name"])),
        )
        for schema in toolbox.schemas
    }

    def run(tool: str, arguments: dict[str, Any]) -> str:
        if tool not in listed:
            raise ValueError(f"There is no tool {tool!r}. The tools are: {', '.join(listed)}.")
        try:
            jsonschema.validate(arguments, listed[tool].input_schema)  # Any client may call, not only a careful one.
        except jsonschema.ValidationError as error:
            raise ValueError(f"{error.json_path}: {error.message}") from None
        text = toolbox.tools[tool](**arguments)
        return str(text if _only_reads(toolbox, tool) else toolbox.apply(text, uuid.uuid4().hex))

    async def list_tools(_context: object, _params: object) -> types.ListToolsResult:
        return types.ListToolsResult(tools=list(listed.values()))

    async def call_tool(_context: object, params: types.CallToolRequestParams) -> types.CallToolResult:
        try:
            text, is_error = run(params.name, params.arguments or {}), False
        except Exception as error:
            text, is_error = str(error), True
        return types.CallToolResult(content=[types.TextContent(type="text", text=text)], is_error=is_error)

    return Server(name, on_list_tools=list_tools, on_call_tool=call_tool)


def _only_reads(toolbox: Toolbox, tool: str) -> bool:
    effects = toolbox.effects.get(tool)
    return effects is not None and set(effects) <= {"read"}
