"""knowledge-diff."""

from typing import Any, Literal

from pydantic import BaseModel, Field

from postil.annotation.placed import PlacedNotes
from postil.annotation.shortening import sharing, shortened
from postil.application.call import Call
from postil.application.operations.operation import Arguments, Cursor, DocumentId, operation
from postil.application.operations.paging import ROOM, cursor_at, fitting, place_of
from postil.application.operations.sessions import unless_empty
from postil.application.viewer_links import viewer_link
from postil.catalog.contents import Recent
from postil.catalog.model import Edition
from postil.errors import InvalidArgument, NotFound
from postil.text.differences import Difference, Passage, differences

# In characters of JSON. Both sides of a change, each with its annotations, fit one result.
_TEXT_ROOM = ROOM // 2 - 7_000
_ANNOTATIONS_ROOM = 4_000
_HEADER_CHARS = 300
_HOW_TO_KEEP = "Add the next version with `keep_previous: true`, or set POSTIL_KEEP_VERSIONS."
_DIFFERENCE_BYTES = 600

# Each page of a diff needs the whole comparison, which must not be made again for each.
_recent = Recent(capacity=200_000_000)


class DiffArguments(Arguments):
    document_id: DocumentId
    against: str | None = Field(None, description="The older document; default, the one it replaced")
    cursor: Cursor = None


class Side(BaseModel):
    text: str
    header: str | None = unless_empty("For a table row, the names of its columns")
    page: int | None
    section: list[str]
    start: int
    end: int
    url: str
    annotations: list[dict[str, Any]]
    shortened: list[str] | None = unless_empty("Fields that were cut to fit; knowledge-read has the whole text")


class Change(BaseModel):
    kind: Literal["changed", "added", "removed"]
    before: Side | None
    after: Side | None


class Diff(BaseModel):
    against: str = Field(description="The document that `before` is in")
    changes: list[Change] = Field(description="In reading order")
    total: int = Field(description="Over all pages")
    next_cursor: str | None


@operation("knowledge-diff", "Compare two versions", "read")
def diff(call: Call, arguments: DiffArguments) -> Diff:
    """List every table row, paragraph, heading and footer that a revision changed, added or removed, with its
    annotations. The older version must have been kept.
    """
    new = _Version(call, call.workspace.catalog.require_readable(arguments.document_id))
    old = _Version(call, _older(call, new.document, arguments.against))
    texts = [old.document.text_key, new.document.text_key]
    first = place_of(arguments.cursor, 0, texts)
    every = _differences(call, old, new)
    changes, has_more = fitting(_change(old, new, every[at]) for at in range(first, len(every)))
    following = cursor_at(first + len(changes), texts) if has_more else None
    return Diff(against=old.document.id, changes=changes, total=len(every), next_cursor=following)


def _older(call: Call, document: Edition, against: str | None) -> Edition:
    catalog = call.workspace.catalog
    if against == document.id:
        raise InvalidArgument("`against` is the document itself. Name another, or leave it out.")
    if against:
        return catalog.require_readable(against)
    # An imported document knows of its earlier version only through that one.
    replaced = document.replaces or next(iter(catalog.successions.before(document.id)), None)
    if replaced is None:
        raise InvalidArgument(
            f"Document {document.id} has no earlier version. Give another document's id as `against`, or add a "
            "revision with `replaces` and `keep_previous: true`."
        )
    if catalog.get(replaced) is None:
        raise NotFound(
            f"The earlier version of document {document.id} was not kept, so its text is gone. {_HOW_TO_KEEP} To "
            "compare now, add the old file under another name, and give its id as `against`."
        )
    return catalog.require_readable(replaced)


class _Version:
    def __init__(self, call: Call, document: Edition) -> None:
        self._call = call
        self.document = document
        self.reading = call.workspace.contents.reading(document)
        self._tree = call.workspace.outlines.of(document)
        self._notes = PlacedNotes(call.workspace.sessions, document)

    def side(self, passage: Passage) -> Side:
        page = passage.spans[0].page
        text = " ".join(map(self.reading.of, passage.spans))
        titles = [title[:200] for title in self._tree.titles_at(passage.start, passage.end)[-9:]]
        fields = shortened({"text": text, "section": titles}, _TEXT_ROOM)
        written = self._annotations(passage)
        annotations = sharing(written, _ANNOTATIONS_ROOM)
        if len(annotations) < len(written):
            fields["shortened"] = [*fields.get("shortened", []), "annotations"]
        header = passage.table_header
        if header and len(header) > _HEADER_CHARS:
            header = f"{header[:_HEADER_CHARS]}…"
        return Side(
            **fields,
            header=header,
            page=page,
            start=passage.start,
            end=passage.end,
            url=viewer_link(self._call, self.document, page, passage.start, passage.end),
            annotations=annotations,
        )

    def _annotations(self, passage: Passage) -> list[dict[str, Any]]:
        return [each.in_brief() for each in self._notes.overlapping(passage.start, passage.end)]


def _differences(call: Call, old: _Version, new: _Version) -> list[Difference]:
    contents = call.workspace.contents

    def compare() -> list[Difference]:
        return differences(old.reading, contents.tables(old.document), new.reading, contents.tables(new.document))

    key = f"{call.workspace.name}/{old.document.text_key}/{new.document.text_key}"
    return _recent.get(key, compare, lambda found: _DIFFERENCE_BYTES * (len(found) + 1))


def _change(old: _Version, new: _Version, difference: Difference) -> Change:
    before = old.side(difference.before) if difference.before else None
    after = new.side(difference.after) if difference.after else None
    if before and after:
        return Change(kind="changed", before=before, after=after)
    return Change(kind="added" if after else "removed", before=before, after=after)
