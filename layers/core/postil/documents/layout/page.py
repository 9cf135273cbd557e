"""The blocks of one page, in reading order."""

import re
from collections.abc import Sequence

from postil.documents.layout import columns, paragraphs, ruled_tables, tables
from postil.documents.layout.lines import Piece, Row, Rule, ToBox, join_lines, runs_of
from postil.documents.model import Block, Box

_REFERENCE = re.compile(r"\[\^([^\]]+)\]")
_NOTE = re.compile(r"\[\^([^\]]+)\] ?|\(?(\d{1,3}|[a-z](?=[.)]))[.)]? |([*∗†‡§]+) ?")
_POWER = re.compile(r"(?<![\w.,$])(10|[b-zB-HJ-Z]|[cmkd]m|ft|\d+ ?[cmk]?m)\[\^(\d+|[a-z])\]")


def lay_out(pieces: list[Piece], rules: Sequence[Rule], page: int | None, to_box: ToBox) -> list[Block]:
    if sum(piece.fixed_pitch for piece in pieces) > 0.8 * len(pieces):
        # A typescript is not code.
        for piece in pieces:
            piece.fixed_pitch = False
    rules = ruled_tables.joined(rules)
    ruled, pieces = ruled_tables.take_tables(pieces, rules, page, to_box)
    blocks: list[Block] = []
    for region in columns.regions([*runs_of(pieces), *ruled]):
        for stretch in tables.split(region, rules, page, to_box):
            blocks += paragraphs.blocks_of([row for row in stretch if isinstance(row, Row)], page, to_box)
            blocks += (block for block in stretch if isinstance(block, Block))
    _mark_footnotes(blocks)
    return _rejoined(blocks)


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
        if found and block.text[found.end() :] and (found[1] or is_cited):
            block.kind, block.text = "footnote", f"[^{label}]: {block.text[found.end() :]}"
            noted.add(label)
        elif "[^" in block.text:
            cited.update(_REFERENCE.findall(block.text))
            largest = max(largest, _size(block) or 1000 * (block.kind != "paragraph"))
    for block in blocks if cited - noted else []:
        block.text = _POWER.sub(lambda power: power[0] if power[2] in noted else f"{power[1]}^{power[2]}", block.text)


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
