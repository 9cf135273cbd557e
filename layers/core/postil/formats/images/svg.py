"""SVG: its own text, then whatever OCR finds in its shapes."""

from PIL.Image import Image

from postil import ocr
from postil.formats.images import pictures
from postil.formats.images.image import name_of
from postil.formats.images.svg_files import Drawing
from postil.formats.reader import Reader
from postil.layout import hyphens
from postil.text.model import Block, Notice, Original, Part, Plan, Scan

_WHOLE, _SHAPES = "page-1", "shapes-1"


class SvgReader(Reader):
    def inspect(self, original: Original) -> Plan:
        return Plan(page_count=1)

    def extract(self, original: Original, pages: range | None) -> Part:
        drawing = _drawing(original)
        part = Part(notices=[Notice(message) for message in drawing.unread])
        if not original.force_ocr:
            part.blocks = [Block("paragraph", text, 1) for text in drawing.texts()]
        if drawing.has_shapes or not part.blocks:
            scan = Scan(_WHOLE if original.force_ocr else _SHAPES, 1)
            part.scans.append(scan)
            # Following the text, rather than holding a place, the scan counts only if it finds something.
            if part.blocks:
                part.blocks[-1].scan_id = scan.id
            else:
                part.blocks.append(Block("scan", "", 1, scan_id=scan.id))
        return part

    def recognise(self, original: Original, scan: Scan) -> Part:
        drawing = _drawing(original)
        image = pictures.decode(drawing.png(with_text=scan.id == _WHOLE))
        part = ocr.read(image, 1, original.settings)
        if not drawing.texts():
            pictures.describe(part, image, 1, original.settings)
        return part

    def finish(self, original: Original, blocks: list[Block]) -> list[Block]:
        hyphens.mend_hyphens(blocks)
        return name_of(original, blocks) + blocks

    def render(self, original: Original, page: int, dpi: int) -> Image:
        drawing = _drawing(original)
        return pictures.decode(drawing.png(True, min(max(max(drawing.size) * dpi // 72, 800), 4000)))

    def page_size(self, original: Original, page: int) -> tuple[float, float]:
        return _drawing(original).size


def _drawing(original: Original) -> Drawing:
    return Drawing(original.path.read_bytes(), original.settings)
