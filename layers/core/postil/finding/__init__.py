"""Every match of a text or a pattern."""
