"""The links by which results cite a place."""

from urllib.parse import urlencode

from postil.application.call import Call


def viewer_link(call: Call, document_id: str, page: int | None, start: int | None, end: int | None) -> str:
    place = {"document": document_id, "page": page, "start": start, "end": end}
    return f"{call.base_url}/?{urlencode({name: value for name, value in place.items() if value is not None})}"
