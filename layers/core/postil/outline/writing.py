"""Writes a whole index, or adds, changes, moves and deletes one entry."""

import secrets
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from postil.errors import Conflict, InvalidArgument, LimitExceeded, PostilError
from postil.formats.assembly import clean
from postil.notes.model import Note, new_stamp
from postil.outline.anchors import Anchor, Anchors
from postil.outline.headings import MAX_TITLE_CHARS
from postil.outline.model import Entry, Index, Tree, in_cycles
from postil.outline.notes import Outline, deleted
from postil.outline.store import Outlines

_FAULTS_NAMED = 15


@dataclass(frozen=True)
class Draft:
    title: str
    exact_string: str
    long_description: str | None = None
    page: int | None = None
    parent_index: int | None = None
    near: int | None = None
    """The offset at which its author is reading."""


class Writer:
    """One author's changes to one document's index. A change that is refused changes nothing."""

    def __init__(self, outlines: Outlines, document_id: str, author: str) -> None:
        self._outlines, self._settings, self._author = outlines, outlines.settings, author
        self._document = outlines.catalog.require_published(document_id)
        self._reading = outlines.contents.reading(self._document)

    def create(self, drafts: Sequence[Draft], overwrite: bool) -> list[str]:
        """Returns the sections' ids, in the order given."""
        if len(drafts) > (limit := self._settings.max_index_entries):
            excess = f"There are {len(drafts):,} entries, so `index_entries[{limit}]` and those after it do not fit"
            raise LimitExceeded.of(excess, "max_index_entries", limit, "Leave out the deepest level.")
        entries = self._entries(drafts)
        stamp = new_stamp()

        def write(tree: Tree) -> Index:
            if tree.index.origin != "extracted" and not overwrite:
                raise Conflict(
                    f"The document has an index of {len(tree.entries)} entries that someone wrote, edited or imported. "
                    "Read it with get_document_index; to discard it, call again with `replace: true`."
                )
            return Index(origin="written", entries=entries, generation=max(stamp, tree.index.generation + 1))

        tree = self._change(write)
        return [tree.section_id(entry.key) for entry in entries]

    def add(self, draft: Draft, parent_id: str | None, nest: bool = False) -> tuple[Tree, Entry]:
        """With `nest`, an entry without a parent goes under the section that holds it, and so cuts none short."""
        key = _new_key()

        def add(tree: Tree) -> list[Entry]:
            setting = "max_extracted_entries" if tree.index.from_headings else "max_index_entries"
            if len(tree.entries) >= (limit := getattr(self._settings, setting)):
                what = f"The index has {len(tree.entries):,} entries"
                raise LimitExceeded.of(what, setting, limit, "Delete one first.")
            parent = tree.require(parent_id) if parent_id else None
            entry = self._entry(key, draft, parent.key if parent else None, parent.start if parent else -1)
            if nest and parent is None:
                holders = [each.key for each in tree.entries if each.start <= entry.start < tree.ends[each.key]]
                entry = entry.but(parent=holders[-1] if holders else None)
            return [*tree.entries, entry]

        tree = self._edit(add)
        return tree, tree.by_key[key]

    def update(self, section_id: str, changes: dict[str, Any], if_version: int | None = None) -> tuple[Tree, Entry]:
        """`changes` holds any of title, long_description, parent_id, exact_string and page."""

        def update(tree: Tree) -> list[Entry]:
            old = tree.require(section_id)
            if if_version not in (None, old.version):
                raise Conflict(
                    f"The section is at version {old.version}, not {if_version}: someone has written since. Nothing "
                    "was changed. Read it again with get_document_index, and repeat the change."
                )
            new = old.but(author=self._author, version=old.version + 1)
            if "title" in changes:
                new = new.but(title=_title(changes["title"]))
            if "long_description" in changes:
                new = new.but(long_description=self._summary(changes["long_description"]))
            if "parent_id" in changes:
                parent = tree.require(changes["parent_id"]) if changes["parent_id"] else None
                if parent and old in tree.path(parent):
                    raise InvalidArgument("An entry cannot move under itself or its descendants. Give another parent.")
                new = new.but(parent=parent and parent.key)
            if changes.get("exact_string") is not None:
                after = tree.by_key[new.parent].start if new.parent else -1
                anchor = self._anchor(changes["exact_string"], changes.get("page"), after)
                new = new.but(start=anchor.start, anchor_end=anchor.end, page=anchor.page)
            return [new if entry is old else entry for entry in tree.entries]

        tree = self._edit(update)
        return tree, tree.require(section_id)

    def delete(self, section_id: str) -> int:
        """With its descendants. Returns how many went."""
        if self.dismiss(section_id):
            return 1
        gone: set[str] = set()

        def delete(tree: Tree) -> list[Entry]:
            gone.clear()
            gone.update(entry.key for entry in tree.family(tree.require(section_id)))
            return [entry for entry in tree.entries if entry.key not in gone]

        self._edit(delete)
        return len(gone)

    def dismiss(self, section_id: str) -> Note | None:
        """Deletes an entry that was not carried over. None if there is no such one."""
        note = self._outlines.of(self._document).not_carried.get(section_id)
        if note is None:
            return None
        with self._outlines.writes.on(self._document, self._author) as writing:

            def dismiss(_: Tree, outline: Outline) -> Outline:
                notes = [deleted(each, writing.stamp) if each.id == note.id else each for each in outline.notes]
                return outline.but(notes=notes)

            self._outlines.change(self._document, dismiss)
        return note

    def _edit(self, edit: Callable[[Tree], list[Entry]]) -> Tree:
        def change(tree: Tree) -> Index:
            origin = "imported" if tree.index.origin == "imported" else "written"
            return tree.index.but(origin=origin, entries=edit(tree))

        return self._change(change)

    def _change(self, change: Callable[[Tree], Index]) -> Tree:
        return self._outlines.write(self._document, self._author, change)

    def _entries(self, drafts: Sequence[Draft]) -> list[Entry]:
        drafts = [replace(draft, parent_index=None) if draft.parent_index == -1 else draft for draft in drafts]
        faults = _parent_faults(drafts)
        keys = [_new_key() for _ in drafts]
        entries: dict[int, Entry] = {}
        # Parents first, so that of several "Summary" headings each entry gets the one under its own parent.
        waiting: list[int | None] = [None, *faults]
        while waiting:
            parent = waiting.pop()
            after = entries[parent].start if parent in entries else -1
            for index in (i for i, draft in enumerate(drafts) if draft.parent_index == parent and i not in faults):
                waiting.append(index)
                try:
                    entries[index] = self._entry(
                        keys[index], drafts[index], None if parent is None else keys[parent], after, len(faults)
                    )
                    after = max(after, entries[index].start)
                except PostilError as error:
                    faults[index] = error
        if faults:
            raise _refusal(faults)
        return [entries[index] for index in range(len(drafts))]

    def _entry(self, key: str, draft: Draft, parent: str | None, after: int, faults: int = 0) -> Entry:
        title, summary = _title(draft.title), self._summary(draft.long_description)
        anchor = None
        if draft.near is not None and draft.page is None:
            anchor = self._anchors.in_view(draft.exact_string, draft.near)
        anchor = anchor or self._anchor(draft.exact_string, draft.page, after, suggest=faults < _FAULTS_NAMED)
        return Entry(
            key=key,
            title=title,
            long_description=summary,
            parent=parent,
            start=anchor.start,
            anchor_end=anchor.end,
            page=anchor.page,
            author=self._author,
        )

    def _anchor(self, string: str, page: int | None, after: int, suggest: bool = True) -> Anchor:
        if not string.strip():
            raise InvalidArgument("`exact_string` is empty. Give the heading, or the section's first words.")
        pages = self._document.reading.page_count
        if pages is None and page in (0, 1):
            page = None
        if page is not None and not 1 <= page <= (pages or 0):
            remedy = f"Give one from 1 to {pages}." if pages else "The document has no pages; leave `page` out."
            raise InvalidArgument(f"There is no page {page}. {remedy}")
        if anchor := self._anchors.find(string, page, after):
            return anchor
        elsewhere = self._anchors.find(string, None, after) if page else None
        nearest = [elsewhere] if elsewhere else self._anchors.nearest(string) if suggest else []
        texts = [" ".join(self._reading.text[each.start : each.end].lstrip("#").split())[:200] for each in nearest]
        named = [
            f"{text!r}{f' (page {each.page})' * bool(each.page)}" for text, each in zip(texts, nearest, strict=True)
        ]
        raise InvalidArgument(
            f"`exact_string` {string[:80]!r} is not {f'on page {page}' if page else 'in the document'}. "
            + (f"Nearest: {', '.join(named)}." if named else "Copy it from knowledge-read."),
            texts or None,
        )

    @cached_property
    def _anchors(self) -> Anchors:
        return Anchors(self._reading)

    def _summary(self, text: str | None) -> str | None:
        if text and len(text) > (limit := self._settings.max_summary_chars):
            what = f"`long_description` has {len(text):,} characters"
            raise LimitExceeded.of(what, "max_summary_chars", limit, "Shorten it.")
        return clean(text or "") or None


