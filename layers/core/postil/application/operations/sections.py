"""get_document_index, create_document_index and update_index_entry."""

from typing import Literal, Self

from pydantic import BaseModel, Field, model_validator

from postil.annotation.shortening import shortened
from postil.application.call import Call
from postil.application.operations.operation import Arguments, Cursor, DocumentId, operation
from postil.application.operations.paging import ROOM, cursor_at, fitting, place_of
from postil.application.operations.sessions import IF_VERSION, unless_empty
from postil.catalog.brief import Abridgeable
from postil.catalog.model import IndexOrigin
from postil.notes.model import Note
from postil.outline.model import Entry, Tree
from postil.outline.writing import Draft, Writer
from postil.text.structure.lookup import Structure

NO_HEADINGS = "No headings were found in this document. Read it, and write an index with create_document_index."
_LOST_ROOM = ROOM // 2
_SUMMARY = "A summary of the section, in Markdown; it is searched"


class Section(Abridgeable):
    BRIEF_FIELDS = frozenset({"section_id", "title", "depth", "page"})

    section_id: str
    title: str
    number: str | None = Field(None, description="A clause's, such as 8.2(b)")
    long_description: str | None = None
    page: int | None
    parent_id: str | None = None
    depth: int = Field(description="1 for a root")
    start: int = 0
    end: int = 0
    anchor_end: int = Field(0, description="The heading or `exact_string` runs from `start` to here")
    author: str | None = Field(None, description="Who last wrote the entry; null if it is as extracted")
    version: int = Field(0, description="For `if_version`")
    shortened: list[str] = Field([], description="Fields that were cut to fit", exclude_if=lambda value: not value)


def structure_of(call: Call, document_id: str) -> Structure:
    return call.workspace.contents.structure(call.workspace.catalog.require_readable(document_id))


def section(tree: Tree, entry: Entry, structure: Structure) -> Section:
    own = structure.starting_at(entry.start)
    return Section(
        number=own.number if own else None,
        section_id=tree.section_id(entry.key),
        title=entry.title,
        long_description=entry.long_description,
        page=entry.page,
        parent_id=entry.parent and tree.section_id(entry.parent),
        depth=tree.depths[entry.key],
        start=entry.start,
        end=tree.ends[entry.key],
        anchor_end=entry.anchor_end,
        author=entry.author,
        version=entry.version,
    )


def _fitted(tree: Tree, entry: Entry, structure: Structure, room: int = ROOM) -> Section:
    return Section(**shortened(section(tree, entry, structure).model_dump(), room))


def _brief(tree: Tree, entry: Entry) -> Section:
    section_id = tree.section_id(entry.key)
    return Section(section_id=section_id, title=entry.title, depth=tree.depths[entry.key], page=entry.page)


class IndexArguments(Arguments):
    document_id: DocumentId
    max_depth: int = Field(4, ge=1, description="Levels, counted from any `section_id`")
    section_id: str | None = Field(None, description="Only this subtree")
    detail: Literal["full", "brief"] = Field("full", description="`brief`: ids, titles, depths, pages")
    cursor: Cursor = None


class LostEntry(BaseModel):
    section_id: str
    title: str
    long_description: str | None
    previous: str


class DocumentIndex(BaseModel):
    origin: IndexOrigin
    entries: list[Section] = Field(description="In reading order")
    next_cursor: str | None
    message: str | None = Field(None, description="Why the index is empty, or what `max_depth` left out")
    not_carried: list[LostEntry] | None = unless_empty(
        'Entries whose anchors a revision took. Write them anew, or give update_index_entry `long_description: ""`'
    )


