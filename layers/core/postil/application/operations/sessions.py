"""start_session, get_chunks, get_progress and export_annotations."""

from collections.abc import Iterator
from typing import Annotated, Any, Final, Self

from pydantic import BaseModel, Field, WithJsonSchema, model_validator

from postil.annotation.config import check_config_size, checked_config
from postil.annotation.export import ExportedChunk, ExportFile
from postil.annotation.model import Annotation, CarryOver, ChunkStatus, Piece, Unit
from postil.annotation.previous import Former, Formers
from postil.annotation.sessions import Opened
from postil.annotation.shortening import shortened
from postil.annotation.taxonomy import Taxonomy, checked_taxonomy
from postil.application.call import Call
from postil.application.operations.operation import Arguments, Cursor, operation
from postil.application.operations.paging import ROOM, cursor_at, fitting, json_size, place_of
from postil.application.operations.reading import checked_page
from postil.catalog.views import iso_time
from postil.errors import Conflict, InvalidArgument
from postil.ingest.files import snapshot
from postil.notes.counts import Wanted

# A signed link can be long, and shares the result.
_EXPORT_ROOM = ROOM - 3_000

IF_VERSION: Final = "The `version` that you read; fails with `conflict` if someone has written since"


def _object_or_json(properties: dict[str, Any], required: list[str]) -> WithJsonSchema:
    return WithJsonSchema(
        {"anyOf": [{"type": "object", "properties": properties, "required": required}, {"type": "string"}]}
    )


_STRINGS = {"type": "array", "items": {"type": "string"}}
_CHUNK = {
    "type": "object",
    "properties": {
        "chunk_id": {"type": "string"},
        "position": {"type": "integer"},
        "text": {"type": "string"},
        "metadata": {"type": "object"},
    },
    "required": ["chunk_id", "position", "text"],
}
_CATEGORY = {"type": "object", "properties": {"label": {"type": "string"}, "subtypes": _STRINGS}, "required": ["label"]}
_Config = Annotated[Any, _object_or_json({"chunks": {"type": "array", "items": _CHUNK}}, ["chunks"])]
_Taxonomy = Annotated[
    Any,
    _object_or_json(
        {"categories": {"type": "object", "additionalProperties": _CATEGORY}, "relation_types": _STRINGS},
        ["categories"],
    ),
]


class SessionArguments(Arguments):
    session_id: str

    @model_validator(mode="before")
    @classmethod
    def _has_a_session(cls, given: Any) -> Any:
        # An unknown argument may be `session_id` mistyped, and has the more useful error.
        if isinstance(given, dict) and "session_id" not in given and given.keys() <= cls.model_fields.keys():
            raise ValueError("`session_id` is missing. A session must be started first: start_session returns its id")
        return given


def unless_empty(description: str) -> Any:
    """A field that a result leaves out when it has nothing to say."""
    return Field(None, description=description, exclude_if=lambda value: not value)


class StartArguments(Arguments):
    document_id: str | None = Field(None, description="A document of the library, from knowledge-add or knowledge-show")
    unit: Unit | None = Field(
        None,
        description="With `document_id`. `passage` (default): the chunks that search returns. `row`: each table row, "
        "paragraph and footnote on its own; best for tables",
    )
    config: _Config = Field(None, description="Chunks that you cut yourself. Ids and positions must be unique")
    file_path: str | None = Field(None, description="A JSON file with a config, on a local server")
    upload_id: str | None = Field(None, description="A JSON file with a config, sent through knowledge-upload")
    taxonomy: _Taxonomy = Field(None, description="Your own categories by id, and relation types, for the default ones")
    taxonomy_from: str | None = Field(None, description="Another session, whose taxonomy this one is to have")

    @model_validator(mode="after")
    def _names_one_source(self) -> Self:
        if sum(each is not None for each in (self.document_id, self.config, self.file_path, self.upload_id)) != 1:
            raise ValueError("Give exactly one of `document_id`, `config`, `file_path` and `upload_id`")
        if self.unit and self.document_id is None:
            raise ValueError("`unit` goes with `document_id`; a config has its own chunks. Leave `unit` out")
        if self.taxonomy is not None and self.taxonomy_from:
            raise ValueError("Give `taxonomy` or `taxonomy_from`, not both")
        return self


class Started(BaseModel):
    session_id: str
    chunk_count: int
    detected_categories: list[str] = Field(description="Those that the config's ids or metadata already name")
    taxonomy: Taxonomy = Field(description="The only categories, labels, subtypes and relation types allowed")
    expires_at: str | None = Field(description="Each call puts it off; null on a document, where it never expires")
    warnings: list[str] | None = unless_empty("What was not used")


