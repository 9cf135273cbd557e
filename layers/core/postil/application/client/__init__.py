"""The Python API, on a store or on a server."""
