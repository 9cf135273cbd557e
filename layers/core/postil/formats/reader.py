"""What a format's reader does. A new format is a subclass, and one line in `registry`."""

from abc import ABC, abstractmethod
from typing import TYPE_CHECKING, Final

from postil.errors import InvalidArgument
from postil.text.model import Block, Original, Part, Plan, Scan, Word

if TYPE_CHECKING:
    from PIL.Image import Image

READERS_VERSION: Final = 3
"""Raise this in a release that reads some files better. `postil reread` then takes up what earlier ones read."""


class Reader(ABC):
    def inspect(self, original: Original) -> Plan:
        """Counts pages, and refuses a file that is locked, broken or past a limit. Quick."""
        return Plan(page_count=None)

    @abstractmethod
    def extract(self, original: Original, pages: range | None) -> Part:
        """Reads these pages (counted from 1), or the whole file."""

    def recognise(self, original: Original, scan: Scan) -> Part:
        """Reads by OCR a page that `extract` left to it. Only formats that have scanned pages need this."""
        raise NotImplementedError

    def finish(self, original: Original, blocks: list[Block]) -> list[Block]:
        """What needs the whole document, OCR included: heading levels, running headers."""
        return blocks

    @property
    def has_finish(self) -> bool:
        """Without one, the blocks need never be in memory together."""
        return type(self).finish is not Reader.finish

    def render(self, original: Original, page: int, dpi: int) -> "Image":
        raise InvalidArgument(
            "Only the pages of PDFs and images can be viewed. Use knowledge-read, or give a `picture_id` from the text."
        )

    def page_size(self, original: Original, page: int) -> tuple[float, float] | None:
        """Width and height in points, as displayed, for formats that can be rendered."""
        return None

    def words(self, original: Original, page: int) -> list[Word]:
        """The words of a page's own text layer, with their boxes."""
        return []
