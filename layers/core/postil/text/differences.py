"""What a reader would see as changed between two readings.

Pages fall elsewhere in each version, and take their headers, footers and footnotes with them. So the running text is
put together again without those, and each of the three is compared by itself.
"""

import heapq
import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import NamedTuple

from postil.text.characters import UNSPACED, without_spaces_beside
from postil.text.comparing import Unit, compare
from postil.text.model import Reading, Span
from postil.text.tables import Table
from postil.text.visible import CELL_EDGE, MARKUP, STAND_INS, Visible, is_furniture, is_page_number, without_hidden

_NUMBER = re.compile(r"(\d{1,9})")
_PAGE_COUNT = re.compile(r"(?<=\0)\s*(?:/|of|von|de|di|sur|van|av|из)\s*\d+", re.IGNORECASE)
# So many characters around a page break, found inside one block of the other version, show that a paragraph goes on.
_SEAM_CHARS = 20
_UNBROKEN_KINDS = ("table_header", "table_row", "code")


@dataclass(frozen=True, slots=True)
class Passage:
    """A block, or the blocks that a page break made of one."""

    spans: tuple[Span, ...]
    table_header: str | None = None

    @property
    def start(self) -> int:
        return self.spans[0].start

    @property
    def end(self) -> int:
        return self.spans[-1].end


class Difference(NamedTuple):
    """An added passage has no `before`, and a removed one no `after`."""

    before: Passage | None
    after: Passage | None


class _Seen(NamedTuple):
    passage: Passage
    unit: Unit


@dataclass
class _Layers:
    body: list[_Seen] = field(default_factory=list)
    asides: list[_Seen] = field(default_factory=list)
    furniture: list[_Seen] = field(default_factory=list)


def differences(old: Reading, old_tables: list[Table], new: Reading, new_tables: list[Table]) -> list[Difference]:
    """In reading order."""
    before, after = _layers(old, old_tables), _layers(new, new_tables)
    layers = (
        _compared(_mended(before.body, after.body), _mended(after.body, before.body)),
        _compared(before.asides, after.asides),
        _compared(*_changed_furniture(before.furniture, after.furniture)),
    )
    return [difference for _, difference in heapq.merge(*layers, key=lambda placed: placed[0])]


def _compared(old: Sequence[_Seen], new: Sequence[_Seen]) -> Iterator[tuple[int, Difference]]:
    """Each difference with about its offset in the new text."""
    comparison = compare([each.unit for each in old], [each.unit for each in new])
    offset = 0
    for before, after in comparison.changes:
        if after is not None:
            offset = new[after].passage.start
        elif preceding := bisect_left(comparison.unchanged, (before, 0)):
            offset = max(offset, new[comparison.unchanged[preceding - 1][1]].passage.end)
        removed = None if before is None else old[before].passage
        added = None if after is None else new[after].passage
        yield offset, Difference(removed, added)


def _layers(reading: Reading, tables: list[Table]) -> _Layers:
    layers = _Layers()
    starts = [table.start for table in tables]
    headers = [table.header[0].line() for table in tables]
    for index, span in enumerate(reading.spans):
        place = bisect_right(starts, span.start) - 1
        is_within_table = place >= 0 and starts[place] < span.start < tables[place].end
        if is_within_table and span.kind == "table_header":
            # It is repeated at the top of a page.
            continue
        header = headers[place] if is_within_table and span.kind == "table_row" else None
        seen = _Seen(Passage((span,), header), _unit(reading, span))
        if is_furniture(reading, index):
            layers.furniture.append(seen)
        elif span.kind in ("footnote", "picture"):
            layers.asides.append(seen)
        else:
            layers.body.append(seen)
    return layers


def _unit(reading: Reading, span: Span) -> Unit:
    """Its visible text. That words are struck out counts too, and so does where a link leads."""
    if span.kind == "code":
        return Unit.of_span(reading, span)
    markdown = reading.of(span)
    visible = Visible.of_markdown(markdown, span.kind).text
    if span.kind == "table_header":
        lines = visible.split("\n")
        del lines[1:2]
        visible = " ".join(lines)
    words = without_hidden(visible.replace(CELL_EDGE, " | ").replace(STAND_INS["~"], "~")).split()
    if "](" in markdown:
        words += [found[0] for found in MARKUP.finditer(markdown) if found.lastgroup == "target"]
    return Unit(_joined(words), is_row=span.kind == "table_row")


