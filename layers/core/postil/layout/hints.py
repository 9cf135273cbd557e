"""How a block is set, as the layout of its page noted it for the steps that see the whole document."""

from postil.text.model import Block


def hint(block: Block, name: str) -> float | str | None:
    return block.hints.get(name) if block.hints else None


def size_of(block: Block) -> float:
    """In points. It is 0 for what is not running text, such as a table or a watermark."""
    return float(hint(block, "size") or 0)


def line_count(block: Block) -> int:
    return int(hint(block, "lines") or 1)


def is_bold(block: Block) -> bool:
    return bool(hint(block, "bold"))
