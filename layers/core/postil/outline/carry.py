"""Moves a written index to a document's next version."""

from bisect import bisect_right
from collections.abc import Iterator

from postil.catalog.model import Edition
from postil.outline.anchors import Anchor, Anchors
from postil.outline.folding import folded
from postil.outline.model import Entry, Index, Tree
from postil.outline.store import Outlines
from postil.text.model import Reading, Span


def carried(outlines: Outlines, old: Edition, new: Edition) -> tuple[Index, list[Entry]]:
    """The index on the new text, and the written entries that have no place in it."""
    before, old_headings = outlines.of(old), outlines.from_headings(old)[0].entries
    texts = outlines.contents.reading(old), outlines.contents.reading(new)
    moved = {entry.key: entry for entry in _moved(before, *texts, {entry.start for entry in old_headings})}
    entries = [
        entry.but(parent=next((up.key for up in before.path(entry)[-2::-1] if up.key in moved), None))
        for entry in moved.values()
    ]
    if before.index.from_headings:
        starts = {entry.start for entry in before.entries}
        shallow = folded(old_headings, outlines.settings.max_index_entries)
        deep = {entry.start for entry in old_headings} - {entry.start for entry in shallow}
        # The first release folded extracted indexes as far as written ones. Nobody deleted what it left out.
        once_listed = shallow if starts.isdisjoint(deep) else old_headings
        deleted = {entry.title for entry in once_listed if entry.start not in starts}
        entries += _new_headings(outlines.from_headings(new)[0].entries, entries, deleted)
    lost = [entry for entry in before.entries if entry.key not in moved and entry.author]
    return before.index.but(entries=entries), lost


def _moved(tree: Tree, old: Reading, new: Reading, heading_starts: set[int]) -> Iterator[Entry]:
    anchors = Anchors(new)
    headings: dict[str, list[Span]] = {}
    for span in new.spans:
        if span.kind == "heading":
            headings.setdefault(new.of(span), []).append(span)
    taken: dict[int, int] = {}
    last_old = last_new = -1
    for entry in tree.entries:
        string = old.text[entry.start : entry.anchor_end]
        if entry.start in heading_starts:
            after = last_new - (entry.start == last_old)
            anchor = _next(headings.get(string, []), after) or anchors.find(string, after=after)
            # A mention of a heading that was taken out is not that section, and nor is a namesake.
            if anchor and not (new.text[anchor.start - 1 : anchor.start] in "\n" and anchor.ends_line):
                anchor = None
        else:
            anchor = anchors.find(string, near=entry.start + last_new - last_old)
        if anchor and taken.setdefault(anchor.start, entry.start) == entry.start:
            last_old, last_new = entry.start, anchor.start
            yield entry.but(start=anchor.start, anchor_end=anchor.end, page=anchor.page)


def _next(namesakes: list[Span], after: int) -> Anchor | None:
    """An unchanged heading needs no search through the whole text, which thousands of entries would make slow."""
    place = bisect_right(namesakes, after, key=lambda span: span.start)
    if place == len(namesakes):
        return None
    span = namesakes[place]
    return Anchor(span.start, span.end, span.page, ends_line=True)


def _new_headings(headings: list[Entry], entries: list[Entry], deleted: set[str]) -> Iterator[Entry]:
    at, used = {entry.start: entry.key for entry in entries}, {entry.key for entry in entries}
    stands_for: dict[str | None, str | None] = {None: None}
    for heading in headings:
        parent = stands_for[heading.parent]
        if heading.start in at or heading.title in deleted:
            stands_for[heading.key] = at.get(heading.start, parent)
            continue
        key = heading.key
        while key in used:
            key += "n"
        stands_for[heading.key] = key
        yield heading.but(key=key, parent=parent)
