"""A collection as a grid: its fields, and the findings that are recorded for them in its documents."""
