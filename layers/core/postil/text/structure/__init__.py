"""A reading's sections, numbered clauses and cross-references.

They are worked out from its text and blocks alone, so they are the same for every format, and for a stored reading.
"""