@operation("start_session", "Start an annotation session", "write")
def start_session(call: Call, arguments: StartArguments) -> Started:
    """Start labelling a document's chunks, or resume: the same `document_id` and `unit` give the same session. What you
    write then comes back in knowledge-search, and carries over to the document's next version. Or label chunks of your
    own, from a `config`; such a session is for export only, and expires after 30 idle days.

    Then repeat get_chunks (`status: "pending"`) and annotate_chunks until none is left, and call export_annotations.
    """
    sessions = call.workspace.sessions
    taxonomy = None if arguments.taxonomy is None else checked_taxonomy(arguments.taxonomy)
    if arguments.taxonomy_from:
        taxonomy = sessions.open(arguments.taxonomy_from).session.taxonomy
    if arguments.document_id is not None:
        opened = sessions.start_on_document(arguments.document_id, arguments.unit or "passage", taxonomy)
        config = None
    else:
        config = checked_config(_config(call, arguments), call.settings)
        opened = sessions.start_from_config(config, taxonomy)
    session = opened.session
    return Started(
        session_id=session.id,
        chunk_count=len(config.pieces if config else opened.layout.pieces),
        detected_categories=config.categories_named(session.taxonomy) if config else [],
        taxonomy=session.taxonomy,
        expires_at=iso_time(session.expires) if session.expires else None,
        warnings=config.warnings if config else _retirement(opened),
    )


def _config(call: Call, arguments: StartArguments) -> object:
    if arguments.file_path is not None:
        with snapshot(call.local_folders().resolve(arguments.file_path), call.settings) as path:
            check_config_size(path.stat().st_size, call.settings)
            return path.read_bytes()
    if arguments.upload_id is not None:
        upload = call.workspace.uploads.require(arguments.upload_id)
        if upload.document_id:
            raise Conflict(f"The upload became document {upload.document_id}. Give that as `document_id`.")
        check_config_size(upload.size_bytes, call.settings)
        return call.workspace.backends.blobs.get(upload.key)
    return arguments.config


def _retirement(opened: Opened) -> list[str]:
    document = opened.document
    if document is None or document.status != "superseded":
        return []
    successor = f" Call start_session on its successor, {document.superseded_by}." if document.superseded_by else ""
    return [f"The document is superseded, so this session can only be read and exported.{successor}"]


class ChunksArguments(SessionArguments):
    status: ChunkStatus | None = None
    page: int | None = Field(None, ge=1)
    section_id: str | None = Field(None, description="From get_document_index")
    limit: int = Field(50, ge=1, description="Fewer come if they are long")
    cursor: Cursor = None


class Previous(BaseModel):
    document_id: str
    text: str
    annotation: Annotation | None
    shortened: list[str] | None = unless_empty("Fields that were cut to fit")


class Chunk(BaseModel):
    chunk_id: str
    position: int
    text: str = Field(description="A table row comes under its header")
    page: int | None
    status: ChunkStatus
    annotation: Annotation | None
    version: int = Field(description="Of its annotation, for `if_version`")
    previous: Previous | None = unless_empty("If a revision changed its text: what it was, with that annotation")
    section: list[str] | None = unless_empty("The headings above it")
    metadata: dict[str, Any] | None = unless_empty("From the config")
    shortened: list[str] | None = unless_empty("Fields that were cut to fit; the export's file has them whole")


class Chunks(BaseModel):
    chunks: list[Chunk]
    next_cursor: str | None
    warnings: list[str] | None = unless_empty("If the document has been replaced")


@operation("get_chunks", "Read a session's chunks", "read")
def get_chunks(call: Call, arguments: ChunksArguments) -> Chunks:
    """Read a session's chunks in order, with their ids and annotations. To work through a long one, ask for
    `status: "pending"`, annotate what comes, and ask again; `cursor` skips chunks that you leave pending. Use `page` to
    look ahead, as for the id of a footnote. A chunk that a revision changed has
    `previous`, with the old text and its annotation.
    """
    opened = call.workspace.sessions.open(arguments.session_id)
    chosen = _chosen(call, opened, arguments)
    # A section's chunks come from the index, which may be edited between pages.
    section = None if arguments.section_id is None else [piece.position for piece in chosen]
    first = place_of(arguments.cursor, 0, section)
    pieces = [piece for piece in chosen if piece.position >= first]
    walk = opened.walk(pieces, step=1000 if arguments.status else min(arguments.limit + 1, 1000))
    before = Formers(call.workspace.sessions, opened)
    wanted = (_chunk(opened, piece, each, before) for piece, each in walk if arguments.status in (None, each.status))
    chunks, has_more = fitting(wanted, arguments.limit)
    following = cursor_at(chunks[-1].position + 1, section) if has_more else None
    return Chunks(chunks=chunks, next_cursor=following, warnings=_retirement(opened))


