"""The store's format, and the one numbered list of what leads from each earlier format to it.

A value that only changes its shape is migrated in memory each time it is read, and stored in its new form by its next
change. That takes no time at the start, however large the store. What goes from some records or blobs into others is
a move, which `postil.migrations.moving` makes once for each workspace, before anything else uses that.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Final

from postil.catalog.model import DocumentRecord
from postil.errors import Conflict
from postil.storage.records import SYSTEM, Json, Records

_VERSION_FIELD = "format_version"


@dataclass(frozen=True)
class Move:
    """Runs for each record of one partition, in key order. After a crash it runs again for the last few."""

    partition: str
    """Its name within a workspace, such as `documents`."""
    function: str
    """`module:function` in `postil.migrations`, which takes the Workspace and the Record. Few runs need to load it."""


@dataclass(frozen=True)
class Migration:
    """What makes a store of the format before into one of this format. A released one never changes."""

    shapes: Mapping[str, Callable[[Json], Json]] = field(default_factory=dict)
    """By the kind of record or blob, as its readers name it to `migrated`."""
    moves: Sequence[Move] = ()


def _document_of_format_2(old: Json) -> Json:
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


def _document_of_format_3(old: Json) -> Json:
    """It is the only version of a history of its own, until `postil.migrations.histories` finds more."""
    of_history = ("pinned", "kept_until", "replaces_outright", "keeps_previous", "kept_by", "kept_versions")
    new = {name: value for name, value in old.items() if name not in of_history}
    has_sessions, has_imports = new.pop("has_sessions"), new.pop("has_imports", False)
    new["has_notes"] = has_sessions or has_imports
    return new | {"history_id": old["id"], "revision": 1, "sources": list(old["sources"])}


def in_format_2(document: Json) -> Json:
    """A document's record of an earlier format, with the fields that format 3 moved to histories."""
    return document if _VERSION_FIELD in document else _document_of_format_2(document)


def _grant_of_format_3(old: Json) -> Json:
    """A grant had one refresh token at a time, and none until its code was redeemed."""
    new = dict(old)
    refresh_hash = new.pop("refresh_hash")
    return new | {"refresh_tokens": [{"hash": refresh_hash}] if refresh_hash else []}


def _state_of_format_3(old: Json) -> Json:
    """A generation no longer names its schema, since every table has the present one."""
    new = dict(old)
    for name in ("generation", "next_generation"):
        if old.get(name):
            new[name] = {key: value for key, value in old[name].items() if key not in ("schema_version", "size_bytes")}
    return new


MIGRATIONS: Final[dict[int, Migration]] = {
    2: Migration(shapes={"document": _document_of_format_2}),
    3: Migration(
        shapes={
            "document": _document_of_format_3,
            "state": _state_of_format_3,
            "grant": _grant_of_format_3,
        },
        moves=[
            # These read fields that a document's record loses with its first change, so they come first.
            Move("documents", "histories:gather"),
            Move("gathered-versions", "histories:number"),
            Move("gathered-versions", "histories:follow"),
            Move("sources", "histories:point_source"),
            Move("listing", "histories:drop_listing"),
            Move("summaries", "directory:rewrite_shard"),
            Move("meta", "index:begin_anew"),
            Move("sessions", "notes:move_annotations"),
            Move("sessions", "notes:recover_not_carried"),
            Move("documents", "notes:move_imports_and_indexes"),
            Move("imported-counts", "notes:drop_imported_counts"),
        ],
    ),
}

FORMAT_VERSION: Final = max(MIGRATIONS)


def stamp_format(records: Records) -> int:
    """Marks the store as one of the present format, which keeps earlier releases out. Refuses a later one's store.

    Returns the earliest format in which one of its workspaces may still be.
    """

    def stamp(old: Json | None) -> Json | None:
        if old is None:
            return {"version": FORMAT_VERSION}
        _refuse_later(old["version"])
        if old["version"] == FORMAT_VERSION:
            return None
        return {"version": FORMAT_VERSION, "earliest": old.get("earliest", old["version"])}

    stamped_as = records.update(f"{SYSTEM}/meta", "format", stamp)
    assert stamped_as is not None
    return int(stamped_as.get("earliest", FORMAT_VERSION))


def note_all_moved(records: Records) -> None:
    """Every workspace is in the present format, so later processes need not look."""

    def forget_earliest(old: Json | None) -> Json | None:
        is_present = old is not None and old["version"] == FORMAT_VERSION
        return {"version": FORMAT_VERSION} if is_present else None

    records.update(f"{SYSTEM}/meta", "format", forget_earliest)


def migrated(kind: str, value: Json) -> Json:
    """A stored value in its present shape. One that names no format is of the first."""
    fields = dict(value)
    version = fields.pop(_VERSION_FIELD, 1)
    _refuse_later(version)
    for following in range(version + 1, FORMAT_VERSION + 1):
        if reshape := MIGRATIONS[following].shapes.get(kind):
            fields = reshape(fields)
    return fields


def stamped(value: Json) -> Json:
    """A value as it is stored, if it is read through `migrated`."""
    return value | {_VERSION_FIELD: FORMAT_VERSION}


def load_document(value: Json) -> DocumentRecord:
    return DocumentRecord.model_validate(migrated("document", value))


def dump_document(document: DocumentRecord) -> Json:
    return stamped(document.model_dump(mode="json"))


def _refuse_later(version: int) -> None:
    if version > FORMAT_VERSION:
        raise Conflict(
            f"This store has format {version}, and this Postil reads formats up to {FORMAT_VERSION}. "
            "Upgrade Postil. The store was not changed."
        )
