"""Which documents exist, their state and their text."""
