"""Finds the headings of a document whose author made them bold or large, and used no heading styles."""

import re
from collections import Counter

from postil.text import markup
from postil.text.model import Block

_MAX_CHARS = 120
_NUMBER = re.compile(r"(\d+(?:\.\d+)*)\.?\s")


def promote(blocks: list[Block]) -> list[Block]:
    """Reads the hints `size`, `bold` and `title` (the text without list marks), and removes all hints."""
    marked = sum(block.kind == "heading" and not (block.hints or {}).get("is_title") for block in blocks)
    ranks = _ranks(blocks)
    # A few stray heading styles in a long document do not make its structure.
    if marked < 2 or len(ranks) > 10 * marked:
        order = sorted(set(ranks.values()))
        top = 1 + any(block.level == 1 for block in blocks[: min(ranks, default=0)])
        levels = {rank: min(level, 6) for level, rank in enumerate(order, top)}
        for at, rank in ranks.items():
            blocks[at] = markup.heading(_title(blocks[at]), levels[rank])
    for block in blocks:
        block.hints = None
    return blocks


def _ranks(blocks: list[Block]) -> dict[int, tuple[float, bool, int]]:
    """For each line that stands out from the body, a key that sorts the more prominent first."""
    looks = {
        at: (float(b.hints["size"]), bool(b.hints["bold"]))
        for at, b in enumerate(blocks)
        if b.hints and "size" in b.hints
    }
    looks = {at: look for at, look in looks.items() if look[0]}
    weights: Counter[tuple[float, bool]] = Counter()
    for at, look in looks.items():
        weights[look] += len(blocks[at].text)
    if not weights:
        return {}
    body_size, body_bold = weights.most_common(1)[0][0]
    ranks = {}
    for at, (size, bold) in looks.items():
        title = _title(blocks[at])
        stands_out = size >= 1.15 * body_size or (bold and not body_bold and size >= body_size)
        is_label = len(title) <= _MAX_CHARS and title[-1] not in ",;" and sum(map(str.isalpha, title)) > 1
        is_sentence = title[-1] in ".!" and len(title.split()) > 6
        if stands_out and is_label and not is_sentence and at < len(blocks) - 1:
            number = _NUMBER.match(title)
            ranks[at] = (-size, not title.isupper(), number[1].count(".") if number else 0)
    # A run of such lines is a cover page or an address; only its ends can be headings.
    return {
        at: rank for at, rank in ranks.items() if not (at - 1 in ranks and at + 1 in ranks and ranks[at - 1] == rank)
    }


def _title(block: Block) -> str:
    return str((block.hints or {}).get("title", block.text))
