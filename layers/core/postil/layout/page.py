"""The blocks of one page, in reading order."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain, pairwise
from operator import attrgetter
from statistics import median

from postil.layout import charts, columns, drop_capitals, footnotes, large_type, line_numbers, paragraphs
from postil.layout.hints import line_count, size_of
from postil.layout.lines import (
    DESCENT_EMS,
    Piece,
    Placed,
    Row,
    Rule,
    Run,
    ToBox,
    box_of,
    join_lines,
    rows_of,
    runs_in,
    runs_of,
    without,
)
from postil.layout.signatures import Signature
from postil.layout.tables import aligned, drawn_lines, ruled
from postil.layout.tables.blocks import blocks_of as blocks_of_table
from postil.layout.tables.model import Table
from postil.text.model import Block, Box

_TYPESCRIPT_SHARE = 0.8
"""A page with more of its words in a fixed pitch was typed, and is no listing of code."""
_TOP_OF_PAGE = 0.3
_MIN_BROKEN_CHARS = 40
"""A shorter text is a label or a title, which lacks a full stop without having been broken off."""
_ENDING_CHARS = 12
_SIZE_TOLERANCE = 0.1


@dataclass(slots=True)
class Sketch:
    """What the layout found on its way to the blocks, for the debugging picture."""

    columns: list[Box] = field(default_factory=list)
    cells: list[Box] = field(default_factory=list)


def lay_out(
    pieces: list[Piece], rules: Sequence[Rule], page: int | None, to_box: ToBox, sketch: Sketch | None = None
) -> list[Block]:
    if sum(piece.fixed_pitch for piece in pieces) > _TYPESCRIPT_SHARE * len(pieces):
        for piece in pieces:
            piece.fixed_pitch = False
    return _Page(drawn_lines.joined(rules), page, to_box, sketch).blocks(pieces)


@dataclass(frozen=True, slots=True)
class _Page:
    rules: Sequence[Rule]
    number: int | None
    to_box: ToBox
    sketch: Sketch | None

    def blocks(self, pieces: list[Piece]) -> list[Block]:
        pieces = drop_capitals.rejoined(pieces)
        watermarks = large_type.watermarks(pieces)
        blocks: list[Block] = []
        for column in columns.regions(self._flow(without(pieces, watermarks))):
            blocks += self._column_blocks(line_numbers.removed_from(column))
        footnotes.mark(blocks)
        blocks = _joined_across_columns(blocks)
        return blocks + [self._aside([watermark]) for watermark in watermarks]

    def _flow(self, pieces: list[Piece]) -> list[Run]:
        """The runs to put in order. A callout, a chart or a ruled table is one, so that no column cuts through it."""
        callouts = list(large_type.callouts(pieces))
        pieces = without(pieces, chain(*callouts))
        runs = runs_of(pieces)
        chart_labels = list(charts.labels(rows_of(runs), self.rules))
        tables, rest = ruled.take_tables(without(pieces, chain(*chart_labels)), self.rules)
        if len(rest) < len(pieces):
            runs = runs_of(rest)
        if numbers := line_numbers.find(rows_of(runs)):
            runs = runs_of(without(rest, numbers))
        runs += map(self._placed_aside, callouts + chart_labels)
        runs += map(self._placed_table, tables)
        return runs

    def _column_blocks(self, column: list[Row]) -> Iterator[Block]:
        if self.sketch:
            self.sketch.columns.append(box_of(runs_in(column), self.to_box))
        for stretch in aligned.split(column, self.rules):
            if isinstance(stretch, Table):
                yield from self._table_blocks(stretch)
            elif isinstance(stretch, Signature):
                yield from (self._aside(row.runs) for row in stretch.rows)
            elif isinstance(stretch, Placed):
                yield from stretch.blocks
            else:
                yield from paragraphs.blocks_of(stretch, self.number, self.to_box)

    def _aside(self, runs: Sequence[Run]) -> Block:
        """The runs, in the order given, as text that is never a heading."""
        text = join_lines(run.text for run in runs)
        return Block("paragraph", text, self.number, box_of(runs, self.to_box), hints={"aside": True})

    def _placed_aside(self, runs: Sequence[Run]) -> Placed:
        left = min(run.left for run in runs)
        right = max(run.right for run in runs)
        return Placed([self._aside(runs)], left, right, runs[0].pieces[0])

    def _placed_table(self, table: Table) -> Placed:
        first = min((run.pieces[0] for run in table.lines[0].runs), key=attrgetter("base"))
        return Placed(self._table_blocks(table), table.edges[0], table.edges[-1], first)

    def _table_blocks(self, table: Table) -> list[Block]:
        if self.sketch:
            for line in table.lines:
                top = min(run.base - run.size for run in line.runs)
                bottom = max(run.base + DESCENT_EMS * run.size for run in line.runs)
                self.sketch.cells += (self.to_box(left, top, right, bottom) for left, right in pairwise(table.edges))
        blocks = blocks_of_table(table, self.number, self.to_box)
        size = median(run.size for line in table.lines for run in line.runs)
        for block in blocks:
            if block.kind == "table_header":
                block.hints = {**(block.hints or {}), "cell_size": round(size, 1)}
        return blocks


def insert(blocks: list[Block], picture: Block) -> None:
    """Puts a picture before the first text below it. Without one, it goes last, unless it tops the page alone."""
    assert picture.box is not None
    left, top, right, _ = picture.box
    has_text_above = False
    for index, block in enumerate(blocks):
        if block.box is None or block.kind == "table_row":
            continue
        block_left, block_top, block_right, _ = block.box
        if block_left < right and left < block_right:
            if block_top >= top:
                has_label = index > 0 and _stands_between(blocks[index - 1], picture.box, block.box)
                blocks.insert(index - has_label, picture)
                return
            has_text_above = True
    blocks.insert(len(blocks) if has_text_above or top > _TOP_OF_PAGE else 0, picture)


def _stands_between(block: Block, picture: Box, text: Box) -> bool:
    """A caption's first line, such as "Figure 7.", may be too short to reach under its picture."""
    if block.kind != "paragraph" or block.box is None:
        return False
    left, top, right, _ = block.box
    text_left, text_top, text_right, _ = text
    return picture[1] < top < text_top and left < text_right and text_left < right


def union(boxes: Sequence[Box]) -> Box:
    lefts, tops, rights, bottoms = zip(*boxes, strict=True)
    return min(lefts), min(tops), max(rights), max(bottoms)


def goes_on(before: Block, after: Block) -> bool:
    """Whether a paragraph that a column's or a page's end broke off goes on in this one."""
    return (
        before.kind in ("paragraph", "list_item")
        and after.kind == "paragraph"
        and after.text[:1].islower()
        and len(before.text) > _MIN_BROKEN_CHARS
        and not paragraphs.SENTENCE_END.search(before.text[-_ENDING_CHARS:])
        and abs(size_of(before) - size_of(after)) < _SIZE_TOLERANCE * size_of(after)
    )


def _joined_across_columns(blocks: list[Block]) -> list[Block]:
    """Joins a paragraph that runs from the foot of one column to the head of the next, past any footnotes."""
    kept: list[Block] = []
    last = None
    for block in blocks:
        if last and last.box and block.box and block.box[1] < last.box[1] and goes_on(last, block):
            last.text = join_lines([last.text, block.text])
            last.box = union([last.box, block.box])
            last.hints = {**(last.hints or {}), "lines": line_count(last) + line_count(block)}
            continue
        kept.append(block)
        if block.kind != "footnote":
            last = block
    return kept
