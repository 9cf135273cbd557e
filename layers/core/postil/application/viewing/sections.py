"""Reads a section index whole, and adds, changes, moves and deletes its entries."""

from functools import partial
from typing import Self

from pydantic import BaseModel, Field, model_validator

from postil.application.call import Call
from postil.application.operations.operation import Arguments
from postil.application.operations.paging import cursor_at, fitting, paged, place_of
from postil.application.operations.sections import NewEntry, Section, section, structure_of
from postil.application.operations.sessions import IF_VERSION
from postil.application.viewing.markup import safe_html
from postil.catalog.model import IndexOrigin
from postil.outline.model import Entry, Tree
from postil.outline.writing import Draft, Writer
from postil.text.structure.lookup import Structure

_REPLY_ROOM = 3_000_000


class ShownSection(Section):
    summary_html: str | None = Field(description="`long_description`, rendered and sanitised")


class WholeIndex(BaseModel):
    origin: IndexOrigin
    entries: list[ShownSection] = Field(description="Of every depth, in reading order")
    next_cursor: str | None = Field(description="Only past 3 MB")


class AddedEntry(NewEntry):
    parent_id: str | None = None
    nest: bool = Field(False, description="Without `parent_id`: put it under the section that holds its words")
    near: int | None = Field(None, ge=0, description="Without `page`: prefer the words at this offset, or on its page")


class EntryChanges(Arguments):
    """A field that is left out is kept."""

    title: str | None = None
    long_description: str | None = None
    parent_id: str | None = Field(None, description="Moves the entry and its descendants; null makes it a root")
    exact_string: str | None = Field(None, description="Anchors it elsewhere")
    page: int | None = Field(None, description="The page that `exact_string` is on")
    if_version: int | None = Field(None, ge=0, description=IF_VERSION)

    @model_validator(mode="after")
    def _page_narrows_a_string(self) -> Self:
        if self.page is not None and self.exact_string is None:
            raise ValueError("`page` goes with `exact_string`")
        return self


class Deleted(BaseModel):
    removed: int = Field(description="The entry and its descendants")


def _shown(tree: Tree, entry: Entry, structure: Structure) -> ShownSection:
    html = safe_html(entry.long_description) if entry.long_description else None
    return ShownSection(**section(tree, entry, structure).model_dump(), summary_html=html)


def _writer(call: Call, document_id: str) -> Writer:
    call.caller.require("write", "Changing an index")
    return Writer(call.workspace.outlines, document_id, call.caller.name)


def read_index(call: Call, document_id: str, cursor: str | None = None) -> WholeIndex:
    return paged(["index", document_id], cursor, partial(_index_page, call, document_id))


def _index_page(call: Call, document_id: str, cursor: str | None) -> WholeIndex:
    tree = call.workspace.outlines.of(call.workspace.catalog.require_readable(document_id))
    places = [(entry.key, entry.start) for entry in tree.entries]
    first = place_of(cursor, 0, places)
    structure = structure_of(call, document_id)
    entries, has_more = fitting((_shown(tree, entry, structure) for entry in tree.entries[first:]), room=_REPLY_ROOM)
    following = cursor_at(first + len(entries), places) if has_more else None
    return WholeIndex(origin=tree.index.origin, entries=entries, next_cursor=following)


def add_entry(call: Call, document_id: str, entry: AddedEntry) -> ShownSection:
    draft = Draft(**entry.model_dump(exclude={"parent_id", "nest"}))
    return _shown(*_writer(call, document_id).add(draft, entry.parent_id, entry.nest), structure_of(call, document_id))


def change_entry(call: Call, document_id: str, section_id: str, changes: EntryChanges) -> ShownSection:
    fields = changes.model_dump(exclude_unset=True, exclude={"if_version"})
    tree, entry = _writer(call, document_id).update(section_id, fields, changes.if_version)
    return _shown(tree, entry, structure_of(call, document_id))


def delete_entry(call: Call, document_id: str, section_id: str) -> Deleted:
    return Deleted(removed=_writer(call, document_id).delete(section_id))
