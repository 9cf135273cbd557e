"""All that Postil does for a caller. The Python API, the MCP tools, the routes and the commands all come here."""
