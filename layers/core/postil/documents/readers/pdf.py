"""PDF, through PDFium."""

import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager

import pypdfium2 as pdfium
from PIL.Image import Image

from postil.documents.model import Block, Original, Part, Plan, Scan
from postil.documents.reader import Reader
from postil.errors import Encrypted, Unreadable

# PDFium is not thread-safe, and a server renders pages from many threads.
_PDFIUM = threading.RLock()


class PdfReader(Reader):
    def inspect(self, original: Original) -> Plan:
        with _opened(original) as pdf:
            return Plan(len(pdf), pages_per_part=16)

    def extract(self, original: Original, pages: range | None) -> Part:
        assert pages is not None
        part = Part()
        with _opened(original) as pdf:
            for number in pages:
                with closing(pdf[number - 1]) as page:
                    text = page.get_textpage().get_text_range().replace("\r\n", "\n")
                if original.force_ocr or not text.strip():
                    part.scans.append(Scan(f"page-{number}", number))
                    part.blocks.append(Block("scan", "", number, scan_id=f"page-{number}"))
                else:
                    part.blocks.append(Block("paragraph", text, number))
        return part

    def render(self, original: Original, page: int, dpi: int) -> Image:
        with _opened(original) as pdf:
            image: Image = pdf[page - 1].render(scale=dpi / 72).to_pil().copy()
        return image

    def page_size(self, original: Original, page: int) -> tuple[float, float]:
        with _opened(original) as pdf:
            width, height = pdf.get_page_size(page - 1)
        return width, height


@contextmanager
def _opened(original: Original) -> Iterator[pdfium.PdfDocument]:
    with _PDFIUM:
        try:
            pdf = pdfium.PdfDocument(original.path)
        except pdfium.PdfiumError as error:
            if "password" in str(error).lower():
                raise Encrypted("The PDF needs a password. Remove the password, and add it again.") from None
            raise Unreadable("The PDF is damaged or cut short. Download or export it again.") from None
        with closing(pdf):
            yield pdf
