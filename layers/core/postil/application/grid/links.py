"""Where a person sees a grid, and its evidence."""

from urllib.parse import urlencode

from postil.application.call import Call
from postil.application.grid.reading import Grid
from postil.application.scope import DocumentScope
from postil.catalog.directory import Entry
from postil.catalog.state import EVERY_COLLECTION
from postil.review.findings import Quotation


def grid_link(call: Call, scope: DocumentScope, grid: Grid) -> str:
    """The viewer shows a collection whole, whatever else narrows the scope."""
    collections = list(grid.fields_of)
    collection = scope.collection or (collections[0] if len(collections) == 1 else EVERY_COLLECTION)
    return f"{call.base_url}/?{urlencode({'grid': collection})}"


def evidence_link(call: Call, entry: Entry, quotation: Quotation) -> str:
    """As `viewer_link` writes it, but from the directory: a grid has too many documents to read the record of each."""
    page = f"&page={quotation.page}" if quotation.page else ""
    reading = "" if entry.cited_reading is None else f"&reading={entry.cited_reading}"
    return f"{document_link(call, entry)}{page}&start={quotation.start}&end={quotation.end}{reading}"


def document_link(call: Call, entry: Entry) -> str:
    return f"{call.base_url}/?document={entry.id}"
