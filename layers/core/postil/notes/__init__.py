"""Whatever is written on a document is a note: how notes are stored, written, counted and carried."""
