"""The blocks of one page, in reading order."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise

from postil.layout import apart, cells, columns, paragraphs, ruled_tables, tables
from postil.layout.cells import Table
from postil.layout.lines import Piece, Placed, Rule, ToBox, box_of, join_lines, rows_of, runs_of
from postil.text import markup
from postil.text.model import Block, Box

_REFERENCE = re.compile(r"\[\^([^\]]+)\]")
_NOTE = re.compile(r"\[\^([^\]]+)\] ?|\(?(\d{1,3}|[a-z](?=[.)]))[.)]? |([*∗†‡§]+) ?")
_AXIS = re.compile(r"[\d.,%]+(?: [\d.,%]+)+(?: \D{0,60})?|[\d.,%]+")
_POWER = re.compile(
    r"(?<![\w.,$])(10|[b-zB-HJ-Z]|[cmkd]m|ft|yd|\d+ ?(?:[cmk]?m|ft|[a-z])"  # Ten, a variable or a unit.
    r"|(?<=[=+×] )\w{1,2}|\(\w{1,2} ?[+−] ?\w{1,2}\))"  # A term of a formula.
    r"\[\^(\d+|[a-z])\]"
)


@dataclass(slots=True)
class Sketch:
    """What the layout found on its way to the blocks, for the debugging picture."""

    columns: list[Box] = field(default_factory=list)
    cells: list[Box] = field(default_factory=list)


def lay_out(
    pieces: list[Piece], rules: Sequence[Rule], page: int | None, to_box: ToBox, sketch: Sketch | None = None
) -> list[Block]:
    if sum(piece.fixed_pitch for piece in pieces) > 0.8 * len(pieces):
        # A typescript is not code.
        for piece in pieces:
            piece.fixed_pitch = False
    rules = ruled_tables.joined(rules)

    def written(table: Table) -> list[Block]:
        if sketch:
            sketch.cells += _cell_boxes(table, to_box)
        return cells.blocks_of(table, page, to_box)

    watermarks = apart.watermarks(pieces)
    pieces = apart.without(pieces, watermarks)
    groups = list(apart.callouts(pieces))
    pieces = apart.without(pieces, [run for group in groups for run in group])
    runs, count = runs_of(pieces), len(pieces)
    rows = rows_of(runs)
    charts = list(apart.charts(rows, rules))
    ruled, pieces = ruled_tables.take_tables(apart.without(pieces, [run for each in charts for run in each]), rules)
    if len(pieces) < count:
        runs = runs_of(pieces)
        rows = rows_of(runs)
    if numbers := apart.line_numbers(rows):
        runs = runs_of(apart.without(pieces, numbers))
    runs += (apart.placed(group, page, to_box) for group in (*groups, *charts))
    runs += (Placed(written(table), table.edges[0], table.edges[-1], _first_piece(table)) for table in ruled)
    blocks: list[Block] = []
    for region in map(apart.without_line_numbers, columns.regions(runs)):
        if sketch:
            sketch.columns.append(box_of([run for row in region for run in row.runs], to_box))
        for stretch in tables.split(region, rules):
            if isinstance(stretch, Table):
                blocks += written(stretch)
            elif isinstance(stretch, Placed):
                blocks += stretch.blocks
            else:
                blocks += paragraphs.blocks_of(stretch, page, to_box)
    _mark_footnotes(blocks)
    return [*_rejoined(blocks), *(apart.paragraph([mark], page, to_box) for mark in watermarks)]


def _first_piece(table: Table) -> Piece:
    return min((run.pieces[0] for run in table.lines[0].runs), key=lambda piece: piece.base)


def _cell_boxes(table: Table, to_box: ToBox) -> list[Box]:
    boxes: list[Box] = []
    for line in table.lines:
        top, bottom = min(run.base - run.size for run in line.runs), max(run.base + 0.2 * run.size for run in line.runs)
        boxes += (to_box(left, top, right, bottom) for left, right in pairwise(table.edges))
    return boxes


def insert(blocks: list[Block], block: Block) -> None:
    """Puts a picture before the first text below it, or else after the last text above it."""
    assert block.box is not None
    left, top, right, _ = block.box
    beside = [
        (index, other.box[1])
        for index, other in enumerate(blocks)
        if other.box and other.kind != "table_row" and other.box[0] < right and left < other.box[2]
    ]
    below = [index for index, other_top in beside if other_top >= top]
    blocks.insert(below[0] if below else len(blocks) if beside or top > 0.3 else 0, block)


def union(boxes: Sequence[Box]) -> Box:
    lefts, tops, rights, bottoms = zip(*boxes, strict=True)
    return min(lefts), min(tops), max(rights), max(bottoms)


def goes_on(before: Block, after: Block) -> bool:
    """Whether a paragraph that a column's or a page's end broke off goes on in this one."""
    return (
        before.kind in ("paragraph", "list_item")
        and after.kind == "paragraph"
        and after.text[:1].islower()
        and len(before.text) > 40
        and not paragraphs.SENTENCE_END.search(before.text[-12:])
        and abs(_size(before) - _size(after)) < 0.1 * _size(after)
    )


def _size(block: Block) -> float:
    return float((block.hints or {}).get("size", 0))


def _mark_footnotes(blocks: list[Block]) -> None:
    """A footnote starts with a raised label, or with a plain one that the text above has raised."""
    cited: set[str] = set()
    noted: set[str] = set()
    largest = 0.0
    for block in blocks:
        found = _NOTE.match(block.text) if block.kind == "paragraph" else None
        label = found[1] or found[2] or found[3] if found else ""
        is_small = _size(block) < 0.95 * largest or block.text.startswith("(")
        is_cited = label in cited and is_small and not (block.hints or {}).get("bold")
        # The numbers along a chart's axis may begin with the digit of an exponent above.
        rest = block.text[found.end() :] if found else ""
        if found and rest and not _AXIS.fullmatch(rest) and (found[1] or is_cited):
            block.kind, block.text = "footnote", f"[^{label}]: {rest}"
            noted.add(label)
        elif "[^" in block.text:
            cited.update(_REFERENCE.findall(block.text))
            largest = max(largest, _size(block) or 1000 * (block.kind != "paragraph"))
    # A note that has a mark of its own leaves the exponents that share its digit alone.
    text = _POWER.sub("", " ".join(block.text for block in blocks if block.kind != "footnote")) if cited else ""
    unclaimed = noted - set(_REFERENCE.findall(text))

    def raised(power: re.Match[str]) -> str:
        return power[0] if power[2] in unclaimed else f"{power[1]}^{power[2]}"

    for block in blocks if cited else []:
        markup.rewrite(block, lambda text: _POWER.sub(raised, text))


def _rejoined(blocks: list[Block]) -> list[Block]:
    """Joins a paragraph that runs from the foot of one column to the head of the next, past any footnotes."""
    kept: list[Block] = []
    last = None
    for block in blocks:
        if last and last.box and block.box and block.box[1] < last.box[1] and goes_on(last, block):
            last.text, last.box = join_lines([last.text, block.text]), union([last.box, block.box])
            last.hints = {**(last.hints or {}), "lines": 9}
            continue
        kept.append(block)
        if block.kind != "footnote":
            last = block
    return kept
