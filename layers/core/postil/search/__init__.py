"""Hybrid search: the index, and ranking."""
