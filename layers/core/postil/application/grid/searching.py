"""What a search by `field` looks for: the field's description, and the evidence that other documents gave for it."""

import re
from typing import NamedTuple

from postil.application.call import Call
from postil.application.grid.reading import Grid
from postil.application.scope import DocumentScope, entries_in

# Each example is embedded once, which takes a few milliseconds, and five already give most of the gain.
_EXAMPLE_DOCUMENTS, _EXAMPLES = 8, 16
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")


class Sought(NamedTuple):
    text: str
    examples: list[str]


def sought_for(call: Call, name: str, scope: DocumentScope) -> Sought:
    """The examples come from the whole collection, however narrow the scope is."""
    collection = scope.collection
    if collection is None and scope.document_ids:
        collections = {entry.collection for entry in entries_in(call, scope)}
        collection = collections.pop() if len(collections) == 1 else None
    grid = Grid(call, DocumentScope(collection, None), [name])
    (field,) = grid.fields.values()
    # A document that is asked again must not merely be shown its own earlier answer.
    quotations = [
        quotation.text
        for entry, quotation in grid.examples(field.name, _EXAMPLE_DOCUMENTS)
        if [entry.id] != scope.document_ids
    ]
    title = " ".join(_WORD.findall(field.name)).lower()
    return Sought(f"{title}: {field.description}" if field.description else title or field.name, quotations[:_EXAMPLES])
