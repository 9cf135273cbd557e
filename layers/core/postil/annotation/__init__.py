"""Annotation sessions: taxonomy, labels, relations and export."""
