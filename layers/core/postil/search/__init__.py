"""Embedders, the LanceDB index, and ranking."""