def _chosen(call: Call, opened: Opened, arguments: ChunksArguments) -> list[Piece]:
    pieces = opened.layout.pieces
    if arguments.section_id is not None:
        if opened.document is None:
            raise InvalidArgument("A session from a config has no sections. Leave `section_id` out.")
        tree = call.workspace.outlines.of(opened.document)
        ranges = tree.ranges(tree.require(arguments.section_id))
        pieces = list(dict.fromkeys(piece for each in ranges for piece in opened.layout.overlapping(*each)))
    if arguments.page is None:
        return pieces
    if opened.document:
        checked_page(opened.document, arguments.page)
    elif all(piece.page is None for piece in pieces):
        raise InvalidArgument("No chunk of this session's config has a `page` in its metadata. Leave `page` out.")
    return [piece for piece in pieces if piece.page == arguments.page]


def _chunk(opened: Opened, piece: Piece, annotation: Annotation, before: Formers) -> Chunk:
    former = before.of_piece(piece)
    previous = _previous(former) if former else None
    place = {"chunk_id": piece.id, "position": piece.position, "page": piece.page, "status": annotation.status}
    source = {"text": opened.text(piece), "section": list(piece.section), "metadata": opened.metadata(piece)}
    fields = shortened(place | source | annotation.model_dump(), ROOM - json_size(previous))
    return Chunk(**fields, annotation=_as_cut(annotation, fields), version=annotation.version, previous=previous)


def _previous(former: Former) -> Previous:
    fields = shortened({"text": former.text} | former.annotation.model_dump(), ROOM // 2)
    return Previous(**fields, document_id=former.document_id, annotation=_as_cut(former.annotation, fields))


def _as_cut(annotation: Annotation, fields: dict[str, Any]) -> Annotation | None:
    return None if annotation.is_empty else Annotation.model_validate(fields, extra="ignore")


class ProgressArguments(SessionArguments):
    limit: int = Field(200, ge=1, description="At most this many pending ids")
    cursor: Cursor = None


class SessionProgress(BaseModel):
    total_chunks: int
    annotated_chunks: int
    pending_chunks: int
    completion_percentage: float
    pending_chunk_ids: list[str]
    next_cursor: str | None
    carry_over: CarryOver | None = unless_empty("If the document replaced one that was annotated")
    warnings: list[str] | None = unless_empty("If the document has been replaced")


@operation("get_progress", "Check a session's progress", "read")
def get_progress(call: Call, arguments: ProgressArguments) -> SessionProgress:
    """Count a session's annotated and pending chunks, and list the pending ids. A chunk is annotated once any field but
    `relations` holds something. After a document is replaced, `carry_over` tells what came over from the old version
    and which chunks lost a relation.
    """
    opened = call.workspace.sessions.open(arguments.session_id)
    first, pieces = place_of(arguments.cursor, 0), opened.layout.pieces
    pending = [piece for piece, annotation in opened.walk(pieces) if annotation.status == "pending"]
    ids, has_more = fitting((piece.id for piece in pending if piece.position >= first), arguments.limit, ROOM - 4_000)
    done = len(pieces) - len(pending)
    return SessionProgress(
        total_chunks=len(pieces),
        annotated_chunks=done,
        pending_chunks=len(pending),
        # Rounding must not call a session complete.
        completion_percentage=min(round(100 * done / len(pieces), 2), 99.99) if pending else 100,
        pending_chunk_ids=ids,
        next_cursor=cursor_at(opened.layout.by_id[ids[-1]].position + 1) if has_more else None,
        carry_over=_carry_over(opened),
        warnings=_retirement(opened),
    )


def _carry_over(opened: Opened) -> CarryOver | None:
    report = opened.session.carry_over
    return report and report.but(not_carried=opened.notes.counts([opened.shelf], Wanted())[0].not_carried)


class ExportArguments(SessionArguments):
    include_source: bool = Field(False, description="Add each chunk's text, page and offsets")
    cursor: Cursor = None


class Exported(BaseModel):
    chunks: list[ExportedChunk]
    next_cursor: str | None
    download_url: str = Field(description="The whole export as one JSON file, for an hour; needs no key")


@operation("export_annotations", "Export a session", "read")
def export_annotations(call: Call, arguments: ExportArguments) -> Exported:
    """Export every chunk of a session with its annotation and relations; those without are marked `pending`. For a long
    session, hand over `download_url` instead of paging.

    Here a chunk with a category and a label gets the id `{position}_{category}_{label}`, and relations use those ids.
    The other tools take only `source_chunk_id`.
    """
    opened = call.workspace.sessions.open(arguments.session_id)
    place = place_of(arguments.cursor, "")
    file = ExportFile.resume(opened, place) if place else ExportFile.write(opened, arguments.include_source)
    places: list[str] = []

    def chunks() -> Iterator[dict[str, Any]]:
        for following, chunk in file.chunks():
            places.append(following)
            yield shortened(chunk, _EXPORT_ROOM)

    page, has_more = fitting(chunks(), room=_EXPORT_ROOM)
    link = call.workspace.backends.links.download(file.key, f"{opened.session.id}.json", call.requester)
    return Exported(
        chunks=[ExportedChunk(**chunk) for chunk in page],
        next_cursor=cursor_at(places[len(page) - 1]) if has_more else None,
        download_url=link.url,
    )
