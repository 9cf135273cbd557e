"""How a block is set, as the layout of its page noted it for the steps that see the whole document."""

from typing import NamedTuple

from postil.text.model import Block

_LINE_HEIGHT_EMS = 1.15
_SIZE_TOLERANCE = 0.06


class Look(NamedTuple):
    size: float
    bold: bool
    italic: bool
    colour: float | str | None
    """None for black, and for several colours."""
    font: float | str | None

    @classmethod
    def of(cls, block: Block) -> "Look":
        italic = bool(hint(block, "italic"))
        return cls(size_of(block), is_bold(block), italic, hint(block, "colour"), hint(block, "font"))

    def is_like(self, other: "Look") -> bool:
        is_same_size = abs(self.size - other.size) < _SIZE_TOLERANCE * other.size
        return is_same_size and self._replace(size=other.size) == other


def hint(block: Block, name: str) -> float | str | None:
    return block.hints.get(name) if block.hints else None


def size_of(block: Block) -> float:
    """In points. It is 0 for what is not running text, such as a table or a watermark."""
    return float(hint(block, "size") or 0)


def line_count(block: Block) -> int:
    return int(hint(block, "lines") or 1)


def is_bold(block: Block) -> bool:
    return bool(hint(block, "bold"))


def gap_ems(above: Block, below: Block) -> float | None:
    """The space between two blocks, in the ems of the smaller type. None unless one stands under the other."""
    if above.page != below.page or not (above.box and below.box) or below.box[1] <= above.box[1]:
        return None
    line_height = min(
        (above.box[3] - above.box[1]) / line_count(above), (below.box[3] - below.box[1]) / line_count(below)
    )
    if line_height <= 0:
        return None
    return (below.box[1] - above.box[3]) / line_height * _LINE_HEIGHT_EMS
