"""Exact, exhaustive matching, for knowledge-find."""