def _new_key() -> str:
    return f"w{secrets.token_hex(5)}"


def _title(text: str | None) -> str:
    title = clean(" ".join((text or "").split()))
    if not 0 < len(title) <= MAX_TITLE_CHARS:
        raise InvalidArgument(
            f"`title` {'is too long' if title else 'is empty'}. Give 1 to {MAX_TITLE_CHARS} characters."
        )
    return title


def _parent_faults(drafts: Sequence[Draft]) -> dict[int, PostilError]:
    parents = {
        str(i): None if draft.parent_index is None else str(draft.parent_index) for i, draft in enumerate(drafts)
    }
    looped = in_cycles(parents)
    faults: dict[int, PostilError] = {}
    for index, draft in enumerate(drafts):
        parent = draft.parent_index
        if parent == index:
            faults[index] = InvalidArgument("It is its own parent. Leave `parent_index` out for a root.")
        elif parent is not None and not 0 <= parent < len(drafts):
            faults[index] = InvalidArgument(f"`parent_index` {parent} is out of range. Give 0 to {len(drafts) - 1}.")
        elif str(index) in looped:
            faults[index] = InvalidArgument(f"`parent_index` {parent} makes a cycle. Make one of its entries a root.")
    return faults


def _refusal(faults: dict[int, PostilError]) -> PostilError:
    named, rest = [*faults][:_FAULTS_NAMED], sorted([*faults][_FAULTS_NAMED:])
    parts = [f"`index_entries[{index}]`: {faults[index].message}" for index in sorted(named)]
    # Escapes can make a character six in JSON.
    while len(ascii(parts)) > 25_000:
        parts.pop()
        rest = sorted([*rest, sorted(named)[len(parts)]])
    more = [f"Also at fault: {', '.join(map(str, rest))}."] if rest else []
    first = faults[min(named)]
    kind = type(first) if len({fault.code for fault in faults.values()}) == 1 else InvalidArgument
    return kind(" ".join(["The index was not changed.", *parts, *more]), first.valid_options)
