"""The links by which results cite a place."""

from postil.application.call import Call


def viewer_link(call: Call, document_id: str, page: int | None, start: int | None, end: int | None) -> str:
    """An id is hexadecimal, so nothing here needs quoting."""
    place = {"document": document_id, "page": page, "start": start, "end": end}
    query = "&".join(f"{name}={value}" for name, value in place.items() if value is not None)
    return f"{call.base_url}/?{query}"
