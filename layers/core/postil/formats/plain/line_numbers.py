"""Gives the blocks of a plain-text file the lines on which they stand in it, as an editor counts them."""

import re
from collections.abc import Iterable
from itertools import islice
from pathlib import Path

from postil.formats.decoding import numbered_lines
from postil.text.model import Block

TERMINAL_COLOURS = re.compile(r"\x1b\[[0-9;]*[mK]")


def number_lines(blocks: Iterable[Block], path: Path) -> None:
    """The blocks must hold the file's lines in their order. Only a heading may have been written anew."""
    lines = numbered_lines(path)
    for block in blocks:
        text = block.text.lstrip("\n")
        if not text.strip():
            continue
        if block.kind == "heading" and block.title is None:
            sign, further = (*text.split()[1:2], "#")[0], 0
        else:
            sign, further = text.partition("\n")[0].strip(), text.rstrip().count("\n")
        found = (number for number, line in lines if sign in line or sign in TERMINAL_COLOURS.sub("", line))
        block.line = next(found, None)
        for _ in islice(lines, further):
            pass