@operation("get_document_index", "Read a document's index", "read")
def get_document_index(call: Call, arguments: IndexArguments) -> DocumentIndex:
    """Get a document's sections and clauses, with pages and summaries. For a long document, read this first, then give
    a `section_id` to knowledge-read or knowledge-search.
    """
    document = call.workspace.catalog.require_readable(arguments.document_id)
    tree = call.workspace.outlines.of(document)
    root = tree.require(arguments.section_id) if arguments.section_id is not None else None
    among = tree.family(root) if root else tree.entries
    deepest = arguments.max_depth + (tree.depths[root.key] - 1 if root else 0)
    shown = [entry for entry in among if tree.depths[entry.key] <= deepest]
    places = [(entry.key, entry.start) for entry in shown]
    first = place_of(arguments.cursor, 0, places)
    lost = [] if first or root else [_lost(section_id, note) for section_id, note in tree.not_carried.items()]
    listed_lost, _ = fitting(lost, room=_LOST_ROOM)
    room = ROOM - _LOST_ROOM if lost else ROOM

    def listed(entry: Entry) -> Section:
        if arguments.detail == "brief":
            return _brief(tree, entry)
        return _fitted(tree, entry, call.workspace.contents.structure(document), room)

    entries, has_more = fitting(map(listed, shown[first:]), room=room)
    message = None
    if not among:
        message = NO_HEADINGS if tree.index.origin == "extracted" else "The index has no entries."
    elif len(shown) < len(among):
        message = f"{len(among) - len(shown)} deeper entries are not shown. Raise `max_depth`, or give a `section_id`."
    if len(listed_lost) < len(lost):
        message = f"{message or ''} `not_carried` has the first {len(listed_lost)} of {len(lost)}.".strip()
    following = cursor_at(first + len(entries), places) if has_more else None
    return DocumentIndex(
        origin=tree.index.origin, entries=entries, next_cursor=following, message=message, not_carried=listed_lost
    )


def _lost(section_id: str, note: Note) -> LostEntry:
    previous = note.ranges[0].previous
    fields = {"title": note.fields["title"], "long_description": note.fields.get("summary")}
    fitted = shortened(fields | {"text": previous.text if previous else ""}, _LOST_ROOM - 200)
    return LostEntry(section_id=section_id, previous=fitted["text"], **fitted)


class NewEntry(Arguments):
    title: str
    exact_string: str = Field(description="The heading, or the section's first words, as the document has them")
    long_description: str | None = Field(None, description=_SUMMARY)
    page: int | None = Field(None, description="The page that `exact_string` is on, from 1; give it if it recurs")


class ListedEntry(NewEntry):
    parent_index: int | None = Field(None, description="The parent's place in this list, from 0; none or -1 for a root")


class CreateArguments(Arguments):
    document_id: DocumentId
    index_entries: list[ListedEntry] = Field(min_length=1, description="Up to 500, in any order")
    replace: bool = Field(False, description="Discard an index that someone wrote, edited or imported")


class Created(BaseModel):
    section_ids: list[str] = Field(description="In the order given")


@operation("create_document_index", "Write a document's index", "write", destructive=True)
def create_document_index(call: Call, arguments: CreateArguments) -> Created:
    """Write a table of contents for a document whose extracted one is missing or poor; it takes that one's place. Each
    section starts where its `exact_string` stands, and runs to the next entry that is not its descendant. Line breaks,
    hyphenation, case, quotes and Markdown marks need not match. If any entry is at fault nothing is written, and the
    error names each one.

    To add summaries to a good index, use update_index_entry instead.
    """
    drafts = [Draft(**entry.model_dump()) for entry in arguments.index_entries]
    writer = Writer(call.workspace.outlines, arguments.document_id, call.caller.name)
    return Created(section_ids=writer.create(drafts, arguments.replace))


class UpdateArguments(Arguments):
    document_id: DocumentId
    section_id: str = Field(description="From get_document_index")
    title: str | None = None
    long_description: str | None = Field(None, description=f'{_SUMMARY}. "" clears it')
    if_version: int | None = Field(None, ge=0, description=IF_VERSION)

    @model_validator(mode="after")
    def _changes_something(self) -> Self:
        if self.title is None and self.long_description is None:
            raise ValueError("Give `title`, `long_description` or both")
        return self


@operation("update_index_entry", "Summarise or rename a section", "write")
def update_index_entry(call: Call, arguments: UpdateArguments) -> Section:
    """Give a section a summary or a better title. Later searches match both, and lead to the section. What you leave
    out is kept.
    """
    changes = arguments.model_dump(include={"title", "long_description"}, exclude_none=True)
    writer = Writer(call.workspace.outlines, arguments.document_id, call.caller.name)
    if changes == {"long_description": ""} and (note := writer.dismiss(arguments.section_id)):
        stood = note.ranges[0]
        place = {"page": stood.page, "start": stood.start, "end": stood.start, "anchor_end": stood.start}
        written = {"title": note.fields["title"], "author": call.caller.name, "version": note.version + 1}
        return Section(
            section_id=arguments.section_id, long_description=None, parent_id=None, depth=1, **place | written
        )
    tree, entry = writer.update(arguments.section_id, changes, arguments.if_version)
    return _fitted(tree, entry, structure_of(call, arguments.document_id))
