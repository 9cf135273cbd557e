"""Writes a slide that anydoc has parsed as PPTX is written."""

from collections.abc import Iterable, Iterator

import anydoc

from postil.formats.legacy.blocks import Writer
from postil.text import markup
from postil.text.model import Block


def slide_blocks(sources: Iterable[anydoc.Block], writer: Writer) -> Iterator[Block]:
    """anydoc gives a title as a heading of the second level, and the speaker's notes as a quotation."""
    for source in sources:
        if source.kind == "block_quote":
            # A lone asterisk holds the place of the slide's number.
            notes = [block for block in writer.blocks(source.blocks or []) if block.text != "*"]
            blocks = [Block("paragraph", "Notes:", writer.page), *notes] if notes else []
        else:
            blocks = list(writer.blocks([source]))
        for block in blocks:
            block.hints = None
            if block.kind == "heading":
                yield markup.heading(block.text.lstrip("#"), 1, block.page)
            elif block.text != "*":
                yield block
