"""The chunks that an editor offers. Looking at them starts no session, so a cancelled edit leaves nothing behind."""

from itertools import islice

from pydantic import BaseModel, Field

from postil.annotation.checks import piece_named
from postil.annotation.model import Annotation, Fields, Layout, Unit
from postil.annotation.previous import Former, Formers
from postil.annotation.taxonomy import Taxonomy, default_taxonomy
from postil.annotation.units import pieces_of
from postil.application.call import Call
from postil.errors import InvalidArgument
from postil.search.hits import Related

_LISTED = 30
_TEXT_CHARS = 2_000
_TARGET_CHARS = 300


class PreviousAnnotation(Fields):
    text: str = Field(description=f"The chunk as it was; at most {_TEXT_CHARS:,} characters")


class EditableChunk(Fields):
    chunk_id: str
    version: int
    page: int | None
    start: int
    end: int
    text: str = Field(description=f"From `start`; at most {_TEXT_CHARS:,} characters")
    related: list[Related] = Field(description=f"Every target of `relations`, cut to {_TARGET_CHARS} characters")
    previous: PreviousAnnotation | None = Field(description="What it had before a revision changed its text")


class EditableChunks(BaseModel):
    session_id: str | None = Field(description="Null if the document has no session of this unit yet")
    taxonomy: Taxonomy = Field(description="The session's; or else that of the document's other one, or the default")
    default_categories: list[str] = Field(description="Every new session has these, so they cannot be changed")
    chunks: list[EditableChunk] = Field(description=f"The first {_LISTED}")
    total: int
    reading: int | None = Field(description="The one that the offsets count in, as a link names it")


def editable_chunks(
    call: Call, document_id: str, unit: Unit, start: int | None, end: int | None, text: str, exact: bool
) -> EditableChunks:
    workspace = call.workspace
    document = workspace.catalog.require_readable(document_id)
    whole = workspace.contents.reading(document).text
    sessions = workspace.sessions.of(document)
    own = next((opened for opened in sessions if opened.session.unit == unit), None)
    layout = own.layout if own else Layout(pieces_of(workspace.contents, document, unit))

    pieces = layout.overlapping(start or 0, len(whole) if end is None else end)
    if exact:
        if start is None or end is None or not start < end <= len(whole):
            raise InvalidArgument("`exact` needs a `start` and an `end` after it, within the document's text.")
        pieces = [layout.on(start, end)]
    for word in islice(dict.fromkeys(text.casefold().split()), 10):
        pieces = [piece for piece in pieces if word in whole[piece.start : piece.end].casefold()]
    listed = pieces[:_LISTED]
    stored = own.annotations_of(listed) if own else [Annotation()] * len(listed)

    def related(kind: str, chunk_id: str) -> Related:
        to = piece_named(layout, chunk_id)
        beginning = whole[to.start : min(to.end, to.start + _TARGET_CHARS)]
        return Related(relation_type=kind, chunk_id=to.id, page=to.page, start=to.start, end=to.end, text=beginning)

    # Only a form's own chunk needs them, and a search for a relation's target should stay quick.
    formers = Formers(workspace.sessions, own) if own and not text else None
    chunks = []
    for piece, annotation in zip(listed, stored, strict=True):
        chunks.append(
            EditableChunk(
                chunk_id=piece.id,
                version=annotation.version,
                page=piece.page,
                start=piece.start,
                end=piece.end,
                text=whole[piece.start : min(piece.end, piece.start + _TEXT_CHARS)],
                related=[related(kind, target) for kind, target in annotation.links],
                previous=_previous(formers.of_piece(piece)) if formers and annotation.is_empty else None,
                **annotation.model_dump(),
            )
        )
    default = default_taxonomy(call.settings.taxonomy)
    return EditableChunks(
        session_id=own.session.id if own else None,
        taxonomy=(own or sessions[0]).session.taxonomy if sessions else default,
        default_categories=list(default.categories),
        chunks=chunks,
        total=len(pieces),
        reading=document.cited_reading,
    )


def _previous(former: Former | None) -> PreviousAnnotation | None:
    """Without its relations, whose targets are chunks of the other version."""
    if former is None or former.annotation.is_empty:
        return None
    return PreviousAnnotation(text=former.text[:_TEXT_CHARS], **former.annotation.model_dump(exclude={"relations"}))
