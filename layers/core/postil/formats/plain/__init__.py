"""Files that are text already: plain text, source code, Markdown and its kin, JSON and notebooks."""
