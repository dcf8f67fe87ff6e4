"""Tools in another process, behind the Model Context Protocol (MCP)."""
