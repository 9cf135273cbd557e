"""Opens a PDF, and maps its coordinates."""

import ctypes
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from typing import Any

import pypdfium2 as pdfium
import pypdfium2.raw as raw

from postil.errors import Encrypted, Unreadable
from postil.layout.headings import Bookmark
from postil.text.model import Box, Original

# PDFium is not thread-safe, and a server renders pages from many threads.
_PDFIUM = threading.RLock()
_MAX_BOOKMARKS = 20_000


@contextmanager
def opened(original: Original) -> Iterator[pdfium.PdfDocument]:
    with _PDFIUM:
        try:
            pdf = pdfium.PdfDocument(original.path)
        except pdfium.PdfiumError as error:
            if error.err_code == raw.FPDF_ERR_PASSWORD:
                raise Encrypted("The PDF needs a password. Remove the password, and add it again.") from None
            if error.err_code == raw.FPDF_ERR_SECURITY:
                raise Encrypted(
                    "The PDF is locked by a certificate or DRM. Add a copy that has no such lock or password."
                ) from None
            raise Unreadable("The PDF is damaged, cut short or has no pages. Download or export it again.") from None
        with closing(pdf):
            if pdf.get_formtype() == raw.FORMTYPE_ACRO_FORM:
                pdf.init_forms()
            elif pdf.get_formtype() == raw.FORMTYPE_XFA_FOREGROUND:
                # Such a form keeps its values in ordinary fields too. Hiding its type spares a complaint about XFA.
                pdf.get_formtype = lambda: raw.FORMTYPE_ACRO_FORM
                pdf.init_forms()
            yield pdf


def by_address(function: Any, result: Any, *arguments: Any) -> Any:
    """A PDFium function that takes and gives pointers as integers, which is several times faster in a loop."""
    return ctypes.PYFUNCTYPE(result, *arguments)(ctypes.cast(function, ctypes.c_void_p).value or 0)


def address(handle: Any) -> int:
    return ctypes.cast(handle, ctypes.c_void_p).value or 0


@dataclass(frozen=True, slots=True)
class Frame:
    """Upright coordinates for text that is turned by `turn` quarters, anticlockwise, in the page's own space."""

    bounds: tuple[float, float, float, float]
    rotation: int
    """The quarters by which the page is turned clockwise for display."""
    turn: int

    @classmethod
    def displayed(cls, page: pdfium.PdfPage) -> "Frame":
        rotation = page.get_rotation() // 90
        return cls(page.get_bbox(), rotation, rotation)

    def upright(self, x: float, y: float) -> tuple[float, float]:
        return ((x, -y), (y, x), (-x, y), (-y, -x))[self.turn]

    def to_box(self, left: float, top: float, right: float, bottom: float) -> Box:
        # `upright` is its own inverse.
        return self.page_box(*self.upright(left, top), *self.upright(right, bottom))

    def page_box(self, x0: float, y0: float, x1: float, y1: float) -> Box:
        """The box between two corners in the page's own space."""
        (left, right), (top, bottom) = map(sorted, zip(self._shown(x0, y0), self._shown(x1, y1), strict=True))
        return left, top, right, bottom

    def _shown(self, x: float, y: float) -> tuple[float, float]:
        left, bottom, right, top = self.bounds
        across = round(min(max((x - left) / (right - left or 1), 0.0), 1.0), 4)
        up = round(min(max((y - bottom) / (top - bottom or 1), 0.0), 1.0), 4)
        back, down = round(1 - across, 4), round(1 - up, 4)
        return ((across, down), (up, across), (back, up), (down, back))[self.rotation]


def bookmarks(pdf: pdfium.PdfDocument) -> list[Bookmark]:
    found = []
    for mark, _ in zip(pdf.get_toc(), range(_MAX_BOOKMARKS), strict=False):
        target = mark.get_dest()
        index = target.get_index() if target else None
        try:
            title = " ".join(mark.get_title().split())
        except UnicodeDecodeError:
            continue
        if target and index is not None and index < len(pdf) and title:
            mode, place = target.get_view()
            y = place[1] if mode == raw.PDFDEST_VIEW_XYZ and len(place) > 1 else None
            y = place[0] if mode == raw.PDFDEST_VIEW_FITH and place else y
            found.append(Bookmark(title, mark.level + 1, index + 1, 1 - y / pdf.get_page_size(index)[1] if y else None))
    return found
