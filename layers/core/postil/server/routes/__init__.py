"""HTTP routes beside `/mcp`. Each module has a `router`, which `server.app` includes."""
