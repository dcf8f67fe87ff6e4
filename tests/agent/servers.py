"""What the tests of MCP servers share."""

import sys
from contextlib import contextmanager

from grader.engine import catalog
from tests.model.stand_in import stand_in

HOTEL = [sys.executable, "-m", "course.worlds.hotel"]
EFFECTS = {"room_price": ["read"], "show_bill": ["read"], "reserve_room": ["write"], "check_offers": None}
DESK = """
from course.agent import serve_toolbox
from course.worlds.flights import Airline, flight_toolbox

toolbox = flight_toolbox(Airline(), "ada", lambda wish, current, free: None)
if __name__ == "__main__":
    serve_toolbox(toolbox)
"""
PARTS = catalog.References()


@contextmanager
def http_server(tools, on_call):
    """An MCP server with sessions. `on_call(params)` gives a "result" or an "error", or else an HTTP status."""

    def answer(request):
        message, session = request.json or {}, request.headers.get("Mcp-Session-Id")
        if "id" not in message:
            return 202 if message else 405, b"", {}
        if message["method"] == "initialize":
            server.sessions.append(session := f"s{len(server.requests)}")
            about = {"protocolVersion": "2025-06-18", "capabilities": {"tools": {}}}
            body = {"result": about | {"serverInfo": {"name": "stand-in", "version": "1"}}}
        elif message["method"] not in ("tools/list", "tools/call"):
            body = {"error": {"code": -32601, "message": "Method not found"}}
        elif session not in server.sessions:
            body = 404
        elif message["method"] == "tools/list":
            body = {"result": {"tools": tools, "nextCursor": ""}}
        else:
            server.calls.append(message["params"])
            body = on_call(message["params"])
        if isinstance(body, int):
            return body, b"Trouble", {"Content-Type": "text/plain"}
        return 200, {"jsonrpc": "2.0", "id": message["id"], **body}, {"Mcp-Session-Id": session} if session else {}

    with stand_in() as server:
        server.answer, server.sessions, server.calls = answer, [], []
        yield server


def text(words, **more):
    return {"result": {"content": [{"type": "text", "text": words}], **more}}
