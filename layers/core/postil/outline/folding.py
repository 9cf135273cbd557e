"""Fits a long index into a limit by leaving out its deepest levels, and puts them back."""

from collections import Counter
from collections.abc import Sequence

from postil.outline.model import Entry, Index, Tree


def folded(entries: Sequence[Entry], limit: int) -> list[Entry]:
    """What someone wrote always stays, with its ancestors."""
    if len(entries) <= limit:
        return list(entries)
    tree = Tree("", Index(entries=list(entries)), 0)
    written = {each.key for entry in entries if entry.author for each in tree.path(entry)}
    sizes = Counter(tree.depths.values())
    extracted = Counter(depth for key, depth in tree.depths.items() if key not in written)
    # A lone title is no index, so the first level with several entries stays, however many it has.
    shallowest = min((depth for depth, size in sizes.items() if size > 1), default=len(sizes))
    deepest, count = len(sizes), len(entries)
    while count > limit and deepest > shallowest:
        count -= extracted[deepest]
        deepest -= 1
    return [entry for entry in entries if tree.depths[entry.key] <= deepest or entry.key in written]


def unfolded(entries: Sequence[Entry], headings: Sequence[Entry], limit: int) -> list[Entry]:
    """Adds the headings that folding leaves out, under those of their parents that the entries still have."""
    shallow = {heading.key for heading in folded(headings, limit)}
    key_at = {entry.start: entry.key for entry in entries}
    stands_for: dict[str | None, str] = {}
    whole = list(entries)
    for heading in headings:
        if heading.start in key_at:
            stands_for[heading.key] = key_at[heading.start]
        elif heading.key not in shallow and heading.parent in stands_for:
            stands_for[heading.key] = heading.key
            whole.append(heading.but(parent=stands_for[heading.parent]))
    return whole
