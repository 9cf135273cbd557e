"""The export: its schema, and the file that both the download and the pages of a result come from.

The first call writes the whole file, one chunk to a line. A cursor is a place in that file, so the pages agree with
each other, and their relations resolve, even if the session changes meanwhile.
"""

import hashlib
import json
import re
import time
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from pydantic import BaseModel, ConfigDict, Field, SerializerFunctionWrapHandler, model_serializer

from postil.annotation.model import Annotation, ChunkStatus, Piece
from postil.annotation.sessions import Opened
from postil.errors import Expired, InvalidArgument
from postil.storage.links import LINK_SECONDS

_OPENING = b'{"chunks": [\n'
_PLACE = re.compile(r"([0-9a-f]{24}):([0-9]{1,12})")
_READ_BYTES = 128 * 1024
_KEEP_SECONDS = 6 * LINK_SECONDS


class ExportedChunk(BaseModel):
    model_config = ConfigDict(extra="forbid")

    chunk_id: str = Field(description="{position}_{category}_{label} from the first of each, else the source's id")
    source_chunk_id: str = Field(description="The id that the tools take")
    position: int = Field(ge=0)
    status: ChunkStatus
    categories: list[str]
    labels: list[str]
    subtypes: dict[str, str] = Field(description="By category")
    keywords: list[str]
    tags: list[str]
    notes: str
    summary: str
    relations: dict[str, list[str]] = Field(description="By relation type, the `chunk_id`s of chunks in this export")
    text: str = Field("", description="Only with `include_source`, as are `page`, `start` and `end`")
    page: int | None = None
    start: int | None = Field(None, description="In the document's text; null in a session from a config")
    end: int | None = None
    shortened: list[str] = Field([], description="Fields that were cut to fit a tool's result; never in the file")

    @model_serializer(mode="wrap")
    def _as_given(self, serialize: SerializerFunctionWrapHandler):  # type: ignore[no-untyped-def]
        # With a return type, the output schema would be that type's.
        return {name: value for name, value in serialize(self).items() if name in self.model_fields_set}


class Export(BaseModel):
    """Every chunk of an annotation session, in order of position."""

    model_config = ConfigDict(title="Postil annotation export")

    chunks: list[ExportedChunk]


def export_schema() -> dict[str, Any]:
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **Export.model_json_schema()}


@dataclass(frozen=True)
class ExportFile:
    opened: Opened
    name: str
    size: int
    offset: int = len(_OPENING)

    @classmethod
    def write(cls, opened: Opened, include_source: bool) -> "ExportFile":
        lines = (json.dumps(chunk, ensure_ascii=False).encode() for chunk in _chunks(opened, include_source))
        content = _OPENING + b",\n".join(lines) + b"\n]}\n"
        file, blobs = cls(opened, hashlib.sha256(content).hexdigest()[:24], len(content)), opened.store.blobs
        for old in [*blobs.list(_folder(opened))]:
            if time.time() - old.modified.timestamp() > _KEEP_SECONDS:
                blobs.delete(old.key)
        blobs.put_even_if_full(file.key, content)
        return file

    @classmethod
    def resume(cls, opened: Opened, place: str) -> "ExportFile":
        if not (found := _PLACE.fullmatch(place)):
            raise _bad_cursor()
        blob = opened.store.blobs.head(cls(opened, found[1], 0).key)
        if blob is None:
            raise Expired("The export that `cursor` belongs to is gone. Call export_annotations without `cursor`.")
        if int(found[2]) >= blob.size:
            raise _bad_cursor()
        return cls(opened, found[1], blob.size, int(found[2]))

    @property
    def key(self) -> str:
        return f"{_folder(self.opened)}/{self.name}.json"

    def chunks(self) -> Iterator[tuple[str, dict[str, Any]]]:
        """From `offset` on, each with the place that follows it."""
        offset, length = self.offset, _READ_BYTES
        while True:
            *lines, _ = self.opened.store.blobs.get_range(self.key, offset, min(offset + length, self.size)).split(
                b"\n"
            )
            length *= 1 if lines else 4
            for line in lines:
                offset += len(line) + 1
                if not line.startswith(b'{"chunk_id": '):
                    raise _bad_cursor()
                yield f"{self.name}:{offset}", json.loads(line.removesuffix(b","))
                if not line.endswith(b","):
                    return


def _folder(opened: Opened) -> str:
    return f"{opened.store.folder(opened.session)}/exports"


def _bad_cursor() -> InvalidArgument:
    return InvalidArgument("`cursor` is not one that this tool gave. Pass `next_cursor` unchanged, or leave it out.")


def _chunks(opened: Opened, include_source: bool) -> Iterator[dict[str, Any]]:
    written = dict(opened.written())
    blank = Annotation()
    chunks = [(piece, written.pop(piece, blank)) for piece in opened.layout.pieces]
    # What is left is on phrases. Each follows the chunk that it begins in, and keeps its id.
    ids = _exported_ids(chunks) | {piece.id: piece.id for piece in written}
    chunks = sorted([*chunks, *written.items()], key=lambda each: each[0].position)
    for piece, annotation in chunks:
        chunk = {
            "chunk_id": ids[piece.id],
            "source_chunk_id": piece.id,
            "position": piece.position,
            "status": annotation.status,
            **(annotation.retargeted(ids) if annotation.relations else annotation).model_dump(),
        }
        if include_source:
            start, end = (piece.start, piece.end) if opened.document else (None, None)
            chunk |= {"text": opened.text(piece), "page": piece.page, "start": start, "end": end}
        yield chunk


def _exported_ids(chunks: list[tuple[Piece, Annotation]]) -> dict[str, str]:
    """By source id. A source id that reads like another chunk's composed id gives way, with a suffix."""
    ids = {
        piece.id: f"{piece.position}_{annotation.categories[0]}_{annotation.labels[0]}"
        for piece, annotation in chunks
        if annotation.categories and annotation.labels
    }
    composed = set(ids.values())
    plain = [piece.id for piece, _ in chunks if piece.id not in ids]
    taken = composed.union(plain)
    for source_id in plain:
        ids[source_id], count = source_id, 1
        if source_id in composed:
            while ids[source_id] in taken:
                count += 1
                ids[source_id] = f"{source_id}~{count}"
            taken.add(ids[source_id])
    return ids
