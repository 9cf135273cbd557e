"""Where source code defines a name that the query has, the definition comes before its uses."""

import re
from collections.abc import Iterable

from postil.catalog.contents import Contents
from postil.catalog.model import Edition
from postil.formats.plain.source_code import language_of
from postil.search.hits import facet
from postil.search.overlay import Note

_NAME = re.compile(r"(?P<lead>\b(?:def|class|func|function|fn|struct|interface|enum|trait) +|[`.:])?(?P<name>\w+)")
_WRITTEN_AS_CODE = re.compile(r"_|[a-z][A-Z]|[A-Z]{2}[a-z]")
_MAX_NAMES = 2
DEFINITIONS_PER_NAME = 3


def definition_facet(name: str) -> str:
    return facet("defines", name.casefold())


def definition_notes(contents: Contents, document: Edition) -> list[Note]:
    """Marks the passages that define a name, so that a search can ask for them."""
    if language_of(document.filename) is None:
        return []
    notes = []
    for span in contents.reading(document).spans:
        # A method's title may have its type before it, as in `Server.Close`.
        if span.title and (name := span.title.rpartition(".")[2]):
            # The name stands on the heading's last line, below its comments and decorators.
            notes.append(Note(span.end - 1, span.end, facets=(definition_facet(name),)))
    return notes


def definitions_to_seek(query: str, hits: Iterable[tuple[str, str]]) -> list[str]:
    """The facets of the names in the query that the code among the hits uses. Each hit is a filename and a text."""
    code = "\n".join(text for filename, text in hits if language_of(filename)).casefold()
    used = [name for name in _names_in(query) if name.casefold() in code] if code else []
    return [definition_facet(name) for name in used[:_MAX_NAMES]]


def _names_in(query: str) -> list[str]:
    """A plain word in a question is meant as a word. The last name comes first, as `send` does in `Client.send`."""
    words = list(_NAME.finditer(query))
    names = [
        word["name"]
        for word in reversed(words)
        if len(words) == 1
        or word["lead"]
        or _WRITTEN_AS_CODE.search(word["name"])
        or query.startswith("(", word.end())
        or (word.start() > 0 and word["name"].istitle() and len(word["name"]) > 1)
    ]
    return list(dict.fromkeys(names))
