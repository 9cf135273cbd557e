"""A document's tables as typed columns, and SQL over them, for knowledge-table."""
