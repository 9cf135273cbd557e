"""Code in Word, which is only a run of paragraphs in a fixed-width font."""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import groupby

from postil.formats.office.styles import Style
from postil.text.fences import fenced
from postil.text.model import Block

_FIXED_WIDTH = re.compile(r"courier|consol|mono\b|menlo|monaco|\bcode\b|cascadia|typewriter", re.IGNORECASE)
_MAX_LINE_CHARS = 200


@lru_cache(maxsize=256)
def is_fixed_width(font: str | None) -> bool:
    return _FIXED_WIDTH.search(font or "") is not None


def note(block: Block, typed: str, style: Style, follows_blank: bool) -> None:
    """Keeps the paragraph as it was typed, until `gathered` knows whether it is code."""
    block.hints = {
        **(block.hints or {}),
        "typed": typed.replace("\xa0", " ").rstrip(),
        "indent": style.indent,
        "follows_blank": follows_blank,
        "is_code": style.is_code,
    }


def gathered(blocks: Iterable[Block]) -> Iterator[Block]:
    for is_noted, group in groupby(blocks, lambda block: "typed" in (block.hints or {})):
        if not is_noted:
            yield from group
            continue
        paragraphs = list(group)
        code = _code(paragraphs)
        yield from [fenced(code)] if code else paragraphs


def _code(paragraphs: list[Block]) -> str | None:
    """Letters and contracts are set in Courier too, so it takes a style for code, or short lines that are indented."""
    hints = [block.hints or {} for block in paragraphs]
    margins = sorted({int(each["indent"]) for each in hints})
    lines = []
    for each in hints:
        if each["follows_blank"]:
            lines.append("")
        indent = "    " * min(margins.index(int(each["indent"])), 12)
        lines += (indent + line for line in str(each["typed"]).split("\n"))
    is_indented = any(line.startswith(("  ", "\t")) for line in lines)
    is_listing = is_indented and len(lines) > 1 and max(map(len, lines)) <= _MAX_LINE_CHARS
    return "\n".join(lines) if is_listing or any(each["is_code"] for each in hints) else None
