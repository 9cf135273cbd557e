"""PDF, through PDFium."""

import math
from contextlib import closing

import pypdfium2 as pdfium
import pypdfium2.raw as raw
from PIL.Image import Image

from postil import ocr
from postil.formats.images import pictures
from postil.formats.pdf import damage, drawings, legibility, links
from postil.formats.pdf.file import bookmarks, opened
from postil.formats.pdf.images import Exporter
from postil.formats.pdf.page import DOUBTED, REST, WHOLE, Page
from postil.formats.reader import Reader
from postil.layout import document
from postil.text.model import Block, Notice, Original, Part, Plan, Scan, Word

_MAX_RENDERED_PIXELS = 30_000_000
_AGREEMENT = 0.85


class PdfReader(Reader):
    def inspect(self, original: Original) -> Plan:
        with opened(original) as pdf:
            return Plan(len(pdf), pages_per_part=16)

    def extract(self, original: Original, pages: range | None) -> Part:
        assert pages is not None
        part = Part()
        with opened(original) as pdf:
            if pages.start == 1:
                part.notices += _left_out(pdf, original)
            exporter = Exporter(pdf, original.settings)
            for number in pages:
                try:
                    with closing(pdf[number - 1]) as page:
                        if original.force_ocr:
                            part.scans.append(Scan(f"{WHOLE}-{number}", number))
                            part.blocks.append(Block("scan", "", number, scan_id=part.scans[-1].id))
                            part.blocks += Page(pdf, page, number).comments()
                        else:
                            Page(pdf, page, number).extract(part, exporter, original.settings)
                except pdfium.PdfiumError:
                    part.notices.append(Notice("The page is damaged, and was left out. Export the PDF again.", number))
        return part

    def recognise(self, original: Original, scan: Scan) -> Part:
        assert scan.page is not None
        kind = scan.id.partition("-")[0]
        layer = Part()
        with opened(original) as pdf, closing(pdf[scan.page - 1]) as page:
            if kind != WHOLE:
                own = Page(pdf, page, scan.page)
                layer.blocks, layer.words[scan.page] = own.blocks(layer), own.words()
            dpi = _resolution(page)
            if kind == REST:
                drawings.hide_text(page)
            image = _render(page, dpi, with_annotations=kind != REST)
            dpi = round(72 * image.width / page.get_width())
        seen = ocr.read(image, scan.page, original.settings, dpi)
        if kind == DOUBTED:
            return _likelier(layer, seen, scan.page)
        if kind == REST:
            seen.words[scan.page] = [*layer.words[scan.page], *seen.words.get(scan.page, [])]
        if not seen.blocks and kind == WHOLE:
            pictures.describe(seen, image, scan.page, original.settings)
        return seen

    def finish(self, original: Original, blocks: list[Block]) -> list[Block]:
        with opened(original) as pdf:
            marks = bookmarks(pdf)
        finished = document.finish(blocks, marks)
        links.write(finished)
        return finished

    def render(self, original: Original, page: int, dpi: int) -> Image:
        with opened(original) as pdf, closing(pdf[page - 1]) as shown:
            return _render(shown, dpi)

    def page_size(self, original: Original, page: int) -> tuple[float, float]:
        with opened(original) as pdf:
            width, height = pdf.get_page_size(page - 1)
        return width, height

    def words(self, original: Original, page: int) -> list[Word]:
        with opened(original) as pdf, closing(pdf[page - 1]) as shown:
            return Page(pdf, shown, page).words()


def _left_out(pdf: pdfium.PdfDocument, original: Original) -> list[Notice]:
    notices = []
    if count := pdf.count_attachments():
        notices.append(Notice(f"Files attached to the PDF were not read ({count}). Save them, and add them too."))
    if pdf.get_formtype() == raw.FORMTYPE_XFA_FULL:
        notices.append(Notice("This is an XFA form, whose fields were not read. Print it to a PDF, and add that."))
    if not raw.FPDF_DocumentHasValidCrossReferenceTable(pdf):
        notices.append(Notice("The PDF is damaged and was repaired, so parts may be missing. Export it again."))
    elif not _is_encrypted(pdf) and damage.has_corrupt_content(original.path):
        notices.append(Notice("Some of the PDF's content is corrupt, so text may be missing. Download it again."))
    return notices


def _is_encrypted(pdf: pdfium.PdfDocument) -> bool:
    return bool(raw.FPDF_GetSecurityHandlerRevision(pdf) >= 0)


def _resolution(page: pdfium.PdfPage) -> float:
    """A scan is read at its own resolution, within what OCR gains from."""
    scans = page.get_objects([raw.FPDF_PAGEOBJ_IMAGE], max_depth=3)
    pixels = max((math.prod(scan.get_px_size()) for scan in scans), default=0)
    own = 72 * math.sqrt(pixels / max(math.prod(page.get_size()), 1))
    return min(max(own, ocr.DPI), 300)


def _render(page: pdfium.PdfPage, dpi: float, with_annotations: bool = True) -> Image:
    width, height = page.get_size()
    scale = min(dpi / 72, math.sqrt(_MAX_RENDERED_PIXELS / max(width * height, 1)), 30_000 / max(width, height, 1))
    with closing(page.render(scale=scale, draw_annots=with_annotations, may_draw_forms=with_annotations)) as bitmap:
        image: Image = bitmap.to_pil().copy()
    return image


def _likelier(layer: Part, seen: Part, page: int) -> Part:
    """The text layer is exact where it is right, so it stays if OCR bears it out or does no better."""
    ours, theirs = ([word.text for word in part.words.get(page, [])] for part in (layer, seen))
    if legibility.agreement(ours, theirs) >= _AGREEMENT:
        return layer
    if not theirs:
        layer.notices += [*seen.notices, Notice("The text looks garbled, and OCR could not read the page.", page)]
        return layer
    seen.notices.append(Notice("The page's own text is garbled, so it was read by OCR instead.", page))
    return seen