def _joined(words: Sequence[str]) -> str:
    return without_spaces_beside(UNSPACED, " ".join(words))


def _mended(body: list[_Seen], other: list[_Seen]) -> list[_Seen]:
    """With each paragraph that a page or a column broke in one piece, unless the other version has the same break."""
    ours, theirs = ({each.unit.text for each in blocks} for blocks in (body, other))
    seams = {}
    for index, (last, first) in enumerate(pairwise(body), start=1):
        if _may_be_one(last, first) and not (last.unit.text in theirs and first.unit.text in theirs):
            seams[index] = _seam(last.unit.text, first.unit.text)
    unbroken = _standing_in(theirs - ours, set(seams.values()))
    runs: list[list[_Seen]] = []
    for index, block in enumerate(body):
        if index in seams and (seams[index] in unbroken or _goes_on(body[index - 1], block)):
            runs[-1].append(block)
        else:
            runs.append([block])
    return [run[0] if len(run) == 1 else _as_one(run) for run in runs]


def _may_be_one(last: _Seen, first: _Seen) -> bool:
    """Whether a page ends between them, or a sentence on a page is left open."""
    (before,), (after,) = last.passage.spans, first.passage.spans
    if before.page is None or before.kind in _UNBROKEN_KINDS or after.kind in _UNBROKEN_KINDS:
        return False
    return before.page != after.page or _is_open(last.unit.text)


def _is_open(text: str) -> bool:
    return text[-1:].isalnum() or text.endswith(",")


def _seam(last: str, first: str) -> str:
    whole = _joined([last, first])
    start = max(min(len(last) - _SEAM_CHARS // 2, len(whole) - _SEAM_CHARS), 0)
    return whole[start : start + _SEAM_CHARS]


def _standing_in(texts: set[str], seams: set[str]) -> set[str]:
    found = seams & texts
    for text in texts if seams else ():
        found.update(seams.intersection(text[at : at + _SEAM_CHARS] for at in range(len(text) - _SEAM_CHARS + 1)))
    return found


def _goes_on(last: _Seen, first: _Seen) -> bool:
    """Where the other version cannot tell, as when the words at the break are those that changed."""
    is_next_page = last.passage.spans[0].page != first.passage.spans[0].page
    return is_next_page and _is_open(last.unit.text) and first.unit.text[:1].islower()


def _as_one(run: list[_Seen]) -> _Seen:
    spans = tuple(each.passage.spans[0] for each in run)
    return _Seen(Passage(spans), Unit(_joined([each.unit.text for each in run])))


def _changed_furniture(old: list[_Seen], new: list[_Seen]) -> tuple[list[_Seen], list[_Seen]]:
    """The headers and footers that only one version has, each where it first stands."""
    before, after = _distinct(old), _distinct(new)
    gone = [seen for text, seen in before.items() if text not in after]
    come = [seen for text, seen in after.items() if text not in before]
    return gone, come


def _distinct(furniture: list[_Seen]) -> dict[str, _Seen]:
    """By their words, without the numbers that count pages."""
    alike: dict[str, list[_Seen]] = defaultdict(list)
    for seen in furniture:
        if not is_page_number(seen.unit.text):
            alike[_NUMBER.sub("0", seen.unit.text)].append(seen)
    distinct: dict[str, _Seen] = {}
    for group in alike.values():
        pages = [seen.passage.spans[0].page or 0 for seen in group]
        # Splitting gives words and numbers in turn.
        rows = [_NUMBER.split(seen.unit.text) for seen in group]
        counters = [at for at in range(1, len(rows[0]), 2) if _counts_pages([int(row[at]) for row in rows], pages)]
        for seen, row in zip(group, rows, strict=True):
            text = _PAGE_COUNT.sub("", "".join("\0" if at in counters else piece for at, piece in enumerate(row)))
            if any(map(str.isalnum, text)):
                distinct.setdefault(text, seen._replace(unit=replace(seen.unit, text=text)))
    return dict(sorted(distinct.items(), key=lambda item: item[1].passage.start))


def _counts_pages(numbers: list[int], pages: list[int]) -> bool:
    leads = {number - page for number, page in zip(numbers, pages, strict=True)}
    return leads == {0} or len(leads) < len(set(numbers))
