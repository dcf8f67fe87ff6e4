"""Any `Toolbox` as an MCP server."""

import asyncio
import uuid
from typing import Any

from jsonschema.exceptions import best_match
from mcp import stdio_server, types
from mcp.server import Server
from referencing import Registry

from course.agent.toolbox import Toolbox, as_text
from course.agent.validation import validator_for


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
            annotations=types.ToolAnnotations(read_only_hint=toolbox.only_reads(schema["name"])),
        )
        for schema in toolbox.schemas
    }

    def run(tool: str, arguments: dict[str, Any]) -> str:
        if tool not in listed:
            raise ValueError(f"There is no tool {tool!r}. The tools are: {', '.join(listed)}.")
        schema = listed[tool].input_schema  # Any client may call, not only a careful one.
        if error := best_match(validator_for(schema)(schema, registry=Registry()).iter_errors(arguments)):
            raise ValueError(f"{error.json_path}: {error.message}")
        if toolbox.permit and (reason := toolbox.permit({"id": "", "name": tool, "arguments": arguments})):
            raise ValueError(reason)
        text = toolbox.tools[tool](**arguments)
        return as_text(text if toolbox.only_reads(tool) else toolbox.apply(text, uuid.uuid4().hex))

    async def list_tools(_context: object, _params: object) -> types.ListToolsResult:
        return types.ListToolsResult(tools=list(listed.values()))

    async def call_tool(_context: object, params: types.CallToolRequestParams) -> types.CallToolResult:
        try:
            text, is_error = run(params.name, params.arguments or {}), False
        except Exception as error:
            text, is_error = str(error), True
        return types.CallToolResult(content=[types.TextContent(type="text", text=text)], is_error=is_error)

    return Server(name, on_list_tools=list_tools, on_call_tool=call_tool)
