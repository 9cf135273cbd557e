"""Where the text that a revision left alone has gone. The map is all numbers, so it can outlive the old text."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Hashable, Iterator
from typing import NamedTuple

from postil.text.comparing import aligned, blocks_of, compare_readings, unique_pairs
from postil.text.model import Reading, Span

Range = tuple[int, int]

_WORD = re.compile(r"\S+")
_SENTENCE_END = re.compile(r"(?<=[.!?])\s++(?![a-z])|(?<=[。！？])")
_LINE_END = re.compile(r"\n")


class Run(NamedTuple):
    """Characters that are the same in both texts."""

    start: int
    end: int
    new_start: int
    joins: bool
    """Whether only white space parts it from the run before, in both texts."""

    @property
    def new_end(self) -> int:
        return self.new_start + self.end - self.start


class Followed(NamedTuple):
    start: int
    end: int
    is_changed: bool
    """If so, the range is empty, and lies about where the passage stood."""


def unchanged_runs(old: Reading, new: Reading) -> list[Run]:
    """In the order of the old text."""
    runs: list[Run] = []
    for before, after in sorted(_same_ranges(old, new)):
        for (start, end), (new_start, _) in _same_characters(old.text, before, new.text, after):
            last = runs[-1] if runs else Run(0, 0, 0, joins=False)
            joins = _is_blank(old.text, last.end, start) and _is_blank(new.text, last.new_end, new_start)
            if runs and joins and start - last.end == new_start - last.new_end:
                runs[-1] = last._replace(end=end)
            else:
                runs.append(Run(start, end, new_start, joins))
    return runs


def follow(runs: list[Run], place: Followed) -> Followed:
    """The same passage in the new text."""
    first = bisect_right(runs, place.start, key=lambda run: run.end)
    beyond = bisect_left(runs, max(place.end, place.start + 1), key=lambda run: run.start)
    touched = runs[first:beyond]
    if not touched:
        near = runs[first - 1].new_end if first else 0
        return Followed(near, near, is_changed=True)
    head, tail = touched[0], touched[-1]
    start = head.new_start + max(place.start - head.start, 0)
    is_head_whole = head.start <= place.start or head.joins
    is_tail_whole = place.end <= tail.end or (beyond < len(runs) and runs[beyond].joins)
    if place.is_changed or not (is_head_whole and is_tail_whole and all(run.joins for run in touched[1:])):
        return Followed(start, start, is_changed=True)
    return Followed(start, tail.new_end - max(tail.end - place.end, 0), is_changed=False)


def _same_ranges(old: Reading, new: Reading) -> Iterator[tuple[Range, Range]]:
    """Blocks that stayed or moved, and the sentences that stayed in a block that changed."""
    olds, news = blocks_of(old), blocks_of(new)
    comparison = compare_readings(old, new)
    left: dict[int, Hashable] = {}
    arrived: dict[int, Hashable] = {}
    for before, after in comparison.changes:
        if before is not None:
            left[before] = _plain(old.of(olds[before]))
        if after is not None:
            arrived[after] = _plain(new.of(news[after]))
    moved = dict(unique_pairs(left, arrived))
    for before, after in [*comparison.unchanged, *moved.items()]:
        yield (olds[before].start, olds[before].end), (news[after].start, news[after].end)
    for before, after in comparison.changes:
        if before is not None and after is not None and before not in moved and olds[before].kind != "table_row":
            yield from _same_sentences(old, olds[before], new, news[after])


def _same_sentences(old: Reading, before: Span, new: Reading, after: Span) -> Iterator[tuple[Range, Range]]:
    olds, news = _sentences(old, before), _sentences(new, after)
    old_texts = [_plain(old.text[start:end]) for start, end in olds]
    new_texts = [_plain(new.text[start:end]) for start, end in news]
    return ((olds[one], news[other]) for one, other in aligned(old_texts, new_texts))


def _sentences(reading: Reading, span: Span) -> list[Range]:
    ending = _LINE_END if span.kind == "code" else _SENTENCE_END
    cuts = (cut for found in ending.finditer(reading.text, span.start, span.end) for cut in found.span())
    bounds = [span.start, *cuts, span.end]
    return [(start, end) for start, end in zip(bounds[::2], bounds[1::2], strict=True) if start < end]


def _same_characters(old: str, before: Range, new: str, after: Range) -> Iterator[tuple[Range, Range]]:
    """Two ranges that differ in their white space are the same only word by word."""
    if old[slice(*before)] == new[slice(*after)]:
        yield before, after
        return
    for one, other in zip(_WORD.finditer(old, *before), _WORD.finditer(new, *after), strict=True):
        yield one.span(), other.span()


def _is_blank(text: str, start: int, end: int) -> bool:
    return start <= end and _WORD.search(text, start, end) is None


def _plain(text: str) -> str:
    return " ".join(text.split())
