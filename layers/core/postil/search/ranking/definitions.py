"""Marks the passages in which source code defines a name, so that a search can ask for them."""

from postil.catalog.contents import Contents
from postil.catalog.model import Edition
from postil.formats.plain.source_code import language_of
from postil.search.hits import facet
from postil.search.overlay import Note


def definition_facet(name: str) -> str:
    return facet("defines", name.casefold())


def definition_notes(contents: Contents, document: Edition) -> list[Note]:
    if language_of(document.filename) is None:
        return []
    notes = []
    for span in contents.reading(document).spans:
        # A method's title may have its type before it, as in `Server.Close`.
        if span.title and (name := span.title.rpartition(".")[2]):
            # The name stands on the heading's last line, below its comments and decorators.
            notes.append(Note(span.end - 1, span.end, facets=(definition_facet(name),)))
    return notes
