"""Postil: a document library for AI agents at one MCP URL."""

__version__ = "0.1.0"
