"""What callers do with a grid of findings: define its fields, record, read and review its cells."""
