"""Writes anydoc's model of a document as our blocks."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import groupby

import anydoc

from postil.formats import limits, table_layout, type_sizes
from postil.formats.images import pictures
from postil.formats.office import counting
from postil.settings import Settings
from postil.text import links, markup
from postil.text.fences import fenced
from postil.text.model import Block, Notice, Part

OBJECT_LEFT_OUT = "An embedded object, such as a chart or another file, was not read. Add that file by itself."
HIDDEN_LEFT_OUT = "Text that is formatted as hidden was left out."
_SIGNS_UNREAD = "Signs of a symbol font, such as ticked boxes, could not be read. Save the file as .docx or .pptx."
_SYMBOL_FONT_SIGN = re.compile("[\uf020-\uf0ff]")
_BODY_SIZE = 12.0
"""anydoc tells what is bold but not how large it is, so all text is given one size."""
_NUMBERING = {
    "decimal": "decimal",
    "lower_alpha": "lowerLetter",
    "upper_alpha": "upperLetter",
    "lower_roman": "lowerRoman",
    "upper_roman": "upperRoman",
}


def read_text(document: anydoc.Document, settings: Settings) -> Part:
    """A document that has no pages."""
    writer = Writer(document, settings)
    blocks = [*writer.blocks(document.blocks), *writer.leftovers()]
    writer.part.blocks = type_sizes.promote(list(limits.TextBudget(settings).watch(blocks)))
    return writer.part


class Writer:
    def __init__(self, document: anydoc.Document, settings: Settings) -> None:
        self.part = Part()
        """Gathers the pictures and the notices. The caller places the blocks."""
        self.page: int | None = None
        self._settings = settings
        self._assets = document.assets
        self._placed: set[int] = set()
        self._notes = {note.id: note for note in document.notes}
        self._marks: dict[str, str] = {}
        self._counts: Counter[str] = Counter()

    def blocks(self, sources: Iterable[anydoc.Block], depth: int = 0) -> Iterator[Block]:
        previous = None
        for source in sources:
            if source.kind in ("heading", "paragraph"):
                yield from self._paragraph(source)
            elif source.list is not None:
                # Word counts a level that was skipped as that level's first item.
                follows_skip = source.list.start == 1 and _is_skipped_level(previous)
                yield from self._list(source.list, depth, source.list.start + follows_skip)
            elif source.table is not None:
                yield from self._table(source.table)
            elif source.kind == "block_quote":
                yield from map(_quoted, self.blocks(source.blocks or []))
            elif source.kind == "code_block":
                yield fenced(source.text or "", source.lang or "", self.page)
            elif source.kind == "math":
                yield Block("paragraph", f"$${source.text}$$", self.page)
            previous = source.list

    def leftovers(self) -> Iterator[Block]:
        """The notes that nothing cites, and the pictures and objects whose place anydoc does not tell."""
        for note_id in self._notes:
            following: list[Block] = []
            self._cite(note_id, following)
            yield from following
        for asset in self._assets:
            if asset.id not in self._placed:
                yield from self._asset(asset, "")

    def _paragraph(self, source: anydoc.Block) -> Iterator[Block]:
        inlines = source.content or []
        following: list[Block] = []
        text = self._text(inlines, following).strip()
        if text and source.kind == "heading":
            yield markup.heading(text, source.level or 1, self.page)
        elif text:
            is_bold = all(each.style and each.style.bold for each in inlines if (each.text or "").strip())
            is_bold &= all(each.kind != "link" for each in inlines)
            yield Block("paragraph", text, self.page, hints={"size": _BODY_SIZE, "bold": is_bold})
        yield from following

    def _text(self, inlines: list[anydoc.Inline], following: list[Block]) -> str:
        """Adds to `following` the notes and pictures that belong after this text."""
        pieces = []
        for is_struck, run in groupby(inlines, lambda inline: bool(inline.style and inline.style.strike)):
            text = "".join(self._inline(inline, following) for inline in run)
            pieces.append(markup.struck(text) if is_struck else text)
        return "".join(pieces)

    def _inline(self, inline: anydoc.Inline, following: list[Block]) -> str:
        match inline.kind:
            case "text":
                if _SYMBOL_FONT_SIGN.search(inline.text or ""):
                    self.part.notices.append(Notice(_SIGNS_UNREAD, self.page))
                return (inline.text or "").replace("\xad", "")
            case "line_break":
                return "\n"
            case "math":
                return f"${inline.text}$"
            case "checkbox":
                return "☒" if inline.checked else "☐"
            case "note_ref":
                return self._cite(inline.note_id or "", following)
            case "link":
                text = self._text(inline.content or [], following)
                if text.strip() and inline.target and inline.target.kind == "external":
                    return links.linked(text, inline.target.value)
                return text
            case "image":
                following += self._picture(inline)
        return ""

    def _cite(self, note_id: str, following: list[Block]) -> str:
        """A note follows the paragraph that first cites it, so that the two share a chunk."""
        if note_id not in self._marks and (note := self._notes.get(note_id)):
            self._counts[note.kind] += 1
            prefix = "e" if note.kind == "endnote" else ""
            self._marks[note_id] = f"[^{prefix}{self._counts[note.kind]}]"
            blocks = list(self.blocks(note.blocks))
            text = markup.one_line(" ".join(block.text for block in blocks if block.kind != "picture"))
            following.append(Block("footnote", f"{self._marks[note_id]}: {text}", self.page))
            following += (block for block in blocks if block.kind == "picture")
        return self._marks.get(note_id, "")

    def _picture(self, inline: anydoc.Inline) -> list[Block]:
        if inline.source and inline.source.asset_id is not None:
            return self._asset(self._assets[inline.source.asset_id], inline.alt or "")
        message = "A picture or object is only linked, or is missing from the file. Only its alt text was read."
        self.part.notices.append(Notice(message, self.page))
        return markup.absent_picture(inline.alt or "", self.page)

    def _asset(self, asset: anydoc.Asset, alt: str) -> list[Block]:
        self._placed.add(asset.id)
        if asset.media_type.startswith("image/") or asset.media_type == "application/octet-stream":
            return pictures.embed(self.part, asset.data, alt, self.page, self._settings)
        self.part.notices.append(Notice(OBJECT_LEFT_OUT, self.page))
        return markup.absent_picture(alt, self.page)

    def _list(self, source: anydoc.List, depth: int, start: int) -> Iterator[Block]:
        for number, item in enumerate(source.items, start):
            label: str | None = item.marker_label or _label(source.marker, number)
            for block in self.blocks(item.blocks, depth + 1):
                if label and block.kind == "paragraph":
                    block = markup.list_item(block.text, depth, label, self.page)
                    label = None
                yield block

    def _table(self, table: anydoc.Table) -> list[Block]:
        rows = []
        for number, slots in enumerate(table.grid):
            cells = (cell for slot in slots if (cell := slot.cell))
            is_header = number < table.header_rows
            rows.append(
                [table_layout.Content(list(self.blocks(c.blocks)), c.col_span, c.row_span, is_header) for c in cells]
            )
        return table_layout.lay_out(rows, self.page)


def _is_skipped_level(source: anydoc.List | None) -> bool:
    """anydoc stands in for such a level by one bullet that has no text of its own."""
    if source is None or source.marker != "bullet" or len(source.items) != 1:
        return False
    return all(block.list is not None for block in source.items[0].blocks)


def _label(marker: str, number: int) -> str:
    if marker == "bullet":
        return "-"
    return f"{counting.spell(number, _NUMBERING[marker])}."


def _quoted(block: Block) -> Block:
    if block.kind != "paragraph":
        return block
    return Block("paragraph", re.sub("(?m)^", "> ", block.text), block.page)
