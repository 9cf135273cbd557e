"""The links by which results cite a place."""

from postil.application.call import Call
from postil.catalog.model import Edition


def viewer_link(call: Call, document: Edition | str, page: int | None, start: int | None, end: int | None) -> str:
    """An id stands for the document's published reading."""
    document_id = document if isinstance(document, str) else document.id
    if isinstance(document, str):
        record = call.workspace.catalog.get_even_gone(document)
        edition = record.edition if record else None
    else:
        edition = document
    reading = edition.cited_reading if edition and start is not None else None
    return place_link(call, document_id, page, start, end, reading)


def place_link(
    call: Call, document_id: str, page: int | None, start: int | None, end: int | None, reading: int | None
) -> str:
    """An id is hexadecimal, so nothing here needs quoting."""
    place = {"document": document_id, "page": page, "start": start, "end": end, "reading": reading}
    query = "&".join(f"{name}={value}" for name, value in place.items() if value is not None)
    return f"{call.base_url}/?{query}"
