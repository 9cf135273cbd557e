"""A reading's model and its Markdown; mapping ranges, comparing and chunking. Nothing here knows a file's format."""
