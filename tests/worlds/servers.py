"""What the tests of MCP servers share."""

import sys

from grader.engine import catalog

HOTEL = [sys.executable, "-m", "course.worlds.hotel"]
EFFECTS = {"room_price": ["read"], "show_bill": ["read"], "reserve_room": ["write"], "check_offers": None}
DESK = """
from course.worlds.flights.toolbox import flight_toolbox
from course.worlds.flights.airline import Airline
from course.agent.mcp.serving import serve_toolbox

toolbox = flight_toolbox(Airline(), "ada", lambda wish, current, free: None)
if __name__ == "__main__":
    serve_toolbox(toolbox)
"""
PARTS = catalog.References()
PARTS.__name__ = "references"  # As a package has one.
