"""Where a person sees a grid, and its evidence."""

from urllib.parse import urlencode

from postil.application.call import Call
from postil.application.grid.reading import Grid
from postil.application.scope import DocumentScope
from postil.application.viewer_links import place_link
from postil.catalog.directory import Entry
from postil.catalog.state import EVERY_COLLECTION
from postil.review.findings import Quotation


def grid_link(call: Call, scope: DocumentScope, grid: Grid) -> str:
    """The viewer shows a collection whole, whatever else narrows the scope."""
    collections = list(grid.fields_of)
    collection = scope.collection or (collections[0] if len(collections) == 1 else EVERY_COLLECTION)
    return f"{call.base_url}/?{urlencode({'grid': collection})}"


def evidence_link(call: Call, entry: Entry, quotation: Quotation) -> str:
    """From the directory, since a grid has too many documents to read the record of each."""
    return place_link(call, entry.id, quotation.page, quotation.start, quotation.end, entry.cited_reading)


def document_link(call: Call, entry: Entry) -> str:
    return place_link(call, entry.id, page=None, start=None, end=None, reading=None)
