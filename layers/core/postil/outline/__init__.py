"""The section tree of a document."""
