"""The application over HTTP and MCP: tools, routes, access control and the viewer."""
