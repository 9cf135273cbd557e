"""The store's format, and the way from each earlier format to it.

Opening a store only stamps it with the present format, which keeps earlier releases out. A record is migrated in
memory each time it is read, and stored in its new form by its next change. So a migration takes no time at the start,
however large the store, and cannot be left half done or be run twice over.
"""

from collections.abc import Callable
from typing import Final

from postil.catalog.model import DocumentRecord
from postil.errors import Conflict
from postil.storage.records import SYSTEM, Json, Records

_VERSION_FIELD = "format_version"


def _to_format_2(old: Json) -> Json:
    """Parts a document's one status and its many fields into a standing, a published reading and a job."""
    new = dict(old)
    status = new.pop("status")
    stored_number = new.pop("reading")
    published_number = new.pop("published")
    work = new.pop("work")
    job = {"work": work, **{name: new.pop(name) for name in ("pages_per_part", "bulk", "error")}}
    facts = {name: new.pop(name) for name in ("force_ocr", "page_count", "chunk_count", "warnings")}
    facts["method"] = new.pop("processing_method")

    has_job = status in ("queued", "processing", "failed")
    if has_job:
        # Until a job had chunked its text, the record still told of the text before.
        is_chunked = work["step"] in ("embed", "index")
        so_far = {"number": old["attempt"], "force_ocr": facts["force_ocr"], "page_count": facts["page_count"]}
        job["reading"] = facts | {"number": stored_number} if is_chunked else so_far
        new["job"] = job | {"is_started": status != "queued"}
    if published_number is not None:
        new["published"] = facts | {"number": published_number}
        if has_job and job["reading"]["number"] != published_number:
            # Only `force_ocr` made a second reading, so the first was without it.
            new["published"]["force_ocr"] = False
    new["standing"] = status if status in ("superseded", "duplicate", "removed") else "live"
    new["is_touched"] = old["has_sessions"] or bool(old["indexes"])
    return new


DOCUMENT_MIGRATIONS: Final[dict[int, Callable[[Json], Json]]] = {
    2: _to_format_2,
}
"""By format, what makes a document's record of the format before into one of it. A released one never changes."""

FORMAT_VERSION: Final = max(DOCUMENT_MIGRATIONS)


def stamp_format(records: Records) -> None:
    """Marks the store as one of the present format, and refuses one that a later release wrote."""

    def stamp(old: Json | None) -> Json | None:
        version = old["version"] if old else 0
        _refuse_later(version)
        return {"version": FORMAT_VERSION} if version < FORMAT_VERSION else None

    records.update(f"{SYSTEM}/meta", "format", stamp)


def load_document(value: Json) -> DocumentRecord:
    fields = dict(value)
    version = fields.pop(_VERSION_FIELD, 1)
    _refuse_later(version)
    for following in range(version + 1, FORMAT_VERSION + 1):
        fields = DOCUMENT_MIGRATIONS[following](fields)
    return DocumentRecord.model_validate(fields)


def dump_document(document: DocumentRecord) -> Json:
    return document.model_dump(mode="json") | {_VERSION_FIELD: FORMAT_VERSION}


def _refuse_later(version: int) -> None:
    if version > FORMAT_VERSION:
        raise Conflict(
            f"This store has format {version}, and this Postil reads formats up to {FORMAT_VERSION}. "
            "Upgrade Postil. The store was not changed."
        )
