"""What an OCR engine finds in an image. All places and sizes are in pixels."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from postil.layout.lines import Rule
from postil.ocr.page_image import PageImage


@dataclass(slots=True)
class Seen:
    """A word."""

    text: str
    confidence: float
    """From 0 to 100. Each engine has its own idea of how much is enough."""
    left: int
    top: int
    right: int
    bottom: int
    base: float
    size: float
    """From ascender to descender."""
    rough_confidence: float = 0
    """The confidence if commas and points count as the same. Only PP-OCR gives it."""


@dataclass(slots=True)
class Line:
    words: list[Seen]
    is_sideways: bool = False
    paragraph: str = ""
    """Lines that follow each other with the same value are probably in the same type."""


@dataclass(slots=True)
class Recognised:
    scan: PageImage
    """The image as it was read: upright, and perhaps enlarged."""
    lines: list[Line] = field(default_factory=list)
    rules: list[Rule] = field(default_factory=list)
    is_unsure: bool = False
    """Whether much of the text is in doubt."""
    unread_lines: int = 0
    """How many lines hold print for which no letters were found."""
    doubtful_figures: list[str] = field(default_factory=list)


def words_of(lines: Iterable[Line]) -> list[Seen]:
    return [word for line in lines for word in line.words]
