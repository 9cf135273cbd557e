"""MCP tools, HTTP routes, access control and the viewer."""
